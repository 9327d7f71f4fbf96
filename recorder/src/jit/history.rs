//! Which function an address held at which time.
//!
//! A jitdump states when each function came. Of a perf map we know only when each line was written,
//! and runtimes differ in what that means:
//!
//! ```text
//!                  writes a         writes b
//!   as it compiles    │ a a a a a a a a │ b b b b b b     a line holds from its writing on
//!   afterwards  a a a │ b b b b b b b b │                 a line holds up to its writing
//! ```
//!
//! A runtime is of the second kind if the code was running before its first line was written.

use std::sync::Arc;

use hashbrown::HashSet;

use super::function::Function;
use super::store::{Placement, When};
use crate::clock::MS;

/// Some runtimes run a function for a moment before they write its record.
const RECORD_DELAY_NS: u64 = 100 * MS;

/// The functions of one address, in time order.
#[derive(Default)]
pub(crate) struct History(Vec<Period>);

/// The time for which an address held one function. It lasts until the next period begins.
pub(crate) struct Period {
    pub(crate) from_ns: u64,
    /// The address of the function's first instruction.
    pub(crate) start: u64,
    pub(crate) function: Arc<Function>,
    /// Whether the files leave open that it was another function.
    pub(crate) is_guess: bool,
}

impl History {
    /// `ran_before` tells whether a sample fell in a function's memory before a time.
    pub(super) fn new(
        mut placements: Vec<Placement>,
        ran_before: impl Fn(&Placement, u64) -> bool,
    ) -> Self {
        // Of a function that is in both files, the jitdump tells more.
        let memory = |placement: &Placement| (placement.start, placement.function.size);
        let is_dumped = |placement: &&Placement| placement.function.records.is_some();
        let dumped: HashSet<_> = placements.iter().filter(is_dumped).map(memory).collect();
        placements
            .retain(|placement| is_dumped(&placement) || !dumped.contains(&memory(placement)));
        placements.sort_by_key(|placement| placement.when.time_ns());

        let is_written_afterwards = match &placements[..] {
            [first @ Placement { when: When::Seen { absent_ns, .. }, .. }, _, ..] => {
                ran_before(first, *absent_ns)
            }
            _ => false,
        };
        let (mut periods, mut previous_ns) = (Vec::<Period>::new(), 0);
        for together in placements.chunk_by(|a, b| a.when.time_ns() == b.when.time_ns()) {
            let Some(last) = together.last() else { continue };
            let is_other = |function: &Function| function.name != last.function.name;
            let (from_ns, is_guess) = match (last.when, periods.last()) {
                (When::Stated(time_ns), None) => (time_ns.saturating_sub(RECORD_DELAY_NS), false),
                (When::Stated(time_ns), Some(_)) => (time_ns, false),
                (When::Seen { .. }, Some(before)) if is_written_afterwards => {
                    (previous_ns, is_other(&before.function))
                }
                (When::Seen { written_ns, .. }, before) => {
                    let has_rival = together.iter().any(|rival| is_other(&rival.function));
                    (if before.is_some() { written_ns } else { 0 }, has_rival)
                }
            };
            previous_ns = last.when.time_ns();
            let function = Arc::clone(&last.function);
            periods.push(Period { from_ns, start: last.start, function, is_guess });
        }
        Self(periods)
    }

    pub(crate) fn at(&self, time_ns: u64) -> Option<&Period> {
        self.0[..self.begun(time_ns)].last()
    }

    /// Forgets the periods that hold none of these times, but for the first. A runtime may compile
    /// into one buffer a million times.
    pub(super) fn keep_only(&mut self, times_ns: &[u64]) {
        let kept: HashSet<usize> = times_ns.iter().map(|time_ns| self.begun(*time_ns)).collect();
        let mut number = 0;
        self.0.retain(|_| {
            number += 1;
            number == 1 || kept.contains(&number)
        });
        self.0.shrink_to_fit();
    }

    /// The times around this one at which [`History::at`] gives the same.
    pub(crate) fn same_around(&self, time_ns: u64) -> std::ops::Range<u64> {
        let next = self.0.get(self.begun(time_ns));
        self.at(time_ns).map_or(0, |now| now.from_ns)..next.map_or(u64::MAX, |next| next.from_ns)
    }

    pub(crate) fn periods(&self) -> &[Period] {
        &self.0
    }

    fn begun(&self, time_ns: u64) -> usize {
        self.0.partition_point(|period| period.from_ns <= time_ns)
    }
}
