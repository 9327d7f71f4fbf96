//! Walking one stack.

use std::marker::PhantomData;

use super::generated::Moment;
use super::maps::Maps;
use super::rule::Lack;
use super::step::{Position, Step, Stepper};
use crate::arch::{Architecture, Registers};
use crate::stream::{Capture, Place};

/// No copy holds more frames than this. A longer walk goes in circles, or costs too much to repeat.
const MAX_FRAMES: usize = 8192;

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub(super) place: Place,
    pub(super) sp: u64,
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

/// One walker serves all processes.
pub(super) struct Walker<A: Architecture> {
    stepper: Stepper,
    architecture: PhantomData<A>,
}

impl<A: Architecture> Walker<A> {
    pub(super) fn new() -> Self {
        Self { stepper: Stepper::new::<A>(), architecture: PhantomData }
    }

    pub(super) fn walk(&mut self, capture: &Capture, maps: &Maps, moment: Moment) -> Walk {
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
        let read = |address| word(capture, &registers, address);
        let (frames, stop) =
            self.unwind(Position::innermost(registers, capture.is_in_call), read, maps, moment);
        let Some(Stop { at, lacks_memory }) = stop else {
            return Walk { frames, ..Walk::default() };
        };
        let links =
            at.registers.get(A::FP).and_then(|fp| links_before::<A>(fp, capture, &registers));
        let linked = links.map(|links| follow(capture, links + 1, maps)).unwrap_or_default();
        Walk { frames, linked, is_cut: true, rest: lacks_memory.then_some(at) }
    }

    /// The frames from `from` on, if other memory leads from there to the outermost.
    pub(super) fn resume(
        &mut self,
        from: Position,
        read: impl FnMut(u64) -> Option<u64>,
        maps: &Maps,
        moment: Moment,
    ) -> Option<Vec<Frame>> {
        let (frames, stop) = self.unwind(from, read, maps, moment);
        stop.is_none().then_some(frames)
    }

    fn unwind(
        &mut self,
        mut at: Position,
        mut read: impl FnMut(u64) -> Option<u64>,
        maps: &Maps,
        moment: Moment,
    ) -> (Vec<Frame>, Option<Stop>) {
        let mut frames = Vec::with_capacity(64);
        let mut code = at.locate(maps);
        loop {
            frames.push(Frame { place: code.0, sp: at.registers.sp });
            let mut caller = at;
            let lacks_memory =
                match self.stepper.step::<A>(&mut caller, code, maps, moment, &mut read) {
                    Step::Outermost => return (frames, None),
                    Step::Failed(lack) => lack == Lack::Memory,
                    Step::Caller => {
                        code = caller.locate(maps);
                        if code.0 != Place::Unmapped && frames.len() < MAX_FRAMES {
                            at = caller;
                            continue;
                        }
                        false
                    }
                };
            // Some entry code has tables that fail to say that nothing called it.
            let is_whole = frames.last().is_some_and(|last| maps.is_entry_code(last.place));
            return (frames, (!is_whole).then_some(Stop { at, lacks_memory }));
        }
    }
}

fn word(capture: &Capture, registers: &Registers, address: u64) -> Option<u64> {
    let offset = usize::try_from(address.checked_sub(registers.sp)?).ok()?;
    Some(u64::from_le_bytes(*capture.memory.get(offset..)?.first_chunk()?))
}

/// How many links of the frame-pointer chain lie before `frame_pointer`, if it is on the chain.
/// Counting them is exact under recursion, where matching return addresses is not.
fn links_before<A: Architecture>(
    frame_pointer: u64,
    capture: &Capture,
    registers: &Registers,
) -> Option<usize> {
    let next = |link: &u64| word(capture, registers, *link).filter(|next| next > link);
    std::iter::successors(registers.get(A::FP), next).position(|link| link == frame_pointer)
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
        maps.insert(&Mapped { mapping, binary: None }, None);
        maps
    }

    /// Three frame records in generated code, of which the copy holds two.
    fn walk_cut_copy<A: Architecture>(signature: u64) -> Walk {
        let words = [0x8010, 0x1101 | signature, 0x8020, 0x1101 | signature];
        let mut registers = Registers::new(0x1000, 0x8000);
        registers.set(A::FP, Some(0x8000));
        let capture = Capture {
            kernel: Vec::new(),
            chain: vec![0x1000, 0x1101, 0x1101, 0x1101, 0x1201, 0xdead_0000],
            registers: Some(registers),
            is_in_call: false,
            memory: words.into_iter().flat_map(u64::to_le_bytes).collect(),
            guest: None,
        };
        Walker::<A>::new().walk(&capture, &generated_code(), None)
    }

    /// The thread is at the first instruction of this very function, called from generated code.
    #[test]
    fn without_a_frame_pointer_tables_still_lead_on_and_the_rest_is_cut() {
        let (mut maps, mut binaries) = (generated_code(), Binaries::new(Origin::Live));
        let pid = std::process::id() as i32;
        for mapping in crate::procfs::mappings(pid) {
            maps.insert(&Mapped { binary: binaries.open(pid, &mapping), mapping }, None);
        }
        let pc = without_a_frame_pointer_tables_still_lead_on_and_the_rest_is_cut as fn() as usize;
        let mut registers = Registers::new(pc as u64, 0x8000);
        if let Some(link) = Native::LINK {
            registers.set(link, Some(0x1101));
        }
        let capture = Capture {
            registers: Some(registers),
            memory: [0x1101u64; 8].into_iter().flat_map(u64::to_le_bytes).collect(),
            ..Capture::default()
        };
        let walk = Walker::<Native>::new().walk(&capture, &maps, None);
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
        fn read<A: Architecture>() -> (u64, u64, Vec<u64>) {
            let asked = |number| (A::REGISTER_MASK >> number & 1 == 1).then_some(number);
            let found = A::registers(asked).expect("all are in the mask");
            (found.pc, found.sp, (0..).map_while(|register| found.get(register)).collect())
        }
        let general = vec![0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23];
        assert_eq!((X86_64::NAME, read::<X86_64>()), ("x86_64", (8, 7, general)));
        assert_eq!((Aarch64::NAME, read::<Aarch64>()), ("aarch64", (32, 31, (0..31).collect())));
    }
}
