//! Sorting that adds little to the web page.
//!
//! The compiler makes a copy of the standard sort for every type and key, several kilobytes each.
//! Here all share one copy, which sorts positions. It is about half as fast, so the few long lists
//! that are sorted while the user waits call the standard sort themselves.

use std::cmp::Ordering;

/// Stable sorts that share their code.
pub trait OrderByKey<T> {
    /// Does what `sort_by` does.
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// Does what `sort_by_key` does.
    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }

    /// Does what `sort_by_cached_key` does.
    fn order_by_cached_key<K: Ord>(&mut self, key: impl Fn(&T) -> K);
}

impl<T> OrderByKey<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        if self.len() > 1 {
            let sources = sorted_positions(self.len(), &|a, b| compare(&self[a], &self[b]));
            rearrange(sources, &mut |a, b| self.swap(a, b));
        }
    }

    fn order_by_cached_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        let sources = sorted_positions(keys.len(), &|a, b| keys[a].cmp(&keys[b]));
        rearrange(sources, &mut |a, b| self.swap(a, b));
    }
}

#[inline(never)]
fn sorted_positions(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..count).collect();
    positions.sort_by(|a, b| compare(*a, *b));
    positions
}

/// Brings to each place the item at its source, by following each cycle of the permutation once.
#[inline(never)]
fn rearrange(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut place = start;
        loop {
            // A place that is done is its own source.
            let source = std::mem::replace(&mut sources[place], place);
            if source == start {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_order_of_the_standard_stable_sort() {
        for length in 0..60u32 {
            let mut ours: Vec<u32> = (0..length).map(|at| (at * 7919 + length) % 101).collect();
            let mut standard = ours.clone();
            let mut cached = ours.clone();
            ours.order_by_key(|number| number % 7);
            cached.order_by_cached_key(|number| number % 7);
            assert_eq!(cached, ours);
            standard.sort_by_key(|number| number % 7);
            assert_eq!(ours, standard);
        }
    }
}
