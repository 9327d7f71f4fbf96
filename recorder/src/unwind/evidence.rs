//! Deciding who had called the frame in which a sample's copy ends.
//!
//! A copy is exact but ends early. A live stack (see [`super::complete`]) reaches the outermost
//! frame, but is read some milliseconds after any sample. By then the frame may have returned, or
//! its function may have been called anew, at the same depth, from elsewhere.
//!
//! ```text
//!   time ->
//!   live stacks, by the frame's caller   A   A   A   A   B   B   B   B
//!   samples, by the caller they get        A   A   A   ?   B   B   B
//! ```
//!
//! A *streak* is a series of live stacks that agree on all the frame's callers. A sample takes its
//! callers from a streak if all of this holds, and stays cut otherwise:
//!
//! 1. The sample lies within the streak. Between two streaks, either may be the right one.
//! 2. No short streak is near. Callers that come and go within a few live stacks may also have come
//!    and gone between two of them, unseen.
//! 3. Samples show that the frame was in use while the streak was read. A frame that has returned
//!    stays in memory until it is overwritten, and looks the same.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use hashbrown::DefaultHashBuilder;

use crate::clock::MS;
use crate::stream::Place;

/// Live stacks this long before and after a sample have a say in its callers.
pub(super) const WINDOW_NS: u64 = 250 * MS;
/// A thread's first samples come before all live stacks, and its last after them. A sample may be
/// this far outside.
const OVERHANG_NS: u64 = 50 * MS;
/// A streak of fewer live stacks is short.
const STEADY_STREAK: usize = 3;
/// How many live stacks of a streak must have been read while the frame was in use.
const CONFIRMATIONS: usize = 2;

/// A function's frame at one address of the stack, whichever of its calls it is making.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Activation {
    pub(super) sp: u64,
    /// Where the function starts.
    pub(super) function: Place,
}

/// What one sample's copy showed.
pub(super) struct SampledStack {
    pub(super) time_ns: u64,
    /// Innermost first.
    pub(super) frames: Vec<Activation>,
    /// Whether the copy ended in the last of them.
    pub(super) is_short: bool,
}

/// The running thread's stack from some frame to the outermost, innermost first.
struct LiveStack {
    time_ns: u64,
    frames: Vec<Activation>,
    places: Vec<Place>,
    /// For each frame, a hash of the places of all its callers.
    caller_hashes: Vec<u64>,
}

/// What one live stack says of the callers of one frame.
struct Callers<'a> {
    time_ns: u64,
    places: &'a [Place],
    hash: u64,
}

/// One thread's recent samples and live stacks, each in time order.
#[derive(Default)]
pub(super) struct Evidence {
    samples: VecDeque<SampledStack>,
    live_stacks: VecDeque<LiveStack>,
    hasher: DefaultHashBuilder,
}

impl Evidence {
    pub(super) fn add_sample(&mut self, sample: SampledStack) {
        self.samples.push_back(sample);
    }

    pub(super) fn add_live_stack(
        &mut self,
        time_ns: u64,
        frames: Vec<Activation>,
        places: Vec<Place>,
    ) {
        let mut caller_hashes = vec![0; places.len()];
        for caller in (1..places.len()).rev() {
            caller_hashes[caller - 1] =
                self.hasher.hash_one((places[caller], caller_hashes[caller]));
        }
        self.live_stacks.push_back(LiveStack { time_ns, frames, places, caller_hashes });
    }

    /// Whether a live stack that was read at this very time holds the frame.
    pub(super) fn has_live_stack(&self, frame: Activation, time_ns: u64) -> bool {
        let mut latest = self.live_stacks.iter().rev().take_while(|live| live.time_ns == time_ns);
        latest.any(|live| position(&live.frames, frame).is_some())
    }

    /// Drops what no sample from this time on needs, and tells whether a short copy is left.
    pub(super) fn forget_before(&mut self, time_ns: u64) -> bool {
        let limit_ns = time_ns.saturating_sub(WINDOW_NS);
        while self.samples.pop_front_if(|sample| sample.time_ns < limit_ns).is_some() {}
        while self.live_stacks.pop_front_if(|live| live.time_ns < limit_ns).is_some() {}
        self.samples.iter().rev().any(|sample| sample.is_short)
    }

    /// The callers, innermost first, that a frame had at a sample's time, if they are beyond doubt.
    pub(super) fn callers(&self, frame: Activation, time_ns: u64) -> Option<&[Place]> {
        let near = self.callers_near(frame, time_ns);
        let streaks: Vec<&[Callers]> = near.chunk_by(|a, b| a.hash == b.hash).collect();
        // The first and the last may look short only because the window cuts them.
        if let [_, inner @ .., _] = streaks.as_slice()
            && inner.iter().any(|streak| streak.len() < STEADY_STREAK)
        {
            return None;
        }
        let nearest_ns = time_ns.clamp(near.first()?.time_ns, near.last()?.time_ns);
        if !self.stays_between(frame, time_ns.min(nearest_ns), time_ns.max(nearest_ns)) {
            return None;
        }
        let streak = streaks.into_iter().find(|streak| {
            streak[0].time_ns <= nearest_ns && nearest_ns <= streak[streak.len() - 1].time_ns
        })?;
        let mut confirmed = streak.iter().filter(|callers| self.is_in_use(frame, callers.time_ns));
        Some(confirmed.nth(CONFIRMATIONS - 1)?.places)
    }

    /// What the live stacks around a time say of a frame, once for each time of reading.
    fn callers_near(&self, frame: Activation, time_ns: u64) -> Vec<Callers<'_>> {
        let mut near = Vec::new();
        for live in &self.live_stacks {
            if live.time_ns.abs_diff(time_ns) <= WINDOW_NS
                && let Some(at) = position(&live.frames, frame)
            {
                let (places, hash) = (&live.places[at + 1..], live.caller_hashes[at]);
                near.push(Callers { time_ns: live.time_ns, places, hash });
            }
        }
        near.dedup_by_key(|callers| callers.time_ns);
        near
    }

    fn first_sample_from(&self, time_ns: u64) -> usize {
        self.samples.partition_point(|sample| sample.time_ns < time_ns)
    }

    /// Whether a frame was on the stack throughout a short stretch, as far as samples tell.
    fn stays_between(&self, frame: Activation, from_ns: u64, to_ns: u64) -> bool {
        let between = self.first_sample_from(from_ns)..self.first_sample_from(to_ns);
        to_ns - from_ns <= OVERHANG_NS
            && self.samples.range(between).all(|sample| sample.may_hold(frame))
    }

    /// Whether the samples just before and just after a time may both hold the frame.
    fn is_in_use(&self, frame: Activation, time_ns: u64) -> bool {
        let after = self.first_sample_from(time_ns);
        let may_hold = |index| self.samples.get(index).is_some_and(|sample| sample.may_hold(frame));
        after > 0 && may_hold(after - 1) && may_hold(after)
    }
}

impl SampledStack {
    /// Whether it shows the frame, or ends before the frame's address.
    fn may_hold(&self, frame: Activation) -> bool {
        position(&self.frames, frame).is_some()
            || self.is_short && self.frames.last().is_some_and(|last| last.sp < frame.sp)
    }
}

fn position(frames: &[Activation], wanted: Activation) -> Option<usize> {
    // Where calls leave the return address in a register, a leaf may share its caller's address.
    let at = frames.partition_point(|frame| frame.sp <= wanted.sp).checked_sub(1)?;
    (frames[at] == wanted).then_some(at)
}

#[cfg(test)]
mod tests {
    use super::*;

    const DEEP: Activation = Activation { sp: 100, function: Place::Generated(0) };

    /// A letter is 10 ms in which `DEEP` has that caller: a sample, a live stack and another sample. In
    /// capitals the live stack finds its stale frame while the thread is elsewhere. Gives the caller
    /// found for each first sample.
    fn found(script: &str) -> String {
        let mut evidence = Evidence::default();
        for (turn, letter) in (0..).zip(script.chars()) {
            let caller = Place::Generated(letter.to_ascii_lowercase().into());
            let outer = Activation { sp: 200, function: caller };
            for time_ms in [turn * 10, turn * 10 + 2] {
                let is_short = letter.is_lowercase();
                let frames = vec![if is_short { DEEP } else { outer }];
                evidence.add_sample(SampledStack { time_ns: time_ms * MS, frames, is_short });
            }
            evidence.add_live_stack(
                (turn * 10 + 1) * MS,
                vec![DEEP, outer],
                vec![DEEP.function, caller],
            );
        }
        let letter = |turn| match evidence.callers(DEEP, turn * 10 * MS) {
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
    fn a_single_live_stack_or_a_frame_that_has_returned_proves_nothing() {
        assert_eq!(found("a"), "?");
        assert_eq!(found("BBBB"), "????");
    }
}
