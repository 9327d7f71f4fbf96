//! A stack once it is unwound, and once it is named.

use std::sync::Arc;

use perfolio_bundle::{CodePosition, StackId};

use super::guest::Guest;
use crate::binary::BinaryId;
use crate::jit::ProcessCode;

/// An unwound stack.
#[derive(Default)]
pub(crate) struct Stack {
    /// Innermost first. Return addresses have been moved back into their call instruction.
    pub(crate) places: Vec<Place>,
    pub(crate) reach: Reach,
    /// What the process has published of its generated code.
    pub(crate) generated: Option<Arc<ProcessCode>>,
    pub(crate) guest: Option<Guest>,
    /// Set if the guest has a scope.
    pub(crate) dispatch: Option<Dispatch>,
}

/// Where a virtual machine's dispatch function is in a stack.
#[derive(Clone, Copy)]
pub(crate) struct Dispatch {
    /// How many of the innermost places it takes to include the frame that holds the scope.
    pub(crate) places: usize,
    /// The place that opened the scope.
    pub(crate) site: Place,
}

/// A stack whose frames have their names, in the recording's builder.
#[derive(Clone, Copy)]
pub(crate) struct NamedStack {
    pub(crate) id: StackId,
    /// The instruction of its innermost frame, if machine code is being kept.
    pub(crate) position: Option<CodePosition>,
    pub(crate) reach: Reach,
    /// Its stack in `guest-time`, if a guest was running.
    pub(crate) in_guest: Option<StackId>,
}

/// Whether a stack reaches its thread's outermost frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Reach {
    #[default]
    Whole,
    /// Its outer frames were read from the running program, a moment after the sample.
    Completed,
    Cut,
    /// It is cut, and this user may not read the running program's memory.
    CutAndForbidden,
}

impl Reach {
    pub(crate) fn is_cut(self) -> bool {
        match self {
            Self::Whole | Self::Completed => false,
            Self::Cut | Self::CutAndForbidden => true,
        }
    }
}

/// A code address, independent of where its file was loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Kernel(u64),
    /// An address as the binary's own tables state it.
    Binary(BinaryId, u64),
    /// Executable memory with no binary behind it.
    Generated(u64),
    Unmapped,
}
