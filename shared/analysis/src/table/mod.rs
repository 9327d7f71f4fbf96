//! The one notion of table, which the terminal, CSV, Markdown and the page all show.
//!
//! A [`Table`] has typed columns with stable ids, and works out a cell when it is asked for, so that
//! printing twenty rows costs twenty rows. The tables themselves are defined in [`crate::tables`].

mod builder;
mod column;
mod rows;
mod value;

pub use self::builder::{TableBuilder, Whole};
pub use self::column::{Column, ColumnType, Importance, Place};
pub use self::rows::{Nesting, RowKey, Table};
pub use self::value::{Difference, Interval, Value};
