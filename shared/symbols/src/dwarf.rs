//! Inline frames, files and lines. A compilation unit is parsed when an address first falls in it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;

use addr2line::gimli::{self, DebugInfoOffset, DwarfSections, LittleEndian, Section, SectionId};
use addr2line::{Context, LookupContinuation, LookupResult, SplitDwarfLoad};
use hashbrown::HashMap;
use typed_arena::Arena;

use crate::debug_file::Location;
use crate::definition::Definitions;
use crate::elf::{Elf, LINE_SECTIONS};
use crate::function::Function;
use crate::units::{Reader, UnitIndex, only_unit};

type Sections = Arena<Vec<u8>>;

struct Parsed<'a> {
    own: DwarfSections<Reader<'a>>,
    /// What `dwz` moved to a file that several share.
    supplement: Option<DwarfSections<Reader<'a>>>,
    index: Option<UnitIndex>,
    /// The units that have been parsed alone; `None` for one that cannot be.
    units: HashMap<DebugInfoOffset, Option<Units<'a>>>,
    /// All units together, once an address has needed that; `None` if they are damaged.
    whole: Option<Option<Units<'a>>>,
    split: SplitUnits<'a>,
}

/// Some compilation units, which are parsed as far as lookups need.
struct Units<'a> {
    context: Context<Reader<'a>>,
    definitions: Definitions<'a>,
}

/// Where the units lie that were built with `-gsplit-dwarf`.
struct SplitUnits<'a> {
    /// The `.dwp` file into which they were packed.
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
        if !elf.has(".debug_info") {
            return None;
        }
        let parsed = Self::try_new(Arena::new(), |sections| {
            let load = |elf| DwarfSections::load(|id| section(sections, elf, id, Some(id.name())));
            let own = load(elf)?;
            if own.debug_info.reader().is_empty() {
                return Err(gimli::Error::MissingUnitDie);
            }
            let supplement = location.supplement(elf).as_ref().map(load).transpose()?;
            let packed = location.open(&location.path.with_added_extension("dwp"), |_| true);
            let package = packed.and_then(|packed| {
                let empty = Reader::new(&[], LittleEndian);
                gimli::DwarfPackage::load(|id| section(sections, &packed, id, id.dwo_name()), empty)
                    .ok()
            });
            // The index takes code at address 0 for dropped, but a guest may be linked there.
            let starts_at_0 = elf.code_ranges().first().is_some_and(|code| code.start == 0);
            Ok(Parsed {
                index: if starts_at_0 { None } else { UnitIndex::read(&own) },
                own,
                supplement,
                units: HashMap::new(),
                whole: None,
                split: SplitUnits { package, location: location.clone() },
            })
        });
        parsed.ok()
    }

    /// The functions at an address, innermost first: all but the last were inlined. Their names are
    /// still mangled.
    pub(crate) fn functions(&mut self, address: u64) -> Vec<Function> {
        self.with_dependent_mut(|sections, parsed| {
            if let Some(index) = &parsed.index {
                let Some(offset) = index.unit_at(address) else { return Vec::new() };
                let parse = || Units::new(only_unit(&parsed.own, offset)?);
                if let Some(unit) = parsed.units.entry(offset).or_insert_with(parse) {
                    let functions = unit.look_up(address, sections, &parsed.split);
                    if !functions.is_empty() {
                        return functions;
                    }
                }
            }
            let whole = parsed.whole.get_or_insert_with(|| {
                let all =
                    parsed.own.borrow_with_sup(parsed.supplement.as_ref(), |section| *section);
                Units::new(all)
            });
            let Some(whole) = whole else { return Vec::new() };
            whole.look_up(address, sections, &parsed.split)
        })
    }
}

impl<'a> Units<'a> {
    fn new(dwarf: gimli::Dwarf<Reader<'a>>) -> Option<Self> {
        Some(Self {
            context: Context::from_dwarf(dwarf).ok()?,
            definitions: Definitions::default(),
        })
    }

    fn look_up(
        &mut self,
        address: u64,
        sections: &'a Sections,
        split: &SplitUnits<'a>,
    ) -> Vec<Function> {
        let mut lookup = self.context.find_frames(address);
        let frames = loop {
            match lookup {
                LookupResult::Output(frames) => break frames,
                LookupResult::Load { load, continuation } => {
                    lookup = continuation.resume(split_unit(sections, split, &load).map(Arc::new));
                }
            }
        };
        let Ok(mut frames) = frames else { return Vec::new() };
        let unit = self.context.find_dwarf_and_unit(address).skip_all_loads();
        let mut functions = Vec::new();
        while let Ok(Some(frame)) = frames.next() {
            let entry = unit.zip(frame.dw_die_offset);
            let defined_in = entry.and_then(|(unit, entry)| self.definitions.file(unit, entry));
            functions.push(function(frame, defined_in));
        }
        functions
    }
}

fn function(frame: addr2line::Frame<Reader>, defined_in: Option<String>) -> Function {
    let name = frame.function.as_ref().and_then(|function| function.raw_name().ok());
    Function {
        name: name.map(String::from),
        defined_in,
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
    // The index of a package points into all of its sections.
    let is_used = LINE_SECTIONS.contains(&id) || elf.has(".debug_cu_index");
    let bytes = name.filter(|_| is_used).and_then(|name| elf.read(name)).unwrap_or_default();
    Ok(Reader::new(sections.alloc(bytes), LittleEndian))
}

/// A unit built with `-gsplit-dwarf`, from the package or from its own `.dwo` file.
fn split_unit<'a>(
    sections: &'a Sections,
    split: &SplitUnits<'a>,
    load: &SplitDwarfLoad<Reader<'a>>,
) -> Option<gimli::Dwarf<Reader<'a>>> {
    if let Some(package) = &split.package
        && let Ok(Some(unit)) = package.find_cu(load.dwo_id, &load.parent)
    {
        return Some(unit);
    }
    let parts = load.comp_dir.into_iter().chain([load.path?]);
    let path: PathBuf = parts.map(|part| OsStr::from_bytes(part.slice())).collect();
    let elf = split.location.open(&path, |_| true)?;
    let mut dwarf = gimli::Dwarf::load(|id| section(sections, &elf, id, id.dwo_name())).ok()?;
    let unit = dwarf.unit(dwarf.units().next().ok()??).ok()?;
    if unit.dwo_id != Some(load.dwo_id) {
        return None;
    }
    dwarf.make_dwo(&load.parent);
    Some(dwarf)
}
