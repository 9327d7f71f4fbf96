//! What the samples of a run miss.

use perfolio_bundle::{ProfileKind, Run};

use crate::kernel::Losses;

/// Less missing time than this is the usual remainder of a few threads' last periods.
const NOTICEABLE_NS: u64 = 100_000_000;

pub(super) fn assess(run: &mut Run, losses: Losses, misses_kernel: bool) {
    let cpu_ns = task_clock_ns(run);
    let Some(profile) =
        run.profiles.first_mut().filter(|profile| profile.kind == ProfileKind::Sampled)
    else {
        return;
    };
    profile.quality.lost = Some(losses.samples);
    profile.quality.throttled = Some(losses.throttles);
    let (Some(cpu_ns), Some(hz), true) =
        (cpu_ns, profile.quality.frequency_hz, profile.unit.is_time())
    else {
        return;
    };
    let sampled_ns: u64 = profile.samples.iter().map(|sample| sample.weight).sum();
    let lost_ns = losses.samples.saturating_mul(1_000_000_000 / u64::from(hz.max(1)));
    let missing_ns = cpu_ns.saturating_sub(sampled_ns).saturating_sub(lost_ns);
    if misses_kernel {
        profile.quality.unsampled_ns = Some(missing_ns);
    } else if run.info.usage.is_some() && missing_ns > NOTICEABLE_NS.max(cpu_ns / 5) {
        run.warn(format!("{}% of the CPU time has no samples, as happens when threads live for less than a few sampling periods; a higher -F would catch more.", missing_ns / (cpu_ns / 100)));
    }
}

fn task_clock_ns(run: &Run) -> Option<u64> {
    let clock = run
        .counters
        .events
        .iter()
        .find(|counter| counter.event == "task-clock" && counter.unavailable.is_none())?;
    clock.series.iter().flat_map(|series| &series.points).map(|point| point.value).sum()
}
