//! Deciding who called the outermost frame of a stack copy.
//!
//! A copy is exact but ends early. A reading of the live stack reaches the outermost frame, but is
//! made some milliseconds after any sample: the frame may have returned by then, or have been called
//! anew from elsewhere. So a sample takes its callers only from readings around it that agree, and
//! only while those callers change more slowly than readings are made.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use hashbrown::DefaultHashBuilder;

use crate::stream::Place;

/// Readings this long before and after a sample have a say in its callers.
pub(super) const WINDOW_NS: u64 = 250_000_000;
/// How far a sample may be before all readings or after them, as a thread's first and last are.
const OVERHANG_NS: u64 = 50_000_000;
/// Callers that come and go within fewer readings may also come and go between two.
const STEADY_READINGS: usize = 3;
/// How many readings must have been made while samples show the frame in use.
const CONFIRMED_READINGS: usize = 2;

/// A function's frame at one address, whichever of its calls it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slot {
    pub(super) sp: u64,
    pub(super) function: Place,
}

/// What one sample's copy showed.
pub(super) struct Sighting {
    pub(super) time_ns: u64,
    /// Innermost first.
    pub(super) slots: Vec<Slot>,
    /// Whether the copy ended in the last of them.
    pub(super) is_short: bool,
}

/// The live stack from some frame to the outermost, innermost first.
struct Reading {
    time_ns: u64,
    slots: Vec<Slot>,
    places: Vec<Place>,
    /// For each frame, a hash of the places of all its callers.
    lineages: Vec<u64>,
}

/// One thread's recent samples and readings, each in time order.
#[derive(Default)]
pub(super) struct History {
    sightings: VecDeque<Sighting>,
    readings: VecDeque<Reading>,
    hasher: DefaultHashBuilder,
}

impl History {
    pub(super) fn add_sighting(&mut self, sighting: Sighting) {
        self.sightings.push_back(sighting);
    }

    pub(super) fn add_reading(&mut self, time_ns: u64, slots: Vec<Slot>, places: Vec<Place>) {
        let mut lineages = vec![0; places.len()];
        for caller in (1..places.len()).rev() {
            lineages[caller - 1] = self.hasher.hash_one((places[caller], lineages[caller]));
        }
        self.readings.push_back(Reading { time_ns, slots, places, lineages });
    }

    /// Whether a reading made at this time holds the frame.
    pub(super) fn has_read(&self, slot: Slot, time_ns: u64) -> bool {
        let mut latest =
            self.readings.iter().rev().take_while(|reading| reading.time_ns == time_ns);
        latest.any(|reading| position(&reading.slots, slot).is_some())
    }

    /// Drops what no sample from this time on needs, and tells whether a short copy is left.
    pub(super) fn forget_before(&mut self, time_ns: u64) -> bool {
        let limit_ns = time_ns.saturating_sub(WINDOW_NS);
        while self.sightings.pop_front_if(|sighting| sighting.time_ns < limit_ns).is_some() {}
        while self.readings.pop_front_if(|reading| reading.time_ns < limit_ns).is_some() {}
        self.sightings.iter().rev().any(|sighting| sighting.is_short)
    }

    /// The callers, innermost first, that a frame had at a sample's time, if they are beyond doubt.
    pub(super) fn callers(&self, slot: Slot, time_ns: u64) -> Option<&[Place]> {
        let mut holding: Vec<(&Reading, usize)> = (self.readings.iter())
            .filter(|reading| reading.time_ns.abs_diff(time_ns) <= WINDOW_NS)
            .filter_map(|reading| Some((reading, position(&reading.slots, slot)?)))
            .collect();
        holding.dedup_by_key(|(reading, _)| reading.time_ns);
        let runs: Vec<_> = holding
            .chunk_by(|(a, at_a), (b, at_b)| a.lineages[*at_a] == b.lineages[*at_b])
            .collect();
        if runs.iter().skip(1).rev().skip(1).any(|run| run.len() < STEADY_READINGS) {
            return None;
        }
        let nearest_ns = time_ns.clamp(holding.first()?.0.time_ns, holding.last()?.0.time_ns);
        if !self.stays(slot, time_ns.min(nearest_ns), time_ns.max(nearest_ns)) {
            return None;
        }
        let run = runs
            .into_iter()
            .find(|run| (run[0].0.time_ns..=run[run.len() - 1].0.time_ns).contains(&nearest_ns))?;
        let mut confirmed = run.iter().filter(|(reading, _)| self.is_in_use(slot, reading.time_ns));
        let (reading, at) = confirmed.nth(CONFIRMED_READINGS - 1)?;
        Some(&reading.places[at + 1..])
    }

    fn first_sighting_from(&self, time_ns: u64) -> usize {
        self.sightings.partition_point(|sighting| sighting.time_ns < time_ns)
    }

    /// Whether a frame was on the stack throughout a short stretch, as far as samples tell.
    fn stays(&self, slot: Slot, from_ns: u64, to_ns: u64) -> bool {
        let between = self.first_sighting_from(from_ns)..self.first_sighting_from(to_ns);
        to_ns - from_ns <= OVERHANG_NS
            && self.sightings.range(between).all(|sighting| sighting.allows(slot))
    }

    /// A frame that has returned stays readable until it is overwritten. The samples just before and
    /// after a reading tell it from one in use.
    fn is_in_use(&self, slot: Slot, time_ns: u64) -> bool {
        let after = self.first_sighting_from(time_ns);
        [after.wrapping_sub(1), after]
            .iter()
            .all(|index| self.sightings.get(*index).is_some_and(|sighting| sighting.allows(slot)))
    }
}

impl Sighting {
    /// Whether it shows the frame, or ends before the frame's address.
    fn allows(&self, slot: Slot) -> bool {
        position(&self.slots, slot).is_some()
            || self.is_short && self.slots.last().is_some_and(|last| last.sp < slot.sp)
    }
}

fn position(slots: &[Slot], wanted: Slot) -> Option<usize> {
    // Where calls leave the return address in a register, a leaf may share its caller's address.
    let at = slots.partition_point(|slot| slot.sp <= wanted.sp).checked_sub(1)?;
    (slots[at] == wanted).then_some(at)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: u64 = 1_000_000;
    const DEEP: Slot = Slot { sp: 100, function: Place::Generated(0) };

    /// A letter is 10 ms in which `DEEP` has that caller: a sample, a reading and another sample. In
    /// capitals the reading finds its stale frame while the thread is elsewhere. Gives the caller
    /// found for each first sample.
    fn found(script: &str) -> String {
        let mut history = History::default();
        for (turn, letter) in (0..).zip(script.chars()) {
            let caller = Place::Generated(letter.to_ascii_lowercase().into());
            let outer = Slot { sp: 200, function: caller };
            for time_ms in [turn * 10, turn * 10 + 2] {
                let is_short = letter.is_lowercase();
                let slots = vec![if is_short { DEEP } else { outer }];
                history.add_sighting(Sighting { time_ns: time_ms * MS, slots, is_short });
            }
            history.add_reading(
                (turn * 10 + 1) * MS,
                vec![DEEP, outer],
                vec![DEEP.function, caller],
            );
        }
        let letter = |turn| match history.callers(DEEP, turn * 10 * MS) {
            Some([Place::Generated(letter)]) => char::from(*letter as u8),
            _ => '?',
        };
        (0..script.len() as u64).map(letter).collect()
    }

    #[test]
    fn steady_callers_are_taken_except_at_a_change() {
        assert_eq!(found("aaaabbbbaaaa"), "aaaa?bbb?aaa");
    }

    #[test]
    fn one_brief_caller_casts_doubt_on_all_around_it() {
        assert_eq!(found("aaaaabaaaaa"), "???????????");
    }

    #[test]
    fn a_single_reading_or_a_frame_that_has_returned_proves_nothing() {
        assert_eq!(found("a"), "?");
        assert_eq!(found("BBBB"), "????");
    }
}
