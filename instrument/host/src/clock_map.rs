//! The instruments' clock, and its mapping to `CLOCK_MONOTONIC`.

use perfolio_instrument_layout::{Clock, monotonic_ns, ticks};

const CALIBRATION_NS: u64 = 1_000_000;
const MAX_POINTS: usize = 4096;

const INSTRUMENTS: usize = 0;
const MONOTONIC: usize = 1;

/// Converts between the two clocks, which drift apart. A point is both clocks, read at one moment.
/// Between two points the conversion is linear.
pub(crate) struct ClockMap {
    pub(crate) clock: Clock,
    /// Never empty, and ascending in both clocks.
    points: Vec<[u64; 2]>,
}

impl ClockMap {
    pub(crate) fn new(clock: Clock) -> Self {
        Self { clock, points: vec![[clock.base_ns; 2]] }
    }

    /// Reads both clocks again, and returns the instruments' time.
    pub(crate) fn synchronize(&mut self) -> u64 {
        if self.clock.scale == 0 {
            return self.clock.now();
        }
        let point = read_both(|| self.clock.now());
        let last = self.points[self.points.len() - 1];
        if point.iter().zip(last).all(|(new, last)| *new > last.saturating_add(CALIBRATION_NS)) {
            self.points.push(point);
        }
        if self.points.len() > MAX_POINTS {
            // Samples are joined soon after they are taken, so old points may be sparse.
            let mut position = 0;
            self.points.retain(|_| {
                position += 1;
                position % 2 == 1 || position > MAX_POINTS / 2
            });
        }
        point[INSTRUMENTS]
    }

    pub(crate) fn to_monotonic(&self, time: u64) -> u64 {
        self.convert(time, INSTRUMENTS, MONOTONIC)
    }

    pub(crate) fn to_instruments(&self, time: u64) -> u64 {
        self.convert(time, MONOTONIC, INSTRUMENTS)
    }

    fn convert(&self, time: u64, from: usize, to: usize) -> u64 {
        let next = self.points.partition_point(|point| point[from] <= time);
        let Some(before) = next.checked_sub(1).map(|index| self.points[index]) else { return time };
        let elapsed = time - before[from];
        let scaled = self.points.get(next).map_or(elapsed, |after| {
            let stretched = u128::from(elapsed) * u128::from(after[to] - before[to]);
            (stretched / u128::from(after[from] - before[from])) as u64
        });
        before[to].saturating_add(scaled)
    }
}

/// Measures the time-stamp counter's rate, if the kernel trusts the counter.
pub(crate) fn calibrate() -> Option<Clock> {
    ticks()?;
    // The kernel takes the counter off this list when it stops, varies or differs between CPUs.
    let sources = "/sys/devices/system/clocksource/clocksource0/available_clocksource";
    std::fs::read_to_string(sources).ok()?.split_whitespace().find(|source| *source == "tsc")?;
    let read = || read_both(|| ticks().unwrap_or(0));
    let [base_ticks, base_ns] = read();
    std::thread::sleep(std::time::Duration::from_nanos(CALIBRATION_NS));
    let [end_ticks, end_ns] = read();
    let elapsed_ticks = u128::from(end_ticks.checked_sub(base_ticks)?);
    let scale = (u128::from(end_ns - base_ns) << 32).checked_div(elapsed_ticks)?;
    Some(Clock { base_ticks, base_ns, scale: scale.try_into().ok()? })
}

/// Another clock and `CLOCK_MONOTONIC` at one moment: the tightest of a few tries.
fn read_both(other: impl Fn() -> u64) -> [u64; 2] {
    let tries = (0..5).map(|_| {
        let (before, monotonic, after) = (other(), monotonic_ns(), other());
        (after.wrapping_sub(before), [before.midpoint(after), monotonic])
    });
    tries.min().unwrap_or_default().1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_between_knots_are_interpolated_both_ways() {
        let clock_map =
            ClockMap { clock: Clock::default(), points: vec![[100, 100], [1100, 2100]] };
        assert_eq!([50, 600, 1200].map(|time| clock_map.to_monotonic(time)), [50, 1100, 2200]);
        assert_eq!([50, 1100, 2200].map(|time| clock_map.to_instruments(time)), [50, 600, 1200]);
    }

    #[test]
    fn the_clock_maps_to_the_moment_it_was_read() {
        let mut clock_map = ClockMap::new(calibrate().unwrap_or_default());
        std::thread::sleep(std::time::Duration::from_millis(20));
        let (before, time, after) = (monotonic_ns(), clock_map.clock.now(), monotonic_ns());
        clock_map.synchronize();
        assert!((before - 2_000..after + 2_000).contains(&clock_map.to_monotonic(time)));
    }
}
