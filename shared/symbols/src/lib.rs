//! From an address in a binary to its function, inline frames and line. This crate's API is not
//! stable.
//!
//! It knows files only. Which file a process had mapped, and where, is the caller's business.
//! Open the file as an [`Elf`], and ask a [`Symbolizer`] for the [`Function`]s at an address.
#![cfg(unix)]
#![forbid(unsafe_code)]

mod contents;
mod debug_file;
mod definition;
mod dwarf;
mod dynamic;
mod elf;
mod elf_symbols;
mod function;
mod go;
mod headers;
mod kallsyms;
mod plt;
mod slots;
mod source_text;
mod symbolizer;
mod table;
mod units;
mod unwind;

pub use addr2line::gimli;
pub use contents::{Contents, FileContents, Stamp, open_regular};
pub use debug_file::{Location, build_id_path, build_id_text};
pub use elf::{Elf, ElfError};
pub use function::Function;
pub use headers::Machine;
pub use perfolio_demangle::demangle;
pub use source_text::embed_sources;
pub use symbolizer::Symbolizer;
pub use unwind::{UnwindRow, UnwindTables};
