//! From code addresses to frames. Nothing is read before a sample needs it.

mod demangle;
mod dwarf;
mod jit;
mod table;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use perfolio_bundle::{Frame, FrameId, FrameKind, MAX_NAME_BYTES};

use self::dwarf::Dwarf;
use self::jit::PerfMap;
pub(crate) use self::jit::open_perf_map;
use self::table::SymbolTable;
use crate::binary::{Binary, BinaryId};
use crate::shared::SharedBuilder;
use crate::stream::{Place, Stack};

const KERNEL: &str = "[kernel]";

pub(crate) fn kernel_has_names() -> bool {
    !SymbolTable::kernel().is_empty()
}

/// One function at an address.
#[derive(Default)]
struct Located {
    name: Option<String>,
    file: Option<String>,
    line: Option<u32>,
}

#[derive(Clone)]
struct Resolved {
    /// A place's frames in `Symbols::frames`, outermost first.
    range: Range<u32>,
    has_name: bool,
}

struct Module {
    binary: Arc<Binary>,
    tables: Option<(SymbolTable, Option<Dwarf>)>,
}

/// Its frame ids belong to the one builder that it is always given.
#[derive(Default)]
pub(crate) struct Symbols {
    modules: HashMap<BinaryId, Module>,
    kernel: Option<SymbolTable>,
    perf_maps: HashMap<i32, PerfMap>,
    resolved: HashMap<Place, Resolved>,
    frames: Vec<FrameId>,
    /// Binaries that samples fell in and that could not be read, each with the reason.
    pub(crate) unreadable: BTreeSet<String>,
}

impl Symbols {
    pub(crate) fn add_binary(&mut self, binary: &Arc<Binary>) {
        let module = || Module { binary: Arc::clone(binary), tables: None };
        self.modules.entry(binary.id).or_insert_with(module);
    }

    pub(crate) fn forget_process(&mut self, pid: i32) {
        self.perf_maps.remove(&pid);
    }

    /// Appends the frames of a stack, outermost first.
    pub(crate) fn resolve(
        &mut self,
        pid: i32,
        stack: &Stack,
        builder: &SharedBuilder,
        frames: &mut Vec<FrameId>,
    ) {
        if let Some(file) = &stack.jit_map {
            let map = self.perf_maps.entry(pid).or_insert_with(|| PerfMap::new(Arc::clone(file)));
            if !Arc::ptr_eq(&map.file, file) {
                *map = PerfMap::new(Arc::clone(file));
            }
            map.refresh();
        } else {
            self.forget_process(pid);
        }
        for place in stack.places.iter().rev() {
            let (before, has_name) = (frames.len(), self.append(pid, *place, builder, frames));
            // A series of frames that are all named after one module says no more than one of them.
            if !has_name && frames[..before].last() == frames.last() {
                frames.pop();
            }
        }
    }

    /// Appends the frames of a place, and tells whether it has a name.
    fn append(
        &mut self,
        pid: i32,
        place: Place,
        builder: &SharedBuilder,
        frames: &mut Vec<FrameId>,
    ) -> bool {
        if let Place::Generated(address) = place {
            // Not remembered: the memory may hold another function by the next sample.
            let name = self.perf_maps.get(&pid).and_then(|map| map.name(address));
            frames.push(builder.lock().named_frame(name.unwrap_or("[jit]"), FrameKind::Jit));
            return name.is_some();
        }
        let Resolved { range, has_name } = self.frames_at(place, builder);
        frames.extend(&self.frames[range.start as usize..range.end as usize]);
        has_name
    }

    fn frames_at(&mut self, place: Place, builder: &SharedBuilder) -> Resolved {
        if let Some(resolved) = self.resolved.get(&place) {
            return resolved.clone();
        }
        let (module, kind, functions) = self.look_up(place);
        let unknown = match module.as_deref().map(|path| path.rsplit('/').next().unwrap_or(path)) {
            Some(name) if name.starts_with('[') => name.to_owned(),
            name => format!("[{}]", name.unwrap_or("unknown")),
        };
        let (mut builder, start) = (builder.lock(), self.frames.len() as u32);
        let mut intern =
            |text: &str| builder.string(&text[..text.floor_char_boundary(MAX_NAME_BYTES)]);
        let module = module.as_deref().map(&mut intern);
        let frames: Vec<Frame> = (functions.iter().rev().enumerate())
            .map(|(depth, function)| Frame {
                name: intern(function.name.as_deref().unwrap_or(&unknown)),
                module,
                file: function.file.as_deref().map(&mut intern),
                line: function.line,
                kind,
                inlined: depth > 0,
            })
            .collect();
        self.frames.extend(frames.into_iter().map(|frame| builder.frame(frame)));
        let has_name = functions.iter().any(|function| function.name.is_some());
        let resolved = Resolved { range: start..self.frames.len() as u32, has_name };
        self.resolved.insert(place, resolved.clone());
        resolved
    }

    /// A place's module, and at least one function, innermost first.
    fn look_up(&mut self, place: Place) -> (Option<String>, FrameKind, Vec<Located>) {
        match place {
            Place::Kernel(address) => {
                let table = self.kernel.get_or_insert_with(SymbolTable::kernel);
                let name = table.name(address).map(|name| demangle::demangle(&name));
                (
                    Some(KERNEL.into()),
                    FrameKind::Kernel,
                    vec![Located { name, ..Located::default() }],
                )
            }
            Place::Binary(id, address) => {
                let Some(module) = self.modules.get_mut(&id) else {
                    return self.look_up(Place::Unmapped);
                };
                let path = module.binary.path.to_string_lossy().into_owned();
                if let (None, Some(reason)) = (&module.tables, module.fault()) {
                    self.unreadable.insert(format!("{path} ({reason})"));
                }
                (Some(path), FrameKind::Native, module.functions(address))
            }
            _ => (None, FrameKind::Native, vec![Located::default()]),
        }
    }
}

impl Module {
    fn fault(&self) -> Option<&str> {
        match &self.binary.elf {
            Err(reason) => Some(reason),
            Ok(elf) if self.tables.is_none() && !elf.is_unchanged() => Some("it was overwritten"),
            Ok(_) => None,
        }
    }

    fn functions(&mut self, address: u64) -> Vec<Located> {
        let binary = &self.binary;
        let (symbols, dwarf) = self.tables.get_or_insert_with(|| read_tables(binary));
        let mut functions =
            dwarf.as_ref().map(|dwarf| dwarf.functions(binary, address)).unwrap_or_default();
        // The symbol's name is qualified even where the debug information's is not.
        let mut outermost = functions.pop().unwrap_or_default();
        outermost.name =
            symbols.name(address).map(|name| demangle::demangle(&name)).or(outermost.name);
        functions.retain(|inlined| inlined.name.is_some());
        functions.push(outermost);
        functions
    }
}

fn read_tables(binary: &Binary) -> (SymbolTable, Option<Dwarf>) {
    let Ok(own) = &binary.elf else { return Default::default() };
    let separate = if own.has(".debug_info") { None } else { binary.debug_file() };
    let files = || [Some(own), separate.as_ref()].into_iter().flatten();
    let symbols = files().find_map(SymbolTable::full).or_else(|| SymbolTable::exported(own));
    let dwarf = files().find(|elf| elf.has(".debug_info")).and_then(|elf| Dwarf::load(binary, elf));
    (symbols.unwrap_or_default(), dwarf)
}
