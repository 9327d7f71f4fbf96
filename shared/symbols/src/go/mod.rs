//! The tables by which Go's runtime prints its own stack traces, often called `.gopclntab`. They
//! hold names, lines and inlined calls, and stay in a stripped binary. Go 1.18 and later are read.
//!
//! The layouts are those of `_func` and `inlinedCall` in Go's package `runtime`.

mod module;

use std::ffi::CStr;
use std::ops::Range;

use self::module::{Module, Version};
use crate::elf::Elf;
use crate::function::Function;

// Where the fields are in a function's record.
const NAME: usize = 4;
const FILES: usize = 20;
const LINES: usize = 24;
const VALUE_TABLE_COUNT: usize = 28;
const UNIT: usize = 32;
/// After the fields come the offsets of more value tables, and then those of the function's data.
/// These two tell which inlined call an address is in, and list the calls.
const CALL_INDEX_TABLE: usize = 2;
const CALL_LIST_DATA: usize = 3;
/// More inlined calls than this at one address are taken for a loop in damaged tables.
const MAX_DEPTH: usize = 256;

pub(crate) struct GoTables(Module);

/// The record of one function.
struct Record<'a> {
    module: &'a Module,
    addresses: Range<u64>,
    fields: &'a [u8],
}

impl GoTables {
    /// `None` unless the binary has Go code.
    pub(crate) fn read(binary: &Elf) -> Option<Self> {
        Module::read(binary).map(Self)
    }

    /// The functions at an address, innermost first. `None` if it is not in Go's code.
    pub(crate) fn functions(&self, address: u64) -> Option<Vec<Function>> {
        let (record, mut offset) = self.record_at(address)?;
        let name = text_at(&self.0.names, word(record.fields, NAME)?)?;
        let mut functions = Vec::new();
        while let Some(index) = record.call_index(offset) {
            let call = record.inlined_call(index).filter(|_| functions.len() < MAX_DEPTH);
            let Some((callee, call_offset)) = call else {
                // The line is that of some inlined function, and would mislead.
                return Some(vec![Function { line: None, ..record.function(name, 0) }]);
            };
            functions.push(record.function(callee, offset));
            offset = call_offset;
        }
        functions.push(record.function(name, offset));
        Some(functions)
    }

    /// The addresses of the function around this one.
    pub(crate) fn addresses(&self, address: u64) -> Option<Range<u64>> {
        self.record_at(address).map(|(record, _)| record.addresses)
    }

    /// The function around an address, and how far into it the address is.
    fn record_at(&self, address: u64) -> Option<(Record<'_>, u32)> {
        let module = &self.0;
        let offset = u32::try_from(address.checked_sub(module.text)?).ok()?;
        // Each entry has a function's start and the place of its record. The last has only the end.
        let (entries, _) = module.functions.get(..module.index_bytes)?.as_chunks::<8>();
        let after = entries.partition_point(|entry| word(entry, 0) <= Some(offset));
        let entry = entries[..after].last()?;
        let (start, end) = (word(entry, 0)?, word(entries.get(after)?, 0)?);
        let addresses =
            module.text.checked_add(start.into())?..module.text.checked_add(end.into())?;
        let fields = module.functions.get(word(entry, 4)? as usize..)?;
        Some((Record { module, addresses, fields }, offset.checked_sub(start)?))
    }
}

impl Record<'_> {
    fn function(&self, name: String, offset: u32) -> Function {
        let line = word(self.fields, LINES).and_then(|table| self.value(table, offset));
        let line = line.filter(|line| *line > 0);
        Function { name: Some(name), defined_in: None, file: self.file(offset), line }
    }

    fn file(&self, offset: u32) -> Option<String> {
        let in_unit = self.value(word(self.fields, FILES)?, offset)?;
        let index = word(self.fields, UNIT)?.checked_add(in_unit)?;
        text_at(&self.module.files, word(&self.module.unit_files, index as usize * 4)?)
    }

    fn fields_bytes(&self) -> usize {
        match self.module.version {
            Version::Go118 => 40,
            Version::Go120 => 44,
        }
    }

    /// Which of the function's inlined calls holds the code at an offset, if any does.
    fn call_index(&self, offset: u32) -> Option<u32> {
        if word(self.fields, VALUE_TABLE_COUNT)? as usize <= CALL_INDEX_TABLE {
            return None;
        }
        self.value(word(self.fields, self.fields_bytes() + 4 * CALL_INDEX_TABLE)?, offset)
    }

    /// The name of the inlined function, and the offset of some code that has the call's line.
    fn inlined_call(&self, index: u32) -> Option<(String, u32)> {
        let (call_bytes, name, call_offset) = match self.module.version {
            Version::Go118 => (20, 12, 16),
            Version::Go120 => (16, 4, 8),
        };
        let data_count = *self.fields.get(self.fields_bytes() - 1)?;
        if usize::from(data_count) <= CALL_LIST_DATA {
            return None;
        }
        let position = word(self.fields, VALUE_TABLE_COUNT)? as usize + CALL_LIST_DATA;
        let list = word(self.fields, self.fields_bytes() + 4 * position)? as usize;
        let call = self.module.function_data.get(list + index as usize * call_bytes..)?;
        Some((text_at(&self.module.names, word(call, name)?)?, word(call, call_offset)?))
    }

    /// A value table gives a number to each run of instructions, as pairs of how much the number
    /// changes and how long the run is. It starts from -1, which stands for none.
    fn value(&self, table: u32, offset: u32) -> Option<u32> {
        let mut bytes = self.module.values.get(table as usize..).filter(|_| table != 0)?;
        let (mut value, mut end) = (-1_i32, 0_u64);
        loop {
            let change = varint(&mut bytes)?;
            if change == 0 && end != 0 {
                return None;
            }
            // The lowest bit is the sign.
            value = value.wrapping_add((change >> 1) as i32 ^ -((change & 1) as i32));
            end += u64::from(varint(&mut bytes)?) * u64::from(self.module.instruction_bytes);
            if u64::from(offset) < end {
                return u32::try_from(value).ok();
            }
        }
    }
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn varint(bytes: &mut &[u8]) -> Option<u32> {
    let mut number = 0;
    for shift in (0..32).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

/// `None` unless a text starts exactly there.
fn text_at(texts: &[u8], start: u32) -> Option<String> {
    let (before, rest) = texts.split_at_checked(start as usize)?;
    let text = CStr::from_bytes_until_nul(rest).ok()?;
    let is_start = before.last().is_none_or(|byte| *byte == 0);
    (is_start && !text.is_empty()).then(|| text.to_string_lossy().into())
}
