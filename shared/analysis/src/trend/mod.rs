//! Where a value stepped up or down in a long history of runs.
//!
//! A *point* is one version of the program: one run, its repeats, or all runs with one value of a
//! label. A *series* is one row, such as a pass's time, at every point. A *step* is a point from
//! which a series stays at another level.
//!
//! ```text
//! bundles ──▶ points ──▶ history ──▶ search ─▶ findings
//!             which runs the values  where one  all series' steps,
//!             belong     of all      series     their causes, and
//!             together   series      changes    the gate
//! ```

mod findings;
mod history;
mod points;
mod search;
mod step;
mod words;

pub use self::findings::Trend;
pub use self::history::{History, MissingLabel, Point, Series, SeriesTable};
pub use self::points::looks_like_history;
pub use self::step::{Change, Step};
