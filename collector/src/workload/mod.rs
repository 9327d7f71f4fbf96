//! The tiny compiler and VM that `perfolio demo` records.

pub(crate) fn run() {}
