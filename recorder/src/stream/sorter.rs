//! Merging the per-CPU rings by time.

/// Holds items until nothing earlier can still arrive.
///
/// Invariant: items leave in time order, and in order of arrival where times are equal, as long as
/// none is pushed with a time before a limit already given to [`Sorter::take_until`]. One that is
/// leaves with the next batch: late, but never dropped.
pub(crate) struct Sorter<T> {
    held: Vec<(u64, T)>,
}

impl<T> Sorter<T> {
    pub(crate) fn new() -> Self {
        Self { held: Vec::new() }
    }

    pub(crate) fn push(&mut self, time_ns: u64, item: T) {
        self.held.push((time_ns, item));
    }

    pub(crate) fn take_until(&mut self, limit_ns: u64) -> Vec<T> {
        // Each ring is a sorted run already, which the stable sort merges in linear time.
        self.held.sort_by_key(|(time_ns, _)| *time_ns);
        let due = self.held.partition_point(|(time_ns, _)| *time_ns <= limit_ns);
        self.held.drain(..due).map(|(_, item)| item).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merges_rings_and_holds_back_what_is_too_recent() {
        let mut sorter = Sorter::new();
        for (time, name) in [(1, "a"), (5, "c"), (9, "f"), (2, "b"), (5, "d")] {
            sorter.push(time, name);
        }
        assert_eq!(sorter.take_until(5).concat(), "abcd");
        sorter.push(3, "e");
        assert_eq!(sorter.take_until(u64::MAX).concat(), "ef");
    }
}
