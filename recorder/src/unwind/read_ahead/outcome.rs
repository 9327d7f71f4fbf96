//! What reading ahead can find.

use crate::unwind::rule::Rule;

#[derive(Debug, PartialEq)]
pub(in crate::unwind) enum Ahead {
    Returns(Rule),
    /// It jumps to a computed place. The rule holds if that is another function.
    MayReturn(Rule),
    /// It runs straight into a system call from which it expects no return.
    EndsThread,
    /// It runs straight into a trap.
    Halts,
    /// It never returns, or we cannot tell how.
    Unclear,
}
