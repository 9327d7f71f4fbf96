//! The frames of code that does not move: that of binaries and of the kernel. Each place is looked
//! up once.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use perfolio_bundle::{Builder, Frame, FrameId, FrameKind, MAX_NAME_BYTES, Run, StrId};
use perfolio_symbols::{Elf, Symbolizer};

use super::unnamed::Unnamed;
use crate::binary::{Binary, BinaryId};
use crate::clock::now_ns;
use crate::debuginfod::{Debuginfod, Wanted};
use crate::shared::SharedBuilder;
use crate::stream::Place;
use crate::wording::first_few;

const KERNEL: &str = "[kernel]";
const GONE: &str = "the file was deleted or overwritten before it could be read";

/// It has no names where the kernel hides its addresses.
pub(crate) fn kernel_symbols() -> Symbolizer {
    let Ok(file) = File::open("/proc/kallsyms") else { return Symbolizer::default() };
    Symbolizer::from_kallsyms(BufReader::new(file))
}

/// Its frame ids belong to the one builder that it is always given.
#[derive(Default)]
pub(super) struct Frames {
    binaries: HashMap<BinaryId, MappedBinary>,
    kernel: Option<Module>,
    /// Stands for the code that is in no module.
    unknown: Option<Module>,
    /// Binaries that samples fell in and that could not be read, each with the reason.
    unreadable: BTreeSet<String>,
    /// Binaries that were gone when their debug information was needed.
    without_lines: BTreeSet<String>,
    unnamed: Unnamed,
    debuginfod: Arc<Debuginfod>,
}

struct MappedBinary {
    binary: Arc<Binary>,
    /// Made when the first sample falls in it.
    module: Option<Module>,
    /// When the earlier stages were found to have dropped it. No later sample can fall in it.
    dropped_ns: Option<u64>,
}

/// A binary or the kernel, and the frames of its addresses so far.
struct Module {
    path: Option<StrId>,
    /// What a frame without a symbol is called.
    nameless: String,
    /// Whether such a frame has been made.
    lacks_names: bool,
    kind: FrameKind,
    symbolizer: Symbolizer,
    addresses: HashMap<u64, AddressFrames>,
    frames: Vec<FrameId>,
}

#[derive(Clone)]
struct AddressFrames {
    /// Its frames in `Module::frames`, outermost first. Inlining makes several.
    range: Range<u32>,
    has_name: bool,
}

impl Frames {
    pub(super) fn new(debuginfod: Arc<Debuginfod>) -> Self {
        Self { debuginfod, ..Self::default() }
    }

    pub(super) fn add_binary(&mut self, binary: &Arc<Binary>) {
        let new = || MappedBinary { binary: Arc::clone(binary), module: None, dropped_ns: None };
        self.binaries.entry(binary.id).or_insert_with(new);
    }

    /// Frees the binaries that no sample from this time on can fall in.
    pub(super) fn forget_unused(&mut self, time_ns: u64) {
        self.binaries.retain(|_, mapped| {
            if Arc::strong_count(&mapped.binary) == 1 {
                mapped.dropped_ns.get_or_insert_with(now_ns);
            }
            mapped.dropped_ns.is_none_or(|dropped_ns| time_ns <= dropped_ns)
        });
    }

    /// Appends the frames of a place, outermost first, and tells whether it has a name.
    pub(super) fn append(
        &mut self,
        place: Place,
        builder: &SharedBuilder,
        frames: &mut Vec<FrameId>,
    ) -> bool {
        if let Place::Kernel(address) = place {
            let new = || Module::new(Some(KERNEL), FrameKind::Kernel, kernel_symbols(), builder);
            return self.kernel.get_or_insert_with(new).append(address, builder, frames);
        }
        if let Place::Binary(id, address) = place
            && let Some(MappedBinary { binary, module, .. }) = self.binaries.get_mut(&id)
        {
            let module = module.get_or_insert_with(|| {
                let path = binary.location.path.to_string_lossy();
                let symbolizer = read_symbols(binary, &self.debuginfod).unwrap_or_else(|reason| {
                    self.unreadable.insert(format!("{path} ({reason})"));
                    Symbolizer::default()
                });
                if symbolizer.has_names() && lacks_lines(binary, &symbolizer) {
                    self.without_lines.insert(path.to_string());
                }
                Module::new(Some(&path), FrameKind::Native, symbolizer, builder)
            });
            let has_name = module.append(address, builder, frames);
            if let (false, false, Some(frame)) = (has_name, module.lacks_names, frames.last()) {
                module.lacks_names = true;
                self.unnamed.add(builder.lock().tables().frame(*frame), binary);
            }
            return has_name;
        }
        let new = || Module::new(None, FrameKind::Native, Symbolizer::default(), builder);
        self.unknown.get_or_insert_with(new).append(0, builder, frames)
    }

    /// A binary in which a place has been named, and its symbols.
    pub(super) fn symbolizer(&mut self, id: BinaryId) -> Option<(&Binary, &mut Symbolizer)> {
        let mapped = self.binaries.get_mut(&id)?;
        Some((&mapped.binary, &mut mapped.module.as_mut()?.symbolizer))
    }

    pub(super) fn add_notes(&mut self, run: &mut Run, builder: &SharedBuilder) {
        self.unnamed.add_notes(run, builder, self.debuginfod.cache().is_some());
        self.debuginfod.add_notes(run);
        if !self.unreadable.is_empty() {
            run.warn(format!("No function names for {}.", first_few(&self.unreadable)));
        }
        if !self.without_lines.is_empty() {
            let binaries = first_few(&self.without_lines);
            run.warn(format!("No lines or inlined functions for {binaries}: {GONE}."));
        }
    }
}

impl Module {
    fn new(
        path: Option<&str>,
        kind: FrameKind,
        symbolizer: Symbolizer,
        builder: &SharedBuilder,
    ) -> Self {
        Self {
            path: path.map(|path| intern(&mut builder.lock(), path)),
            nameless: name_after_module(path),
            lacks_names: false,
            kind,
            symbolizer,
            addresses: HashMap::new(),
            frames: Vec::new(),
        }
    }

    fn append(&mut self, address: u64, builder: &SharedBuilder, frames: &mut Vec<FrameId>) -> bool {
        let AddressFrames { range, has_name } = match self.addresses.get(&address) {
            Some(known) => known.clone(),
            None => self.add_address(address, builder),
        };
        frames.extend(&self.frames[range.start as usize..range.end as usize]);
        has_name
    }

    fn add_address(&mut self, address: u64, builder: &SharedBuilder) -> AddressFrames {
        // The builder is locked only afterwards, since this may read a large file.
        let functions = self.symbolizer.functions(address);
        let builder = &mut *builder.lock();
        let start = self.frames.len() as u32;
        for (depth, function) in functions.iter().rev().enumerate() {
            let frame = Frame {
                name: intern(builder, function.name.as_deref().unwrap_or(&self.nameless)),
                module: self.path,
                defined_in: function.defined_in.as_deref().map(|file| intern(builder, file)),
                file: function.file.as_deref().map(|file| intern(builder, file)),
                line: function.line,
                kind: self.kind,
                inlined: depth > 0,
                partial: Default::default(),
            };
            self.frames.push(builder.frame(frame));
        }
        let has_name = functions.iter().any(|function| function.name.is_some());
        let added = AddressFrames { range: start..self.frames.len() as u32, has_name };
        self.addresses.insert(address, added.clone());
        added
    }
}

fn read_symbols<'a>(binary: &'a Binary, debuginfod: &Debuginfod) -> Result<Symbolizer, &'a str> {
    let elf = binary.elf.as_ref().map_err(String::as_str)?;
    if debuginfod.cache().is_some() {
        // A debug file may name one more, which several share.
        for _ in 0..2 {
            let Some(id) = binary.location.missing_debug_file(elf) else { break };
            debuginfod.fetch(Wanted::DebugFile, &id, &binary.location.path);
        }
    }
    let symbolizer = Symbolizer::new(elf, &binary.location);
    if symbolizer.has_names() || elf.is_available() { Ok(symbolizer) } else { Err(GONE) }
}

fn lacks_lines(binary: &Binary, symbolizer: &Symbolizer) -> bool {
    let is_gone = |elf: &Elf| elf.has(".debug_info") && !elf.is_available();
    !symbolizer.has_lines() && binary.elf.as_ref().is_ok_and(is_gone)
}

/// What a frame without a symbol is called: `[libfoo.so]`.
fn name_after_module(path: Option<&str>) -> String {
    let name = path.and_then(|path| path.rsplit('/').next()).unwrap_or("unknown");
    if name.starts_with('[') { name.into() } else { format!("[{name}]") }
}

/// Cuts a text to the length that a bundle allows.
pub(super) fn intern(builder: &mut Builder, text: &str) -> StrId {
    builder.string(&text[..text.floor_char_boundary(MAX_NAME_BYTES)])
}
