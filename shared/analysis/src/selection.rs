//! The one selection that all views share.

use hashbrown::HashMap;
use perfolio_bundle::{Phase, Run, ThreadId};
use serde::{Deserialize, Serialize};

use crate::sorting::OrderByKey;
use crate::threads::{is_process, is_thread};
use crate::units;

/// Nanoseconds since a run began: `start_ns..end_ns`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct TimeRange {
    /// The first instant inside.
    pub start_ns: u64,
    /// The first instant after.
    pub end_ns: u64,
}

impl TimeRange {
    /// The range that begins at `start_ns` and lasts `duration_ns`.
    pub fn lasting(start_ns: u64, duration_ns: u64) -> Self {
        Self { start_ns, end_ns: start_ns.saturating_add(duration_ns) }
    }

    /// How long it lasts.
    pub fn duration_ns(self) -> u64 {
        self.end_ns.saturating_sub(self.start_ns)
    }

    /// What it shares with another; of no duration when that is nothing.
    #[must_use]
    pub fn intersect(self, other: Self) -> Self {
        Self { start_ns: self.start_ns.max(other.start_ns), end_ns: self.end_ns.min(other.end_ns) }
    }

    /// The same time as disjoint ranges, ascending.
    pub(crate) fn union(mut ranges: Vec<Self>) -> Vec<Self> {
        ranges.order_by(Ord::cmp);
        ranges.dedup_by(|next, kept| {
            let joins = next.start_ns <= kept.end_ns;
            if joins {
                kept.end_ns = kept.end_ns.max(next.end_ns);
            }
            joins
        });
        ranges
    }
}

/// Which part of the data to look at. The default is all of it, with runs and threads merged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Selection {
    /// One of [`Session::run_labels`](crate::Session::run_labels). Otherwise all runs with this
    /// label, which is given as `KEY=VALUE` or by its value.
    pub run: Option<String>,
    /// A stretch of each run.
    pub time: Option<TimeRange>,
    /// Every phase with this name. `NAME #2` is only the second of them in each run.
    pub phase: Option<String>,
    /// Passes nested directly in each other, outermost first, and all inside them. Usually one name.
    pub pass: Vec<String>,
    /// The calls of that pass, or of any, on this subject, and all inside them. A template such as
    /// `List<…>` stands for all its instantiations.
    pub subject: Option<String>,
    /// The key of one of [`Choices::processes`](crate::Choices::processes), or the name of several.
    /// A `*` in a name stands for any text.
    pub process: Option<String>,
    /// The key of one of [`Choices::threads`](crate::Choices::threads), or a name as for a process.
    pub thread: Option<String>,
    /// A CPU's number.
    pub cpu: Option<u32>,
}

/// A part of a [`Selection`] that some data cannot be selected by. The run always applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is the field of `Selection` with that name")]
pub enum Facet {
    Time,
    Phase,
    Pass,
    Subject,
    Process,
    Thread,
    Cpu,
}

impl Facet {
    /// The word for it in a sentence.
    pub fn label(self) -> &'static str {
        match self {
            Self::Time => "time range",
            Self::Phase => "phase",
            Self::Pass => "pass",
            Self::Subject => "subject",
            Self::Process => "process",
            Self::Thread => "thread",
            Self::Cpu => "CPU",
        }
    }

    pub(crate) fn supported(time: bool, thread: bool, cpu: bool, pass: bool) -> Vec<Self> {
        // Samples are matched with the spans of a subject by their time and thread.
        flagged([time, time, pass, pass && time && thread, thread, thread, cpu])
    }
}

fn flagged(flags: [bool; 7]) -> Vec<Facet> {
    let all = [
        Facet::Time,
        Facet::Phase,
        Facet::Pass,
        Facet::Subject,
        Facet::Process,
        Facet::Thread,
        Facet::Cpu,
    ];
    all.into_iter().zip(flags).filter_map(|(facet, on)| on.then_some(facet)).collect()
}

impl Selection {
    /// The facets that it restricts.
    pub fn facets(&self) -> Vec<Facet> {
        let Self { time, phase, pass, subject, process, thread, cpu, .. } = self;
        flagged([
            time.is_some(),
            phase.is_some(),
            !pass.is_empty(),
            subject.is_some(),
            process.is_some(),
            thread.is_some(),
            cpu.is_some(),
        ])
    }

    /// Each thing that it restricts, such as `pass inline`.
    pub fn in_words(&self) -> Vec<String> {
        let Self { run, time, phase, pass, subject, process, thread, cpu } = self.clone();
        let time = time.map(|it| {
            format!("{} to {}", units::duration(it.start_ns), units::duration(it.end_ns))
        });
        let pass = (!pass.is_empty()).then(|| pass.join(" › "));
        let all = [
            ("run", run),
            ("time", time),
            ("phase", phase),
            ("pass", pass),
            ("subject", subject),
            ("process", process),
            ("thread", thread),
            ("CPU", cpu.map(|cpu| cpu.to_string())),
        ];
        all.into_iter().filter_map(|(facet, value)| Some(format!("{facet} {}", value?))).collect()
    }

    /// The parts of a stretch of a run's time that the selected time and phase leave, as a function.
    pub fn times_in(&self, run: &Run) -> impl Fn(TimeRange) -> Vec<TimeRange> + use<> {
        let filter = RunFilter::new(run, self);
        move |range| filter.parts_of(range).collect()
    }

    /// All of the selected runs.
    pub(crate) fn runs_only(&self) -> Self {
        Self { run: self.run.clone(), ..Self::default() }
    }

    /// The selection cut down to the supported facets, and the facets that this left out.
    pub(crate) fn limited_to(&self, supported: &[Facet]) -> (Self, Vec<Facet>) {
        let mut limited = self.clone();
        let mut ignored = self.facets();
        ignored.retain(|facet| !supported.contains(facet));
        for facet in &ignored {
            match facet {
                Facet::Time => limited.time = None,
                Facet::Phase => limited.phase = None,
                Facet::Pass => limited.pass.clear(),
                Facet::Subject => limited.subject = None,
                Facet::Process => limited.process = None,
                Facet::Thread => limited.thread = None,
                Facet::Cpu => limited.cpu = None,
            }
        }
        (limited, ignored)
    }
}

/// A selection's time and thread facets, resolved against one run.
pub(crate) struct RunFilter {
    /// Ascending and disjoint; `None` is all of the run.
    windows: Option<Vec<TimeRange>>,
    threads: Option<Vec<bool>>,
}

impl RunFilter {
    pub(crate) fn new(run: &Run, selection: &Selection) -> Self {
        let windows = match &selection.phase {
            None => selection.time.map(|range| vec![range]),
            Some(name) => Some(phase_windows(run, name, selection.time)),
        };
        let threads = (selection.process.is_some() || selection.thread.is_some()).then(|| {
            let chosen = |thread| {
                selection.process.as_ref().is_none_or(|text| is_process(thread, text))
                    && selection.thread.as_ref().is_none_or(|text| is_thread(thread, text))
            };
            run.threads.iter().map(chosen).collect()
        });
        Self { windows, threads }
    }

    pub(crate) fn restricts_time(&self) -> bool {
        self.windows.is_some()
    }

    /// The end of the selected time; `None` where all of the run is selected, or none of it.
    pub(crate) fn end_ns(&self) -> Option<u64> {
        Some(self.windows.as_ref()?.last()?.end_ns)
    }

    pub(crate) fn has_thread(&self, thread: Option<ThreadId>) -> bool {
        self.threads
            .as_ref()
            .is_none_or(|chosen| thread.is_some_and(|thread| chosen[thread.index()]))
    }

    pub(crate) fn has_any_thread(&self) -> bool {
        self.threads.as_ref().is_none_or(|chosen| chosen.contains(&true))
    }

    /// The parts of a stretch of time that are selected, ascending.
    pub(crate) fn parts_of(&self, range: TimeRange) -> impl Iterator<Item = TimeRange> {
        let windows =
            self.windows.as_deref().unwrap_or(&[TimeRange { start_ns: 0, end_ns: u64::MAX }]);
        let first = windows.partition_point(|window| window.end_ns <= range.start_ns);
        let touched = windows[first..].iter().take_while(move |it| it.start_ns < range.end_ns);
        touched.map(move |window| window.intersect(range))
    }

    pub(crate) fn has_instant(&self, time_ns: Option<u64>) -> bool {
        !self.restricts_time()
            || time_ns.is_some_and(|time| self.overlap(TimeRange::lasting(time, 1)) > 0)
    }

    /// How much of a stretch of time is selected.
    pub(crate) fn overlap(&self, range: TimeRange) -> u64 {
        self.parts_of(range).map(TimeRange::duration_ns).sum()
    }
}

/// A run's phases, each with its number from 1 among those of its name.
pub(crate) fn numbered_phases(run: &Run) -> impl Iterator<Item = (&Phase, u32)> {
    let mut counts = HashMap::new();
    let phases = run.counters.phases.iter();
    phases.map(move |phase| {
        (phase, *counts.entry(&phase.name).and_modify(|it| *it += 1).or_insert(1))
    })
}

/// The text that selects one phase of several with its name.
pub(crate) fn one_phase(name: &str, number: u32) -> String {
    format!("{name} #{number}")
}

/// Whether the text of a selection means the phase with this name and number.
pub(crate) fn means_phase(text: &str, name: &str, number: u32) -> bool {
    text == name || text.starts_with(name) && text == one_phase(name, number)
}

fn phase_windows(run: &Run, name: &str, time: Option<TimeRange>) -> Vec<TimeRange> {
    let windows = numbered_phases(run)
        .filter_map(|(phase, number)| means_phase(name, &phase.name, number).then_some(phase))
        .filter_map(|phase| Some(TimeRange::lasting(phase.start_ns?, phase.duration_ns?)))
        .map(|window| time.map_or(window, |time| window.intersect(time)))
        .filter(|window| window.duration_ns() > 0)
        .collect();
    TimeRange::union(windows)
}
