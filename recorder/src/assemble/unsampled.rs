//! Making the profile of CPU time add up to the CPU time that was used.
//!
//! Time without samples goes under its program's name and the marker `[unsampled]`. It has two parts:
//!
//! - *Placed* time came as events, with its thread and time. It is scaled down where it would take
//!   the profile past the true total.
//! - The *rest* is what the kernel charged the command beyond that: the starts and exits of
//!   processes, which no event covers. It is shared equally among the processes that ended.

use perfolio_analysis::units::percent;
use perfolio_bundle::{
    Builder, FrameKind, Profile, ProfileKind, Run, Sample, Samples, StackId, Unit,
};

use super::interleave::interleave;
use crate::shared::SharedBuilder;

/// A smaller share of the CPU time than this gets no note, and nor does less time.
const MENTIONED_SHARE: f64 = 0.01;
const MENTIONED_NS: u64 = 50_000_000;
/// A larger share gets a warning, if it is also more than the start and exit of a few processes.
const WARNED_SHARE: f64 = 0.05;
const WARNED_NS: u64 = 100_000_000;

/// The position of the profile that samples all CPU time. An event with a suffix, such as
/// `cpu-clock:u`, leaves some out on purpose.
pub(crate) fn cpu_profile(profiles: &[Profile]) -> Option<usize> {
    profiles.iter().position(|profile| {
        profile.kind == ProfileKind::Sampled
            && profile.unit.is_time()
            && !profile.name.contains(':')
    })
}

pub(super) fn stack(builder: &mut Builder, program: &str) -> StackId {
    let program = if program.is_empty() { "[unknown]" } else { program };
    builder.named_stack([program, "[unsampled]"], FrameKind::Marker)
}

/// Its parts are profiles, so that they can be coarsened as the others are.
pub(super) struct Unsampled {
    pub(super) placed: Profile,
    /// A weight of 1 at the end of each process.
    pub(super) ends: Profile,
}

impl Unsampled {
    pub(super) fn new() -> Self {
        let empty = Profile::new("", Unit::nanoseconds(), ProfileKind::Sampled);
        Self { placed: empty.clone(), ends: empty }
    }

    /// Adds the unsampled time to a profile of `run`. `uncovered_ns` is its sum as switch records
    /// give it, if there are any.
    pub(super) fn add_to(
        &self,
        run: &mut Run,
        profile: usize,
        uncovered_ns: Option<u64>,
        builder: &SharedBuilder,
    ) {
        let samples = &run.profiles[profile].samples;
        let (sampled_ns, placed_ns) = (total(samples), total(&self.placed.samples));
        let charged_ns = run.info.usage.map(|usage| usage.cpu_ns());
        let (placed_ns, rest_ns) = divide(sampled_ns, placed_ns, uncovered_ns, charged_ns);
        let mut ends = &self.ends.samples;
        let end_of_run;
        if ends.is_empty() && rest_ns > 0 {
            let sample = Sample::new(stack(&mut builder.lock(), &run.info.label), 1);
            end_of_run = Samples::from_iter([Sample { time_ns: run.info.duration_ns, ..sample }]);
            ends = &end_of_run;
        }
        let unsampled = interleave(scaled(&self.placed.samples, placed_ns), scaled(ends, rest_ns));
        run.profiles[profile].samples = interleave(samples.iter(), unsampled).collect();
        add_note(run, sampled_ns, placed_ns, rest_ns);
    }
}

/// Gives how much of the placed time is kept, and the rest.
fn divide(
    sampled_ns: u64,
    placed_ns: u64,
    uncovered_ns: Option<u64>,
    charged_ns: Option<u64>,
) -> (u64, u64) {
    // A command is not charged for children that it does not wait for. If its samples alone are
    // clearly more than its charge, it had such children.
    let charged_ns = charged_ns.filter(|charged_ns| *charged_ns >= sampled_ns / 10 * 9);
    let room_ns = charged_ns.map(|charged_ns| charged_ns.saturating_sub(sampled_ns));
    let kept_ns = match uncovered_ns {
        Some(uncovered_ns) => placed_ns.min(room_ns.unwrap_or(uncovered_ns)),
        // The source has measured it.
        None => placed_ns,
    };
    (kept_ns, room_ns.unwrap_or(0).saturating_sub(kept_ns))
}

fn total(samples: &Samples) -> u64 {
    samples.iter().map(|sample| sample.weight).sum()
}

/// The samples with weights in the same proportions that add up to exactly `wanted`.
fn scaled(samples: &Samples, wanted: u64) -> impl Iterator<Item = Sample> {
    let whole = u128::from(total(samples).max(1));
    let (mut taken, mut given) = (0, 0);
    samples.iter().filter_map(move |sample| {
        taken += u128::from(sample.weight);
        let weight = (taken * u128::from(wanted) / whole) as u64 - given;
        given += weight;
        (weight > 0).then_some(Sample { weight, ..sample })
    })
}

fn add_note(run: &mut Run, sampled_ns: u64, placed_ns: u64, rest_ns: u64) {
    let unsampled_ns = placed_ns + rest_ns;
    let share = |part_ns: u64| part_ns as f64 / (sampled_ns + unsampled_ns).max(1) as f64;
    if share(unsampled_ns) < MENTIONED_SHARE || unsampled_ns < MENTIONED_NS {
        return;
    }
    let mut text = format!(
        "{} of the CPU time has no samples, and is shown as [unsampled] under its program.",
        percent(share(unsampled_ns))
    );
    if rest_ns > 0 {
        text += &format!(
            " For {} of the CPU time the program is an estimate: it is shared equally among the processes that ended.",
            percent(share(rest_ns))
        );
    }
    if share(unsampled_ns) >= WARNED_SHARE && unsampled_ns >= WARNED_NS {
        run.warn(text);
    } else {
        run.inform(text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_total_reaches_the_true_time_and_never_passes_it() {
        assert_eq!(divide(800, 100, Some(100), Some(1000)), (100, 100), "starts and exits");
        assert_eq!(divide(990, 300, Some(300), Some(1000)), (10, 0), "steal time");
        assert_eq!(divide(990, 300, Some(20), None), (20, 0), "the same, without a command");
        assert_eq!(divide(900, 300, Some(300), Some(5)), (300, 0), "children not waited for");
        assert_eq!(divide(500, 300, None, Some(1000)), (300, 200), "measured by the source");
    }

    #[test]
    fn scaled_weights_add_up_exactly() {
        let ends = Samples::from_iter([Sample::new(StackId::EMPTY, 1); 3]);
        assert!(scaled(&ends, 100).map(|sample| sample.weight).eq([33, 33, 34]));
        assert_eq!(scaled(&ends, 0).count(), 0);
    }
}
