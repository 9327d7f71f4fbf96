//! The instructions of a stack machine.

use perfolio_instrument::Callsite;

use super::syntax::Operator;

#[derive(Clone, Copy)]
pub(super) enum Instruction {
    Constant(i64),
    Load(u32),
    Store(u32),
    Binary(Operator),
    Jump(u32),
    JumpIfZero(u32),
    /// By the callee's position in its module, and the callsite's in its function.
    Call {
        callee: u32,
        site: u32,
    },
    Return,
}

pub(super) struct Compiled {
    pub(super) name: String,
    /// The first of the variables.
    pub(super) parameters: usize,
    pub(super) variables: usize,
    /// Each with its line.
    pub(super) code: Vec<(Instruction, u32)>,
    pub(super) callsites: Vec<Callsite>,
}
