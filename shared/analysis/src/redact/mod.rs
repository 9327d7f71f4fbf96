//! Removing what a bundle tells about the machine and the person behind it.
//!
//! A bundle holds text in two ways. The shared strings, such as function names, are edited while a
//! `Rewriter` copies the runs. The texts that a run holds itself are listed in `texts.rs`.

mod disclosure;
mod known;
mod labels;
mod paths;
mod redaction;
mod redactor;
mod texts;

pub use self::disclosure::{Disclosure, has_only_known_words};
pub use self::redaction::Redaction;
pub use self::redactor::Redactor;
