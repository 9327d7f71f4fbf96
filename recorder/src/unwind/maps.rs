//! The executable memory of one process.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::binary::{Binary, BinaryId};
use crate::moved_code::is_copy;
use crate::stream::{Mapped, Place};

#[derive(Clone, Default)]
pub(super) struct Maps {
    /// By start address; regions never overlap.
    regions: BTreeMap<u64, Region>,
    /// The end of the highest region.
    highest_end: u64,
}

#[derive(Clone)]
struct Region {
    end: u64,
    /// What to add to an address to get its file offset, with wrapping.
    to_offset: u64,
    binary: Option<Arc<Binary>>,
}

impl Maps {
    /// A later mapping replaces the part of any earlier one that it covers, unless it holds a copy of
    /// that one's code. `pid` is `None` unless the process may still be running.
    pub(super) fn insert(&mut self, Mapped { mapping, binary }: &Mapped, pid: Option<i32>) {
        let Range { start, end } = mapping.addresses;
        if start >= end {
            return;
        }
        // A copy of a binary's first pages has its header, but not the sections that it points to.
        let elf = binary.as_ref().and_then(|binary| binary.elf.as_ref().ok());
        let is_binary = elf.is_some_and(|elf| elf.has(".text"));
        let copies = if is_binary { Vec::new() } else { self.copied_regions(start..end, pid) };
        let to_offset = mapping.file_offset.wrapping_sub(start);
        self.replace(start, Region { end, to_offset, binary: binary.clone() });
        for (start, region) in copies {
            self.replace(start, region);
        }
    }

    /// The parts of binaries whose code the new memory at these addresses holds.
    fn copied_regions(&self, new: Range<u64>, pid: Option<i32>) -> Vec<(u64, Region)> {
        let mut copies = Vec::new();
        let before_end = self.regions.range(..new.end).rev();
        for (old_start, old) in before_end.take_while(|(_, old)| old.end > new.start) {
            let shared = new.start.max(*old_start)..new.end.min(old.end);
            if let Some(Ok(elf)) = old.binary.as_ref().map(|binary| &binary.elf)
                && is_copy(pid, &shared, elf, shared.start.wrapping_add(old.to_offset))
            {
                copies.push((shared.start, Region { end: shared.end, ..old.clone() }));
            }
        }
        copies
    }

    fn replace(&mut self, start: u64, region: Region) {
        let end = region.end;
        while let Some((&old_start, old)) = self.regions.range(..end).next_back()
            && old.end > start
        {
            let old = old.clone();
            self.regions.remove(&old_start);
            if old.end > end {
                self.regions.insert(end, old.clone());
            }
            if old_start < start {
                self.regions.insert(old_start, Region { end: start, ..old });
            }
        }
        self.highest_end = self.highest_end.max(end);
        self.regions.insert(start, region);
    }

    pub(super) fn binary(&self, id: BinaryId) -> Option<&Arc<Binary>> {
        let mut binaries = self.regions.values().filter_map(|region| region.binary.as_ref());
        binaries.find(|binary| binary.id == id)
    }

    pub(super) fn is_entry_code(&self, place: Place) -> bool {
        let Place::Binary(id, address) = place else { return false };
        let elf = self.binary(id).and_then(|binary| binary.elf.as_ref().ok());
        elf.is_some_and(|elf| elf.is_entry_code(address))
    }

    /// The bits that an address of this process's code can have. Arm's pointer authentication signs
    /// return addresses in the bits above a user address, which has 39 to 52 depending on the kernel.
    pub(super) fn address_mask(&self) -> u64 {
        u64::MAX >> (self.highest_end | 1).leading_zeros()
    }

    /// The call instruction before a return address.
    pub(super) fn locate_call(&self, return_address: u64) -> (Place, Option<&Arc<Binary>>) {
        self.locate((return_address & self.address_mask()).wrapping_sub(1))
    }

    pub(super) fn locate(&self, address: u64) -> (Place, Option<&Arc<Binary>>) {
        match self.regions.range(..=address).next_back() {
            Some((_, region)) if address < region.end => {
                let Some(binary) = &region.binary else { return (Place::Generated(address), None) };
                let offset = address.wrapping_add(region.to_offset);
                let stated = binary.elf.as_ref().ok().and_then(|elf| elf.address_at(offset));
                (Place::Binary(binary.id, stated.unwrap_or(0)), Some(binary))
            }
            _ => (Place::Unmapped, None),
        }
    }
}
