//! Every number that Perfolio shows, so that the terminal and the browser cannot disagree.
//!
//! A [`Session`] wraps a bundle and answers queries under a [`Selection`]. Queries and results name
//! things by their text, so they stay valid when a bundle is pruned. Nothing here recurses or does I/O.
#![forbid(unsafe_code)]

mod abridge;
pub mod annotate;
mod callsites;
mod choices;
mod counters;
mod decimals;
pub mod diff;
mod distribution;
mod folded;
mod functions;
mod guest_time;
mod memory;
mod metrics;
mod namesakes;
mod nesting;
mod notes;
mod numbering;
mod ops;
mod overview;
mod parts;
mod passes;
mod redact;
pub mod report;
mod samples;
mod selection;
mod session;
mod short_paths;
mod sorting;
mod subjects;
pub mod table;
pub mod tables;
mod threads;
mod tiers;
mod transform;
mod tree;
pub mod trend;
pub mod units;
mod unknown_name;
mod unnamed;
pub mod view;
mod wall;

pub use abridge::{Abridger, Screen, View};
pub use callsites::{CallsiteRow, CallsiteTable, DEFAULT_LAZY_THRESHOLD};
pub use choices::{Choice, Choices};
pub use counters::{CounterTable, CounterValue, PhaseRow, Ratio};
pub use decimals::align_decimals;
pub use distribution::Distribution;
pub use folded::OTHER;
pub use functions::{FunctionRow, Neighbours};
pub use memory::function_behind;
pub use metrics::MetricRow;
pub use namesakes::is_main_file;
pub use notes::ESTIMATED_STACKS;
pub use numbering::Numbering;
pub use ops::{OpRow, OpTable, ProcedureRow};
pub use overview::{Bar, Evidence, Fact, Finding, Overview};
pub use parts::Part;
pub use passes::times::keep_slowest;
pub use passes::{PassCount, PassDetails, PassRow, PassTable, PassThread, SlowCall};
pub use redact::{Disclosure, Redaction, Redactor, has_only_known_words};
pub use report::Report;
pub use selection::{Facet, Selection, TimeRange};
pub use session::{ProfileInfo, Session};
pub use short_paths::shortest_distinct;
pub use sorting::OrderByKey;
pub use subjects::{Instantiations, OTHER_SUBJECTS, SubjectPlace, SubjectRow, short_subject};
pub use tiers::{Tier, tiers_in_words};
pub use transform::{Shape, Transform};
pub use tree::{CallTree, Weight};
pub use unknown_name::UnknownName;
pub use unnamed::NamedCaller;
pub use wall::notable_processes;
