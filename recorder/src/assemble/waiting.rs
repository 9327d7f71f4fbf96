//! The assembler's part in waits: from switches and caught stacks to the samples of `off-cpu`.

use perfolio_bundle::{MemoryProfile, Sample, StackId};

use super::Assembler;
use super::wait_stacks::{self, Bare};
use super::waits::Wait;
use crate::stream::{CaughtWait, Event, NamedStack, PastWait, Was};

/// What is remembered of a thread for the stacks of its waits.
#[derive(Default)]
pub(super) struct LastSeen {
    pub(super) running_in: Option<StackId>,
    /// For a source that tells of a wait only when it is over.
    caught: Option<Wait>,
}

impl Assembler<'_> {
    pub(super) fn begin_wait(&mut self, event: &Event<NamedStack>, preempted: bool, time_ns: u64) {
        if self.keeps_waits_of(event) {
            let [short, long] = match preempted {
                true => [Bare::Preempted; 2],
                false => [Bare::TooShort, Bare::NotCaught],
            };
            let (wait, if_long) = (self.bare_wait(event, short), self.bare_wait(event, long).stack);
            self.waits.begin(event.task.tid, wait, if_long, time_ns);
        }
    }

    pub(super) fn end_wait(&mut self, event: &Event<NamedStack>, time_ns: u64) {
        if self.keeps_waits_of(event)
            && let Some(wait) = self.waits.end_apart(event.task.tid, time_ns)
        {
            self.keep_wait(event.task.pid, wait);
        }
    }

    pub(super) fn catch_wait(
        &mut self,
        event: &Event<NamedStack>,
        native: StackId,
        caught: &CaughtWait,
    ) {
        let stack = wait_stacks::caught(native, caught, &mut self.builder.lock());
        self.waits.give_stack(event.task.tid, stack, caught.began_ns.saturating_sub(self.start_ns));
        let wait = Wait { thread: self.threads.id(event.task), stack, pass: event.pass };
        self.last_seen.entry(event.task.tid).or_default().caught = Some(wait);
    }

    pub(super) fn add_past_wait(&mut self, event: &Event<NamedStack>, past: &PastWait) {
        let caught = self.last_seen.get(&event.task.tid).and_then(|seen| seen.caught);
        let wait = match (past.was, caught) {
            (Was::Caught, Some(caught)) => caught,
            (Was::Caught, None) => self.bare_wait(event, Bare::NotCaught),
            (Was::Missed, _) => self.bare_wait(event, Bare::TooShort),
            (Was::Preempted, _) => self.bare_wait(event, Bare::Preempted),
        };
        let sample = wait.sample(past.start_ns.saturating_sub(self.start_ns), past.duration_ns);
        self.keep_wait(event.task.pid, sample);
    }

    fn keep_wait(&mut self, pid: i32, wait: Sample) {
        match self.compilers.as_mut().and_then(|all| all.running(pid)) {
            Some(process) => process.waits.push(wait),
            None => self.waits.add(wait),
        }
    }

    /// In a run without samples, switches are there only to be counted.
    fn keeps_waits_of(&self, event: &Event<NamedStack>) -> bool {
        self.profiles.first().is_some_and(|first| !MemoryProfile::Allocated.is(first))
            && self.threads.can_wait(event.task)
    }

    fn bare_wait(&mut self, event: &Event<NamedStack>, why: Bare) -> Wait {
        // Once waits are so many that they are merged, each having its own stack would undo that.
        let is_placed =
            why == Bare::Preempted && self.wait_stacks.are_caught && self.waits.grain_ns == 0;
        let seen = self.last_seen.get(&event.task.tid).filter(|_| is_placed);
        let above = seen.and_then(|seen| seen.running_in).or(event.pass).unwrap_or(StackId::EMPTY);
        let stack = self.wait_stacks.bare(above, why, &mut self.builder.lock());
        Wait { thread: self.threads.id(event.task), stack, pass: event.pass }
    }
}
