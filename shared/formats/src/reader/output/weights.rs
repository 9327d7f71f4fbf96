//! Weights added up per stack, for sources whose weights may be fractions.

use hashbrown::HashMap;
use perfolio_analysis::OrderByKey;
use perfolio_bundle::{Invalid, Profile, Run, Sample, StackId, ThreadId};

use crate::decimal::{Decimal, TRUSTED_PLACES};
use crate::error::Result;

/// The exact sum of each stack's weights, from which one profile is made.
#[derive(Default)]
pub(crate) struct Weights {
    by_stack: HashMap<(StackId, Option<ThreadId>), Decimal>,
    total: Decimal,
}

impl Weights {
    /// Adds a weight that is not negative.
    pub(crate) fn add(&mut self, stack: StackId, weight: Decimal) -> Result<()> {
        self.add_on_thread(None, stack, weight)
    }

    /// Like [`Weights::add`], for a source that knows threads.
    pub(crate) fn add_on_thread(
        &mut self,
        thread: Option<ThreadId>,
        stack: StackId,
        weight: Decimal,
    ) -> Result<()> {
        let sum = self.by_stack.entry((stack, thread)).or_default();
        (*sum, self.total) = sum
            .checked_add(weight)
            .zip(self.total.checked_add(weight))
            .filter(|(_, total)| *total <= u64::MAX.into())
            .ok_or(Invalid::Overflow("weights"))?;
        Ok(())
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.total == Decimal::ZERO
    }

    /// Fills `profile` with as many decimals as the weights need, and adds it to the run.
    pub(crate) fn store(self, mut profile: Profile, run: &mut Run) {
        let mut weights: Vec<_> = self.by_stack.into_iter().collect();
        weights.order_by_key(|(key, _)| *key);
        let needed = weights.iter().map(|(_, weight)| weight.decimals()).max().unwrap_or(0);
        let places = self.total.places_that_fit(needed);
        if places < needed.min(TRUSTED_PLACES) {
            run.warn(format!(
                "Weights were rounded to {places} decimals so that their sum fits 64 bits."
            ));
        }
        profile.unit.decimals = places;
        profile.samples = weights
            .into_iter()
            .filter_map(|((stack, thread), weight)| {
                Some(Sample { thread, ..Sample::new(stack, weight.scaled(places)?) })
            })
            .filter(|sample| sample.weight > 0)
            .collect();
        run.profiles.push(profile);
    }
}
