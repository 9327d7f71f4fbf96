//! The source file that defines a function, which tells it from others of its name.
//!
//! The file of an address's line cannot do that: it changes within a function that has an `#include`
//! or a `#line` in its body, as interpreters and generated parsers do.

use std::path::PathBuf;

use addr2line::gimli::{
    self, AttributeValue, DebugInfoOffset, Unit, UnitHeader, UnitOffset, UnitRef,
};
use hashbrown::HashMap;

use crate::units::Reader;

/// A copy of a function refers to its definition, and that to its declaration. A longer chain than
/// this is taken for a loop.
const MAX_REFERENCES: usize = 8;

/// Belongs to one set of units, and reads each function's entry in them once.
#[derive(Default)]
pub(crate) struct Definitions<'a> {
    files: HashMap<DebugInfoOffset, Option<String>>,
    /// The headers of all units, once a reference has left its own unit.
    headers: Vec<UnitHeader<Reader<'a>>>,
    /// The units that such references led to, by their position in `headers`.
    units: HashMap<usize, Option<Unit<Reader<'a>>>>,
}

impl<'a> Definitions<'a> {
    /// The file of the function, or of the inlined call, that has this entry.
    pub(crate) fn file(&mut self, unit: UnitRef<Reader<'a>>, entry: UnitOffset) -> Option<String> {
        // The entries of a split unit count files in a list that it does not have.
        if unit.dwo_id.is_some() {
            return None;
        }
        let key = entry.to_debug_info_offset(&unit.header)?;
        if !self.files.contains_key(&key) {
            let file = self.follow(unit, key);
            self.files.insert(key, file);
        }
        self.files.get(&key)?.clone()
    }

    fn follow(&mut self, first: UnitRef<Reader<'a>>, mut at: DebugInfoOffset) -> Option<String> {
        for _ in 0..MAX_REFERENCES {
            let unit = match at.to_unit_offset(&first.header) {
                Some(_) => first,
                None => self.unit_at(first.dwarf, at)?.unit_ref(first.dwarf),
            };
            let entry = unit.entry(at.to_unit_offset(&unit.header)?).ok()?;
            if let Some(AttributeValue::FileIndex(file)) = entry.attr_value(gimli::DW_AT_decl_file)
            {
                return path(unit, file);
            }
            let origin = entry.attr_value(gimli::DW_AT_abstract_origin);
            at = match origin.or_else(|| entry.attr_value(gimli::DW_AT_specification))? {
                AttributeValue::UnitRef(offset) => offset.to_debug_info_offset(&unit.header)?,
                AttributeValue::DebugInfoRef(offset) => offset,
                _ => return None,
            };
        }
        None
    }

    fn unit_at(
        &mut self,
        dwarf: &gimli::Dwarf<Reader<'a>>,
        offset: DebugInfoOffset,
    ) -> Option<&Unit<Reader<'a>>> {
        if self.headers.is_empty() {
            let mut headers = dwarf.units();
            self.headers.extend(std::iter::from_fn(|| headers.next().ok()?));
        }
        let after = self.headers.partition_point(|unit| unit.debug_info_offset() <= Some(offset));
        let index = after.checked_sub(1)?;
        self.units.entry(index).or_insert_with(|| dwarf.unit(self.headers[index]).ok()).as_ref()
    }
}

/// The path of one of a unit's files, put together as that of a line is.
fn path(unit: UnitRef<Reader>, index: u64) -> Option<String> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(index)?;
    // The first directory is the one that the compiler ran in.
    let directory = file.directory(header).filter(|_| file.directory_index() != 0);
    let mut path = PathBuf::new();
    path.extend(unit.comp_dir.map(|directory| directory.to_string_lossy().into_owned()));
    for part in directory.into_iter().chain([file.path_name()]) {
        path.push(&*unit.attr_string(part).ok()?.to_string_lossy());
    }
    path.into_os_string().into_string().ok()
}
