//! Why a file could not be imported.

use std::{fmt, io};

use perfolio_bundle::Invalid;

/// Why a file could not be imported. It prints as the file, the place and the cause.
#[derive(Debug)]
#[non_exhaustive]
pub struct Error {
    /// The name that the file was added under.
    pub file: String,
    /// The format that it was recognised as.
    pub format: Option<&'static str>,
    /// Where in it the fault lies, when that is one place.
    pub place: Option<Place>,
    /// What is wrong.
    pub cause: Cause,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: ", self.file)?;
        if let Some(place) = self.place {
            write!(out, "{place}: ")?;
        }
        write!(out, "{}", self.cause)?;
        self.format.map_or(Ok(()), |format| write!(out, " (read as {format})"))
    }
}

impl std::error::Error for Error {}

impl Error {
    /// Whether the file is no profile at all, as opposed to one that is damaged or packed.
    pub(crate) fn is_no_profile(&self) -> bool {
        self.format.is_none() && matches!(self.cause, Cause::Unrecognised(_) | Cause::NoData(_))
    }
}

/// A place in a file, after decompression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// A line, from 1.
    Line(u64),
    /// A line and a column, both from 1.
    Column(u64, u64),
    /// A byte offset, from 0.
    Byte(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(out, "line {line}"),
            Self::Column(line, column) => write!(out, "line {line}, column {column}"),
            Self::Byte(offset) => write!(out, "byte {offset}"),
        }
    }
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Cause {
    #[error("it cannot be read: {0}")]
    Io(io::Error),
    #[error("it holds no data: {0}")]
    NoData(String),
    #[error("its format is not recognised: {0}")]
    Unrecognised(String),
    /// An archive or an encoding that may well hold a profile.
    #[error("its format is not recognised: {0}")]
    Packed(String),
    #[error(
        "it is a perf.data file, which needs the binaries it was recorded from: \
         run `perfolio import` on it on that machine, and open the bundle"
    )]
    PerfData,
    #[error("{0}")]
    Malformed(String),
    #[error("{0}")]
    Limit(String),
    #[error(transparent)]
    Bundle(#[from] perfolio_bundle::Error),
}

impl From<Invalid> for Cause {
    fn from(invalid: Invalid) -> Self {
        match invalid {
            Invalid::Inconsistent(_) => Self::Malformed(invalid.to_string()),
            _ => Self::Limit(invalid.to_string()),
        }
    }
}

/// A decoding layer reports its own cause through `Read` by wrapping it in an `io::Error`.
impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

/// An [`Error`] without the name of its file and format. Readers return these, and the layer that
/// knows the file completes them.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) place: Option<Place>,
    pub(crate) cause: Cause,
}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

impl Fault {
    pub(crate) fn malformed(what: impl Into<String>) -> Self {
        Cause::Malformed(what.into()).into()
    }

    pub(crate) fn no_data(why: impl Into<String>) -> Self {
        Cause::NoData(why.into()).into()
    }

    /// Gives it a place, unless it has one.
    pub(crate) fn at(self, place: Place) -> Self {
        Self { place: self.place.or(Some(place)), ..self }
    }

    /// Names the part of the file that it lies in, such as an embedded document. Its place is
    /// dropped, since a line of that part is not a line of the file.
    pub(crate) fn within(self, part: &str) -> Self {
        match self.cause {
            Cause::Malformed(what) => Self::malformed(format!("in {part}, {what}")),
            cause => cause.into(),
        }
    }

    pub(crate) fn in_file(self, file: &str, format: Option<&'static str>) -> Error {
        Error { file: file.to_owned(), format, place: self.place, cause: self.cause }
    }
}

impl<T: Into<Cause>> From<T> for Fault {
    fn from(cause: T) -> Self {
        Self { place: None, cause: cause.into() }
    }
}

/// The start of some input, quoted and escaped for a message.
pub(crate) fn quote(text: &str) -> String {
    const SHOWN: usize = 60;
    let mut shown = String::from("`");
    for character in text.trim().chars().take(SHOWN) {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown + if text.trim().chars().nth(SHOWN).is_some() { "…`" } else { "`" }
}
