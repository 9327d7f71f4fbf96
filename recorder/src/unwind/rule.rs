//! How to get from one frame's registers to its caller's.

use perfolio_symbols::gimli::{
    self, Encoding, EndianSlice, EvaluationResult, Expression, Format, LittleEndian,
};

use crate::arch::{Architecture, Register, Registers};

/// Real expressions take a dozen steps. A damaged one may loop.
const MAX_EXPRESSION_STEPS: u32 = 256;

/// It holds at one instruction.
#[derive(Debug, PartialEq)]
pub(super) struct Rule {
    /// The stack pointer that the caller had before its call: DWARF's "canonical frame address".
    pub(super) base: Value,
    /// `Unknown` says that nothing called this frame.
    pub(super) return_address: Value,
    /// The registers that the frame has put aside. The others still hold the caller's values.
    pub(super) saved: Box<[(Register, Value)]>,
    /// Whether the caller was interrupted, and so made no call.
    pub(super) is_signal_frame: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Value {
    Unknown,
    /// A register's value, plus a number.
    Register(Register, i64),
    /// The base, plus a number.
    Base(i64),
    /// The word that lies this many bytes from the base.
    Saved(i64),
    /// The result of a DWARF expression.
    Computed(Box<[u8]>),
    /// The word at the address that a DWARF expression gives.
    SavedAtComputed(Box<[u8]>),
}

/// Why a value cannot be had.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lack {
    /// It is in memory that cannot be read.
    Memory,
    /// A register is not known, or the rule makes no sense.
    Knowledge,
}

/// Where a frame returns to.
pub(super) struct Return {
    pub(super) registers: Registers,
    /// Where on the stack the return address was.
    pub(super) found_at: Option<u64>,
}

impl Rule {
    /// The rule of code that keeps a frame pointer, which points at the caller's frame pointer and
    /// the return address.
    pub(super) fn of_frame_pointer<A: Architecture>() -> Self {
        Self {
            base: Value::Register(A::FP, 16),
            return_address: Value::Saved(-8),
            saved: Box::new([(A::FP, Value::Saved(-16))]),
            is_signal_frame: false,
        }
    }

    pub(super) fn apply<A: Architecture>(
        &self,
        frame: &Registers,
        read: &mut impl FnMut(u64) -> Option<u64>,
    ) -> Result<Return, Lack> {
        let (base, _) = self.base.find::<A>(frame, None, read)?;
        let (pc, found_at) = self.return_address.find::<A>(frame, Some(base), read)?;
        let mut registers = *frame;
        (registers.pc, registers.sp) = (pc, base);
        for (register, value) in &self.saved {
            // In an epilogue, tables go on naming the place from which a register has been popped.
            if let Value::Saved(offset) = value
                && base.wrapping_add_signed(*offset) < frame.sp
                && base >= frame.sp
            {
                continue;
            }
            let found = value.find::<A>(frame, Some(base), read).map(|(word, _)| word);
            if *register == A::SP {
                registers.sp = found?;
            } else {
                registers.set(*register, found.ok());
            }
        }
        Ok(Return { registers, found_at })
    }
}

impl Value {
    /// The value, and its address if it was in memory.
    fn find<A: Architecture>(
        &self,
        frame: &Registers,
        base: Option<u64>,
        read: &mut impl FnMut(u64) -> Option<u64>,
    ) -> Result<(u64, Option<u64>), Lack> {
        let from_base = |offset| base.map(|base| base.wrapping_add_signed(offset));
        let address = match self {
            Self::Unknown => return Err(Lack::Knowledge),
            Self::Register(register, offset) => {
                return Ok((value_of::<A>(*register, frame)?.wrapping_add_signed(*offset), None));
            }
            Self::Base(offset) => return Ok((from_base(*offset).ok_or(Lack::Knowledge)?, None)),
            Self::Computed(code) => return Ok((evaluate::<A>(code, frame, base, read)?, None)),
            Self::Saved(offset) => from_base(*offset).ok_or(Lack::Knowledge)?,
            Self::SavedAtComputed(code) => evaluate::<A>(code, frame, base, read)?,
        };
        Ok((read(address).ok_or(Lack::Memory)?, Some(address)))
    }
}

fn value_of<A: Architecture>(register: Register, frame: &Registers) -> Result<u64, Lack> {
    if register == A::SP {
        Ok(frame.sp)
    } else if register == A::PC {
        Ok(frame.pc)
    } else {
        frame.get(register).ok_or(Lack::Knowledge)
    }
}

fn evaluate<A: Architecture>(
    code: &[u8],
    frame: &Registers,
    base: Option<u64>,
    read: &mut impl FnMut(u64) -> Option<u64>,
) -> Result<u64, Lack> {
    let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 4 };
    let mut evaluation = Expression(EndianSlice::new(code, LittleEndian)).evaluation(encoding);
    evaluation.set_max_iterations(MAX_EXPRESSION_STEPS);
    if let Some(base) = base {
        evaluation.set_initial_value(base);
    }
    let mut state = evaluation.evaluate();
    loop {
        state = match state {
            Ok(EvaluationResult::RequiresRegister { register, .. }) => {
                let value = value_of::<A>(register.0, frame)?;
                evaluation.resume_with_register(gimli::Value::Generic(value))
            }
            Ok(EvaluationResult::RequiresMemory { address, size: size @ 1..=8, .. }) => {
                let word = read(address).ok_or(Lack::Memory)? & (u64::MAX >> (64 - 8 * size));
                evaluation.resume_with_memory(gimli::Value::Generic(word))
            }
            Ok(EvaluationResult::Complete) => {
                let result =
                    evaluation.value_result().and_then(|value| value.to_u64(u64::MAX).ok());
                return result.ok_or(Lack::Knowledge);
            }
            _ => return Err(Lack::Knowledge),
        };
    }
}
