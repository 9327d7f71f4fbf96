//! The cost of each instruction and each line of one function.
//!
//! A function may have several pieces of machine code, its *parts*: see [`Code`]. An inlined
//! function has none of its own, so its parts are those of the functions that it was inlined into.
//! A [`Listing`] is one part, decoded.
//!
//! [`Code`]: perfolio_bundle::Code

mod brackets;
mod error;
mod excerpt;
mod lines;
mod listing;
mod loops;
mod page;
mod report;
mod tables;
mod weights;

pub use self::brackets::Bracket;
pub use self::error::NoAnnotation;
pub use self::listing::{InstructionRow, Listing, Origin, SourcePlace};
pub use self::loops::Loop;
pub(crate) use self::page::part_key;
pub use self::page::{CodeChoice, CodePage};
pub use self::report::Annotation;
pub use self::tables::{AnnotationTable, Layout};
pub use self::weights::CodeWeights;
