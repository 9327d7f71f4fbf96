//! Units of weights, counters and metrics.

use serde::{Deserialize, Serialize};

/// What a stored integer counts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unit {
    /// `nanoseconds`, `bytes` and `microjoules` are scaled for display; any other name is shown as is.
    pub name: String,
    /// A stored `n` means `n / 10^decimals`, which keeps fractional inputs exact.
    pub decimals: u8,
}

impl Unit {
    /// The most decimals that a unit may have.
    pub const MAX_DECIMALS: u8 = 18;

    /// A unit of whole numbers.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), decimals: 0 }
    }

    /// The unit of all times.
    pub fn nanoseconds() -> Self {
        Self::new("nanoseconds")
    }

    /// The unit of plain event counts.
    pub fn count() -> Self {
        Self::new("count")
    }

    /// What a stored value, or a mean of such values, means in this unit.
    pub fn real(&self, stored: f64) -> f64 {
        stored / 10f64.powi(self.decimals.into())
    }

    /// Whether values are whole nanoseconds.
    pub fn is_time(&self) -> bool {
        self.name == "nanoseconds" && self.decimals == 0
    }
}
