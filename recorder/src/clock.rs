//! The one clock of a recording.

use std::time::SystemTime;

use rustix::time::{ClockId, clock_gettime};

/// The time of all events, instruments and readings of counters.
pub(crate) use perfolio_instrument_host::monotonic_ns as now_ns;

/// Nanoseconds in a millisecond.
pub(crate) const MS: u64 = 1_000_000;

/// Reads a clock of CPU time, which tells what work cost even on a busy machine.
pub(crate) fn cpu_ns(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    time.tv_sec as u64 * 1000 * MS + time.tv_nsec as u64
}

/// Does some work, and gives the CPU time that it took. Recurring work rests for a multiple of that.
/// By the wall clock, losing the CPU once would make it rest for long, and miss what happens meanwhile.
pub(crate) fn with_cost_ns<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let before_ns = cpu_ns(ClockId::ThreadCPUTime);
    let result = work();
    (result, cpu_ns(ClockId::ThreadCPUTime) - before_ns)
}

/// The time of day of an instant of the clock, in nanoseconds since 1970.
pub(crate) fn unix_ns(time_ns: u64) -> u64 {
    // This thread may lose its CPU between two readings, so the quickest of a few tries counts.
    let tries = [(); 3].map(|()| {
        let before_ns = now_ns();
        let unix_ns = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as u64);
        (now_ns() - before_ns, (unix_ns + time_ns).saturating_sub(before_ns))
    });
    tries.into_iter().min().map_or(0, |(_, unix_ns)| unix_ns)
}

/// Waits for the next whole millisecond of the day, and gives its time on the clock and in
/// milliseconds since 1970. A run that starts then is dated exactly, which joining a trace needs.
pub(crate) fn await_whole_millisecond() -> (u64, u64) {
    let time_ns = now_ns();
    let unix_ns = unix_ns(time_ns);
    let whole_ns = time_ns + (MS - unix_ns % MS);
    // A sleep may last too long, and that would count as the command's time.
    while now_ns() < whole_ns {
        std::hint::spin_loop();
    }
    (whole_ns, unix_ns / MS + 1)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn time_off_the_cpu_is_no_cost() {
        let ((), cost_ns) = with_cost_ns(|| std::thread::sleep(Duration::from_millis(200)));
        assert!((1..100 * MS).contains(&cost_ns), "{cost_ns}");
    }
}
