//! Which passes were open on a thread, and when. Times are those of the instruments' clock.

use std::collections::{HashMap, VecDeque};

use perfolio_bundle::StackId;

/// Bounds memory when nobody asks to forget.
const MAX_TRANSITIONS: usize = 4 << 20;

/// The changes of one thread's open passes, in time order. `None` is "not known".
#[derive(Default)]
pub(crate) struct Transitions {
    changes: VecDeque<(u64, Option<StackId>)>,
    /// Whether changes before the first one were dropped. If not, no pass was open until then.
    earlier_unknown: bool,
    ended: bool,
}

impl Transitions {
    /// Says what holds from `time` on, in place of anything said about later times.
    #[inline]
    pub(crate) fn set(&mut self, time: u64, passes: Option<StackId>) {
        while self.changes.back().is_some_and(|(last, _)| *last >= time) {
            self.changes.pop_back();
        }
        if self.changes.len() == MAX_TRANSITIONS {
            self.changes.pop_front();
            self.earlier_unknown = true;
        }
        self.changes.push_back((time, passes));
    }

    pub(crate) fn end(&mut self, time: u64) {
        self.set(time, Some(StackId::EMPTY));
        self.ended = true;
    }

    fn changes_until(&self, time: u64) -> usize {
        self.changes.partition_point(|(at, _)| *at <= time)
    }

    fn at(&self, time: u64) -> Option<StackId> {
        match self.changes_until(time).checked_sub(1) {
            Some(index) => self.changes[index].1,
            None => (!self.earlier_unknown).then_some(StackId::EMPTY),
        }
    }

    /// Returns whether anything is left to know.
    fn forget_before(&mut self, time: u64) -> bool {
        let past = self.changes_until(time);
        let finished = self.ended && past == self.changes.len();
        self.earlier_unknown |= past > 1;
        self.changes.drain(..past.saturating_sub(1));
        !finished
    }
}

/// By process and thread id. One thread has several slots after an `exec`, or when its program holds
/// two copies of the library.
#[derive(Default)]
pub(crate) struct OpenPasses(HashMap<(u32, u32), Vec<(u64, Transitions)>>);

impl OpenPasses {
    pub(crate) fn of(&mut self, ids: (u32, u32), slot: u64) -> &mut Transitions {
        let slots = self.0.entry(ids).or_default();
        let position = slots.iter().position(|(own, _)| *own == slot).unwrap_or_else(|| {
            slots.push((slot, Transitions::default()));
            slots.len() - 1
        });
        &mut slots[position].1
    }

    pub(crate) fn at(&self, ids: (u32, u32), time: u64) -> Option<StackId> {
        let newest_first = self.0.get(&ids).into_iter().flatten().rev();
        let mut answers = newest_first.map(|(_, transitions)| transitions.at(time));
        answers.find(|passes| *passes != Some(StackId::EMPTY)).unwrap_or(Some(StackId::EMPTY))
    }

    pub(crate) fn forget_before(&mut self, time: u64) {
        self.0.retain(|_, slots| {
            slots.retain_mut(|(_, transitions)| transitions.forget_before(time));
            !slots.is_empty()
        });
    }
}
