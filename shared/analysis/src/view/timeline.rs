//! Spans, sampled stacks and waits in time order per thread.

use std::cmp::Reverse;
use std::ops::Range;

use perfolio_bundle::{Run, Sample, Span, StackId, Tables, Thread, ThreadId};
use serde::{Deserialize, Serialize};

use super::PhaseBand;
use super::strip::phase_bands;
use crate::folded::as_sent;
use crate::parts::{sample_range, thread_position};
use crate::selection::RunFilter;
use crate::sorting::OrderByKey;
use crate::subjects::calls::SubjectFilter;
use crate::threads::{thread_key, thread_label};
use crate::{ProfileInfo, Selection, Session, TimeRange};

/// More lanes than this do not fit a screen, so the busiest come first.
const FEW_LANES: usize = 8;

/// One thread's place in the timeline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LaneInfo {
    /// The thread's key in a selection; `None` for samples with no thread.
    pub key: Option<String>,
    /// Its name and id, after its process's name where the run has several.
    pub label: String,
    /// The time of its samples, or else of its outermost spans.
    pub busy_ns: Option<u64>,
    /// How deep its spans nest.
    pub span_rows: u32,
    /// The depths of its sampled stacks, without the outer frames that nearly all of them share.
    pub stack_rows: Range<u32>,
    /// Whether it has waits.
    pub waits: bool,
}

/// Each list is in time order.
#[derive(Debug, Default)]
pub(crate) struct Track {
    pub(crate) thread: Option<ThreadId>,
    pub(super) spans: Vec<Vec<Span>>,
    pub(crate) samples: Vec<(TimeRange, StackId)>,
    pub(crate) waits: Vec<(TimeRange, StackId)>,
    sampled_ns: Option<u64>,
}

/// The first selected run that has the selected threads, indexed by thread and time.
#[derive(Debug)]
pub struct Timeline {
    /// The run's label.
    pub run: String,
    /// Its position.
    pub(crate) position: usize,
    /// The length of its axis.
    pub duration_ns: u64,
    /// Its phases, when it has more than one.
    pub phases: Vec<PhaseBand>,
    /// Its threads that have something to show.
    pub lanes: Vec<LaneInfo>,
    /// Whether the lanes are so many that they come busiest first.
    pub is_ranked: bool,
    pub(super) tracks: Vec<Track>,
}

impl Timeline {
    /// Indexes a run with the samples of one profile; `None` when it has no times. The selected time
    /// and phase do not restrict it: they say where to look.
    pub fn new(session: &Session, profile: usize, selection: &Selection) -> Option<Self> {
        let (index, run, duration_ns) = session.run_on_timeline(selection)?;
        let label = session.run_labels()[index].clone();
        let moments = as_sent(run, selection).map_or(&[][..], |folding| &folding.moments);
        let selection =
            Selection { run: Some(label.clone()), time: None, phase: None, ..selection.clone() };
        let depths = depths(session);
        let threads = std::iter::once(None).chain(run.threads.iter().map(Some));
        let has_processes = run.threads.windows(2).any(|pair| pair[0].pid != pair[1].pid);
        let mut lanes = Vec::new();
        let mut tracks = tracks(session, profile, run, &selection, &depths);
        for moment in moments {
            let track = &mut tracks[thread_position(moment.thread)];
            let list = if moment.is_wait { &mut track.waits } else { &mut track.samples };
            list.push((TimeRange::lasting(moment.start_ns, moment.duration_ns), moment.stack));
        }
        for (thread, mut track) in threads.zip(tracks) {
            if !(track.spans.is_empty() && track.samples.is_empty() && track.waits.is_empty()) {
                track.sort(moments.is_empty());
                let info = LaneInfo {
                    key: thread.map(thread_key),
                    label: thread.map_or("all threads".into(), |of| lane_label(of, has_processes)),
                    ..track.shape(session.tables(), &depths)
                };
                // A link has only some of the spans.
                let busy_ns = info.busy_ns.filter(|_| !run.info.abridged);
                lanes.push((LaneInfo { busy_ns, ..info }, track));
            }
        }
        let is_ranked = lanes.len() > FEW_LANES;
        if is_ranked {
            lanes.order_by_key(|(info, track)| Reverse((info.busy_ns, track.samples.len())));
        }
        let (lanes, tracks) = lanes.into_iter().unzip();
        let phases = phase_bands(run);
        Some(Self { run: label, position: index, duration_ns, phases, lanes, is_ranked, tracks })
    }

    /// One for each lane.
    pub(crate) fn tracks(&self) -> impl Iterator<Item = &Track> {
        self.tracks.iter()
    }
}

impl Session {
    /// Whether a timeline would have anything to draw.
    pub fn has_timeline(&self) -> bool {
        let has_marks = |run: &Run| {
            let series = run.counters.events.iter().flat_map(|counter| &counter.series);
            !run.spans.is_empty()
                || series.flat_map(|series| &series.points).any(|point| point.value.is_some())
                || run.folding.as_ref().is_some_and(|folding| !folding.moments.is_empty())
        };
        self.profiles().iter().any(|info| info.samples.is_some())
            || self.bundle().runs().iter().any(has_marks)
    }

    /// The spans of a run that lie in the selected threads, pass and subject, at any time.
    pub fn spans(&self, run: &Run, selection: &Selection) -> Vec<Span> {
        let (filter, inside) = (RunFilter::new(run, selection), self.inside_pass(&selection.pass));
        let subject = SubjectFilter::new(self, selection);
        let calls = subject.as_ref().map(|subject| subject.calls(run));
        let is_selected = |span: &Span| {
            filter.has_thread(Some(span.thread))
                && inside.as_ref().is_none_or(|inside| inside[span.path.index()])
                && calls.as_ref().is_none_or(|calls| calls.has_span(span))
        };
        run.spans.iter().filter(is_selected).collect()
    }
}

/// One track per [`thread_position`].
fn tracks(
    session: &Session,
    profile: usize,
    run: &Run,
    selection: &Selection,
    depths: &[u32],
) -> Vec<Track> {
    let threads = (0..run.threads.len() as u32).map(|id| Some(ThreadId(id)));
    let threads = std::iter::once(None).chain(threads);
    let mut tracks: Vec<Track> =
        threads.map(|thread| Track { thread, ..Track::default() }).collect();
    for span in session.spans(run, selection) {
        let rows = &mut tracks[thread_position(Some(span.thread))].spans;
        let depth = depths[span.path.index()] as usize;
        rows.resize_with(rows.len().max(depth), Vec::new);
        rows[depth - 1].push(span);
    }
    for (at, info) in session.profiles().iter().enumerate() {
        if info.samples.is_some() && (at == profile || info.meaning().samples_are_waits) {
            session.samples(at, selection, &mut |_, sample| {
                tracks[thread_position(sample.thread)].add(&sample, info);
            });
        }
    }
    tracks
}

fn lane_label(thread: &Thread, names_process: bool) -> String {
    if !names_process || thread.process.is_empty() {
        thread_label(thread)
    } else if thread.process.starts_with(&thread.name) {
        thread_label(&Thread { name: thread.process.clone(), ..thread.clone() })
    } else {
        format!("{} · {}", thread.process, thread_label(thread))
    }
}

fn depths(session: &Session) -> Vec<u32> {
    let mut depths = vec![0];
    session.tables().stacks().for_each(|(_, parent, _)| depths.push(depths[parent.index()] + 1));
    depths
}

impl Track {
    fn add(&mut self, sample: &Sample, of: &ProfileInfo) {
        let Some(range) = sample_range(sample, of) else { return };
        if of.meaning().samples_are_waits {
            return self.waits.push((range, sample.stack));
        }
        self.samples.push((range, sample.stack));
        if of.unit.is_time() {
            *self.sampled_ns.get_or_insert(0) += sample.weight;
        }
    }

    fn sort(&mut self, has_jitter: bool) {
        self.spans
            .iter_mut()
            .for_each(|row| row.order_by_key(|span| (span.start_ns, span.duration_ns)));
        self.waits.sort_by(Ord::cmp);
        self.samples.sort_by(Ord::cmp);
        // Samples come with jitter: one lasts until the next, unless a whole period lies between.
        for at in (1..self.samples.len()).filter(|_| has_jitter) {
            let (next, range) = (self.samples[at].0.start_ns, &mut self.samples[at - 1].0);
            if next < range.end_ns.saturating_add(range.duration_ns() / 2) {
                range.end_ns = next;
            }
        }
    }

    /// How many outer frames mostly stay the same over time, judged from a few samples.
    fn shared_depth(&self, tables: &Tables) -> u32 {
        let probes = self.samples.iter().step_by(self.samples.len().div_ceil(64).max(1));
        let probes: Vec<_> = probes.map(|(_, stack)| tables.names(*stack)).collect();
        let shared =
            |pair: &[Vec<&str>]| pair[0].iter().zip(&pair[1]).take_while(|(a, b)| a == b).count();
        let mut depths: Vec<usize> = probes.windows(2).map(shared).collect();
        depths.order_by(Ord::cmp);
        depths.get(depths.len() / 4).map_or(0, |depth| *depth as u32)
    }

    /// Its lane, without a thread.
    fn shape(&self, tables: &Tables, depths: &[u32]) -> LaneInfo {
        let deepest = self.samples.iter().map(|(_, stack)| depths[stack.index()]).max();
        let outermost = self.spans.iter().find(|row| !row.is_empty()).into_iter().flatten();
        let spanned = outermost.map(|span| span.duration_ns).reduce(u64::saturating_add);
        LaneInfo {
            busy_ns: self.sampled_ns.or(spanned),
            span_rows: self.spans.len() as u32,
            stack_rows: self.shared_depth(tables).saturating_sub(1)..deepest.unwrap_or(0),
            waits: !self.waits.is_empty(),
            ..LaneInfo::default()
        }
    }
}
