//! Writing a table for terminals, Markdown and spreadsheets. In each, a name from a profile stays text.
//!
//! The tables themselves are defined in `perfolio_analysis::tables`.

mod csv;
mod markdown;
mod printable;
mod printout;
mod terminal;

pub(crate) use self::csv::csv_cell;
pub use self::markdown::escape as markdown_text;
pub use self::printable::printable;
pub use self::printout::Printout;
