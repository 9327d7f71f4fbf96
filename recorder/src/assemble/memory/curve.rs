//! A number of bytes over time, in bounded room.

use perfolio_bundle::{Level, thin_levels};

use crate::clock::MS;

const MOST_LEVELS: usize = 1024;

/// Changes that follow each other within a *grain* of time become one level, the highest of them.
#[derive(Clone, Default)]
pub(super) struct Curve {
    levels: Vec<Level>,
    /// The grain is a millisecond, doubled this often.
    doublings: u32,
    /// The last change, if the last level hides it.
    hidden: Option<Level>,
}

impl Curve {
    pub(super) fn set(&mut self, time_ns: u64, bytes: u64) {
        let (level, grain_ns) = (Level { time_ns, bytes }, MS << self.doublings);
        match self.levels.last_mut() {
            Some(last) if time_ns < last.time_ns + grain_ns => {
                last.bytes = last.bytes.max(bytes);
                self.hidden = Some(Level { time_ns: time_ns.max(last.time_ns), bytes });
            }
            _ => {
                let hidden = self.hidden.take();
                let lasted = hidden.filter(|hidden| hidden.time_ns + grain_ns <= time_ns);
                lasted.into_iter().chain([level]).for_each(|level| self.push(level));
            }
        }
    }

    pub(super) fn finish(mut self, most: usize) -> Vec<Level> {
        if let Some(hidden) = self.hidden.take() {
            self.push(hidden);
        }
        thin_levels(&self.levels, most)
    }

    fn push(&mut self, level: Level) {
        if self.levels.len() >= 2 * MOST_LEVELS {
            self.levels = thin_levels(&self.levels, MOST_LEVELS);
            self.doublings = (self.doublings + 1).min(30);
        }
        if self.levels.last().is_none_or(|last| last.bytes != level.bytes) {
            self.levels.push(level);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_spike_outlives_any_thinning_and_does_not_last() {
        let mut curve = Curve::default();
        for turn in 0..1_000_000 {
            curve.set(
                turn * MS / 10,
                if turn == 654_321 { 9000 } else { 100 + turn % 7 + turn / 999 },
            );
        }
        curve.set(100_000 * MS, 0);
        let levels = curve.finish(64);
        assert!(levels.len() <= 64 && levels.is_sorted_by_key(|level| level.time_ns));
        let [spike] = levels.iter().filter(|level| level.bytes == 9000).collect::<Vec<_>>()[..]
        else {
            panic!("{levels:?}")
        };
        assert!((62_000 * MS..=65_433 * MS).contains(&spike.time_ns), "{spike:?}");
        assert_eq!(levels.last().unwrap().bytes, 0);
    }
}
