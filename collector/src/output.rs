//! Where results and messages go: files that appear whole or not at all, and standard error.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use perfolio_bundle::{Bundle, Effort};
use perfolio_formats::tables::printable;
use tempfile::NamedTempFile;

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
    target: Target,
}

enum Target {
    Stdout,
    /// A device or a pipe, which renaming would replace.
    Stream(File),
    /// A regular file, with symbolic links resolved so that they survive.
    Regular(PathBuf),
}

impl Output {
    /// Standard output.
    pub(crate) fn stdout() -> Self {
        Self { name: "standard output".into(), target: Target::Stdout }
    }

    /// Refuses a path that cannot be written, and leaves nothing behind. `-` is standard output.
    pub(crate) fn create(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::stdout());
        }
        let target =
            Target::probe(path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { name: path.into(), target })
    }

    /// Like [`Output::create`], but refuses to replace a file that the result is made from.
    pub(crate) fn create_apart_from(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let output = Self::create(path)?;
        if let Target::Regular(real) = &output.target
            && inputs.iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == *real))
        {
            bail!("cannot write {}: it is also an input; choose another name", path.display());
        }
        Ok(output)
    }

    /// Writes the result. A file keeps its old content unless all of the new is written.
    pub(crate) fn write(&self, content: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let written = match &self.target {
            Target::Stdout => buffered(io::stdout().lock(), content),
            Target::Stream(file) => buffered(file, content),
            Target::Regular(path) => replace(path, content),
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

impl Target {
    fn probe(path: &Path) -> Result<Self> {
        let real = match fs::metadata(path) {
            Ok(found) if found.is_dir() => bail!("it is a directory"),
            Ok(found) => {
                let file = File::options().append(true).open(path)?;
                if !found.is_file() {
                    return Ok(Self::Stream(file));
                }
                fs::canonicalize(path)?
            }
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
            Err(_) if path.to_string_lossy().ends_with('/') => bail!("it names a directory"),
            Err(_) => std::path::absolute(path)?,
        };
        sibling(&real)?;
        Ok(Self::Regular(real))
    }
}

fn buffered(out: impl Write, content: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    content(&mut out)?;
    Ok(out.flush()?)
}

fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let temporary = sibling(path)?;
    buffered(temporary.as_file(), content)?;
    if let Ok(old) = fs::metadata(path) {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.as_file().sync_data()?;
    temporary.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

/// A temporary file in the same directory, since a rename cannot cross file systems.
fn sibling(path: &Path) -> io::Result<NamedTempFile> {
    let directory = path.parent().unwrap_or(Path::new("."));
    tempfile::Builder::new().prefix(".perfolio-").make_in(directory, |path| File::create_new(path))
}
