//! Every table, each defined once.
//!
//! To add one, write a function from an [`Input`] to a [`Table`](crate::table::Table) in a module
//! here, and give it a line in `list.rs`. `report` then prints it in every format, and any view of
//! the page can show it by its [`TableId`].

mod callsites;
mod calltree;
mod changes;
mod counters;
mod functions;
mod input;
mod instruments;
mod list;
mod memory;
mod ops;
mod passes;
mod processes;
mod relatives;
mod runs;
mod sources;
mod spread;
mod subjects;
mod unnamed;
mod wall;

pub use self::changes::{changes_table, difference};
pub use self::input::{Input, Results};
pub use self::list::{ReportOptions, TableId, report_table_names, report_tables};
pub use self::relatives::{Depth, relatives_table};
