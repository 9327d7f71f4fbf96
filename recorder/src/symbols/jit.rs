//! The names that a just-in-time compiler publishes in `/tmp/perf-PID.map`.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::binary::{Origin, open_regular};
use crate::procfs;

/// File times come from a coarser clock than ours.
const CLOCK_SLACK: Duration = Duration::from_millis(100);
/// A longer line is not a symbol's.
const MAX_LINE_BYTES: usize = 1 << 16;

/// A map last written before `not_before` was left by an earlier process with the same id.
pub(crate) fn open_perf_map(
    pid: i32,
    origin: Origin,
    not_before: Option<SystemTime>,
) -> Option<File> {
    let path = match (origin == Origin::Live).then(|| procfs::own_pid(pid)).flatten() {
        Some(own) => procfs::path(pid, &format!("root/tmp/perf-{own}.map")),
        None => format!("/tmp/perf-{pid}.map").into(),
    };
    let file = open_regular(&path).ok()?;
    let written = file.metadata().ok()?.modified().ok()?.checked_add(CLOCK_SLACK)?;
    not_before.is_none_or(|limit| written >= limit).then_some(file)
}

/// A map that is still being appended to.
pub(super) struct PerfMap {
    pub(super) file: Arc<File>,
    read_bytes: u64,
    /// End and name by start. Later lines replace the earlier ones whose memory they reuse.
    functions: BTreeMap<u64, (u64, String)>,
}

impl PerfMap {
    pub(super) fn new(file: Arc<File>) -> Self {
        Self { file, read_bytes: 0, functions: BTreeMap::new() }
    }

    /// Reads the whole lines that were added since the last call.
    pub(super) fn refresh(&mut self) {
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
}
