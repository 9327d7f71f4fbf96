//! Following `/tmp/perf-PID.map`, which may appear late, grow, be written anew or be deleted.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use perfolio_symbols::open_regular;

use super::dump_file::if_descriptors_remain;
use super::function::Function;
use super::store::{Placement, Store, When};
use crate::binary::Origin;
use crate::clock::{MS, now_ns};
use crate::procfs;

/// File times come from a coarser clock than ours.
const CLOCK_SLACK_NS: u64 = 100 * MS;
const MAX_BYTES: u64 = 1 << 30;

pub(super) struct PerfMap {
    origin: Origin,
    /// As the process sees it.
    name: String,
    path: PathBuf,
    /// The process's `/tmp`, if it is not ours. It stays in reach this way after the process ends.
    folder: Option<File>,
    /// Kept open if there is room, in case the runtime deletes it.
    file: Option<File>,
    /// A map last written before this was left by an earlier process with the same id.
    not_before_ns: u64,
    /// The size and time of change at the last reading.
    stamp: Option<(u64, SystemTime)>,
    looked_ns: u64,
    /// The lines that have been read. To compare them is the only sure way to tell whether the map
    /// has grown or was written anew.
    text: Vec<u8>,
    line_count: usize,
    /// The number of the first line that could not be read, and how many there are.
    bad_lines: Option<(usize, usize)>,
    error: Option<io::Error>,
}

impl PerfMap {
    /// `began_ns` is when the process began, if that was seen.
    pub(super) fn of(pid: i32, origin: Origin, began_ns: Option<u64>) -> Self {
        let (mut own_pid, mut folder) = (pid, None);
        if origin == Origin::Live {
            own_pid = procfs::own_pid(pid).unwrap_or(pid);
            folder = foreign_tmp(pid);
        }
        let name = format!("/tmp/perf-{own_pid}.map");
        let path = match &folder {
            Some(folder) => format!("/proc/self/fd/{}/perf-{own_pid}.map", folder.as_raw_fd()),
            None => name.clone(),
        };
        let began_ns = began_ns.filter(|_| origin == Origin::Live).unwrap_or(0);
        let not_before_ns = began_ns.saturating_sub(CLOCK_SLACK_NS);
        Self { name, folder, not_before_ns, ..Self::at(path.into(), origin) }
    }

    pub(super) fn at(path: PathBuf, origin: Origin) -> Self {
        Self {
            origin,
            name: path.display().to_string(),
            path,
            folder: None,
            file: None,
            not_before_ns: 0,
            stamp: None,
            looked_ns: 0,
            text: Vec::new(),
            line_count: 0,
            bad_lines: None,
            error: None,
        }
    }

    pub(super) fn holds_descriptors(&self) -> bool {
        self.folder.is_some() || self.file.is_some()
    }

    /// Adds the lines that are new. Unless the map `is_complete`, a last line waits for its end.
    pub(super) fn read(&mut self, store: &mut Store, is_complete: bool) {
        let looked_ns = now_ns();
        self.error = self.read_files(store, is_complete).err();
        self.looked_ns = looked_ns;
    }

    pub(super) fn problem(&self) -> Option<String> {
        let name = &self.name;
        if let Some(error) = &self.error {
            return Some(format!("{name} could not be read: {error}."));
        }
        let (first, count) = self.bad_lines?;
        let others = if count > 1 { format!(", like {} more", count - 1) } else { String::new() };
        Some(format!(
            "{name}, line {first}: expected `START SIZE NAME`, with two hexadecimal numbers. The line was skipped{others}."
        ))
    }

    fn read_files(&mut self, store: &mut Store, is_complete: bool) -> io::Result<()> {
        if let Some(file) = self.file.take() {
            let found = self.read_file(&file, store, is_complete)?;
            if !fs::metadata(&self.path).is_ok_and(|current| !is_same_file(&current, &found)) {
                self.file = Some(file);
                return Ok(());
            }
        }
        let file = match open_regular(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            opened => opened?,
        };
        self.read_file(&file, store, is_complete)?;
        self.file = if_descriptors_remain(file).ok();
        Ok(())
    }

    fn read_file(
        &mut self,
        mut file: &File,
        store: &mut Store,
        is_complete: bool,
    ) -> io::Result<Metadata> {
        let found = file.metadata()?;
        let stamp = Some((found.len(), found.modified()?));
        let written_ns = monotonic(found.modified()?);
        let is_changed = stamp != self.stamp;
        if written_ns < self.not_before_ns || !is_changed && !is_complete {
            return Ok(found);
        }
        if found.len() > MAX_BYTES {
            return Err(io::Error::other("it is larger than 1 GiB"));
        }
        let mut text = Vec::with_capacity(found.len() as usize);
        file.rewind()?;
        file.take(found.len()).read_to_end(&mut text)?;
        // A snapshot that says the same as the last one still tells that the code is the same.
        let is_repeated = is_changed && text.len() == self.text.len();
        let is_continued = text.starts_with(&self.text) && !is_repeated;
        if !is_continued {
            self.text.clear();
            (self.line_count, self.bad_lines) = (0, None);
        }
        let new = &text[self.text.len()..];
        let when = match self.origin {
            Origin::Live => {
                When::Seen { absent_ns: self.looked_ns, written_ns: written_ns.max(self.looked_ns) }
            }
            Origin::Imported => When::UNKNOWN,
        };
        for line in new.split_inclusive(|byte| *byte == b'\n') {
            if line.ends_with(b"\n") || is_complete {
                self.add_line(line, when, store);
            }
        }
        self.stamp = stamp;
        Ok(found)
    }

    fn add_line(&mut self, line: &[u8], when: When, store: &mut Store) {
        self.text.extend(line);
        self.line_count += 1;
        if let Some((start, function)) = parse_line(line) {
            store.add(Placement { start, function: Arc::new(function), when, child: None });
        } else if !line.trim_ascii().is_empty() {
            self.bad_lines.get_or_insert((self.line_count, 0)).1 += 1;
        }
    }
}

fn parse_line(line: &[u8]) -> Option<(u64, Function)> {
    let line = String::from_utf8_lossy(line);
    // A writer leaves zeros before its line if another has emptied the file.
    let mut rest = line.trim_start_matches(['\u{feff}', '\0']);
    let mut number = || {
        let digits;
        (digits, rest) = rest.trim_start().split_once(char::is_whitespace)?;
        let digits = digits.strip_prefix("0x").or(digits.strip_prefix("0X")).unwrap_or(digits);
        u64::from_str_radix(digits, 16).ok()
    };
    let (start, size) = (number()?, number()?);
    start.checked_add(size)?;
    Some((start, Function::new(rest.as_bytes(), size, None)))
}

/// The `/tmp` of a process that has another than we do.
pub(crate) fn foreign_tmp(pid: i32) -> Option<File> {
    let path = procfs::path(procfs::living_thread(pid), "root/tmp/.");
    let folder = File::open(path).and_then(if_descriptors_remain).ok()?;
    let theirs = folder.metadata().ok()?;
    let is_ours = Path::new("/tmp").metadata().is_ok_and(|ours| is_same_file(&ours, &theirs));
    (!is_ours).then_some(folder)
}

pub(crate) fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// A file's time on the clock of a recording.
fn monotonic(time: SystemTime) -> u64 {
    let age = time.elapsed().unwrap_or(Duration::ZERO);
    now_ns().saturating_sub(age.as_nanos().try_into().unwrap_or(u64::MAX))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn names(store: &Store, address: u64) -> Vec<String> {
        store.covering(address).iter().map(|found| found.function.name.clone()).collect()
    }

    #[test]
    fn follows_a_growing_map_and_waits_for_whole_lines() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let (mut map, mut store) =
            (PerfMap::at(file.path().into(), Origin::Live), Store::default());
        file.write_all(b"\xef\xbb\xbf100 20 JS:*old a.js:1\r\n\nnonsense\n 0X110\t0x20  ne")
            .unwrap();
        map.read(&mut store, false);
        assert_eq!(names(&store, 0x11f), ["JS:*old a.js:1"]);
        assert!(names(&store, 0x120).is_empty());
        file.write_all(b"w\nffffffffffffffff 2 wraps\n120 1 last").unwrap();
        map.read(&mut store, true);
        assert_eq!(names(&store, 0x11f), ["JS:*old a.js:1", "new"]);
        assert_eq!(names(&store, 0x120), ["new", "last"]);
        let problem = map.problem().unwrap();
        assert!(problem.contains("line 3: expected") && problem.contains("1 more"), "{problem}");
    }
}
