//! Spans, sampled stacks and waits in time order per thread, at the resolution of the screen.

use std::collections::BTreeMap;
use std::ops::Range;

use hashbrown::HashMap;
use perfolio_bundle::{FrameId, ProfileKind, Run, Span, StackId, Tables, ThreadId};
use serde::{Deserialize, Serialize};

use super::PhaseBand;
use super::strip::{phase_bands, time_axis};
use crate::selection::RunFilter;
use crate::threads::{thread_key, thread_label};
use crate::{Selection, Session, TimeRange};

/// How long a sample is drawn when its weight is no time.
const NOMINAL_SAMPLE_NS: u64 = 1_000_000;

/// A gap between samples is not drawn when it is this few columns wide.
const BRIDGED_COLUMNS: u64 = 6;

/// One thread's place in the timeline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LaneInfo {
    /// The thread's key in a selection; `None` for samples with no thread.
    pub key: Option<String>,
    /// Its name and id.
    pub label: String,
    /// How deep its spans nest.
    pub span_rows: u32,
    /// The depths of its sampled stacks, without the outer frames that nearly all of them share.
    pub stack_rows: Range<u32>,
    /// Whether it has waits.
    pub waits: bool,
}

/// What to draw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// The visible time.
    pub range: TimeRange,
    /// How many columns it is drawn in.
    pub columns: u32,
    /// The position of the lane.
    pub lane: usize,
    /// The visible depths of spans, from 0.
    pub span_rows: Range<u32>,
    /// The visible depths of sampled stacks, from 0.
    pub stack_rows: Range<u32>,
}

/// A span, a stretch of samples in one function, or a wait.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// When. It may be thinner than a column, and then stands for all that are in that column.
    pub range: TimeRange,
    /// Its depth, from 0.
    pub row: u32,
    /// The pass, the function, or the reason for the wait.
    pub frame: FrameId,
    /// What a span worked on.
    pub subject: Option<String>,
    /// Whether a span was still open at the end.
    pub unfinished: bool,
}

impl Block {
    fn new(range: TimeRange, row: u32, frame: FrameId) -> Self {
        Self { range, row, frame, subject: None, unfinished: false }
    }
}

/// One thread's blocks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lane {
    /// Its passes.
    pub spans: Vec<Block>,
    /// Its sampled stacks.
    pub stacks: Vec<Block>,
    /// Its time off the CPU.
    pub waits: Vec<Block>,
}

/// Each list is in time order.
#[derive(Debug, Default)]
struct Track {
    spans: Vec<Vec<Span>>,
    samples: Vec<(TimeRange, StackId)>,
    waits: Vec<(TimeRange, StackId)>,
}

/// The first selected run, indexed by thread and time.
#[derive(Debug)]
pub struct Timeline {
    /// The run's label.
    pub run: String,
    /// The length of its axis.
    pub duration_ns: u64,
    /// Its phases, when it has more than one.
    pub phases: Vec<PhaseBand>,
    /// Its threads that have something to show.
    pub lanes: Vec<LaneInfo>,
    tracks: Vec<Track>,
}

impl Timeline {
    /// Indexes a run with the samples of one profile; `None` when it has no times. The selected time
    /// and phase do not restrict it: they say where to look.
    pub fn new(session: &Session, profile: usize, selection: &Selection) -> Option<Self> {
        let (index, run, duration_ns) =
            session.runs(selection).find_map(|(at, run)| Some((at, run, time_axis(run)?)))?;
        let label = session.run_labels()[index].clone();
        let selection =
            Selection { run: Some(label.clone()), time: None, phase: None, ..selection.clone() };
        let depths = depths(session);
        let mut tracks: BTreeMap<Option<ThreadId>, Track> = BTreeMap::new();
        let (filter, inside) =
            (RunFilter::new(run, &selection), session.inside_pass(&selection.pass));
        for span in run.spans.iter().filter(|span| filter.has_thread(Some(span.thread))) {
            if inside.as_ref().is_none_or(|inside| inside[span.path.index()]) {
                let (rows, depth) = (
                    &mut tracks.entry(Some(span.thread)).or_default().spans,
                    depths[span.path.index()] as usize,
                );
                rows.resize_with(rows.len().max(depth), Vec::new);
                rows[depth - 1].push(span);
            }
        }
        for (at, info) in
            session.profiles().iter().enumerate().filter(|(_, info)| info.samples.is_some())
        {
            let waiting = info.kind == ProfileKind::Waiting;
            if at == profile || waiting {
                session.samples(at, &selection, &mut |_, sample| {
                    let Some(time) = sample.time_ns else { return };
                    let track = tracks.entry(sample.thread).or_default();
                    let range = TimeRange::lasting(
                        time,
                        if info.unit.is_time() { sample.weight } else { NOMINAL_SAMPLE_NS },
                    );
                    if waiting { &mut track.waits } else { &mut track.samples }
                        .push((range, sample.stack));
                });
            }
        }
        tracks.values_mut().for_each(Track::sort);
        let lanes = tracks
            .iter()
            .map(|(thread, track)| track.info(session.tables(), run, *thread, &depths))
            .collect();
        Some(Self {
            run: label,
            duration_ns,
            phases: phase_bands(run),
            lanes,
            tracks: tracks.into_values().collect(),
        })
    }

    /// The blocks in a window: at most one per column and row.
    pub fn view(&self, session: &Session, window: &Window) -> Lane {
        let painter = Painter { session, window };
        self.tracks.get(window.lane).map(|track| painter.lane(track)).unwrap_or_default()
    }
}

fn depths(session: &Session) -> Vec<u32> {
    let mut depths = vec![0];
    session.tables().stacks().for_each(|(_, parent, _)| depths.push(depths[parent.index()] + 1));
    depths
}

impl Track {
    fn sort(&mut self) {
        self.spans
            .iter_mut()
            .for_each(|row| row.sort_by_key(|span| (span.start_ns, span.duration_ns)));
        self.waits.sort_unstable();
        self.samples.sort_unstable();
        // Samples come with jitter: one lasts until the next, unless a whole period lies between.
        for at in 1..self.samples.len() {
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
        depths.sort_unstable();
        depths.get(depths.len() / 4).map_or(0, |depth| *depth as u32)
    }

    fn info(
        &self,
        tables: &Tables,
        run: &Run,
        thread: Option<ThreadId>,
        depths: &[u32],
    ) -> LaneInfo {
        let deepest = self.samples.iter().map(|(_, stack)| depths[stack.index()]).max();
        let thread = thread.map(|thread| &run.threads[thread.index()]);
        LaneInfo {
            key: thread.map(thread_key),
            label: thread.map_or_else(|| "all threads".into(), thread_label),
            span_rows: self.spans.len() as u32,
            stack_rows: self.shared_depth(tables).saturating_sub(1)..deepest.unwrap_or(0),
            waits: !self.waits.is_empty(),
        }
    }
}

struct Painter<'a> {
    session: &'a Session,
    window: &'a Window,
}

impl Painter<'_> {
    fn lane(&self, track: &Track) -> Lane {
        let tables = self.session.tables();
        let leaf = |stack| tables.split(stack).map(|(_, frame)| frame);
        let mut lane = Lane { stacks: self.stacks(&track.samples), ..Lane::default() };
        let rows = self.window.span_rows.clone();
        for (spans, row) in track.spans.iter().skip(rows.start as usize).zip(rows) {
            for (span, range) in
                self.visible(spans, |span| TimeRange::lasting(span.start_ns, span.duration_ns))
            {
                let subject = span.subject.map(|subject| tables.string(subject).into());
                let block = leaf(span.path).map(|frame| Block::new(range, row, frame));
                lane.spans.extend(block.map(|block| Block {
                    subject,
                    unfinished: span.unfinished,
                    ..block
                }));
            }
        }
        for ((_, stack), range) in self.visible(&track.waits, |(range, _)| *range) {
            lane.waits.extend(leaf(*stack).map(|frame| Block::new(range, 0, frame)));
        }
        lane
    }

    fn column_ns(&self) -> u64 {
        self.window.range.duration_ns().div_ceil(self.window.columns.max(1).into()).max(1)
    }

    /// The items in the window, skipping those that end in the column of the one before.
    fn visible<'a, T>(
        &self,
        mut items: &'a [T],
        range_of: impl Fn(&T) -> TimeRange,
    ) -> Vec<(&'a T, TimeRange)> {
        let mut shown = Vec::new();
        let mut drawn_until = self.window.range.start_ns;
        loop {
            items = &items[items.partition_point(|item| range_of(item).end_ns <= drawn_until)..];
            let Some((item, rest)) = items.split_first() else { return shown };
            let range = range_of(item);
            if range.start_ns >= self.window.range.end_ns {
                return shown;
            }
            shown.push((item, range));
            drawn_until =
                range.end_ns.max(range.start_ns.max(drawn_until).saturating_add(self.column_ns()));
            items = rest;
        }
    }

    /// Joins neighbouring samples where they share their callers.
    fn stacks(&self, samples: &[(TimeRange, StackId)]) -> Vec<Block> {
        let (session, rows) = (self.session, self.window.stack_rows.clone());
        let mut blocks: Vec<Block> = Vec::new();
        let mut open: Vec<(FrameId, usize)> = Vec::new();
        let mut frames_of = HashMap::new();
        let mut previous_end = 0u64;
        for ((_, stack), range) in self.visible(samples, |(range, _)| *range) {
            let frames = frames_of.entry(*stack).or_insert_with(|| {
                let all: Vec<FrameId> = session.tables().walk(*stack).collect();
                all.into_iter()
                    .rev()
                    .take(rows.end as usize)
                    .skip(rows.start as usize)
                    .collect::<Vec<_>>()
            });
            let touches = range.start_ns
                <= previous_end.saturating_add(self.column_ns().saturating_mul(BRIDGED_COLUMNS));
            let shared = open
                .iter()
                .zip(frames.iter())
                .take_while(|((open, _), frame)| touches && *open == session.function(**frame));
            open.truncate(shared.count());
            open.iter().for_each(|(_, block)| blocks[*block].range.end_ns = range.end_ns);
            for (frame, row) in frames.iter().zip(rows.clone()).skip(open.len()) {
                open.push((session.function(*frame), blocks.len()));
                blocks.push(Block::new(range, row, *frame));
            }
            previous_end = range.end_ns;
        }
        blocks
    }
}
