//! What is known of one function at an address.

/// A function, and the place in its source that an address belongs to.
///
/// An address has several when code was inlined. If `lex` is inlined into `parse`, an address in
/// that code has `lex` with a line of `lex`, and `parse` with the line that calls `lex`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Function {
    /// Its demangled name.
    pub name: Option<String>,
    /// The source file that defines it, which tells it from other functions of its name.
    pub defined_in: Option<String>,
    /// The source file of the address, as the compiler saw it.
    pub file: Option<String>,
    /// The line in that file, from 1.
    pub line: Option<u32>,
}
