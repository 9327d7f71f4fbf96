//! Code that a program has copied out of its binary, to other memory at the same address.
//!
//! Programs do that to get huge pages for their code, as `node --use-largepages=on` does. The kernel
//! then reports memory with no binary behind it. It reports the very same when a library has been
//! unloaded and a just-in-time compiler is given its addresses. So the memory is compared with the
//! file, where it can be read.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use perfolio_symbols::Elf;

use crate::mapping::Mapping;
use crate::procfs;

const COMPARED_BYTES: usize = 1024;
const HUGE_PAGE_BYTES: u64 = 2 << 20;

/// Whether new memory at `addresses` holds what was mapped there before: the code of `elf` from a
/// file offset on. `pid` is `None` unless the process may still be running.
pub(crate) fn is_copy(pid: Option<i32>, addresses: &Range<u64>, elf: &Elf, offset: u64) -> bool {
    match pid.and_then(|pid| compare(pid, addresses.start, elf, offset)) {
        Some(is_same) => is_same,
        None => {
            let is_huge = |address: u64| address.is_multiple_of(HUGE_PAGE_BYTES);
            elf.is_program() || is_huge(addresses.start) && is_huge(addresses.end)
        }
    }
}

/// `None` if either side cannot be read, or the memory has not been filled yet.
fn compare(pid: i32, address: u64, elf: &Elf, offset: u64) -> Option<bool> {
    let stored = elf.read_range(offset..offset.checked_add(COMPARED_BYTES as u64)?)?;
    let mut loaded = [0; COMPARED_BYTES];
    let memory = File::open(procfs::path(procfs::living_thread(pid), "mem")).ok()?;
    memory.read_exact_at(&mut loaded, address).ok()?;
    let filled = || loaded.iter().zip(&stored).filter(|(byte, _)| **byte != 0);
    let same = filled().filter(|(byte, stored)| byte == stored).count();
    // A debugger's breakpoints and a program's own patches change a few bytes.
    (filled().count() > 0).then(|| same * 2 > filled().count())
}

/// A running process's executable mappings. Code that it has moved is given as the binary's still.
pub(crate) fn mappings(pid: i32) -> Vec<Mapping> {
    let all = procfs::all_mappings(pid);
    let mut executable = Vec::new();
    // The start of the latest binary, and the last of the mappings that it has had so far.
    let (mut first, mut last): (Option<&Mapping>, usize) = (None, 0);
    for (index, (mapping, is_executable)) in all.iter().enumerate() {
        if let Some(first) = first.filter(|first| is_same_file(first, mapping)) {
            restore_enclosed(pid, first, &mut executable, all[last].0.addresses.end);
            last = index;
        } else if mapping.file_offset == 0 && has_lasting_file(mapping) {
            (first, last) = (Some(mapping), index);
        }
        if *is_executable {
            executable.push(mapping.clone());
        }
    }
    executable
}

fn is_same_file(one: &Mapping, other: &Mapping) -> bool {
    one.identity == other.identity && one.path == other.path
}

/// A copy may lie in a file too, but that is one in memory, or a deleted one.
fn has_lasting_file(mapping: &Mapping) -> bool {
    mapping.path.is_absolute() && !mapping.is_deleted()
}

/// Gives the mappings from an address on back to the binary that starts at `first`, where they hold
/// its code. They lie between two of its own.
fn restore_enclosed(pid: i32, first: &Mapping, executable: &mut [Mapping], from: u64) {
    let enclosed =
        executable.iter_mut().rev().take_while(|mapping| mapping.addresses.start >= from);
    for mapping in enclosed {
        let in_root =
            procfs::path(pid, "root").join(first.path.strip_prefix("/").unwrap_or(&first.path));
        let start = mapping.addresses.start;
        if let Ok(elf) = Elf::open(&in_root)
            && let Some(file_offset) = elf.offset_loaded_at(start - first.addresses.start)
            && compare(pid, start, &elf, file_offset) == Some(true)
        {
            *mapping =
                Mapping { addresses: mapping.addresses.clone(), file_offset, ..first.clone() };
        }
    }
}
