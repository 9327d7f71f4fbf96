//! Why bytes are not a bundle.

use crate::FORMAT_VERSION;

/// Why a bundle could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("not a Perfolio bundle: it does not start with the bundle's magic bytes")]
    Foreign,
    #[error(
        "the bundle has format {0} and this Perfolio reads up to {FORMAT_VERSION}: it needs a newer Perfolio"
    )]
    Newer(u32),
    #[error("the bundle is cut short: it ends at byte {length}, {place}")]
    Cut { length: usize, place: String },
    #[error("the bundle is damaged at byte {offset}, in section {tag}: {cause}")]
    Damaged { offset: usize, tag: String, cause: String },
    #[error("the bundle holds {0} bytes once decompressed, past the limit of 2 GiB")]
    TooLarge(u64),
    #[error("the bundle has too many rows: they would pass the limit of 4 GiB in memory")]
    TooManyRows,
    #[error("there is not enough memory for the {0} bytes of one of the bundle's sections")]
    OutOfMemory(usize),
    #[error("the bundle cannot be used: {0}")]
    Invalid(#[from] Invalid),
    #[error("a section cannot be encoded: {0}")]
    Encode(#[from] postcard::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Why data does not make a bundle.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Invalid {
    #[error("a stack is deeper than the limit of 100,000 frames")]
    StackTooDeep,
    #[error("a name of {0} bytes is past the limit of 1 MiB")]
    NameTooLong(usize),
    #[error("a function of {0} bytes of machine code is past the limit of 4 MiB")]
    CodeTooLong(usize),
    #[error("the {0} add up to more than 64 bits hold")]
    Overflow(&'static str),
    #[error("its {0} refer to something that it does not hold")]
    Inconsistent(&'static str),
}
