//! Walking one copied stack.

use std::num::NonZeroU64;

use framehop::{ExplicitModuleSectionInfo, FrameAddress, Module, Unwinder};
use hashbrown::HashMap;

use super::Architecture;
use super::maps::Maps;
use crate::binary::{Binary, BinaryId};
use crate::stream::{Capture, Place, Registers, Stack};

/// An address in no module, at which framehop follows the frame pointer.
const NO_TABLES: u64 = 2;
/// No copy holds more frames than words, so a longer walk is going in circles.
const MAX_FRAMES: usize = 8192;

/// One unwinder serves all processes. It sees each binary once, in a 4 GiB slot of an address space
/// of our own, so a fork costs nothing and cached rules hold wherever a binary is loaded.
pub(super) struct Walker<A: Architecture> {
    unwinder: A::Unwinder,
    cache: A::Cache,
    /// What to add to a binary's addresses to reach its slot; `None` if it has no tables.
    slots: HashMap<BinaryId, Option<u64>>,
}

impl<A: Architecture> Walker<A> {
    pub(super) fn new() -> Self {
        Self { unwinder: Default::default(), cache: Default::default(), slots: HashMap::new() }
    }

    /// Appends the user frames of a capture to `stack`.
    pub(super) fn walk(&mut self, capture: &Capture, maps: &Maps, stack: &mut Stack) {
        let Some(registers) = capture.registers else { return follow(capture, 0, maps, stack) };
        let (place, binary) = maps.locate(registers.pc);
        // While the kernel builds or tears down an address space, there is no user stack to miss.
        let between_programs =
            place == Place::Unmapped || capture.memory.is_empty() && capture.chain.is_empty();
        if between_programs && !capture.kernel.is_empty() {
            return;
        }
        if binary.and_then(|binary| binary.elf.as_ref().ok()).is_some_and(|elf| !elf.is_64) {
            return follow(capture, 0, maps, stack);
        }
        let start = stack.places.len();
        let mut stopped = self.unwind(capture, registers, maps, true, stack);
        if stopped.is_some() && stack.places.len() == start + 1 {
            // framehop takes code that its tables omit for a frameless leaf; this was not one.
            stack.places.truncate(start);
            stopped = self.unwind(capture, registers, maps, false, stack);
        }
        // The dynamic loader's entry code has no tables to say that nothing called it.
        if let Some(frame_pointer) = stopped
            && !ends_at_entry(stack, maps)
        {
            stack.cut = true;
            if let Some(links) = links_before(frame_pointer, capture, registers) {
                follow(capture, links + 1, maps, stack);
            }
        }
    }

    /// Gives the frame pointer at which it stopped, unless it reached the outermost frame.
    fn unwind(
        &mut self,
        capture: &Capture,
        registers: Registers,
        maps: &Maps,
        leaf_has_tables: bool,
        stack: &mut Stack,
    ) -> Option<u64> {
        let mut state = A::start(registers);
        let mut read = |address| word(capture, registers, address).ok_or(());
        let (mut place, mut binary) = maps.locate(registers.pc);
        let mut is_caller = false;
        for depth in 0..MAX_FRAMES {
            stack.places.push(place);
            if is_caller
                && let Some(interrupted) = A::interrupted(&state, |at| word(capture, registers, at))
            {
                (state, is_caller) = (A::start(interrupted), false);
                (place, binary) = maps.locate(interrupted.pc);
                continue;
            }
            let slotted = binary
                .filter(|_| depth > 0 || leaf_has_tables)
                .and_then(|binary| self.slotted(binary, place));
            let lookup = slotted.unwrap_or(NO_TABLES);
            let address = match NonZeroU64::new(lookup.wrapping_add(1)) {
                Some(after_call) if is_caller => FrameAddress::ReturnAddress(after_call),
                _ => FrameAddress::InstructionPointer(lookup),
            };
            let frame_pointer = A::frame_pointer(&state);
            match self.unwinder.unwind_frame(address, &mut state, &mut self.cache, &mut read) {
                Ok(Some(caller)) => (place, binary) = maps.locate(caller.wrapping_sub(1)),
                // Without tables, a frame pointer of zero may be just another use of the register.
                Ok(None) if slotted.is_some() => return None,
                Ok(None) | Err(_) => return Some(frame_pointer),
            }
            is_caller = true;
            if place == Place::Unmapped {
                return Some(frame_pointer);
            }
        }
        Some(0)
    }

    fn slotted(&mut self, binary: &Binary, place: Place) -> Option<u64> {
        let Place::Binary(id, address) = place else { return None };
        let shift = self.slots.entry(id).or_insert_with(|| {
            let (module, shift) = module(binary)?;
            self.unwinder.add_module(module);
            Some(shift)
        });
        shift.map(|shift| address.wrapping_add(shift))
    }
}

fn ends_at_entry(stack: &Stack, maps: &Maps) -> bool {
    let Some(&Place::Binary(id, address)) = stack.places.last() else { return false };
    maps.binary(id)
        .is_some_and(|binary| binary.elf.as_ref().is_ok_and(|elf| elf.is_entry_code(address)))
}

fn module(binary: &Binary) -> Option<(Module<Vec<u8>>, u64)> {
    let elf = binary.elf.as_ref().ok()?;
    let mut sections = ExplicitModuleSectionInfo {
        base_svma: elf.code_start(),
        text_svma: elf.addresses(".text"),
        got_svma: elf.addresses(".got"),
        eh_frame_svma: elf.addresses(".eh_frame"),
        eh_frame_hdr_svma: elf.addresses(".eh_frame_hdr"),
        eh_frame: elf.read(".eh_frame"),
        eh_frame_hdr: elf.read(".eh_frame_hdr"),
        debug_frame: elf.read(".debug_frame"),
        ..Default::default()
    };
    // Code built without unwind tables still links start-up code that has some. framehop reads one
    // section only, so it gets the fuller.
    let length = |section: &Option<Vec<u8>>| section.as_ref().map_or(0, Vec::len);
    if length(&sections.debug_frame) > length(&sections.eh_frame) / 2 {
        (sections.eh_frame, sections.eh_frame_hdr) = (None, None);
    }
    sections.eh_frame.as_ref().or(sections.debug_frame.as_ref())?;
    let slot = (u64::from(binary.id.0) + 1) << 32;
    let shift = slot.wrapping_sub(sections.base_svma);
    Some((Module::new(String::new(), slot..slot + u64::from(u32::MAX), slot, sections), shift))
}

fn word(capture: &Capture, registers: Registers, address: u64) -> Option<u64> {
    let offset = usize::try_from(address.checked_sub(registers.sp)?).ok()?;
    Some(u64::from_le_bytes(*capture.memory.get(offset..)?.first_chunk()?))
}

/// How many links of the frame-pointer chain lie before `frame_pointer`, if it is on the chain.
/// Counting them is exact under recursion, where matching return addresses is not.
fn links_before(frame_pointer: u64, capture: &Capture, registers: Registers) -> Option<usize> {
    let next = |link: &u64| word(capture, registers, *link).filter(|next| next > link);
    std::iter::successors(Some(registers.fp), next).position(|link| link == frame_pointer)
}

/// Appends the kernel's frame-pointer chain from entry `first`, for as long as it points at code.
fn follow(capture: &Capture, first: usize, maps: &Maps, stack: &mut Stack) {
    for (index, address) in capture.chain.iter().enumerate().skip(first) {
        let (place, _) = maps.locate(address.wrapping_sub(u64::from(index > 0)));
        if place == Place::Unmapped && index > 0 {
            break;
        }
        stack.places.push(place);
    }
}

#[cfg(test)]
mod tests {
    use super::super::{aarch64::Aarch64, x86_64::X86_64};
    use super::*;
    use crate::stream::{Identity, Mapping};

    /// Three frame records in generated code, of which the copy holds two.
    fn walk_cut_copy<A: Architecture>(signature: u64) -> Stack {
        let mut maps = Maps::default();
        maps.insert(&Mapping {
            addresses: 0x1000..0x2000,
            file_offset: 0,
            path: "//anon".into(),
            identity: Identity::Unknown,
            binary: None,
        });
        let words = [0x8010, 0x1101 | signature, 0x8020, 0x1101 | signature];
        let capture = Capture {
            kernel: Vec::new(),
            chain: vec![0x1000, 0x1101, 0x1101, 0x1101, 0x1201, 0xdead_0000],
            registers: Some(Registers { pc: 0x1000, sp: 0x8000, fp: 0x8000, lr: 0 }),
            memory: words.into_iter().flat_map(u64::to_le_bytes).collect(),
        };
        let mut stack = Stack::default();
        Walker::<A>::new().walk(&capture, &maps, &mut stack);
        stack
    }

    #[test]
    fn a_cut_recursion_goes_on_along_frame_pointers_on_both_architectures() {
        for stack in [walk_cut_copy::<X86_64>(0), walk_cut_copy::<Aarch64>(0x2a << 48)] {
            assert!(stack.cut);
            assert_eq!(
                stack.places,
                [0x1000, 0x1100, 0x1100, 0x1100, 0x1200].map(Place::Generated)
            );
        }
    }

    #[test]
    fn each_architecture_asks_for_the_registers_that_it_reads() {
        fn read<A: Architecture>() -> [u64; 4] {
            let found =
                A::registers(|number| (A::REGISTER_MASK >> number & 1 == 1).then_some(number));
            found
                .map(|found| [found.pc, found.sp, found.fp, found.lr])
                .expect("all are in the mask")
        }
        assert_eq!((X86_64::NAME, read::<X86_64>()), ("x86_64", [8, 7, 6, 0]));
        assert_eq!((Aarch64::NAME, read::<Aarch64>()), ("aarch64", [32, 31, 29, 30]));
    }
}
