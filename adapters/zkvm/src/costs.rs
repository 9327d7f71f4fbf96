//! The sums of the costs, by place.

use std::collections::BTreeMap;

use crate::tracker::PlaceId;

pub(crate) struct Costs<const N: usize> {
    pub(crate) names: [String; N],
    /// By place. It ends at the last place that has run.
    pub(crate) steps: Vec<[u64; N]>,
    /// By name, and then by place.
    pub(crate) precompiles: BTreeMap<String, BTreeMap<PlaceId, [u64; N]>>,
}

impl<const N: usize> Costs<N> {
    /// `None` unless there are names, and each is one of its own.
    pub(crate) fn new(names: [&str; N]) -> Option<Self> {
        let is_bad = |at: usize| names[at].is_empty() || names[..at].contains(&names[at]);
        if N == 0 || (0..N).any(is_bad) {
            return None;
        }
        let names = names.map(String::from);
        Some(Self { names, steps: Vec::new(), precompiles: BTreeMap::new() })
    }

    #[inline]
    pub(crate) fn add_step(&mut self, place: PlaceId, costs: [u64; N]) {
        match self.steps.get_mut(place as usize) {
            Some(sums) => add(sums, costs),
            None => self.add_first_step(place, costs),
        }
    }

    #[cold]
    fn add_first_step(&mut self, place: PlaceId, costs: [u64; N]) {
        self.steps.resize(place as usize, [0; N]);
        self.steps.push(costs);
    }

    pub(crate) fn add_precompile(&mut self, place: PlaceId, name: &str, costs: [u64; N]) {
        match self.precompiles.get_mut(name) {
            Some(places) => add(places.entry(place).or_insert([0; N]), costs),
            None => {
                self.precompiles.insert(name.into(), BTreeMap::from([(place, costs)]));
            }
        }
    }
}

/// A sum that overflows stays at `u64::MAX`, and is refused when the bundle is made.
#[inline]
pub(crate) fn add<const N: usize>(sums: &mut [u64; N], costs: [u64; N]) {
    for (sum, cost) in sums.iter_mut().zip(costs) {
        *sum = sum.saturating_add(cost);
    }
}
