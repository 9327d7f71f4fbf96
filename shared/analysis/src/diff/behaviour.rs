//! How a measured value behaves from run to run.

use perfolio_bundle::{PassCounter, Precision, Profile, ThreadTime, Unit, WeightsAre};

use crate::ProfileInfo;
use crate::counters::perf_name;
use crate::sorting::OrderByKey;

/// The kernel counts resident memory in batches of pages.
const RESIDENT_STEP: u64 = 128 << 10;
/// Two copies of one program can differ by this much, by where their files and pages lie.
const SLIGHT_RESIDENT_BYTES: u64 = 1 << 20;
const SLIGHT_FAULTS: u64 = 256;
/// Few profilers sample less often than this.
const LONGEST_PERIOD_NS: u64 = 10_000_000;

/// How a value behaves from run to run, which decides how a change in it is judged.
#[derive(Clone, Debug)]
pub(crate) struct Behaviour {
    pub(crate) unit: Unit,
    /// Whether it is a count that needs no repeats.
    pub(crate) is_exact: bool,
    /// The least step that it can take, such as one sample's weight.
    pub(crate) step: u64,
    /// Whether more of it is the program's doing, rather than the machine's.
    pub(crate) is_cost: bool,
    /// A change of less than this never fails the gate.
    pub(crate) slight: u64,
    pub(crate) clock: Clock,
}

/// How a value depends on what else the machine is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clock {
    /// Not at all, as a count of instructions.
    None,
    /// It grows while the program runs, and so only a little, through shared caches.
    Cpu,
    /// It grows while other programs have the CPU, too.
    Wall,
    /// It is mostly made by other programs, as waits and context switches are.
    Scheduler,
}

impl Behaviour {
    pub(super) fn noisy(unit: Unit) -> Self {
        Self { unit, is_exact: false, step: 1, is_cost: true, slight: 0, clock: Clock::None }
    }

    pub(super) fn time(clock: Clock) -> Self {
        Self { clock, ..Self::noisy(Unit::nanoseconds()) }
    }

    pub(super) fn exact_count() -> Self {
        Self { is_exact: true, ..Self::noisy(Unit::count()) }
    }

    pub(super) fn peak_memory() -> Self {
        Self {
            step: RESIDENT_STEP,
            slight: SLIGHT_RESIDENT_BYTES,
            ..Self::noisy(Unit::new("bytes"))
        }
    }

    /// That of one run's part of a profile.
    pub(super) fn of_profile(info: &ProfileInfo, part: &Profile) -> Self {
        if let Some(counter) = PassCounter::of_profile(&info.name) {
            return Self::of_event(counter.event(), &info.unit);
        }
        let meaning = info.meaning();
        let weights = part.samples.iter().map(|sample| sample.weight);
        let step = match meaning.precision {
            Precision::Exact | Precision::Measured => 1,
            // A sample of memory stands for its interval, which grows. Most have about the last.
            Precision::Sampled if meaning.weights.are_memory() => {
                let mut weights: Vec<u64> = weights.collect();
                weights.order_by(Ord::cmp);
                weights.get(weights.len() / 2).map_or(1, |median| *median.max(&1))
            }
            // Each row is then a count of samples, and not one sample.
            Precision::Sampled if info.unit.name == "samples" && info.unit.decimals == 0 => 1,
            Precision::Sampled if info.samples.is_none() => step_of_sums(weights, &info.unit),
            Precision::Sampled => weights.filter(|weight| *weight > 0).min().unwrap_or(1),
        };
        let clock = match meaning.weights {
            WeightsAre::Waits => Clock::Scheduler,
            WeightsAre::WallTime => Clock::Wall,
            WeightsAre::GuestWork => Clock::Cpu,
            WeightsAre::Work if info.measures(ThreadTime::OnCpu) => Clock::Cpu,
            WeightsAre::Work if info.unit.is_time() => Clock::Wall,
            WeightsAre::Work => Self::of_event(&info.name, &info.unit).clock,
            _ => Clock::None,
        };
        Self {
            unit: info.unit.clone(),
            is_exact: meaning.precision == Precision::Exact,
            step,
            is_cost: meaning.is_cost,
            slight: 0,
            clock,
        }
    }

    pub(super) fn of_event(event: &str, unit: &Unit) -> Self {
        let plain = Self::noisy(unit.clone());
        match perf_name(event).as_str() {
            "context-switches" | "cpu-migrations" => {
                Self { is_cost: false, clock: Clock::Scheduler, ..plain }
            }
            "page-faults" | "minor-faults" | "major-faults" => {
                Self { slight: SLIGHT_FAULTS, ..plain }
            }
            "instructions" | "branches" => plain,
            // The energy is that of the whole machine.
            _ if unit.name == "microjoules" => Self { clock: Clock::Wall, ..plain },
            _ => Self { clock: Clock::Cpu, ..plain },
        }
    }
}

/// One sample's weight, where each row is a sum of samples: it divides them all.
fn step_of_sums(weights: impl Iterator<Item = u64>, unit: &Unit) -> u64 {
    let divisor = weights.fold(0, |mut divisor, mut rest| {
        while rest > 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        divisor
    });
    // A lone row, or round ones, have a far larger divisor.
    divisor.clamp(1, if unit.is_time() { LONGEST_PERIOD_NS } else { u64::MAX })
}
