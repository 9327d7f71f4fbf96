//! A bundle as bytes. `docs/bundle-format.md` describes every field.
//!
//! ```text
//! bytes ── container ──▶ sections ── postcard ──▶ shapes ── conversion ──▶ model ── validate
//! ```
//!
//! A *shape* is a struct that mirrors what a section stores. Shapes are private and frozen, so the
//! model can change while stored bundles keep opening. Each format version has a module with its
//! shapes and its list of sections, and all of them give the same model.

mod budget;
mod codec;
mod container;
mod dropped;
mod format_1;
mod shape;

use std::io::Write;

pub use self::container::{Effort, MAGIC};
use crate::{Bundle, Error, FORMAT_VERSION};

impl Bundle {
    /// Writes the bundle. The same bundle and effort give the same bytes.
    pub fn write(&self, mut out: impl Write, effort: Effort) -> Result<(), Error> {
        let writer = container::Writer::begin(&mut out, FORMAT_VERSION, effort)?;
        codec::write(self, format_1::SECTIONS, writer)
    }

    /// The bytes that [`Bundle::write`] writes.
    pub fn to_bytes(&self, effort: Effort) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.write(&mut bytes, effort)?;
        Ok(bytes)
    }

    /// Reads and checks a bundle. Sections that this version does not know are dropped, and each
    /// run gets a warning that names them: see [`Bundle::dropped_section_warnings`].
    pub fn from_bytes(file: &[u8]) -> Result<Self, Error> {
        match container::version(file)? {
            1 => codec::read(file, format_1::SECTIONS),
            newer => Err(Error::Newer(newer)),
        }
    }
}
