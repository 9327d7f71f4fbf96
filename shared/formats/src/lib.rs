//! Perfolio's readers and writers of other tools' profile formats.
//!
//! An [`Importer`] takes files of any supported kind, tells them apart by content, and makes one
//! bundle. Each run's notes say which weight was used and what was skipped or repaired.
//!
//! ```
//! let mut importer = perfolio_formats::Importer::new();
//! importer.add("cc.folded", "cc;lex 5\ncc;parse 3\n".as_bytes())?;
//! let bundle = importer.finish()?;
//! assert_eq!(bundle.runs()[0].info.origin, "folded stacks");
//! # Ok::<(), perfolio_formats::Error>(())
//! ```
#![forbid(unsafe_code)]

mod decimal;
mod error;
mod export;
mod folded_name;
pub mod html;
mod import;
mod input;
mod json;
pub mod link;
mod pprof_schema;
mod readers;
pub mod tables;

pub use error::{Cause, Error, Place};
pub use export::{Export, ExportError, export};
pub use import::Importer;
pub use readers::NoirSteps;
