//! What `/proc` says of running processes.

use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::accounting::{Stat, Status};
use crate::mapping::{Identity, Mapping};
use crate::task::Task;

pub(crate) fn path(pid: i32, name: &str) -> PathBuf {
    format!("/proc/{pid}/{name}").into()
}

/// The id under which `/proc` shows a process's memory, program and root. That is its own, unless its
/// first thread has ended and left others running.
pub(crate) fn living_thread(pid: i32) -> i32 {
    let has_program = |tid: &i32| {
        !fs::read_link(path(*tid, "exe")).is_err_and(|error| error.kind() == ErrorKind::NotFound)
    };
    if has_program(&pid) {
        return pid;
    }
    threads(pid).into_iter().map(|task| task.tid).find(has_program).unwrap_or(pid)
}

pub(crate) fn processes() -> Vec<i32> {
    numbered_entries(Path::new("/proc"))
}

pub(crate) fn threads(pid: i32) -> Vec<Task> {
    numbered_entries(&path(pid, "task")).into_iter().map(|tid| Task { pid, tid }).collect()
}

pub(crate) fn numbered_entries(directory: &Path) -> Vec<i32> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

pub(crate) fn is_running(pid: i32) -> bool {
    let lives = |task| Stat::read(task).is_some_and(|stat| !stat.has_ended());
    lives(Task::leader(pid)) || threads(pid).into_iter().any(lives)
}

/// A kernel thread has none, nor has a thread that is ending.
pub(crate) fn has_memory(tid: i32) -> bool {
    status(tid).is_some_and(|status| status.resident().is_some())
}

/// A process, then its children, then theirs.
pub(crate) fn family(root: i32) -> Vec<i32> {
    let with_parent = |pid| (pid, parent(pid));
    let mut others: Vec<_> = processes().into_iter().map(with_parent).collect();
    let (mut family, mut next) = (vec![root], 0);
    while let Some(&parent) = family.get(next) {
        let children = others.extract_if(.., |(_, found)| *found == Some(parent));
        family.extend(children.map(|(pid, _)| pid));
        next += 1;
    }
    family
}

pub(crate) fn parent(pid: i32) -> Option<i32> {
    status(pid)?.parent()
}

/// The process that a thread belongs to.
pub(crate) fn process_of(tid: i32) -> Option<i32> {
    status(tid)?.process()
}

/// The id by which a process knows itself, which differs from ours in a container.
pub(crate) fn own_pid(pid: i32) -> Option<i32> {
    Some(status(pid)?.own_ids()?.pid)
}

/// `/proc` finds a thread under its own id too, so its process need not be known.
fn status(tid: i32) -> Option<Status> {
    Status::read(Task { pid: tid, tid })
}

pub(crate) fn command_line(pid: i32) -> Vec<String> {
    let bytes = fs::read(path(living_thread(pid), "cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).split_terminator('\0').map(String::from).collect()
}

/// A process's executable mappings.
pub(crate) fn mappings(pid: i32) -> Vec<Mapping> {
    executable_mappings(&read_maps(pid))
}

/// The same from the text of a `maps` file.
pub(crate) fn executable_mappings(maps: &[u8]) -> Vec<Mapping> {
    let all = maps.split(|byte| *byte == b'\n').filter_map(read_mapping);
    all.filter_map(|(mapping, is_executable)| is_executable.then_some(mapping)).collect()
}

/// A process's mappings in the order of their addresses, each with whether it is executable.
pub(crate) fn all_mappings(pid: i32) -> Vec<(Mapping, bool)> {
    read_maps(pid).split(|byte| *byte == b'\n').filter_map(read_mapping).collect()
}

fn read_maps(pid: i32) -> Vec<u8> {
    fs::read(path(living_thread(pid), "maps")).unwrap_or_default()
}

fn read_mapping(line: &[u8]) -> Option<(Mapping, bool)> {
    let mut fields = line.splitn(6, |byte| *byte == b' ');
    let mut text = || str::from_utf8(fields.next()?).ok();
    let (range, permissions, offset, _device, inode) =
        (text()?, text()?, text()?, text()?, text()?);
    let hex = |digits| u64::from_str_radix(digits, 16).ok();
    let (start, end) = range.split_once('-')?;
    let mapping = Mapping {
        addresses: hex(start)?..hex(end)?,
        file_offset: hex(offset)?,
        path: OsStr::from_bytes(fields.next().unwrap_or_default().trim_ascii_start()).into(),
        identity: Identity::inode(inode.parse().ok()?, 0),
    };
    Some((mapping, permissions.contains('x')))
}

/// A number from `/proc/sys/kernel`.
pub(crate) fn kernel_setting(name: &str) -> Option<i64> {
    fs::read_to_string(Path::new("/proc/sys/kernel").join(name)).ok()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_executable_mappings_with_spaces_in_their_paths() {
        let line = b"7f00-8f00 r-xp 00002000 fe:00 42      /opt/my app/lib.so (deleted)";
        let (mapping, _) = read_mapping(line).unwrap();
        assert_eq!((mapping.addresses, mapping.file_offset), (0x7f00..0x8f00, 0x2000));
        assert_eq!(mapping.path, Path::new("/opt/my app/lib.so (deleted)"));
        assert!(!read_mapping(b"7f00-8f00 rw-p 00000000 00:00 0 ").unwrap().1);
        assert!(read_mapping(b"7f00-8f00 rwxp 00000000 00:00 0 ").unwrap().1);
    }
}
