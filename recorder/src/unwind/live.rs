//! The memory of a running process. Reading it neither stops nor signals the process.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use hashbrown::HashMap;

use crate::procfs;

/// Divides every page size, so that a block is readable whole or not at all.
const BLOCK_BYTES: u64 = 4096;

/// Each block is read once, so this is for one short look.
pub(super) struct LiveMemory {
    file: File,
    blocks: HashMap<u64, Option<Vec<u8>>>,
}

impl LiveMemory {
    /// Needs the permission to attach a debugger to the thread.
    pub(super) fn open(tid: i32) -> io::Result<Self> {
        Ok(Self { file: File::open(procfs::path(tid, "mem"))?, blocks: HashMap::new() })
    }

    pub(super) fn word(&mut self, address: u64) -> Option<u64> {
        let offset = address % BLOCK_BYTES;
        let block = self.blocks.entry(address - offset).or_insert_with_key(|start| {
            let mut bytes = vec![0; BLOCK_BYTES as usize];
            self.file.read_exact_at(&mut bytes, *start).ok().map(|()| bytes)
        });
        Some(u64::from_le_bytes(*block.as_ref()?[offset as usize..].first_chunk()?))
    }
}
