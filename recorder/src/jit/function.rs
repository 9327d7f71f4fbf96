//! One generated function. It knows no address of its own, since a runtime may move it.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{OnceLock, Weak};

use perfolio_bundle::{InstructionSet, MAX_NAME_BYTES};
use perfolio_symbols::UnwindTables;

/// V8 and LLVM add the size of an ELF header to the address of each line, to suit `perf inject`.
const LINE_SHIFT: u64 = 0x40;
/// An entry of a line record is an address, a line and a column, and then the name of a file.
const LINE_ENTRY_BYTES: usize = 16;

pub(crate) struct Function {
    /// No other function has the same.
    pub(crate) id: u64,
    pub(crate) name: String,
    pub(crate) size: u64,
    /// `None` if it was not published in a jitdump.
    pub(super) records: Option<Records>,
    details: OnceLock<Details>,
    unwind_tables: OnceLock<Option<UnwindTables>>,
}

/// Where a jitdump describes a function. Few functions are sampled, so only those are read.
pub(super) struct Records {
    pub(super) file: Weak<File>,
    pub(super) code: Range<u64>,
    /// The bodies of its line record and its unwinding record.
    pub(super) lines: Option<Range<u64>>,
    pub(super) unwinding: Option<Range<u64>>,
    pub(super) instruction_set: Option<InstructionSet>,
    pub(super) is_from_v8: bool,
}

#[derive(Default)]
pub(super) struct Details {
    code: Option<Vec<u8>>,
    file: Option<String>,
    /// The offset at which each line begins, in order. A line of another file is `None`.
    lines: Vec<(u64, Option<u32>)>,
}

struct LineEntry<'a> {
    offset: u64,
    line: u32,
    /// `None` if it is illegible.
    file: Option<&'a str>,
}

impl Function {
    pub(super) fn new(name: &[u8], size: u64, records: Option<Records>) -> Self {
        let name = String::from_utf8_lossy(name.trim_ascii());
        let name = name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned();
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self { id, name, size, records, details: OnceLock::new(), unwind_tables: OnceLock::new() }
    }

    /// Its machine code, which only a jitdump holds.
    pub(crate) fn code(&self) -> Option<(InstructionSet, &[u8])> {
        self.records.as_ref()?.instruction_set.zip(self.details().code.as_deref())
    }

    /// Their addresses are offsets in the function.
    pub(crate) fn unwind_tables(&self) -> Option<&UnwindTables> {
        let read = || {
            let records = self.records.as_ref()?;
            unwind_tables(&records.read(records.unwinding.as_ref()?)?, self.size)
        };
        self.unwind_tables.get_or_init(read).as_ref()
    }

    pub(crate) fn is_from_v8(&self) -> bool {
        self.records.as_ref().is_some_and(|records| records.is_from_v8)
    }

    pub(crate) fn source_file(&self) -> Option<&str> {
        self.details().file.as_deref()
    }

    /// The line of its source file that the instruction at this offset was made from.
    pub(crate) fn line_at(&self, offset: u64) -> Option<u32> {
        let lines = &self.details().lines;
        lines[..lines.partition_point(|(start, _)| *start <= offset)].last()?.1
    }

    /// The first call must come while the jitdump is open.
    pub(super) fn details(&self) -> &Details {
        self.details.get_or_init(|| {
            let mut file = file_in_name(&self.name).map(String::from);
            let Some(records) = &self.records else {
                return Details { file, ..Details::default() };
            };
            let body = records.lines.as_ref().and_then(|range| records.read(range));
            let entries = line_entries(body.as_deref().unwrap_or_default(), self.size, records);
            let entries = entries.unwrap_or_default();
            let first_file = entries.first().and_then(|first| first.file);
            if file.is_none() {
                file = first_file.map(String::from);
            }
            let line = |entry: &LineEntry| {
                (entry.offset, (entry.file == first_file && entry.line > 0).then_some(entry.line))
            };
            let mut lines: Vec<_> = entries.iter().map(line).collect();
            lines.sort_by_key(|(offset, _)| *offset);
            Details { code: records.read(&records.code), file, lines }
        })
    }
}

impl Records {
    pub(super) fn read(&self, range: &Range<u64>) -> Option<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.file.upgrade()?.read_exact_at(&mut bytes, range.start).ok()?;
        Some(bytes)
    }
}

/// Reads the body of an unwinding record: three sizes, and then an `.eh_frame` with its index.
/// These count as lying just after the code.
fn unwind_tables(body: &[u8], code_bytes: u64) -> Option<UnwindTables> {
    let (sizes, data) = body.split_first_chunk::<24>()?;
    let size = |index: usize| u64::from_ne_bytes(sizes.as_chunks().0[index]) as usize;
    let (data, index_bytes) = (data.get(..size(0))?, size(1));
    // The specification puts the index first, but V8, Python and perf put it last. An index begins
    // with its version, 1, and an `.eh_frame` with a length, which is even.
    let start = if data.first() == Some(&1) { index_bytes } else { 0 };
    let eh_frame = data.get(start..)?.get(..data.len().checked_sub(index_bytes)?)?;
    let address = code_bytes.next_multiple_of(8) + start as u64;
    Some(UnwindTables::from_eh_frame(eh_frame.to_vec(), address))
}

/// The path in `py::NAME:PATH`, or in V8's `JS:*NAME PATH:LINE:COLUMN`.
fn file_in_name(name: &str) -> Option<&str> {
    if let Some(rest) = name.strip_prefix("py::") {
        return Some(rest.split_once(':')?.1);
    }
    let (rest, column) = name.rsplit_once(':')?;
    let (rest, line) = rest.rsplit_once(':')?;
    column.parse::<u32>().and(line.parse::<u32>()).ok()?;
    // Names and paths can both hold spaces.
    let start = rest.find(" /").or_else(|| rest.find(" file://")).or_else(|| rest.rfind(' '))?;
    Some(rest[start + 1..].trim_start_matches("file://"))
}

/// Reads the body of a line record: the function's address, a count, and that many entries.
fn line_entries<'a>(body: &'a [u8], size: u64, records: &Records) -> Option<Vec<LineEntry<'a>>> {
    let (start, rest) = body.split_first_chunk()?;
    let (count, rest) = rest.split_first_chunk()?;
    let (start, count) = (u64::from_ne_bytes(*start), u64::from_ne_bytes(*count) as usize);
    let read = |name_bytes: Option<usize>| {
        let (mut rest, mut entries) = (rest, Vec::new());
        for _ in 0..count {
            let (numbers, after) = rest.split_first_chunk::<LINE_ENTRY_BYTES>()?;
            let offset = u64::from_ne_bytes(*numbers.first_chunk()?).checked_sub(start)?;
            let line = u32::from_ne_bytes(*numbers[8..].first_chunk()?);
            let length = name_bytes.or_else(|| after.iter().position(|byte| *byte == 0))?;
            let file = str::from_utf8(after.get(..length)?).ok().filter(|_| name_bytes.is_none());
            rest = after.get(length + 1..)?;
            entries.push(LineEntry { offset, line, file });
        }
        let fits = |entry: &LineEntry| entry.offset <= size + LINE_SHIFT;
        entries.iter().all(fits).then_some(entries)
    };
    // Node 20 often writes freed memory in place of the file's name, zeros and all. Each entry then
    // has the same length, and the record ends with up to seven bytes of padding.
    let longest_name = rest.len().checked_div(count)?.checked_sub(LINE_ENTRY_BYTES + 1)?;
    let mut name_lengths = (longest_name.saturating_sub(7)..=longest_name).map(Some);
    let mut entries = read(None).or_else(|| name_lengths.find_map(read))?;
    if records.is_from_v8 || entries.iter().map(|entry| entry.offset).min() == Some(LINE_SHIFT) {
        for entry in &mut entries {
            entry.offset = entry.offset.saturating_sub(LINE_SHIFT);
        }
    }
    Some(entries)
}
