//! The frames of code that does not move: that of binaries and of the kernel. Each place is looked
//! up once.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use perfolio_bundle::{Builder, Frame, FrameId, FrameKind, MAX_NAME_BYTES, Run, StrId};
use perfolio_symbols::{Function, Symbolizer};

use crate::binary::{Binary, BinaryId};
use crate::shared::SharedBuilder;
use crate::stream::Place;

const KERNEL: &str = "[kernel]";
/// How many unreadable binaries a warning names.
const NAMED_BINARIES: usize = 5;

/// It has no names where the kernel hides its addresses.
pub(crate) fn kernel_symbols() -> Symbolizer {
    Symbolizer::from_kallsyms(std::fs::read("/proc/kallsyms").unwrap_or_default())
}

/// Its frame ids belong to the one builder that it is always given.
#[derive(Default)]
pub(super) struct Frames {
    modules: HashMap<BinaryId, Module>,
    kernel: Option<Symbolizer>,
    places: HashMap<Place, PlaceFrames>,
    frames: Vec<FrameId>,
    /// Binaries that samples fell in and that could not be read, each with the reason.
    unreadable: BTreeSet<String>,
}

struct Module {
    binary: Arc<Binary>,
    /// Made when the first sample falls in it.
    symbolizer: Option<Symbolizer>,
}

#[derive(Clone)]
struct PlaceFrames {
    /// Its frames in `Frames::frames`, outermost first. Inlining makes several.
    range: Range<u32>,
    has_name: bool,
}

/// What a place was found to be.
struct Found {
    module: Option<String>,
    kind: FrameKind,
    /// At least one, innermost first.
    functions: Vec<Function>,
}

impl Frames {
    pub(super) fn add_binary(&mut self, binary: &Arc<Binary>) {
        let module = || Module { binary: Arc::clone(binary), symbolizer: None };
        self.modules.entry(binary.id).or_insert_with(module);
    }

    /// Appends the frames of a place, outermost first, and tells whether it has a name.
    pub(super) fn append(
        &mut self,
        place: Place,
        builder: &SharedBuilder,
        frames: &mut Vec<FrameId>,
    ) -> bool {
        let PlaceFrames { range, has_name } = match self.places.get(&place) {
            Some(known) => known.clone(),
            None => self.add_place(place, builder),
        };
        frames.extend(&self.frames[range.start as usize..range.end as usize]);
        has_name
    }

    pub(super) fn add_notes(&self, run: &mut Run) {
        if self.unreadable.is_empty() {
            return;
        }
        let mut names: Vec<_> = self.unreadable.iter().take(NAMED_BINARIES).cloned().collect();
        if self.unreadable.len() > NAMED_BINARIES {
            names.push(format!("and {} more", self.unreadable.len() - NAMED_BINARIES));
        }
        run.warn(format!("No function names for {}.", names.join(", ")));
    }

    fn add_place(&mut self, place: Place, builder: &SharedBuilder) -> PlaceFrames {
        // The builder is locked only afterwards, since this may read a large file.
        let Found { module, kind, functions } = self.look_up(place);
        let nameless = name_after_module(module.as_deref());
        let builder = &mut *builder.lock();
        let module = module.map(|module| intern(builder, &module));
        let start = self.frames.len() as u32;
        for (depth, function) in functions.iter().rev().enumerate() {
            let frame = Frame {
                name: intern(builder, function.name.as_deref().unwrap_or(&nameless)),
                module,
                file: function.file.as_deref().map(|file| intern(builder, file)),
                line: function.line,
                kind,
                inlined: depth > 0,
            };
            self.frames.push(builder.frame(frame));
        }
        let has_name = functions.iter().any(|function| function.name.is_some());
        let added = PlaceFrames { range: start..self.frames.len() as u32, has_name };
        self.places.insert(place, added.clone());
        added
    }

    fn look_up(&mut self, place: Place) -> Found {
        if let Place::Kernel(address) = place {
            let functions = self.kernel.get_or_insert_with(kernel_symbols).functions(address);
            return Found { module: Some(KERNEL.into()), kind: FrameKind::Kernel, functions };
        }
        if let Place::Binary(id, address) = place
            && let Some(Module { binary, symbolizer }) = self.modules.get_mut(&id)
        {
            let path = binary.location.path.to_string_lossy().into_owned();
            let symbolizer = symbolizer.get_or_insert_with(|| {
                read_symbols(binary).unwrap_or_else(|reason| {
                    self.unreadable.insert(format!("{path} ({reason})"));
                    Symbolizer::default()
                })
            });
            let functions = symbolizer.functions(address);
            return Found { module: Some(path), kind: FrameKind::Native, functions };
        }
        Found { module: None, kind: FrameKind::Native, functions: vec![Function::default()] }
    }
}

fn read_symbols(binary: &Binary) -> Result<Symbolizer, &str> {
    match &binary.elf {
        Ok(elf) if elf.is_unchanged() => Ok(Symbolizer::new(elf, &binary.location)),
        Ok(_) => Err("it was overwritten"),
        Err(reason) => Err(reason),
    }
}

/// What a frame without a symbol is called: `[libfoo.so]`.
fn name_after_module(path: Option<&str>) -> String {
    let name = path.and_then(|path| path.rsplit('/').next()).unwrap_or("unknown");
    if name.starts_with('[') { name.into() } else { format!("[{name}]") }
}

fn intern(builder: &mut Builder, text: &str) -> StrId {
    builder.string(&text[..text.floor_char_boundary(MAX_NAME_BYTES)])
}
