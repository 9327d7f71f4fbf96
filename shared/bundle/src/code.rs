//! Machine code that travels with a bundle.

use crate::{CodeId, StackId, StrId};

/// The machine code of one function, or of one part of it.
///
/// A function has several when the compiler moved its cold part away, made copies of it for
/// different arguments, or compiled it again at run time.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Code {
    /// The processors that run it.
    pub instruction_set: InstructionSet,
    /// Where it begins: as its binary's own tables state it, or in memory for generated code.
    pub address: u64,
    /// The instructions; never empty.
    pub bytes: Vec<u8>,
    /// What the instructions were compiled from, by ascending offset. The first has offset 0.
    pub origins: Vec<CodeOrigin>,
    /// The names of the functions that instructions call or refer to, by ascending offset.
    pub targets: Vec<CodeTarget>,
}

impl Code {
    /// The [`CodeOrigin::stack`] of the instruction at an offset.
    pub fn origin_at(&self, offset: u32) -> StackId {
        let after = self.origins.partition_point(|origin| origin.offset <= offset);
        self.origins[..after].last().map_or(StackId::EMPTY, |origin| origin.stack)
    }

    /// The name of the function that the instruction at an offset calls or refers to.
    pub fn target_at(&self, offset: u32) -> Option<StrId> {
        let at = self.targets.binary_search_by_key(&offset, |target| target.offset).ok()?;
        Some(self.targets[at].name)
    }
}

/// How the bytes of [`Code`] are decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InstructionSet {
    /// 64-bit x86.
    X86_64,
    /// 64-bit Arm.
    Aarch64,
}

/// The source of the instructions from one offset up to the next origin's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CodeOrigin {
    /// A position in [`Code::bytes`].
    pub offset: u32,
    /// The function that the code belongs to, and then those that were inlined into it here, each
    /// with its line. Never empty.
    pub stack: StackId,
}

/// The function that one instruction calls, jumps to or takes the address of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CodeTarget {
    /// Where the instruction begins in [`Code::bytes`].
    pub offset: u32,
    /// The function's readable name.
    pub name: StrId,
}

/// The instruction that a sample was taken at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CodePosition {
    /// The code that holds it.
    pub code: CodeId,
    /// Where it begins in [`Code::bytes`].
    pub offset: u32,
}
