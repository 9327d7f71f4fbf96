//! A table as the page shows it: filtered, sorted and nested once, then formatted a screenful at a time.

mod cells;
mod lines;
mod pages;

pub(crate) use self::cells::difference_cell;
pub(crate) use self::pages::{Sheet, copy};
