//! Following the guest's stack from its program counter alone.
//!
//! A *place* is an instruction under one chain of calls, and costs are summed by place. The *shadow
//! stack* holds the places of the calls that are open. A step must take a nanosecond or two, so each
//! place remembers the last two places that followed it: both ways out of a branch. Only a step that is
//! new is looked at closely, by these rules:
//!
//! | from | to | is |
//! | --- | --- | --- |
//! | a call | anywhere | a call |
//! | a return | the instruction after the innermost call | a return |
//! | a jump | the start of a function | a tail call: the new function replaces the old |
//! | a return or an indirect jump | the middle of a function on the stack | `longjmp` or an exception |
//! | a return | the middle of any other function | a switch to a stack that is not known |
//! | any other instruction | a function that it cannot lead to | a trap, which `mret` ends |
//!
//! A tail call needs no work, because the innermost function is named by the program counter.

use hashbrown::HashMap;

use crate::chains::{CUT, ChainId, Chains, EMPTY};
use crate::decode::Flow;
use crate::program::{InstructionId, NO_ADDRESS, OUTSIDE, Program};

/// A position in [`Tracker::places`].
pub(crate) type PlaceId = u32;

/// Where the guest is before its first step. Nothing leads back to it.
pub(crate) const START: PlaceId = 0;

/// Past this, new places lose their callers. Each takes about 100 bytes.
pub(crate) const MOST_PLACES: usize = 1 << 22;
/// Past this, the outer half of the shadow stack is forgotten.
const MOST_OPEN_CALLS: usize = 1 << 20;

pub(crate) struct Place {
    pub(crate) chain: ChainId,
    pub(crate) instruction: InstructionId,
    /// The places that last followed it, and their addresses. [`START`] is none.
    next: [PlaceId; 2],
    next_addresses: [u64; 2],
    /// For a call, the place that it returns to. [`START`] until it has returned.
    after_return: PlaceId,
    length: u8,
    kind: Kind,
}

/// What the remembered steps from a place do to the shadow stack.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    Call,
    Return,
}

#[derive(Clone, Copy)]
struct OpenCall {
    place: PlaceId,
    /// [`NO_ADDRESS`] for a trap, and for a call from outside the file.
    return_address: u64,
}

pub(crate) struct Tracker {
    pub(crate) program: Program,
    pub(crate) chains: Chains,
    pub(crate) places: Vec<Place>,
    pub(crate) current: PlaceId,
    /// The program counter of the current place.
    address: u64,
    by_position: HashMap<(ChainId, InstructionId), PlaceId>,
    stack: Vec<OpenCall>,
    most_places: usize,
}

impl Place {
    fn new(chain: ChainId, instruction: InstructionId, program: &Program) -> Self {
        let decoded = &program.instruction(instruction).decoded;
        let kind = match decoded.flow {
            Flow::Call => Kind::Call,
            Flow::Return => Kind::Return,
            _ => Kind::Plain,
        };
        let (next, next_addresses) = ([START; 2], [NO_ADDRESS; 2]);
        let length = decoded.length;
        Self { chain, instruction, next, next_addresses, after_return: START, length, kind }
    }

    #[inline]
    fn remembered(&self, address: u64) -> Option<PlaceId> {
        let way = usize::from(self.next_addresses[0] != address);
        (self.next_addresses[way] == address && self.next[way] != START).then_some(self.next[way])
    }

    fn remember(&mut self, address: u64, place: PlaceId) {
        self.next = [place, self.next[0]];
        self.next_addresses = [address, self.next_addresses[0]];
    }
}

impl Tracker {
    pub(crate) fn new(program: Program) -> Self {
        Self {
            places: vec![Place::new(EMPTY, OUTSIDE, &program)],
            program,
            chains: Chains::new(),
            current: START,
            address: NO_ADDRESS,
            by_position: HashMap::new(),
            stack: Vec::new(),
            most_places: MOST_PLACES,
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.places.len() >= self.most_places
    }

    /// Moves to the instruction at `address`, and tells its place.
    #[inline]
    pub(crate) fn step(&mut self, address: u64) -> PlaceId {
        let last = &self.places[self.current as usize];
        self.current = match last.remembered(address) {
            Some(next) if last.kind == Kind::Plain => next,
            _ => self.call_or_return(address),
        };
        self.address = address;
        self.current
    }

    fn call_or_return(&mut self, address: u64) -> PlaceId {
        let last = &self.places[self.current as usize];
        if last.kind == Kind::Call
            && let Some(callee) = last.remembered(address)
        {
            self.push(self.address.wrapping_add(last.length.into()));
            return callee;
        }
        if last.kind == Kind::Return
            && let Some(call) = self.stack.pop_if(|call| call.return_address == address)
        {
            return self.return_to(call.place, address);
        }
        self.new_step(address)
    }

    fn return_to(&mut self, call: PlaceId, address: u64) -> PlaceId {
        let Place { chain, after_return, .. } = self.places[call as usize];
        if after_return != START {
            return after_return;
        }
        let instruction = self.program.reach(address, false);
        let place = self.place(chain, instruction);
        self.places[call as usize].after_return = place;
        place
    }

    #[inline(never)]
    fn new_step(&mut self, address: u64) -> PlaceId {
        let Place { chain, instruction: last, .. } = self.places[self.current as usize];
        let flow = self.program.instruction(last).decoded.flow;
        let next = self.program.reach(address, flow == Flow::Call);
        let (from, to) = (self.program.instruction(last), self.program.instruction(next));
        let (end, stays_in_function) = (from.end(), from.function == to.function);
        let enters_epilogue = to.is_epilogue && !from.is_epilogue;
        let is_function_start = to.begins_function();
        let may_be_tail_call = is_function_start || !to.has_symbol;
        match flow {
            _ if self.current == START => self.place(EMPTY, next),
            // A call of the next instruction is a way to read the program counter.
            Flow::Call if stays_in_function && address == end => self.place(chain, next),
            Flow::Call => {
                let callee = self.open_call(end, next);
                self.remember(address, callee)
            }
            Flow::TrapReturn => self.end_trap(next),
            Flow::Return if stays_in_function => self.place(chain, next),
            Flow::Return if next == OUTSIDE => {
                self.unwind_to(next).unwrap_or_else(|| self.place(chain, next))
            }
            Flow::Return if is_function_start => self.place(chain, next),
            Flow::Return => self.unwind_to(next).unwrap_or_else(|| self.lose_stack(next)),
            _ if stays_in_function => self.jump(chain, address, next),
            // The epilogue is part of its function's cost, and its `ret` is that function's.
            _ if enters_epilogue => {
                let inside = self.extend(chain, last);
                self.jump(inside, address, next)
            }
            Flow::Unknown if is_function_start => self.open_call(NO_ADDRESS, next),
            Flow::Unknown => self.unwind_to(next).unwrap_or_else(|| self.place(chain, next)),
            Flow::IndirectJump if may_be_tail_call => self.jump(chain, address, next),
            Flow::IndirectJump => {
                self.unwind_to(next).unwrap_or_else(|| self.jump(chain, address, next))
            }
            Flow::Jump(offset) if address == self.address.wrapping_add_signed(offset.into()) => {
                self.jump(chain, address, next)
            }
            _ if address == end => self.jump(chain, address, next),
            // Nothing that the instruction does leads here, so it is a trap.
            _ => self.open_call(NO_ADDRESS, next),
        }
    }

    /// A step that leaves the shadow stack alone, and that can be taken again without a look.
    fn jump(&mut self, chain: ChainId, address: u64, next: InstructionId) -> PlaceId {
        let place = self.place(chain, next);
        self.remember(address, place)
    }

    fn remember(&mut self, address: u64, place: PlaceId) -> PlaceId {
        self.places[self.current as usize].remember(address, place);
        place
    }

    fn open_call(&mut self, return_address: u64, callee: InstructionId) -> PlaceId {
        let Place { chain, instruction, .. } = self.places[self.current as usize];
        self.push(return_address);
        let inside = self.extend(chain, instruction);
        self.place(inside, callee)
    }

    #[inline]
    fn push(&mut self, return_address: u64) {
        if self.stack.len() == MOST_OPEN_CALLS {
            self.stack.drain(..MOST_OPEN_CALLS / 2);
        }
        self.stack.push(OpenCall { place: self.current, return_address });
    }

    /// A trap that came just after a call or a return looked like a part of that. And start-up code
    /// may use `mret` as a plain jump.
    fn end_trap(&mut self, next: InstructionId) -> PlaceId {
        if let Some(trap) = self.stack.pop_if(|call| call.return_address == NO_ADDRESS) {
            return self.place(self.places[trap.place as usize].chain, next);
        }
        if !self.program.instruction(next).begins_function()
            && let Some(place) = self.unwind_to(next)
        {
            return place;
        }
        self.place(self.places[self.current as usize].chain, next)
    }

    /// Closes calls up to the innermost one that the function of `next` made, if it made one.
    fn unwind_to(&mut self, next: InstructionId) -> Option<PlaceId> {
        let function_of = |instruction| self.program.instruction(instruction).function;
        let place_of = |call: &OpenCall| &self.places[call.place as usize];
        let is_wanted = |call| function_of(place_of(call).instruction) == function_of(next);
        let depth = self.stack.iter().rposition(is_wanted)?;
        let chain = place_of(&self.stack[depth]).chain;
        self.stack.truncate(depth);
        Some(self.place(chain, next))
    }

    fn lose_stack(&mut self, next: InstructionId) -> PlaceId {
        self.stack.clear();
        self.place(CUT, next)
    }

    fn extend(&mut self, chain: ChainId, site: InstructionId) -> ChainId {
        match self.chains.known(chain, site) {
            Some(known) => known,
            None if self.is_full() => CUT,
            None => self.chains.extend(chain, site),
        }
    }

    fn place(&mut self, chain: ChainId, instruction: InstructionId) -> PlaceId {
        if let Some(known) = self.by_position.get(&(chain, instruction)) {
            return *known;
        }
        let chain = if self.is_full() { CUT } else { chain };
        *self.by_position.entry((chain, instruction)).or_insert_with(|| {
            self.places.push(Place::new(chain, instruction, &self.program));
            self.places.len() as PlaceId - 1
        })
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    const CODE_AT: u64 = 0x1000;
    const JALR_A0: u32 = 0x0005_00e7;

    /// An RV32 program with one segment and no sections.
    fn program(code: &[u32]) -> Program {
        let (address, size) = (CODE_AT as u32, 4 * code.len() as u32);
        let identity = [0x464c_457f, 0x01_0101, 0, 0];
        let header = [2 | 243 << 16, 1, address, 52, 0, 0, 52 | 32 << 16, 1 | 40 << 16, 0];
        let segment = [1, 84, address, address, size, size, 5, 4];
        let words = [&identity[..], &header, &segment, code].concat();
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        Program::new(Path::new("guest"), &bytes).unwrap()
    }

    #[test]
    fn past_the_limit_places_lose_their_callers_and_stop_growing() {
        const SITES: usize = 40;
        let mut tracker = Tracker::new(program(&[JALR_A0; SITES]));
        tracker.most_places = 100;
        let mut state = 1_u64;
        for _ in 0..100_000 {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let address = CODE_AT + 4 * ((state >> 33) % SITES as u64);
            let place = tracker.step(address);
            let instruction = tracker.places[place as usize].instruction;
            assert_eq!(tracker.program.instruction(instruction).address, address);
        }
        assert_eq!(tracker.places[tracker.current as usize].chain, CUT);
        assert_eq!(tracker.places.len(), 100 + SITES);
        assert!(tracker.chains.list.len() <= 102);
    }
}
