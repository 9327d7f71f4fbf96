//! What the samples of a run miss.

use perfolio_bundle::{PassCounter, ProfileKind, Run};

use crate::assemble::cpu_profile;

/// Less missing time than this is the usual cost of starting and ending a few processes.
const NOTICEABLE_NS: u64 = 100_000_000;

/// Takes a run whose profile of CPU time has its `[unsampled]` part already.
pub(super) fn assess(run: &mut Run, misses_kernel: bool) {
    let cpu_ns = task_clock_ns(run);
    if let (Some(counted_ns), Some(usage)) = (cpu_ns, run.info.usage) {
        let charged_ns = usage.cpu_ns();
        if let Some(percent) = noticeable_percent(charged_ns.saturating_sub(counted_ns), charged_ns)
        {
            run.warn(format!("{percent}% of the command's CPU time was neither counted nor sampled, as happens when it runs a set-user-ID program or very many short ones."));
        }
    }
    let Some(profile) = run.profiles.first().filter(|profile| profile.kind == ProfileKind::Sampled)
    else {
        return;
    };
    // A program that lives in the kernel has no samples for a plain user, however long it runs.
    let may_be_in_kernel = misses_kernel && cpu_ns.is_some_and(|cpu_ns| cpu_ns > NOTICEABLE_NS);
    let total: u64 = profile.samples.iter().map(|sample| sample.weight).sum();
    let is_cpu_time = cpu_profile(&run.profiles) == Some(0);
    let period_ns = profile.quality.frequency_hz.map(|hz| 1_000_000_000 / u64::from(hz.max(1)));
    let least = period_ns.filter(|_| is_cpu_time).unwrap_or(1);
    if total < least && profile.quality.lost.unwrap_or(0) == 0 && !may_be_in_kernel {
        return run.warn("There are no samples: too little ran while it was recorded.");
    }
    let Some(cpu_ns) = cpu_ns.filter(|_| is_cpu_time) else { return };
    let missing_ns = cpu_ns.saturating_sub(total);
    if misses_kernel {
        // A thread that was running at the start is seen to run only from its first switch on.
        if noticeable_percent(missing_ns, cpu_ns).is_some() {
            run.profiles[0].quality.unsampled_ns = Some(missing_ns);
        } else {
            run.inform(
                "Time in the kernel has no samples for this user: it is part of [unsampled].",
            );
        }
    }
}

/// Says what is missing of the counters that each pass was asked to have.
pub(super) fn assess_pass_counters(run: &mut Run) {
    let has =
        |counter| run.profiles.iter().any(|it| PassCounter::of_profile(&it.name) == Some(counter));
    if !has(PassCounter::CpuTime) {
        run.warn("No pass has counters: the program must time its passes with this release of Perfolio's library.");
    } else if !has(PassCounter::Instructions) {
        run.inform("Passes have CPU time and page faults only: the program could not use hardware counters.");
    }
}

fn noticeable_percent(missing_ns: u64, of_ns: u64) -> Option<u64> {
    (missing_ns > NOTICEABLE_NS.max(of_ns / 5)).then(|| missing_ns / (of_ns / 100))
}

fn task_clock_ns(run: &Run) -> Option<u64> {
    let clock = run
        .counters
        .events
        .iter()
        .find(|counter| counter.event == "task-clock" && counter.unavailable.is_none())?;
    clock.series.iter().flat_map(|series| &series.points).map(|point| point.value).sum()
}

#[cfg(test)]
mod tests {
    use perfolio_bundle::{Counter, Point, Profile, Series, Unit};

    use super::*;

    fn without_samples(cpu_ns: u64) -> Run {
        let mut profile = Profile::new("cpu-clock", Unit::nanoseconds(), ProfileKind::Sampled);
        profile.quality.frequency_hz = Some(999);
        let mut run = Run { profiles: vec![profile], ..Run::default() };
        let points = vec![Point { end_ns: cpu_ns, value: Some(cpu_ns) }];
        let series = vec![Series { cpu: None, points }];
        run.counters
            .events
            .push(Counter { series, ..Counter::new("task-clock", Unit::nanoseconds()) });
        assess(&mut run, true);
        run
    }

    #[test]
    fn a_long_run_without_samples_was_in_the_kernel_and_a_short_one_too_short() {
        let (long, short) = (without_samples(300_000_000), without_samples(500_000));
        assert_eq!(
            (long.profiles[0].quality.unsampled_ns, long.notes.len()),
            (Some(300_000_000), 0)
        );
        assert!(short.notes[0].text.contains("too little ran"));
    }
}
