//! The checks that come before `linux-perf-data`, which allocates whatever sizes a file states.
//!
//! The header is: magic, its own size, an attribute's size, then offset and size of the attributes,
//! of the records and of the event types, then 256 bits that say which features follow the records.

use std::fs::File;
use std::os::unix::fs::FileExt;

use super::{Fault, is_perf_data};

const PIPE_HEADER_BYTES: u64 = 16;
const FEATURE_CMDLINE: usize = 11;
const FEATURE_EVENT_DESC: usize = 12;
const FEATURE_COMPRESSED: usize = 27;

pub(super) enum Layout {
    File,
    /// Written by `perf record -o -`, with its header as records.
    Pipe,
}

pub(super) fn check(file: &File) -> Result<Layout, Fault> {
    let length = file.metadata()?.len();
    let cut = |what: &str| {
        format!("it is cut short: it ends at byte {length}, before the end of its {what}")
    };
    let word = |offset: u64, what: &str| {
        let mut bytes = [0; 8];
        file.read_exact_at(&mut bytes, offset)
            .map(|()| u64::from_le_bytes(bytes))
            .map_err(|_| cut(what))
    };
    match &word(0, "header")?.to_le_bytes() {
        b"PERFILE2" => {}
        magic if is_perf_data(magic) => {
            return Err(
                "it is from a big-endian machine; convert it there with `perf script`".into()
            );
        }
        _ => return Err("it is not a perf.data file".into()),
    }
    if word(8, "header")? == PIPE_HEADER_BYTES {
        return Ok(Layout::Pipe);
    }
    let section = |at: u64, what: &str| {
        let (offset, size) = (word(at, what)?, word(at + 8, what)?);
        offset
            .checked_add(size)
            .filter(|end| *end <= length)
            .map(|end| offset..end)
            .ok_or_else(|| cut(what))
    };
    section(24, "attributes")?;
    section(56, "event types")?;
    let records = section(40, "records")?;
    if records.is_empty() {
        return Err("it holds no records: perf was killed before it finished the file".into());
    }
    let mut entry = records.end;
    for feature in 0..256 {
        if word(72 + feature as u64 / 64 * 8, "header")? >> (feature % 64) & 1 == 0 {
            continue;
        }
        let bytes = section(entry, "feature sections")?;
        entry += 16;
        if feature == FEATURE_COMPRESSED {
            return Err(
                "it is compressed; record without -z, or unpack it with `perf inject -i IN -o OUT`"
                    .into(),
            );
        }
        if matches!(feature, FEATURE_CMDLINE | FEATURE_EVENT_DESC)
            && word(bytes.start, "feature sections")? & u64::from(u32::MAX)
                > bytes.end - bytes.start
        {
            return Err(format!("the list at byte {} is damaged", bytes.start).into());
        }
    }
    Ok(Layout::File)
}
