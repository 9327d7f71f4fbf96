//! The ledger keeps what the counters counted between snapshots: for each phase, and for a bounded
//! number of steps in time.

use perfolio_bundle::{Counter, Counters, Phase, Point, Reading, Run, Series};

use super::counts::{Count, Gauge, GaugeKind, Snapshot};

const FIRST_INTERVAL_NS: u64 = 20_000_000;
/// At this many points every other one goes, and the interval doubles.
const MAX_POINTS: usize = 512;
const MAX_PHASES: usize = 10_000;

pub(crate) struct Ledger {
    counters: Vec<Counter>,
    pub(super) gauges: Vec<Gauge>,
    /// Begins with the snapshot at the start.
    series: Vec<Snapshot>,
    interval_ns: u64,
    phases: Vec<Phase>,
    last_mark: (String, Snapshot),
    ignored_marks: u64,
}

impl Ledger {
    pub(crate) fn new(counters: Vec<Counter>, gauges: Vec<Gauge>, start: Snapshot) -> Self {
        Self {
            counters,
            gauges,
            series: vec![start.clone()],
            interval_ns: FIRST_INTERVAL_NS,
            phases: Vec::new(),
            last_mark: ("START".into(), start),
            ignored_marks: 0,
        }
    }

    /// How often the series wants a snapshot.
    pub(crate) fn interval_ns(&self) -> u64 {
        self.interval_ns
    }

    pub(crate) fn tick(&mut self, snapshot: Snapshot) {
        let last_ns = self.series.last().map_or(0, |last| last.time_ns);
        if snapshot.time_ns < last_ns + self.interval_ns * 3 / 4 {
            return;
        }
        self.series.push(snapshot);
        if self.series.len() > MAX_POINTS {
            self.series = self.series.drain(..).step_by(2).collect();
            self.interval_ns *= 2;
        }
    }

    pub(crate) fn mark(&mut self, name: String, snapshot: Snapshot) {
        if self.phases.len() + 1 >= MAX_PHASES {
            self.ignored_marks += 1;
            return;
        }
        self.phases.push(self.phase_until(&name, &snapshot));
        self.last_mark = (name, snapshot);
    }

    /// Gives a run its counters, as if it ended at `end`.
    pub(crate) fn fill(&self, run: &mut Run, end: &Snapshot) {
        let mut events = self.counters.clone();
        let moments: Vec<_> = self.series.iter().chain([end]).collect();
        for (index, gauge) in self.gauges.iter().enumerate() {
            let point = |pair: &[&Snapshot]| Point {
                end_ns: pair[1].time_ns,
                value: self.reading(index, pair[0], pair[1]).value,
            };
            let points = moments.windows(2).map(point).collect();
            events[gauge.counter].series.push(Series { cpu: gauge.cpu, points });
        }
        let phases = self.phases.iter().cloned().chain([self.phase_until("END", end)]).collect();
        run.counters = Counters { events, phases };
        if self.ignored_marks > 0 {
            run.warn(format!(
                "A run holds {MAX_PHASES} phases, so the last takes in {} more marks.",
                self.ignored_marks
            ));
        }
    }

    fn phase_until(&self, mark: &str, end: &Snapshot) -> Phase {
        let (last, start) = &self.last_mark;
        Phase {
            name: format!("{last} -> {mark}"),
            start_ns: Some(start.time_ns),
            duration_ns: Some(end.time_ns.saturating_sub(start.time_ns)),
            readings: (0..self.gauges.len()).map(|gauge| self.reading(gauge, start, end)).collect(),
        }
    }

    fn reading(&self, index: usize, from: &Snapshot, to: &Snapshot) -> Reading {
        let gauge = self.gauges[index];
        let delta =
            |index: usize| difference(from.counts[index].unwrap_or_default(), to.counts[index]?);
        let (value, coverage) = delta(index).map_or((None, None), |own| match gauge.kind {
            GaugeKind::OfCpu => scale(own, own.enabled_ns),
            GaugeKind::OfTask { clock } => {
                delta(clock).map_or((None, None), |clock| scale(own, clock.running_ns))
            }
            _ => (Some(own.value), None),
        });
        let in_unit =
            |value| gauge.factor.map_or(value, |factor| (value as f64 * factor).round() as u64);
        Reading {
            counter: gauge.counter as u32,
            cpu: gauge.cpu,
            value: value.map(in_unit),
            coverage,
        }
    }
}

/// A counter may wrap. One that seems to have run through half its range was reset instead.
fn difference(from: Count, to: Count) -> Option<Count> {
    Some(Count {
        value: Some(to.value.wrapping_sub(from.value)).filter(|value| *value < 1 << 63)?,
        enabled_ns: to.enabled_ns.saturating_sub(from.enabled_ns),
        running_ns: to.running_ns.saturating_sub(from.running_ns),
    })
}

/// The value for all of `wanted_ns`, and the share of that time that it rests on.
fn scale(count: Count, wanted_ns: u64) -> (Option<u64>, Option<f32>) {
    // Counters are read one after another, so their clocks never quite agree.
    const SKEW_NS: u64 = 200_000;
    let missing_ns = wanted_ns.saturating_sub(count.running_ns);
    if missing_ns == 0 || count.running_ns > 0 && missing_ns <= SKEW_NS {
        return (Some(count.value), None);
    }
    let scaled =
        (u128::from(count.value) * u128::from(wanted_ns)).checked_div(count.running_ns.into());
    let coverage = count.running_ns as f64 / wanted_ns as f64;
    (scaled.and_then(|scaled| scaled.try_into().ok()), Some(coverage as f32))
}
