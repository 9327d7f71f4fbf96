//! The names that a just-in-time compiler publishes in `/tmp/perf-PID.map`.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use hashbrown::HashMap;

use crate::clock::now_ns;

/// A longer line is not a symbol's.
const MAX_LINE_BYTES: usize = 1 << 16;

/// The perf maps of the processes that have generated code, by process id.
#[derive(Default)]
pub(super) struct GeneratedCode(HashMap<i32, PerfMap>);

impl GeneratedCode {
    /// The names of a process's code, as near to the time of a sample as they are known.
    pub(super) fn at(
        &mut self,
        pid: i32,
        time_ns: Option<u64>,
        file: Option<&Arc<File>>,
    ) -> Option<&PerfMap> {
        let file = file?;
        let map = self.0.entry(pid).or_insert_with(|| PerfMap::new(Arc::clone(file)));
        if !Arc::ptr_eq(&map.file, file) {
            *map = PerfMap::new(Arc::clone(file));
        }
        // A map's lines have no times. But one that was added after an earlier reading, which was
        // itself after the sample, tells of later code that may have taken the sampled code's place.
        if map.read_at_ns.is_none() || time_ns >= map.read_at_ns {
            map.refresh();
        }
        Some(map)
    }

    /// Closes the maps that neither a running process nor a sample on its way refers to.
    pub(super) fn forget_unused(&mut self) {
        self.0.retain(|_, map| Arc::strong_count(&map.file) > 1);
    }
}

/// A map that is still being appended to.
pub(super) struct PerfMap {
    file: Arc<File>,
    read_bytes: u64,
    read_at_ns: Option<u64>,
    /// End and name by start. Later lines replace the earlier ones whose memory they reuse.
    functions: BTreeMap<u64, (u64, String)>,
}

impl PerfMap {
    fn new(file: Arc<File>) -> Self {
        Self { file, read_bytes: 0, read_at_ns: None, functions: BTreeMap::new() }
    }

    /// Reads the whole lines that were added since the last call.
    fn refresh(&mut self) {
        self.read_at_ns = Some(now_ns());
        if self.file.metadata().is_ok_and(|found| found.len() <= self.read_bytes) {
            return;
        }
        let mut buffer = vec![0; MAX_LINE_BYTES];
        while let Ok(count @ 1..) = self.file.read_at(&mut buffer, self.read_bytes) {
            let whole = match buffer[..count].iter().rposition(|byte| *byte == b'\n') {
                Some(last) => last + 1,
                None if count == MAX_LINE_BYTES => count,
                None => return,
            };
            for line in String::from_utf8_lossy(&buffer[..whole]).lines() {
                self.add(line);
            }
            self.read_bytes += whole as u64;
        }
    }

    fn add(&mut self, line: &str) -> Option<()> {
        let hex = |digits: &str| u64::from_str_radix(digits.trim_start_matches("0x"), 16).ok();
        let (start, rest) = line.split_once(' ')?;
        let (size, name) = rest.split_once(' ')?;
        let start = hex(start)?;
        let end = start.checked_add(hex(size).filter(|size| *size > 0)?)?;
        while let Some((&old, (old_end, _))) = self.functions.range(..end).next_back()
            && *old_end > start
        {
            self.functions.remove(&old);
        }
        self.functions.insert(start, (end, name.into()));
        Some(())
    }

    pub(super) fn name(&self, address: u64) -> Option<&str> {
        let (_, (end, name)) = self.functions.range(..=address).next_back()?;
        (address < *end).then_some(name)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn follows_a_growing_map_and_waits_for_whole_lines() {
        let mut file = tempfile::tempfile().unwrap();
        let mut map = PerfMap::new(Arc::new(file.try_clone().unwrap()));
        file.write_all(b"100 20 JS:*old a.js:1\nnonsense\n0x110 0x20 ne").unwrap();
        map.refresh();
        assert_eq!((map.name(0x11f), map.name(0x120)), (Some("JS:*old a.js:1"), None));
        file.write_all(b"w\n").unwrap();
        map.refresh();
        assert_eq!((map.name(0x100), map.name(0x11f)), (None, Some("new")));
    }

    #[test]
    fn a_sample_keeps_the_name_of_its_own_time_when_code_is_replaced() {
        let mut file = tempfile::tempfile().unwrap();
        let (mut code, map) = (GeneratedCode::default(), Arc::new(file.try_clone().unwrap()));
        let mut name_at = |time_ns| {
            code.at(1, Some(time_ns), Some(&map)).unwrap().name(0x100).unwrap().to_owned()
        };
        file.write_all(b"100 20 old\n").unwrap();
        let early_ns = now_ns() - 1;
        assert_eq!(name_at(early_ns), "old");
        file.write_all(b"100 20 new\n").unwrap();
        assert_eq!([name_at(early_ns), name_at(now_ns())], ["old", "new"]);
    }
}
