//! Walking one stack.

use std::num::NonZeroU64;
use std::sync::Arc;

use framehop::{FrameAddress, Unwinder};

use super::maps::Maps;
use super::tables::{PerBinary, Tables};
use crate::arch::{Architecture, Registers};
use crate::binary::Binary;
use crate::stream::{Capture, Place};

/// An address in no module, at which framehop follows the frame pointer.
const NO_TABLES: u64 = 2;
/// No copy holds more frames than this. A longer walk goes in circles, or costs too much to repeat.
const MAX_FRAMES: usize = 8192;
/// One of framehop's caches holds the rules of 509 addresses, and a compiler calls from many
/// thousands. So each address is given to one of this many.
const CACHES: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub(super) place: Place,
    pub(super) sp: u64,
}

/// All that is needed to walk on from a frame.
#[derive(Clone, Copy)]
pub(super) struct Position {
    registers: Registers,
    /// Whether `pc` is a return address.
    is_caller: bool,
    /// Where on the stack that return address was.
    pub(super) found_at: Option<u64>,
}

/// The user stack of one sample, innermost first.
#[derive(Default)]
pub(super) struct Walk {
    /// What was unwound from the copy.
    pub(super) frames: Vec<Frame>,
    /// What the kernel found beyond those along frame pointers.
    pub(super) linked: Vec<Place>,
    /// Whether the outermost frame was not reached.
    pub(super) is_cut: bool,
    /// The last frame, if its caller was past the end of the copy.
    pub(super) rest: Option<Position>,
}

/// The frame whose caller could not be found.
struct Stop {
    at: Position,
    lacks_memory: bool,
}

enum Step {
    Caller(Position),
    Outermost,
    LacksMemory,
    Lost,
}

/// One walker serves all processes.
pub(super) struct Walker<A: Architecture> {
    tables: PerBinary<Option<Tables<A::Unwinder>>>,
    /// It knows no binary, and so follows frame pointers.
    without_tables: A::Unwinder,
    caches: [A::Cache; CACHES],
}

impl<A: Architecture> Walker<A> {
    pub(super) fn new() -> Self {
        let (tables, without_tables, caches) = Default::default();
        Self { tables, without_tables, caches }
    }

    pub(super) fn walk(&mut self, capture: &Capture, maps: &Maps) -> Walk {
        let only_linked = || Walk { linked: follow(capture, 0, maps), ..Walk::default() };
        let Some(registers) = capture.registers else { return only_linked() };
        let (place, binary) = maps.locate(registers.pc);
        // While the kernel builds or tears down an address space, there is no user stack to miss.
        let between_programs =
            place == Place::Unmapped || capture.memory.is_empty() && capture.chain.is_empty();
        if between_programs && !capture.kernel.is_empty() {
            return Walk::default();
        }
        if binary.and_then(|binary| binary.elf.as_ref().ok()).is_some_and(|elf| !elf.is_64()) {
            return only_linked();
        }
        let leaf = Position { registers, is_caller: false, found_at: None };
        let read = |address| word(capture, registers, address);
        let (mut frames, mut stop) = self.unwind(leaf, read, maps, true);
        if frames.len() == 1 && stop.as_ref().is_some_and(|stop| !stop.lacks_memory) {
            // framehop takes code that its tables omit for a frameless leaf; this was not one.
            (frames, stop) = self.unwind(leaf, read, maps, false);
        }
        let Some(Stop { at, lacks_memory }) = stop else {
            return Walk { frames, ..Walk::default() };
        };
        let links = at.registers.fp.and_then(|fp| links_before(fp, capture, registers));
        let linked = links.map(|links| follow(capture, links + 1, maps)).unwrap_or_default();
        Walk { frames, linked, is_cut: true, rest: lacks_memory.then_some(at) }
    }

    /// The frames from `from` on, if other memory leads from there to the outermost.
    pub(super) fn resume(
        &mut self,
        from: Position,
        read: impl FnMut(u64) -> Option<u64>,
        maps: &Maps,
    ) -> Option<Vec<Frame>> {
        let (frames, stop) = self.unwind(from, read, maps, true);
        stop.is_none().then_some(frames)
    }

    fn unwind(
        &mut self,
        mut at: Position,
        mut read: impl FnMut(u64) -> Option<u64>,
        maps: &Maps,
        first_has_tables: bool,
    ) -> (Vec<Frame>, Option<Stop>) {
        let mut frames = Vec::with_capacity(64);
        let (mut place, mut binary) = at.locate(maps);
        let lacks_memory = loop {
            let has_tables = first_has_tables || !frames.is_empty();
            let tables = binary
                .filter(|_| has_tables)
                .and_then(|binary| self.tables.get_or_make(binary, Tables::of).as_ref());
            let (unwinder, lookup) = match (tables, place) {
                (Some(tables), Place::Binary(_, address)) => {
                    (&tables.unwinder, address.wrapping_add(tables.shift))
                }
                _ => (&self.without_tables, NO_TABLES),
            };
            let cache = &mut self.caches[lookup as usize % CACHES];
            frames.push(Frame { place, sp: at.registers.sp });
            let caller =
                match Self::step(unwinder, cache, at, lookup, maps.address_mask(), &mut read) {
                    Step::Caller(caller) => caller,
                    // Without tables, a frame pointer of zero may be just another use of the register.
                    Step::Outermost if tables.is_some() => return (frames, None),
                    Step::Outermost | Step::Lost => break false,
                    Step::LacksMemory => break true,
                };
            (place, binary) = caller.locate(maps);
            if place == Place::Unmapped || frames.len() == MAX_FRAMES {
                break false;
            }
            at = caller;
        };
        // The dynamic loader's entry code has no tables to say that nothing called it.
        let is_whole = frames.last().is_some_and(|last| maps.is_entry_code(last.place));
        (frames, (!is_whole).then_some(Stop { at, lacks_memory }))
    }

    /// The caller of a frame whose code the unwinder knows at `lookup`.
    fn step(
        unwinder: &A::Unwinder,
        cache: &mut A::Cache,
        at: Position,
        lookup: u64,
        address_mask: u64,
        read: &mut impl FnMut(u64) -> Option<u64>,
    ) -> Step {
        if at.is_caller
            && let Some(registers) = A::interrupted(at.registers.sp, &mut *read)
        {
            return Step::Caller(Position { registers, is_caller: false, found_at: None });
        }
        let address = match NonZeroU64::new(lookup.wrapping_add(1)) {
            Some(after_call) if at.is_caller => FrameAddress::ReturnAddress(after_call),
            _ => FrameAddress::InstructionPointer(lookup),
        };
        // A step reads a saved frame pointer and a return address, in either order.
        let (mut state, mut words, mut lacks_memory) =
            (A::start(at.registers, address_mask), [None; 2], false);
        let mut noting = |address| {
            if address < at.registers.sp {
                return Err(());
            }
            // If a read failed in a very large frame, such as rustc's of 540 kB, framehop would
            // distrust that function's tables from then on. So it gets a word, and we drop the step.
            let word = read(address);
            lacks_memory |= word.is_none();
            words = [word.map(|word| (address, word & address_mask)), words[0]];
            Ok(word.unwrap_or(0))
        };
        match unwinder.unwind_frame(address, &mut state, cache, &mut noting) {
            _ if lacks_memory => Step::LacksMemory,
            Ok(Some(pc)) => {
                let found = words.into_iter().flatten().find(|(_, word)| *word == pc);
                let found_at = found.map(|(address, _)| address);
                Step::Caller(Position {
                    registers: A::reached(pc, &state),
                    is_caller: true,
                    found_at,
                })
            }
            Ok(None) => Step::Outermost,
            Err(_) => Step::Lost,
        }
    }
}

impl Position {
    fn locate(self, maps: &Maps) -> (Place, Option<&Arc<Binary>>) {
        let pc = self.registers.pc;
        if self.is_caller { maps.locate_call(pc) } else { maps.locate(pc) }
    }
}

fn word(capture: &Capture, registers: Registers, address: u64) -> Option<u64> {
    let offset = usize::try_from(address.checked_sub(registers.sp)?).ok()?;
    Some(u64::from_le_bytes(*capture.memory.get(offset..)?.first_chunk()?))
}

/// How many links of the frame-pointer chain lie before `frame_pointer`, if it is on the chain.
/// Counting them is exact under recursion, where matching return addresses is not.
fn links_before(frame_pointer: u64, capture: &Capture, registers: Registers) -> Option<usize> {
    let next = |link: &u64| word(capture, registers, *link).filter(|next| next > link);
    std::iter::successors(registers.fp, next).position(|link| link == frame_pointer)
}

/// The kernel's frame-pointer chain from entry `first`, for as long as it points at code.
fn follow(capture: &Capture, first: usize, maps: &Maps) -> Vec<Place> {
    let place = |(index, address): (usize, &u64)| match index {
        0 => Some(maps.locate(*address).0),
        _ => Some(maps.locate_call(*address).0).filter(|place| *place != Place::Unmapped),
    };
    capture.chain.iter().enumerate().skip(first).map_while(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arch::Native;
    use crate::arch::aarch64::Aarch64;
    use crate::arch::x86_64::X86_64;
    use crate::binary::{Binaries, Origin};
    use crate::mapping::{Identity, Mapping};
    use crate::stream::Mapped;

    fn generated_code() -> Maps {
        let (path, identity) = ("//anon".into(), Identity::Unknown);
        let mapping = Mapping { addresses: 0x1000..0x2000, file_offset: 0, path, identity };
        let mut maps = Maps::default();
        maps.insert(&Mapped { mapping, binary: None });
        maps
    }

    /// Three frame records in generated code, of which the copy holds two.
    fn walk_cut_copy<A: Architecture>(signature: u64) -> Walk {
        let words = [0x8010, 0x1101 | signature, 0x8020, 0x1101 | signature];
        let capture = Capture {
            kernel: Vec::new(),
            chain: vec![0x1000, 0x1101, 0x1101, 0x1101, 0x1201, 0xdead_0000],
            registers: Some(Registers { pc: 0x1000, sp: 0x8000, fp: Some(0x8000), lr: None }),
            memory: words.into_iter().flat_map(u64::to_le_bytes).collect(),
        };
        Walker::<A>::new().walk(&capture, &generated_code())
    }

    /// The thread is at the first instruction of this very function, called from generated code.
    #[test]
    fn without_a_frame_pointer_tables_still_lead_on_and_the_rest_is_cut() {
        let (mut maps, mut binaries) = (generated_code(), Binaries::new(Origin::Live));
        let pid = std::process::id() as i32;
        for mapping in crate::procfs::mappings(pid) {
            maps.insert(&Mapped { binary: binaries.open(pid, &mapping), mapping });
        }
        let pc = without_a_frame_pointer_tables_still_lead_on_and_the_rest_is_cut as fn() as usize;
        let capture = Capture {
            registers: Some(Registers { pc: pc as u64, sp: 0x8000, fp: None, lr: Some(0x1101) }),
            memory: [0x1101u64; 8].into_iter().flat_map(u64::to_le_bytes).collect(),
            ..Capture::default()
        };
        let walk = Walker::<Native>::new().walk(&capture, &maps);
        let places: Vec<_> = walk.frames.iter().map(|frame| frame.place).collect();
        assert!(matches!(places[..], [Place::Binary(..), Place::Generated(0x1100)]), "{places:?}");
        assert!(walk.is_cut);
    }

    #[test]
    fn a_cut_recursion_goes_on_along_frame_pointers_on_both_architectures() {
        let signed =
            [39, 42, 47, 48].map(|address_bits| walk_cut_copy::<Aarch64>(0x2b << address_bits));
        for walk in signed.into_iter().chain([walk_cut_copy::<X86_64>(0)]) {
            assert_eq!((walk.is_cut, walk.rest.unwrap().found_at), (true, Some(0x8018)));
            let places = walk.frames.iter().map(|frame| frame.place).chain(walk.linked);
            assert!(places.eq([0x1000, 0x1100, 0x1100, 0x1100, 0x1200].map(Place::Generated)));
        }
    }

    #[test]
    fn each_architecture_asks_for_the_registers_that_it_reads() {
        fn read<A: Architecture>() -> [u64; 4] {
            let found =
                A::registers(|number| (A::REGISTER_MASK >> number & 1 == 1).then_some(number));
            found
                .map(|found| [found.pc, found.sp, found.fp.unwrap(), found.lr.unwrap_or(0)])
                .expect("all are in the mask")
        }
        assert_eq!((X86_64::NAME, read::<X86_64>()), ("x86_64", [8, 7, 6, 0]));
        assert_eq!((Aarch64::NAME, read::<Aarch64>()), ("aarch64", [32, 31, 29, 30]));
    }
}
