//! From one frame to its caller.
//!
//! A step takes the first of these that there is:
//!
//! 1. The unwind tables of the binary, of its debug file, or of a jitdump.
//! 2. The registers that the kernel has saved, if the frame is that of a signal.
//! 3. What the instructions ahead do to the stack; see [`super::read_ahead`].
//! 4. The frame pointer, which is the only way through most generated code.

use std::sync::Arc;

use hashbrown::HashMap;
use perfolio_symbols::gimli::UnwindContext;

use super::frame_pointer;
use super::generated::{GeneratedRules, Moment};
use super::knowledge::Knowledge;
use super::maps::Maps;
use super::per_binary::PerBinary;
use super::read_ahead::{self, Ahead};
use super::rule::{Lack, Return, Rule, Value};
use super::tables::rule_at;
use crate::arch::{Architecture, Registers};
use crate::binary::Binary;
use crate::stream::Place;

/// What is remembered of one binary is dropped at this many addresses, which is about 20 MB.
const MAX_KNOWN_ADDRESSES: usize = 100_000;
/// The frames in which a C library starts a thread are smaller than this many words.
const START_FRAME_WORDS: u64 = 16;

/// All that is needed to walk on from a frame.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub(super) registers: Registers,
    /// Whether `pc` is a return address.
    is_caller: bool,
    /// Whether the frame was reached along the frame pointer, which may have been no such thing.
    is_guessed: bool,
    /// Where on the stack the return address was.
    pub(super) found_at: Option<u64>,
}

pub(super) enum Step {
    /// The position is now the caller's.
    Caller,
    Outermost,
    Failed(Lack),
}

/// It serves all processes.
pub(super) struct Stepper {
    /// By address, and by whether that is in a call.
    known: PerBinary<HashMap<(u64, bool), Knowledge>>,
    /// By address, whether a call ends just before.
    calls: PerBinary<HashMap<u64, bool>>,
    context: Box<UnwindContext<usize>>,
    frame_pointer: Rule,
    generated: GeneratedRules,
}

impl Position {
    pub(super) fn innermost(registers: Registers, is_caller: bool) -> Self {
        Self { registers, is_caller, is_guessed: false, found_at: None }
    }

    pub(super) fn locate<'a>(&self, maps: &'a Maps) -> (Place, Option<&'a Arc<Binary>>) {
        let pc = self.registers.pc;
        if self.is_caller { maps.locate_call(pc) } else { maps.locate(pc) }
    }

    fn follow<A: Architecture>(
        &mut self,
        rule: &Rule,
        read: &mut impl FnMut(u64) -> Option<u64>,
    ) -> Step {
        if rule.return_address == Value::Unknown {
            return Step::Outermost;
        }
        let Return { registers, found_at } = match rule.apply::<A>(&self.registers, read) {
            Ok(found) => found,
            Err(lack) => return Step::Failed(lack),
        };
        // Only a function that has made no call can do without a frame.
        if self.is_caller && registers.sp == self.registers.sp {
            return Step::Failed(Lack::Knowledge);
        }
        *self = Self { registers, is_caller: !rule.is_signal_frame, is_guessed: false, found_at };
        Step::Caller
    }

    fn leave_signal_frame<A: Architecture>(
        &mut self,
        read: &mut impl FnMut(u64) -> Option<u64>,
    ) -> bool {
        let Some(registers) = A::interrupted(self.registers.sp, read) else { return false };
        *self = Self::innermost(registers, false);
        true
    }

    fn follow_tables<A: Architecture>(
        &mut self,
        rule: &Rule,
        read: &mut impl FnMut(u64) -> Option<u64>,
    ) -> Step {
        if rule.is_signal_frame && self.leave_signal_frame::<A>(read) {
            return Step::Caller;
        }
        let was_guessed = self.is_guessed;
        if was_guessed && A::LINK.is_some() {
            self.correct_stack_pointer::<A>(rule);
        }
        match self.follow::<A>(rule, read) {
            // This is how makers of coroutines mark the first frame.
            Step::Caller if self.registers.pc == 0 && !was_guessed => Step::Outermost,
            step => step,
        }
    }

    /// On Arm a frame pointer may point anywhere into its frame, so a step along it does not tell the
    /// caller's stack pointer. The caller's tables do, since they say where its frame pointer points.
    fn correct_stack_pointer<A: Architecture>(&mut self, rule: &Rule) {
        let saved = rule.saved.iter().find(|(register, _)| *register == A::FP);
        if let Value::Register(register, size) = rule.base
            && register == A::SP
            && let Some((_, Value::Saved(offset))) = saved
            && let Some(pointer) = self.registers.get(A::FP)
        {
            self.registers.sp = pointer.wrapping_sub(*offset as u64).wrapping_sub(size as u64);
        }
    }

    fn follow_frame_pointer<A: Architecture>(
        &mut self,
        rule: &Rule,
        read: &mut impl FnMut(u64) -> Option<u64>,
    ) -> Step {
        let pointer = self.registers.get(A::FP);
        if !pointer.is_some_and(|pointer| pointer >= self.registers.sp && pointer % 8 == 0) {
            return Step::Failed(Lack::Knowledge);
        }
        let step = self.follow::<A>(rule, read);
        self.is_guessed = true;
        step
    }
}

impl Stepper {
    pub(super) fn new<A: Architecture>() -> Self {
        let (known, calls, context, generated) = Default::default();
        Self { known, calls, context, generated, frame_pointer: Rule::of_frame_pointer::<A>() }
    }

    /// Moves `at`, whose code is at `place` in `binary`, to its caller.
    pub(super) fn step<A: Architecture>(
        &mut self,
        at: &mut Position,
        (place, binary): (Place, Option<&Arc<Binary>>),
        maps: &Maps,
        moment: Moment,
        read: &mut impl FnMut(u64) -> Option<u64>,
    ) -> Step {
        let knowledge = match (place, binary) {
            (Place::Binary(_, address), Some(binary)) => {
                Some(self.knowledge::<A>(binary, address, at.is_caller))
            }
            (Place::Generated(address), _) => {
                if self.leave_python_trampoline::<A>(at, maps, read) {
                    return Step::Caller;
                }
                self.generated.at::<A>(moment, address, at.is_caller)
            }
            _ => None,
        };
        let ahead = match knowledge {
            Some(Knowledge::Tables(rule)) => {
                if let (Value::Register(base, _), None) = (&rule.base, at.registers.get(A::FP))
                    && let (true, Place::Binary(_, address), Some(binary)) =
                        (*base == A::FP, place, binary)
                {
                    let found =
                        frame_pointer::find::<A>((binary, address), at.registers.sp, maps, read);
                    at.registers.set(A::FP, found);
                }
                return at.follow_tables::<A>(rule, read);
            }
            Some(Knowledge::Entry) => return Step::Outermost,
            Some(Knowledge::Instructions(ahead)) => ahead,
            None => &Ahead::Unclear,
        };
        if at.leave_signal_frame::<A>(read) {
            return Step::Caller;
        }
        match ahead {
            Ahead::Returns(rule) | Ahead::MayReturn(rule) => {
                let (before, is_sure) = (*at, matches!(ahead, Ahead::Returns(_)));
                let step = at.follow::<A>(rule, read);
                let holds = match step {
                    Step::Caller if is_sure => at.locate(maps).0 != Place::Unmapped,
                    Step::Caller => self.follows_call(at.registers.pc, maps),
                    Step::Failed(Lack::Memory) => is_sure,
                    Step::Failed(Lack::Knowledge) | Step::Outermost => false,
                };
                if holds {
                    return step;
                }
                *at = before;
            }
            // Whoever starts a thread clears its frame pointer.
            Ahead::Halts if at.registers.get(A::FP) == Some(0) => return Step::Outermost,
            Ahead::EndsThread => return Step::Outermost,
            Ahead::Halts | Ahead::Unclear => {
                let may_be_start = A::LINK.is_none() && binary.is_some() && at.is_caller;
                if may_be_start && self.find_thread_start::<A>(at, maps, read) {
                    return Step::Caller;
                }
            }
        }
        at.follow_frame_pointer::<A>(&self.frame_pointer, read)
    }

    /// A function that never returns does not show the size of its frame, and musl calls `main` and
    /// every thread's function from one. So if the nearest return address on the stack leads into
    /// the code that starts a thread, that is taken for the caller.
    fn find_thread_start<A: Architecture>(
        &mut self,
        at: &mut Position,
        maps: &Maps,
        read: &mut impl FnMut(u64) -> Option<u64>,
    ) -> bool {
        for slot in (0..START_FRAME_WORDS).map(|index| at.registers.sp.wrapping_add(8 * index)) {
            let Some(pc) = read(slot) else { return false };
            if !self.follows_call(pc, maps) {
                continue;
            }
            let (place @ Place::Binary(_, address), Some(binary)) = maps.locate_call(pc) else {
                return false;
            };
            let is_start = maps.is_entry_code(place)
                || matches!(
                    self.knowledge::<A>(binary, address, true),
                    Knowledge::Instructions(Ahead::EndsThread)
                );
            if is_start {
                let (registers, found_at) = (Registers::new(pc, slot.wrapping_add(8)), Some(slot));
                *at = Position { registers, is_caller: true, is_guessed: true, found_at };
            }
            return is_start;
        }
        false
    }

    /// Python calls each function through a generated *trampoline*, which bears the function's name.
    /// Its tables are buffered or missing, and on x86-64 some versions keep no frame pointer in it.
    /// Those are `sub rsp, 8; call; add rsp, 8; ret`, and return into Python.
    fn leave_python_trampoline<A: Architecture>(
        &mut self,
        at: &mut Position,
        maps: &Maps,
        read: &mut impl FnMut(u64) -> Option<u64>,
    ) -> bool {
        let slot = at.registers.sp.wrapping_add(8);
        if A::LINK.is_some() || !at.is_caller || at.registers.get(A::FP) == Some(at.registers.sp) {
            return false;
        }
        let Some(pc) = read(slot) else { return false };
        let name = maps.locate(pc).1.and_then(|binary| binary.location.path.file_name()?.to_str());
        let is_trampoline = name
            .is_some_and(|name| name.contains("python") && !name.contains("cpython-"))
            && self.follows_call(pc, maps);
        if is_trampoline {
            (at.registers.pc, at.registers.sp) = (pc, slot.wrapping_add(8));
            at.found_at = Some(slot);
        }
        is_trampoline
    }

    /// Whether a word can be a return address into some binary.
    fn follows_call(&mut self, word: u64, maps: &Maps) -> bool {
        let (Place::Binary(_, address), Some(binary)) = maps.locate(word) else { return false };
        let Ok(elf) = &binary.elf else { return false };
        let calls = self.calls.get_or_make(binary, HashMap::new);
        if calls.len() == MAX_KNOWN_ADDRESSES {
            calls.clear();
        }
        *calls.entry(address).or_insert_with(|| read_ahead::follows_call(elf, address))
    }

    fn knowledge<A: Architecture>(
        &mut self,
        binary: &Arc<Binary>,
        address: u64,
        is_in_call: bool,
    ) -> &Knowledge {
        let known = self.known.get_or_make(binary, HashMap::new);
        if known.len() == MAX_KNOWN_ADDRESSES {
            known.clear();
        }
        known.entry((address, is_in_call)).or_insert_with(|| {
            let Ok(elf) = &binary.elf else { return Knowledge::Instructions(Ahead::Unclear) };
            let rule = rule_at::<A>(binary.unwind_tables(), address, &mut self.context)
                .or_else(|| rule_at::<A>(binary.separate_tables(), address, &mut self.context));
            match rule {
                Some(rule) => Knowledge::Tables(rule),
                None if elf.is_entry_code(address) => Knowledge::Entry,
                None => Knowledge::Instructions(read_ahead::from::<A>(elf, address, is_in_call)),
            }
        })
    }
}
