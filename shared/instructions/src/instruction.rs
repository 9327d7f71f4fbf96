//! What is told of one instruction, whatever its instruction set.

/// The text of bytes that are no instruction, such as a table among the code.
const DATA: &str = "(data)";

/// One decoded instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// Where it begins.
    pub address: u64,
    /// How many bytes it has; at least one.
    pub length: usize,
    /// Its mnemonic and operands, with the destination first, as in `add rax, 0x8`.
    pub text: String,
    /// What runs after it.
    pub flow: Flow,
    /// The address that it names, if that does not depend on a register.
    pub reference: Option<Reference>,
}

/// What runs after an instruction. Where a jump or a call leads is its [`Reference`], if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// The next instruction.
    Next,
    /// A function, and then the next instruction.
    Call,
    /// Another place.
    Jump,
    /// Another place or the next instruction, by a condition.
    Branch,
    /// Nothing in this function: it returns or traps, or it is data.
    End,
}

/// An address that an instruction names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    /// It goes to this address, or puts it into a register.
    Direct(u64),
    /// It reads a pointer from this address, as `call [rip+0x2f00]` does.
    Slot(u64),
}

impl Instruction {
    pub(crate) fn data(address: u64, length: usize) -> Self {
        Self { address, length, text: DATA.into(), flow: Flow::End, reference: None }
    }

    /// Where it jumps or branches to, if that is known.
    pub fn jump_target(&self) -> Option<u64> {
        match (self.flow, self.reference) {
            (Flow::Jump | Flow::Branch, Some(Reference::Direct(target))) => Some(target),
            _ => None,
        }
    }
}
