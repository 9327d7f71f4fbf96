//! Sorting that adds little to the web page.
//!
//! The compiler makes a copy of the standard sort for every type and key, several kilobytes each.
//! Here all share one copy, which sorts positions. It is about half as fast, so the few long lists
//! that are sorted while the user waits call the standard sort themselves.

use std::cmp::Ordering;

pub(crate) trait OrderByKey<T> {
    /// Does what `sort_by_key` does.
    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K);
}

impl<T> OrderByKey<T> for [T] {
    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        let mut sources = sorted_positions(self.len(), &|a, b| key(&self[a]).cmp(&key(&self[b])));
        // Follows each cycle of the permutation once. A place that is done is its own source.
        for start in 0..self.len() {
            let mut place = start;
            loop {
                let source = std::mem::replace(&mut sources[place], place);
                if source == start {
                    break;
                }
                self.swap(place, source);
                place = source;
            }
        }
    }
}

#[inline(never)]
fn sorted_positions(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..count).collect();
    positions.sort_by(|a, b| compare(*a, *b));
    positions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_order_of_the_standard_stable_sort() {
        for length in 0..60u32 {
            let mut ours: Vec<u32> = (0..length).map(|at| (at * 7919 + length) % 101).collect();
            let mut standard = ours.clone();
            ours.order_by_key(|number| number % 7);
            standard.sort_by_key(|number| number % 7);
            assert_eq!(ours, standard);
        }
    }
}
