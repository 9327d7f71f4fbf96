//! What a virtual machine's guest was doing at a sample.

use perfolio_bundle::StackId;

/// The guest of a sample that has not been unwound.
#[derive(Clone, Copy)]
pub(crate) enum Guest {
    /// The procedures of its stack, and then perhaps its op.
    Stack(StackId, Option<Scope>),
    /// The thread seems to be in a guest, but its scope lies past the end of the copy.
    OutOfReach,
}

/// The variable of the dispatch function in which the guest's stack was found. Only a sample of a
/// running thread has one.
#[derive(Clone, Copy)]
pub(crate) struct Scope {
    pub(crate) address: u64,
    /// A return address in the dispatch function.
    pub(crate) site: u64,
}
