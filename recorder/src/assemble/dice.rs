//! Choices by chance that are the same in every recording of the same events.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

#[derive(Default)]
pub(crate) struct Dice {
    throws: u64,
}

impl Dice {
    /// A number less than `limit`, or 0 if there is none.
    pub(crate) fn below(&mut self, limit: u64) -> u64 {
        self.throws += 1;
        let bits = BuildHasherDefault::<DefaultHasher>::default().hash_one(self.throws);
        ((u128::from(bits) * u128::from(limit)) >> 64) as u64
    }
}
