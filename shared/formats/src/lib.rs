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
//!
//! An import goes through five layers. Each knows only those before it, and none knows a format.
//!
//! | layer | module | job |
//! | --- | --- | --- |
//! | bytes | `input` | decompresses and decodes a file |
//! | reader | `reader` | the `Reader` trait, choosing a reader, and the parts that readers share |
//! | runs | `runs` | runs a reader, and holds the runs of every file |
//! | joins | `join` | the `Join` trait: two files about one execution become one run |
//! | bundle | `importer` | labels the runs and makes the bundle |
//!
//! The formats implement those two traits in `formats`, whose `mod.rs` lists them for the importer.
#![forbid(unsafe_code)]

mod decimal;
mod error;
mod export;
mod folded_header;
mod folded_name;
mod formats;
pub mod html;
mod importer;
mod input;
mod join;
pub mod link;
mod noir_execution;
mod pprof_schema;
mod reader;
mod runs;
pub mod tables;
pub mod traces;

pub use error::{Cause, Error, Place};
pub use export::{Export, ExportError, Request, check_size, export};
pub use formats::noir::NoirSteps;
pub use importer::Importer;
