//! A binary's file, read without keeping it open.
//!
//! An open file takes a descriptor, keeps its blocks after it is deleted, and stops its file system
//! from being unmounted. So the file is closed as soon as it is found, and is opened again for each
//! section that a sample needs. Where it may be gone by then, those sections are copied first.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use perfolio_symbols::{Contents, Elf, FileContents, Stamp, open_regular};

use crate::shared::Shared;

/// The most that is copied of one file. Samples pile up in the kernel meanwhile.
const MAX_COPIED_BYTES: u64 = 32 << 20;

/// Tells where one version of a file can be opened.
pub(super) struct Whereabouts {
    stamp: Stamp,
    /// Most of these lead through `/proc`, and so last only as long as some process.
    paths: Shared<Vec<PathBuf>>,
}

impl Whereabouts {
    pub(super) fn new(stamp: Stamp, paths: Vec<PathBuf>) -> Self {
        Self { stamp, paths: Shared::new(paths) }
    }

    /// Takes these paths in place of its own if one leads to the file, and tells whether one does.
    pub(super) fn renew(&self, paths: &[PathBuf]) -> bool {
        let is_there = paths.iter().any(|path| self.stamp.is_at(path));
        if is_there {
            *self.paths.lock() = paths.into();
        }
        is_there
    }

    fn open(&self) -> io::Result<FileContents> {
        let paths = self.paths.lock().clone();
        for path in paths {
            if let Ok(file) = open_regular(&path).and_then(FileContents::new)
                && file.stamp() == self.stamp
            {
                return Ok(file);
            }
        }
        Err(io::ErrorKind::NotFound.into())
    }
}

pub(super) struct ClosedFile {
    whereabouts: Arc<Whereabouts>,
    /// Sections, each with its offset in the file.
    copies: Vec<(u64, Vec<u8>)>,
    /// Whether the copies are all that a sample can need.
    is_independent: bool,
}

impl ClosedFile {
    pub(super) fn new(whereabouts: Arc<Whereabouts>) -> Self {
        Self { whereabouts, copies: Vec::new(), is_independent: false }
    }

    /// Copies as many of the tables of `elf`, which is this file, as the limit allows. Its
    /// machine code comes last, if that is wanted.
    pub(super) fn copy_tables(&mut self, elf: &Elf, with_code: bool) {
        self.is_independent = true;
        let code = elf.code_and_slots().into_iter().filter(|_| with_code);
        for sections in elf.tables().into_iter().chain(code) {
            let mut bytes = self.copied_bytes();
            for section in &sections {
                bytes = bytes.saturating_add(section.end - section.start);
            }
            if bytes > MAX_COPIED_BYTES {
                self.is_independent = false;
                continue;
            }
            for section in sections {
                match elf.read_range(section.clone()) {
                    Some(copy) => self.copies.push((section.start, copy)),
                    None => self.is_independent = false,
                }
            }
        }
    }

    pub(super) fn copied_bytes(&self) -> u64 {
        self.copies.iter().map(|(_, copy)| copy.len() as u64).sum()
    }

    pub(super) fn is_independent(&self) -> bool {
        self.is_independent
    }
}

impl Contents for ClosedFile {
    fn size(&self) -> u64 {
        self.whereabouts.stamp.size()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        for (start, copy) in &self.copies {
            if let Some(skipped) = offset.checked_sub(*start)
                && let Some(rest) = copy.get(skipped as usize..)
                && let Some(wanted) = rest.get(..buffer.len())
            {
                buffer.copy_from_slice(wanted);
                return Ok(());
            }
        }
        self.whereabouts.open()?.read_at(buffer, offset)
    }

    fn is_available(&self) -> bool {
        self.is_independent || self.whereabouts.open().is_ok()
    }
}
