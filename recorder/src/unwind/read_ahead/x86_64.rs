//! Reading ahead on x86-64.
//!
//! Every way to a return leaves the stack as it was found, so any one will do. The danger is a call
//! that never returns, after which we read on into some other function. That one's return lies at the
//! very depth of the call, whereas a true return lies above every call, and so it is passed over.

use std::collections::VecDeque;

use hashbrown::HashSet;
use iced_x86::{self as iced, Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind};

use super::code::{Code, Fetch};
use super::outcome::Ahead;
use crate::arch::Register;
use crate::unwind::rule::{Rule, Value};

const RBP: Register = 6;
const RSP: Register = 7;
const MAX_INSTRUCTIONS: usize = 4096;
/// The code to which a thread's function returns is shorter than this.
const ENDING_INSTRUCTIONS: usize = 8;

/// The value that a register had in the sample, plus a number.
#[derive(Clone, Copy, PartialEq)]
struct Sum(Register, i64);

/// What a register holds, in terms of the sample.
#[derive(Clone, Copy)]
enum Held {
    Sum(Sum),
    /// The word that was at this address.
    Word(Sum),
    Unknown,
}

/// One way through the instructions.
#[derive(Clone)]
struct Path {
    next: u64,
    rsp: Held,
    rbp: Held,
    /// Where `rbp` was first put on the stack, and what it held.
    stored_rbp: Option<(Sum, Held)>,
    /// The stack pointer at the first call.
    at_call: Option<Sum>,
    /// Whether it has begun to take down its frame.
    is_leaving: bool,
}

pub(super) fn read(code: &mut Code<impl Fetch>, start: u64, is_after_call: bool) -> Ahead {
    if is_after_call && let Some(ending) = ending(code, start) {
        return ending;
    }
    // Paths that make no call come first, since they cannot go astray.
    let mut paths = VecDeque::from([Path::new(start, is_after_call)]);
    let (mut seen, mut found) = (HashSet::new(), Ahead::Unclear);
    while let Some(mut path) = paths.pop_front()
        && seen.len() < MAX_INSTRUCTIONS
    {
        if !seen.insert(path.next) {
            continue;
        }
        let instruction = decode(code, path.next);
        path.next = instruction.next_ip();
        let next = instruction.near_branch_target();
        match instruction.flow_control() {
            _ if is_trap(&instruction) => {}
            _ if instruction.mnemonic() == Mnemonic::Call => {
                path.at_call = path.at_call.or(path.rsp.sum());
                paths.push_back(path);
            }
            FlowControl::UnconditionalBranch => paths.push_front(Path { next, ..path }),
            FlowControl::ConditionalBranch => {
                paths.push_front(Path { next, ..path.clone() });
                paths.push_front(path);
            }
            // A tail call is as good as a return, but a `switch` jumps to a computed place too.
            FlowControl::IndirectBranch
                if !path.is_leaving && !instruction.is_ip_rel_memory_operand() =>
            {
                if found == Ahead::Unclear {
                    found = path.rule().map_or(Ahead::Unclear, Ahead::MayReturn);
                }
            }
            FlowControl::IndirectBranch | FlowControl::Return => {
                if let Some(rule) = path.rule() {
                    return Ahead::Returns(rule);
                }
            }
            _ => {
                path.execute(&instruction);
                paths.push_front(path);
            }
        }
    }
    found
}

pub(super) fn follows_call(code: &mut Code<impl Fetch>, address: u64) -> bool {
    (2..=7).rev().any(|length| {
        let instruction = decode(code, address.wrapping_sub(length));
        instruction.mnemonic() == Mnemonic::Call && instruction.next_ip() == address
    })
}

pub(super) fn frame_bytes(code: &mut Code<impl Fetch>, mut next: u64) -> u64 {
    const PROLOGUE_INSTRUCTIONS: usize = 32;
    // `None` until the frame pointer has been set.
    let mut bytes: Option<u64> = None;
    for _ in 0..PROLOGUE_INSTRUCTIONS {
        let instruction = decode(code, next);
        let registers = (instruction.op0_register(), instruction.op1_register());
        match (instruction.mnemonic(), registers, &mut bytes) {
            (Mnemonic::Mov, (iced::Register::RBP, iced::Register::RSP), None) => bytes = Some(0),
            (Mnemonic::Push, _, Some(bytes)) => *bytes += 8,
            (Mnemonic::Sub, (iced::Register::RSP, iced::Register::None), Some(bytes)) => {
                *bytes += instruction.try_immediate(1).unwrap_or(0).min(u32::MAX.into());
            }
            _ if instruction.flow_control() != FlowControl::Next => break,
            _ => {}
        }
        next = instruction.next_ip();
    }
    bytes.unwrap_or(0)
}

/// How the code ends, if it soon comes to a dead end.
fn ending(code: &mut Code<impl Fetch>, mut next: u64) -> Option<Ahead> {
    let mut previous = Mnemonic::Call;
    for _ in 0..ENDING_INSTRUCTIONS {
        let instruction = decode(code, next);
        match instruction.mnemonic() {
            Mnemonic::Hlt if previous == Mnemonic::Syscall => return Some(Ahead::EndsThread),
            Mnemonic::Hlt | Mnemonic::Int3 => return Some(Ahead::Halts),
            Mnemonic::Call | Mnemonic::Syscall => {}
            _ if instruction.flow_control() == FlowControl::Next => {}
            _ => return None,
        }
        (previous, next) = (instruction.mnemonic(), instruction.next_ip());
    }
    None
}

fn decode(code: &mut Code<impl Fetch>, address: u64) -> Instruction {
    Decoder::with_ip(64, code.at(address), address, DecoderOptions::NONE).decode()
}

fn is_trap(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Hlt | Mnemonic::Int3)
        || instruction.flow_control() == FlowControl::Exception
}

impl Held {
    fn sum(self) -> Option<Sum> {
        match self {
            Self::Sum(sum) => Some(sum),
            Self::Word(_) | Self::Unknown => None,
        }
    }

    fn plus(self, number: i64) -> Self {
        let add = |Sum(register, offset)| Self::Sum(Sum(register, offset.wrapping_add(number)));
        self.sum().map_or(Self::Unknown, add)
    }
}

impl Path {
    fn new(next: u64, is_after_call: bool) -> Self {
        let (rsp, rbp) = (Held::Sum(Sum(RSP, 0)), Held::Sum(Sum(RBP, 0)));
        let at_call = rsp.sum().filter(|_| is_after_call);
        Self { next, rsp, rbp, stored_rbp: None, at_call, is_leaving: false }
    }

    /// Follows `rsp`, and `rbp` as far as it serves as a frame pointer or is saved and restored.
    fn execute(&mut self, instruction: &Instruction) {
        let is_to_rsp = instruction.op0_register() == iced::Register::RSP;
        let is_to_rbp = instruction.op0_register() == iced::Register::RBP;
        let by = instruction.try_immediate(1).ok().map(|number| number as i64);
        match instruction.mnemonic() {
            Mnemonic::Push | Mnemonic::Pushfq => {
                self.move_stack(-8);
                if is_to_rbp {
                    self.store_rbp(self.rsp);
                }
            }
            Mnemonic::Pop if is_to_rbp => self.pop_rbp(),
            Mnemonic::Pop | Mnemonic::Popfq if !is_to_rsp => self.move_stack(8),
            Mnemonic::Leave => {
                self.rsp = self.rbp;
                self.pop_rbp();
            }
            Mnemonic::Add if is_to_rsp && let Some(by) = by => self.move_stack(by),
            Mnemonic::Sub if is_to_rsp && let Some(by) = by => self.move_stack(by.wrapping_neg()),
            Mnemonic::Lea if is_to_rsp => self.rsp = self.address(instruction),
            Mnemonic::Lea if is_to_rbp => self.rbp = self.address(instruction),
            Mnemonic::Mov if is_to_rsp => self.rsp = self.moved(instruction),
            Mnemonic::Mov if is_to_rbp => self.rbp = self.moved(instruction),
            Mnemonic::Mov if instruction.op1_register() == iced::Register::RBP => {
                self.store_rbp(self.address(instruction));
            }
            Mnemonic::Cmp | Mnemonic::Test => {}
            _ if is_to_rsp => self.rsp = Held::Unknown,
            _ => {}
        }
    }

    fn move_stack(&mut self, bytes: i64) {
        self.rsp = self.rsp.plus(bytes);
        self.is_leaving = bytes > 0;
    }

    fn pop_rbp(&mut self) {
        self.rbp = self.load(self.rsp);
        self.move_stack(8);
    }

    fn store_rbp(&mut self, address: Held) {
        self.stored_rbp = self.stored_rbp.or(address.sum().map(|address| (address, self.rbp)));
    }

    fn load(&self, address: Held) -> Held {
        match (address.sum(), self.stored_rbp) {
            (Some(address), Some((stored_at, held))) if address == stored_at => held,
            (Some(address), _) => Held::Word(address),
            (None, _) => Held::Unknown,
        }
    }

    fn register(&self, register: iced::Register) -> Held {
        match register {
            iced::Register::RSP => self.rsp,
            iced::Register::RBP => self.rbp,
            _ => Held::Unknown,
        }
    }

    /// The address of an instruction's operand in memory.
    fn address(&self, instruction: &Instruction) -> Held {
        if instruction.memory_index() != iced::Register::None {
            return Held::Unknown;
        }
        self.register(instruction.memory_base()).plus(instruction.memory_displacement64() as i64)
    }

    /// What a `mov` moves.
    fn moved(&self, instruction: &Instruction) -> Held {
        match instruction.op1_kind() {
            OpKind::Register => self.register(instruction.op1_register()),
            _ => self.load(self.address(instruction)),
        }
    }

    /// The sampled instruction's rule, now that the path is at a return.
    fn rule(&self) -> Option<Rule> {
        let Sum(register, offset) = self.rsp.sum()?;
        let lowest = match self.at_call {
            Some(Sum(at, call)) if at == register => call.saturating_add(8).max(0),
            _ => 0,
        };
        if offset < lowest {
            return None;
        }
        // V8's bytecode handlers leave by `mov rbp, [rbp]; add rsp, N`, so they have a frame pointer.
        let has_pointer = matches!(self.rbp, Held::Word(Sum(RBP, 0))) && register == RSP;
        let (register, base) =
            if has_pointer { (RBP, 16) } else { (register, offset.wrapping_add(8)) };
        let rbp = match self.rbp {
            Held::Sum(Sum(from, plus)) => Value::Register(from, plus),
            Held::Word(Sum(from, at)) if from == register => Value::Saved(at.wrapping_sub(base)),
            Held::Word(_) | Held::Unknown => Value::Unknown,
        };
        Some(Rule {
            base: Value::Register(register, base),
            return_address: Value::Saved(-8),
            saved: Box::new([(RBP, rbp)]),
            is_signal_frame: false,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    fn ahead(bytes: &[u8], start: u64, is_after_call: bool) -> Ahead {
        let fetch = |at: Range<u64>| bytes.get(at.start as usize..).map(Vec::from);
        read(&mut Code::new(fetch), start, is_after_call)
    }

    fn returns(register: Register, size: i64, rbp: Value) -> Ahead {
        Ahead::Returns(Rule {
            base: Value::Register(register, size),
            return_address: Value::Saved(-8),
            saved: Box::new([(RBP, rbp)]),
            is_signal_frame: false,
        })
    }

    #[test]
    fn each_instruction_of_a_function_gets_its_own_rule() {
        // push rbp; sub rsp, 16; loop: dec edi; jne loop; add rsp, 16; pop rbp; ret
        let bytes = b"\x55\x48\x83\xec\x10\xff\xcf\x75\xfc\x48\x83\xc4\x10\x5d\xc3";
        assert_eq!(ahead(bytes, 0, false), returns(RSP, 8, Value::Register(RBP, 0)));
        assert_eq!(ahead(bytes, 1, false), returns(RSP, 16, Value::Saved(-16)));
        assert_eq!(ahead(bytes, 7, false), returns(RSP, 32, Value::Saved(-16)));
        assert_eq!(ahead(bytes, 14, false), returns(RSP, 8, Value::Register(RBP, 0)));
    }

    #[test]
    fn a_frame_of_varying_size_is_left_by_its_frame_pointer() {
        // sub rsp, rax; call; leave; ret
        let bytes = b"\x48\x29\xc4\xe8\0\0\0\0\xc9\xc3";
        assert_eq!(ahead(bytes, 0, false), returns(RBP, 16, Value::Saved(-16)));
        assert_eq!(ahead(bytes, 8, true), returns(RBP, 16, Value::Saved(-16)));
        // mov rbp, [rbp]; add rsp, 24; jmp rcx
        let bytes = b"\x48\x8b\x6d\0\x48\x83\xc4\x18\xff\xe1";
        assert_eq!(ahead(bytes, 0, true), returns(RBP, 16, Value::Saved(-16)));
    }

    #[test]
    fn the_function_after_a_call_that_never_returns_lends_no_rule() {
        // call; and the next function: push rbx; call; pop rbx; ret
        assert_eq!(ahead(b"\xe8\0\0\0\0\x53\xe8\0\0\0\0\x5b\xc3", 0, false), Ahead::Unclear);
    }

    #[test]
    fn a_computed_jump_is_surely_a_tail_call_only_after_an_epilogue() {
        assert!(matches!(ahead(b"\xff\xe0", 0, false), Ahead::MayReturn(_)));
        assert_eq!(ahead(b"\x5b\xff\xe0", 0, false), returns(RSP, 16, Value::Register(RBP, 0)));
    }

    #[test]
    fn a_thread_ends_in_a_system_call() {
        // mov al, 60; syscall; hlt
        assert_eq!(ahead(b"\xb0\x3c\x0f\x05\xf4", 0, true), Ahead::EndsThread);
    }
}
