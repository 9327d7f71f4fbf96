//! The machine code of a function in a binary.

use std::ops::Range;

use perfolio_bundle::{FrameId, InstructionSet};
use perfolio_instructions::Reference;
use perfolio_symbols::Machine;

use super::code::{FunctionKey, SampledFunction};
use super::frames::Frames;
use crate::binary::BinaryId;
use crate::shared::SharedBuilder;
use crate::stream::Place;

pub(super) struct BinaryFunction<'a> {
    binary: BinaryId,
    addresses: Range<u64>,
    known: &'a mut Frames,
    builder: &'a SharedBuilder,
}

impl<'a> BinaryFunction<'a> {
    /// The function around an address that has been named. Where it has no symbol, as in a
    /// stripped binary, the unwind tables may still tell its bounds.
    pub(super) fn at(
        binary: BinaryId,
        address: u64,
        known: &'a mut Frames,
        builder: &'a SharedBuilder,
    ) -> Option<Self> {
        let (file, symbolizer) = known.symbolizer(binary)?;
        let addresses = symbolizer
            .function_addresses(address)
            .or_else(|| file.unwind_tables().function_addresses(address))?;
        Some(Self { binary, addresses, known, builder })
    }
}

impl SampledFunction for BinaryFunction<'_> {
    fn key(&self) -> FunctionKey {
        FunctionKey::Binary(self.binary, self.addresses.start)
    }

    fn addresses(&self) -> Range<u64> {
        self.addresses.clone()
    }

    fn read(&mut self) -> Result<(InstructionSet, Vec<u8>), String> {
        let (binary, _) = self.known.symbolizer(self.binary).ok_or("a binary that is gone")?;
        let missing = |reason: &str| format!("{} ({reason})", binary.location.path.display());
        let elf = binary.elf.as_ref().map_err(|reason| missing(reason))?;
        let set = match elf.machine() {
            Machine::X86_64 => InstructionSet::X86_64,
            Machine::Aarch64 => InstructionSet::Aarch64,
            Machine::Other => return Err(missing("it is neither x86-64 nor AArch64")),
        };
        let bytes =
            elf.read_loaded(self.addresses.start, self.addresses.end - self.addresses.start);
        Ok((set, bytes.ok_or_else(|| missing("the file was deleted or overwritten too soon"))?))
    }

    fn frames_at(&mut self, address: u64) -> Vec<FrameId> {
        let mut frames = Vec::new();
        self.known.append(Place::Binary(self.binary, address), self.builder, &mut frames);
        frames
    }

    fn name_of(&mut self, reference: Reference) -> Option<String> {
        let (binary, symbolizer) = self.known.symbolizer(self.binary)?;
        match reference {
            Reference::Direct(address) => symbolizer.label(address),
            Reference::Slot(address) => {
                symbolizer.label_of_pointer(binary.elf.as_ref().ok()?, address)
            }
        }
    }
}
