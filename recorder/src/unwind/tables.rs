//! What a binary's unwind tables say of its code.

use std::sync::{Arc, Weak};

use framehop::{ExplicitModuleSectionInfo, Module, Unwinder};
use hashbrown::HashMap;
use perfolio_symbols::Elf;
use perfolio_symbols::gimli::{BaseAddresses, EhFrameHdr, LittleEndian};

use super::maps::Maps;
use crate::binary::{Binary, BinaryId};
use crate::stream::Place;

/// Something about each binary, which is dropped some time after the binary is.
pub(super) struct PerBinary<T> {
    entries: HashMap<BinaryId, (Weak<Binary>, T)>,
}

impl<T> Default for PerBinary<T> {
    fn default() -> Self {
        Self { entries: HashMap::new() }
    }
}

impl<T> PerBinary<T> {
    fn get(&self, id: BinaryId) -> Option<&T> {
        self.entries.get(&id).map(|(_, value)| value)
    }

    pub(super) fn get_or_make(&mut self, binary: &Arc<Binary>, make: fn(&Binary) -> T) -> &T {
        if !self.entries.contains_key(&binary.id) {
            self.entries.retain(|_, (binary, _)| binary.strong_count() > 0);
        }
        &self.entries.entry(binary.id).or_insert_with(|| (Arc::downgrade(binary), make(binary))).1
    }
}

/// An unwinder that knows one binary. Each binary has a 4 GiB area in an address space of our own,
/// so a fork costs nothing, and cached rules hold wherever the binary is loaded.
pub(super) struct Tables<U> {
    pub(super) unwinder: U,
    /// What to add to the binary's addresses to reach its area.
    pub(super) shift: u64,
}

impl<U: Default + Unwinder<Module = Module<Vec<u8>>>> Tables<U> {
    /// `None` if it has no tables.
    pub(super) fn of(binary: &Binary) -> Option<Self> {
        let elf = binary.elf.as_ref().ok()?;
        let area = (u64::from(binary.id.0) + 1) << 32;
        let mut unwinder = U::default();
        unwinder.add_module(binary.unwind_tables.get_or_init(|| module(elf, area)).clone()?);
        Some(Self { unwinder, shift: area.wrapping_sub(elf.code_start()) })
    }
}

fn module(elf: &Elf, area: u64) -> Option<Module<Vec<u8>>> {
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
    Some(Module::new(String::new(), area..area + u64::from(u32::MAX), area, sections))
}

/// Tells whether two places are in one function, without reading any symbols.
#[derive(Default)]
pub(super) struct FunctionStarts {
    /// Sorted.
    starts: PerBinary<Vec<u64>>,
}

impl FunctionStarts {
    /// Where the function around a place starts; the place itself if no table tells.
    pub(super) fn of(&mut self, place: Place, maps: &Maps) -> Place {
        let Place::Binary(id, address) = place else { return place };
        if self.starts.get(id).is_none()
            && let Some(binary) = maps.binary(id)
        {
            self.starts.get_or_make(binary, |binary| function_starts(binary).unwrap_or_default());
        }
        let Some(starts) = self.starts.get(id) else { return place };
        let after = starts.partition_point(|start| *start <= address);
        Place::Binary(id, starts[..after].last().copied().unwrap_or(address))
    }
}

fn function_starts(binary: &Binary) -> Option<Vec<u64>> {
    let elf = binary.elf.as_ref().ok()?;
    // Where `.debug_frame` describes the code, `.eh_frame` may know only a few of its functions.
    let bytes = elf.read(".eh_frame_hdr").filter(|_| !elf.has(".debug_frame"))?;
    let bases = BaseAddresses::default().set_eh_frame_hdr(elf.addresses(".eh_frame_hdr")?.start);
    let header = EhFrameHdr::new(&bytes, LittleEndian).parse(&bases, 8).ok()?;
    let table = header.table()?;
    let mut entries = table.iter(&bases);
    Some(std::iter::from_fn(|| entries.next().ok()??.0.direct().ok()).collect())
}
