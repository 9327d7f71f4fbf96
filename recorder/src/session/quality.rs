//! What the samples of a run miss.

use perfolio_bundle::{ProfileKind, Run};

/// Less missing time than this is the usual remainder of a few threads' last periods.
const NOTICEABLE_NS: u64 = 100_000_000;

pub(super) fn assess(run: &mut Run, misses_kernel: bool) {
    let cpu_ns = task_clock_ns(run);
    if let (Some(counted_ns), Some(usage)) = (cpu_ns, run.info.usage) {
        let charged_ns = usage.user_ns + usage.system_ns;
        if let Some(percent) = noticeable_percent(charged_ns.saturating_sub(counted_ns), charged_ns)
        {
            run.warn(format!("{percent}% of the command's CPU time was not recorded, as happens when it runs a set-user-ID program or very many short ones."));
        }
    }
    let Some(profile) =
        run.profiles.first_mut().filter(|profile| profile.kind == ProfileKind::Sampled)
    else {
        return;
    };
    let lost = profile.quality.lost.unwrap_or(0);
    // A program that lives in the kernel has no samples for a plain user, however long it runs.
    let may_be_in_kernel = misses_kernel && cpu_ns.is_some_and(|cpu_ns| cpu_ns > NOTICEABLE_NS);
    if profile.samples.is_empty() && lost == 0 && !may_be_in_kernel {
        return run.warn("There are no samples: too little ran while it was recorded.");
    }
    let (Some(cpu_ns), Some(hz), true) =
        (cpu_ns, profile.quality.frequency_hz, profile.unit.is_time())
    else {
        return;
    };
    let sampled_ns: u64 = profile.samples.iter().map(|sample| sample.weight).sum();
    let lost_ns = lost.saturating_mul(1_000_000_000 / u64::from(hz.max(1)));
    let missing_ns = cpu_ns.saturating_sub(sampled_ns).saturating_sub(lost_ns);
    if misses_kernel {
        profile.quality.unsampled_ns = Some(missing_ns);
    } else if let Some(percent) = run.info.usage.and(noticeable_percent(missing_ns, cpu_ns)) {
        run.warn(format!("{percent}% of the CPU time has no samples, as happens when threads live for less than a few sampling periods; a higher -F would catch more."));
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
