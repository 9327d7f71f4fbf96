//! The checks that come before `linux-perf-data`, which allocates whatever sizes a file states and
//! takes a cut stream for a whole one.
//!
//! The header is: magic, its own size, an attribute's size, then offset and size of the attributes,
//! of the records and of the event types, then 256 bits that say which features follow the records.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

const PIPE_HEADER_BYTES: u64 = 16;
const FEATURE_CMDLINE: u64 = 11;
const FEATURE_EVENT_DESC: u64 = 12;
const RECORD_ATTRIBUTE: u64 = 64;
const RECORD_TRACING_DATA: u64 = 66;
const RECORD_AUXTRACE: u64 = 71;
const RECORD_FEATURE: u64 = 80;
/// Where in an attribute its `read_format` is.
const READ_FORMAT_AT: u64 = 32;

/// What is wrong with a file, in words that follow its name.
pub(super) type Fault = Box<dyn std::error::Error>;

/// Whether a file that starts with these bytes is a `perf.data` file. Eight bytes are enough.
pub fn is_perf_data(start: &[u8]) -> bool {
    start.starts_with(b"PERFILE2") || start.starts_with(b"2ELIFREP")
}

pub(super) enum Layout {
    File,
    /// Written by `perf record -o -`, with its header as records.
    Pipe,
}

/// Also gives the `read_format` of each event, which the parser does not keep whole.
pub(super) fn check(file: &File) -> Result<(Layout, Vec<u64>), Fault> {
    let checker = Checker { file, length: file.metadata()?.len() };
    match &checker.word(0)?.to_le_bytes() {
        b"PERFILE2" => {}
        magic if is_perf_data(magic) => {
            return Err(
                "it is from a big-endian machine; convert it there with `perf script`".into()
            );
        }
        _ => return Err("it is not a perf.data file".into()),
    }
    if checker.word(8)? == PIPE_HEADER_BYTES {
        let attributes = checker.records(PIPE_HEADER_BYTES..checker.length)?;
        return Ok((Layout::Pipe, checker.read_formats(attributes)?));
    }
    let attributes = checker.section(24)?.step_by(checker.word(16)?.max(READ_FORMAT_AT) as usize);
    checker.section(56)?;
    let records = checker.section(40)?;
    if records.is_empty() {
        return Err("it holds no records: perf was killed before it finished the file".into());
    }
    let mut entry = records.end;
    for feature in 0..256 {
        if checker.word(72 + feature / 64 * 8)? >> (feature % 64) & 1 == 1 {
            checker.feature(feature, checker.section(entry)?)?;
            entry += 16;
        }
    }
    checker.records(records)?;
    Ok((Layout::File, checker.read_formats(attributes)?))
}

struct Checker<'a> {
    file: &'a File,
    length: u64,
}

impl Checker<'_> {
    fn cut(&self, part: u64) -> Fault {
        format!(
            "it is cut short or damaged: it ends at byte {}, before what byte {part} describes",
            self.length
        )
        .into()
    }

    fn word(&self, at: u64) -> Result<u64, Fault> {
        let mut bytes = [0; 8];
        self.file.read_exact_at(&mut bytes, at).map_err(|_| self.cut(at))?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// The two 32-bit numbers at an offset.
    fn halves(&self, at: u64) -> Result<(u64, u64), Fault> {
        self.word(at).map(|word| (word & 0xffff_ffff, word >> 32))
    }

    fn section(&self, at: u64) -> Result<Range<u64>, Fault> {
        let (offset, size) = (self.word(at)?, self.word(at + 8)?);
        let end = offset.checked_add(size).filter(|end| *end <= self.length);
        Ok(offset..end.ok_or_else(|| self.cut(at))?)
    }

    fn feature(&self, feature: u64, bytes: Range<u64>) -> Result<(), Fault> {
        let mut end = bytes.start;
        match feature {
            FEATURE_CMDLINE => end += 4 * self.halves(end)?.0,
            FEATURE_EVENT_DESC => {
                let (events, attribute_bytes) = self.halves(end)?;
                end += 8;
                for _ in 0..events.min(bytes.end - bytes.start) {
                    let (ids, name_bytes) = self.halves(end + attribute_bytes)?;
                    end += attribute_bytes + 8 + name_bytes + 8 * ids;
                }
            }
            _ => {}
        }
        if end <= bytes.end {
            Ok(())
        } else {
            Err(format!("the list at byte {} is damaged", bytes.start).into())
        }
    }

    fn read_formats(&self, attributes: impl IntoIterator<Item = u64>) -> Result<Vec<u64>, Fault> {
        attributes.into_iter().map(|start| self.word(start + READ_FORMAT_AT)).collect()
    }

    /// Tells where the attributes are that a pipe has among its records.
    fn records(&self, bytes: Range<u64>) -> Result<Vec<u64>, Fault> {
        let mut attributes = Vec::new();
        let mut at = bytes.start;
        while at < bytes.end {
            let (kind, flags_and_size) = self.halves(at)?;
            let size = flags_and_size >> 16;
            let trailing = match kind {
                RECORD_TRACING_DATA => self.halves(at + 8)?.0,
                RECORD_AUXTRACE => self.word(at + 8)?,
                _ => 0,
            };
            let end = (at + size).saturating_add(trailing);
            if end > self.length {
                return Err(self.cut(at));
            }
            if size < 8 || end > bytes.end {
                return Err(format!("the record at byte {at} is damaged").into());
            }
            if kind == RECORD_FEATURE && size > 16 {
                self.feature(self.word(at + 8)?, at + 16..end)?;
            }
            if kind == RECORD_ATTRIBUTE {
                attributes.push(at + 8);
            }
            at = end;
        }
        Ok(attributes)
    }
}
