//! What a script asks of a bundle.

use std::cmp::Reverse;

use crate::sorting::OrderByKey;
use crate::view::Pattern;
use crate::{Selection, Transform};

/// All that the flags of `report` and `export` say about the data. The default is all of it.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// Which part of the bundle.
    pub selection: Selection,
    /// The position of the one profile that is wanted.
    pub profile: Option<usize>,
    /// The changes to the stacks.
    pub transforms: Vec<Transform>,
    /// A report keeps the rows whose names match, and an export the stacks with such a function.
    pub filter: Option<Pattern>,
    /// What comes first, where that is not left to each list.
    pub order: Option<Order>,
}

/// Which weight ranks functions, passes and subjects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Their self weight.
    Own,
    /// Their total weight.
    Total,
}

impl Order {
    /// The weight that it ranks by.
    pub fn of<T>(self, own: T, total: T) -> T {
        match self {
            Self::Own => own,
            Self::Total => total,
        }
    }
}

impl Query {
    /// Whether the filter lets a name through.
    pub fn keeps(&self, name: &str) -> bool {
        self.filter.as_ref().is_none_or(|filter| filter.matches(name))
    }

    /// Filters and ranks some rows. `describe` gives a row's name, self weight and total.
    pub(crate) fn arrange<T>(
        &self,
        mut rows: Vec<T>,
        describe: impl Fn(&T) -> (&str, u64, u64),
    ) -> Vec<T> {
        rows.retain(|row| self.keeps(describe(row).0));
        if let Some(order) = self.order {
            rows.order_by_key(|row| {
                let (_, own, total) = describe(row);
                Reverse(order.of(own, total))
            });
        }
        rows
    }
}
