//! What a binary's unwind tables say of its code.

use framehop::{ExplicitModuleSectionInfo, Module};
use hashbrown::HashMap;
use perfolio_symbols::Elf;
use perfolio_symbols::gimli::{BaseAddresses, EhFrameHdr, LittleEndian};

use super::maps::Maps;
use crate::binary::{Binary, BinaryId};
use crate::stream::Place;

/// A binary as framehop wants it, in a 4 GiB area of an address space of our own, and what to add
/// to its addresses to reach that area. `None` if it has no tables.
pub(super) fn module(binary: &Binary) -> Option<(Module<Vec<u8>>, u64)> {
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
    let area = (u64::from(binary.id.0) + 1) << 32;
    let shift = area.wrapping_sub(sections.base_svma);
    Some((Module::new(String::new(), area..area + u64::from(u32::MAX), area, sections), shift))
}

/// Tells whether two places are in one function, without reading any symbols.
#[derive(Default)]
pub(super) struct FunctionStarts {
    /// Sorted.
    starts: HashMap<BinaryId, Vec<u64>>,
}

impl FunctionStarts {
    /// Where the function around a place starts; the place itself if no table tells.
    pub(super) fn of(&mut self, place: Place, maps: &Maps) -> Place {
        let Place::Binary(id, address) = place else { return place };
        let read = || function_starts(maps.elf(id)?);
        let starts = self.starts.entry(id).or_insert_with(|| read().unwrap_or_default());
        let after = starts.partition_point(|start| *start <= address);
        Place::Binary(id, starts[..after].last().copied().unwrap_or(address))
    }
}

fn function_starts(elf: &Elf) -> Option<Vec<u64>> {
    // Where `.debug_frame` describes the code, `.eh_frame` may know only a few of its functions.
    let bytes = elf.read(".eh_frame_hdr").filter(|_| !elf.has(".debug_frame"))?;
    let bases = BaseAddresses::default().set_eh_frame_hdr(elf.addresses(".eh_frame_hdr")?.start);
    let header = EhFrameHdr::new(&bytes, LittleEndian).parse(&bases, 8).ok()?;
    let table = header.table()?;
    let mut entries = table.iter(&bases);
    Some(std::iter::from_fn(|| entries.next().ok()??.0.direct().ok()).collect())
}
