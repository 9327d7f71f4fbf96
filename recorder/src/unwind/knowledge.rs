//! What a step out of a frame rests on.

use super::read_ahead::Ahead;
use super::rule::Rule;

/// What is known of the code at one address.
pub(super) enum Knowledge {
    Tables(Rule),
    /// It has no tables, and this is where the kernel starts the program.
    Entry,
    Instructions(Ahead),
}
