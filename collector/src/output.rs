//! Where results and messages go: files that appear whole or not at all, and standard error.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use perfolio_bundle::{Bundle, Effort};
use perfolio_file::{Destination, write_buffered};
use perfolio_formats::tables::printable;

/// Prints a message to standard error, with control characters other than line ends made visible.
pub(crate) fn tell(message: impl Display) {
    let mut stderr = io::stderr().lock();
    for line in message.to_string().split('\n') {
        // With standard error gone there is nobody left to tell.
        let _ = writeln!(stderr, "{}", printable(line));
    }
}

/// A place for one result, checked before the work that makes it.
pub(crate) struct Output {
    name: PathBuf,
    /// `None` is standard output.
    file: Option<Destination>,
}

impl Output {
    /// Standard output.
    pub(crate) fn stdout() -> Self {
        Self { name: "standard output".into(), file: None }
    }

    /// Refuses a path that cannot be written, and leaves nothing behind. `-` is standard output.
    pub(crate) fn create(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::stdout());
        }
        let cannot_write = || format!("cannot write {}", path.display());
        let file = Destination::open(path).with_context(cannot_write)?;
        file.check_writable().with_context(cannot_write)?;
        Ok(Self { name: path.into(), file: Some(file) })
    }

    /// Like [`Output::create`], but refuses to replace a file that the result is made from.
    pub(crate) fn create_apart_from(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let output = Self::create(path)?;
        if let Some(Destination::Regular(real)) = &output.file
            && inputs.iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == *real))
        {
            bail!("cannot write {}: it is also an input; choose another name", path.display());
        }
        Ok(output)
    }

    /// Writes the result. A file keeps its old content unless all of the new is written.
    pub(crate) fn write(&self, content: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let written = match &self.file {
            Some(file) => file.write(content),
            None => write_buffered(io::stdout().lock(), content),
        };
        written.with_context(|| format!("cannot write {}", self.name.display()))
    }

    /// Writes bytes, as [`Output::write`] does.
    pub(crate) fn write_bytes(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.write(|out| Ok(out.write_all(bytes.as_ref())?))
    }

    /// Writes indented JSON, as [`Output::write`] does.
    pub(crate) fn write_json(&self, value: &impl serde::Serialize) -> Result<()> {
        self.write(|out| {
            serde_json::to_writer_pretty(&mut *out, value).map_err(io::Error::from)?;
            Ok(writeln!(out)?)
        })
    }

    /// Writes a bundle, as [`Output::write`] does.
    pub(crate) fn write_bundle(&self, bundle: &Bundle) -> Result<()> {
        self.write_bytes(bundle.to_bytes(Effort::Quick)?)
    }
}
