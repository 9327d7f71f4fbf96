//! Inline frames, files and lines. A compilation unit is parsed when an address first falls in it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;

use addr2line::gimli::{self, EndianSlice, LittleEndian, SectionId};
use addr2line::{Context, LookupContinuation, LookupResult, SplitDwarfLoad};
use typed_arena::Arena;

use crate::debug_file::Location;
use crate::demangle::demangle;
use crate::elf::Elf;
use crate::function::Function;

type Reader<'a> = EndianSlice<'a, LittleEndian>;
type Sections = Arena<Vec<u8>>;

struct Parsed<'a> {
    context: Context<Reader<'a>>,
    /// The `.dwp` file into which the split units were packed.
    package: Option<gimli::DwarfPackage<Reader<'a>>>,
    location: Location,
}

self_cell::self_cell!(
    pub(crate) struct Dwarf {
        owner: Sections,
        #[not_covariant]
        dependent: Parsed,
    }
);

impl Dwarf {
    /// Reads the debug information in `elf`, which is the binary at `location` or its debug file.
    pub(crate) fn load(elf: &Elf, location: &Location) -> Option<Self> {
        let parsed = Self::try_new(Arena::new(), |sections| {
            let mut dwarf = gimli::Dwarf::load(|id| section(sections, elf, id, Some(id.name())))?;
            if let Some(shared) = location.supplement(elf) {
                dwarf.load_sup(|id| section(sections, &shared, id, Some(id.name())))?;
            }
            let packed = location.open(&location.path.with_added_extension("dwp"), |_| true);
            let package = packed.and_then(|packed| {
                let empty = Reader::new(&[], LittleEndian);
                gimli::DwarfPackage::load(|id| section(sections, &packed, id, id.dwo_name()), empty)
                    .ok()
            });
            let location = location.clone();
            Context::from_dwarf(dwarf).map(|context| Parsed { context, package, location })
        });
        parsed.ok()
    }

    /// The functions at an address, innermost first: all but the last were inlined.
    pub(crate) fn functions(&self, address: u64) -> Vec<Function> {
        self.with_dependent(|sections, parsed| {
            let mut lookup = parsed.context.find_frames(address);
            let frames = loop {
                match lookup {
                    LookupResult::Output(frames) => break frames,
                    LookupResult::Load { load, continuation } => {
                        let unit = split_unit(sections, parsed, &load);
                        lookup = continuation.resume(unit.map(Arc::new));
                    }
                }
            };
            let Ok(mut frames) = frames else { return Vec::new() };
            std::iter::from_fn(|| frames.next().ok()?).map(function).collect()
        })
    }
}

fn function(frame: addr2line::Frame<Reader>) -> Function {
    let name = frame.function.as_ref().and_then(|function| function.raw_name().ok());
    Function {
        name: name.map(|name| demangle(&name)),
        file: frame.location.as_ref().and_then(|location| location.file).map(String::from),
        line: frame.location.and_then(|location| location.line).filter(|line| *line > 0),
    }
}

fn section<'a>(
    sections: &'a Sections,
    elf: &Elf,
    id: SectionId,
    name: Option<&str>,
) -> gimli::Result<Reader<'a>> {
    // These describe variables, types and macros, and are often the largest.
    let unused = matches!(
        id,
        SectionId::DebugLoc
            | SectionId::DebugLocLists
            | SectionId::DebugMacinfo
            | SectionId::DebugMacro
            | SectionId::DebugTypes
    ) && !elf.has(".debug_cu_index");
    let bytes = name.filter(|_| !unused).and_then(|name| elf.read(name)).unwrap_or_default();
    Ok(Reader::new(sections.alloc(bytes), LittleEndian))
}

/// A unit built with `-gsplit-dwarf`, from the package or from its own `.dwo` file.
fn split_unit<'a>(
    sections: &'a Sections,
    parsed: &Parsed<'a>,
    load: &SplitDwarfLoad<Reader<'a>>,
) -> Option<gimli::Dwarf<Reader<'a>>> {
    if let Some(package) = &parsed.package
        && let Ok(Some(unit)) = package.find_cu(load.dwo_id, &load.parent)
    {
        return Some(unit);
    }
    let parts = load.comp_dir.into_iter().chain([load.path?]);
    let path: PathBuf = parts.map(|part| OsStr::from_bytes(part.slice())).collect();
    let elf = parsed.location.open(&path, |_| true)?;
    let mut dwarf = gimli::Dwarf::load(|id| section(sections, &elf, id, id.dwo_name())).ok()?;
    let unit = dwarf.unit(dwarf.units().next().ok()??).ok()?;
    if unit.dwo_id != Some(load.dwo_id) {
        return None;
    }
    dwarf.make_dwo(&load.parent);
    Some(dwarf)
}
