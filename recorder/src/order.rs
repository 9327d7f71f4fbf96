//! The stage that puts events in time order: each CPU, and each source, delivers its own.

use crate::stream::Event;

/// Holds events until nothing earlier can still arrive.
///
/// Events leave in time order, and in order of arrival where times are equal, as long as none is
/// pushed with a time before a limit already given to [`Orderer::take_until`]. One that is leaves
/// with the next batch: late, but never dropped. An event without a time comes before the others.
pub(crate) struct Orderer<S> {
    held: Vec<Event<S>>,
}

impl<S> Orderer<S> {
    pub(crate) fn new() -> Self {
        Self { held: Vec::new() }
    }

    pub(crate) fn push(&mut self, event: Event<S>) {
        self.held.push(event);
    }

    pub(crate) fn take_until(&mut self, limit_ns: u64) -> impl Iterator<Item = Event<S>> {
        // Each CPU's events are a sorted run already, which the stable sort merges in linear time.
        self.held.sort_by_key(|event| event.time_ns);
        let due = self.held.partition_point(|event| event.time_ns <= Some(limit_ns));
        self.held.drain(..due)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stream::Kind;
    use crate::task::Task;

    #[test]
    fn merges_cpus_and_holds_back_what_is_too_recent() {
        let event = |time_ns, pid| Event::<()>::new(time_ns, Task::leader(pid), Kind::Exit);
        let mut orderer = Orderer::new();
        for (time_ns, pid) in [(1, 1), (5, 3), (9, 6), (2, 2), (5, 4)] {
            orderer.push(event(time_ns, pid));
        }
        assert!(orderer.take_until(5).map(|event| event.task.pid).eq([1, 2, 3, 4]));
        orderer.push(event(3, 5));
        assert!(orderer.take_until(u64::MAX).map(|event| event.task.pid).eq([5, 6]));
    }
}
