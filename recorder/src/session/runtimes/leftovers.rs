//! Deleting the files that runtimes wrote only because of `--jit`.
//!
//! A file is deleted if its name holds the id of one of the job's processes, that process is a runtime
//! which we switched on, and the user has not asked for the file too. Anyone's own JIT writes the same
//! names, and keeps its files.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use hashbrown::HashMap;
use perfolio_symbols::open_regular;

use super::requests::Requests;
use super::switch::Switch;
use crate::jit::{foreign_tmp, is_same_file};
use crate::procfs;
use crate::stream::{Event, Kind};

/// File times come from a coarser clock than ours.
const CLOCK_SLACK: Duration = Duration::from_millis(100);

/// Watches the processes of one run, and deletes their files when it is dropped.
pub(in crate::session) struct Leftovers<'a> {
    switch: &'a Switch,
    began: SystemTime,
    processes: HashMap<i32, Process>,
    /// The folders that processes have worked in. Node writes there.
    folders: BTreeSet<PathBuf>,
    /// The `/tmp` of each container.
    foreign_tmps: Vec<File>,
}

#[derive(Clone, Copy)]
struct Process {
    /// The id in the names of its files.
    own_pid: i32,
    /// A position in `foreign_tmps`.
    tmp: Option<usize>,
    runtime: Runtime,
    /// `None` until its arguments have been read. A brief process can end before that.
    requests: Option<Requests>,
    has_dump: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Runtime {
    Node,
    Python,
    Java,
    Dotnet,
    Unknown,
}

impl<'a> Leftovers<'a> {
    pub(in crate::session) fn new(switch: &'a Switch) -> Self {
        let (processes, foreign_tmps) = Default::default();
        let folders = std::env::current_dir().into_iter().collect();
        let began = SystemTime::now() - CLOCK_SLACK;
        Self { switch, began, processes, folders, foreign_tmps }
    }

    /// Takes events as soon as they are known, in any order.
    pub(in crate::session) fn notice<S>(&mut self, event: &Event<S>) {
        let pid = event.task.pid;
        match &event.kind {
            Kind::Name { name, exec: true } => {
                let process = Process { runtime: Runtime::of(name), ..Process::new(pid) };
                self.processes.insert(pid, process);
            }
            Kind::Fork { parent } if parent.pid != pid => {
                let parent = self.processes.get(&parent.pid).copied();
                let runtime = parent.map_or(Runtime::Unknown, |parent| parent.runtime);
                let requests = parent.and_then(|parent| parent.requests);
                let tmp = parent.and_then(|parent| parent.tmp);
                let own_pid = procfs::own_pid(pid).unwrap_or(pid);
                let child = Process { own_pid, tmp, runtime, requests, has_dump: false };
                self.processes.entry(pid).or_insert(child);
            }
            // Each worker thread of node writes a log, into the folder of its moment.
            Kind::Fork { .. } => self.folders.extend(fs::read_link(procfs::path(pid, "cwd"))),
            Kind::Map(mapped) => {
                let name = mapped.mapping.path.file_name().unwrap_or_default().to_string_lossy();
                let process = self.processes.entry(pid).or_insert_with(|| Process::new(pid));
                if process.runtime == Runtime::Unknown && mapped.binary.is_some() {
                    process.runtime = Runtime::of(&name);
                }
            }
            Kind::JitDump(_) => {}
            _ => return,
        }
        self.inspect(pid);
        if let Kind::JitDump(dump) = &event.kind {
            self.notice_dump(pid, &dump.path);
        }
    }

    /// An `exec` is told of before the new program has its arguments, so this may take several tries.
    fn inspect(&mut self, pid: i32) {
        let process = self.processes.entry(pid).or_insert_with(|| Process::new(pid));
        if process.requests.is_some() {
            return;
        }
        let environment = fs::read(procfs::path(pid, "environ")).unwrap_or_default();
        let arguments = procfs::command_line(pid);
        if environment.is_empty() || arguments.is_empty() {
            return;
        }
        process.requests = Some(Requests::of(
            arguments.iter().map(String::as_str),
            String::from_utf8_lossy(&environment).split('\0'),
            &self.switch.added,
        ));
        process.own_pid = procfs::own_pid(pid).unwrap_or(pid);
        process.tmp = foreign_tmp(pid).and_then(|tmp| {
            let new = tmp.metadata().ok()?;
            let is_it = |known: &File| known.metadata().is_ok_and(|it| is_same_file(&it, &new));
            self.foreign_tmps.iter().position(is_it).or_else(|| {
                self.foreign_tmps.push(tmp);
                Some(self.foreign_tmps.len() - 1)
            })
        });
        self.folders.extend(fs::read_link(procfs::path(pid, "cwd")));
    }

    /// Node writes among the job's own files. Its jitdump is open by now, so it can go at once.
    fn notice_dump(&mut self, pid: i32, path: &Path) {
        let (Some(process), Some(folder)) = (self.processes.get_mut(&pid), path.parent()) else {
            return;
        };
        if std::mem::replace(&mut process.has_dump, true) {
            return;
        }
        let mut process = [*process];
        self.folders.insert(folder.into());
        self.clear_folder(&procfs::path(pid, &format!("root{}", folder.display())), &mut process);
        self.processes.insert(pid, process[0]);
    }

    /// Deletes node's files. Its logs also tell which processes are node, whatever their names.
    fn clear_folder(&self, folder: &Path, processes: &mut [Process]) {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries
            .filter_map(|entry| Some((node_file(entry.file_name().to_str()?)?, entry.path())))
            .filter(|(_, path)| self.is_new(path))
            .collect();
        files.sort();
        for ((kind, own_pid), path) in files {
            let may_be_writer = |process: &&mut Process| match own_pid {
                Some(own_pid) => process.own_pid == own_pid,
                None => process.runtime == Runtime::Node,
            };
            let mut writers: Vec<_> = processes.iter_mut().filter(may_be_writer).collect();
            let is_asked_for = writers.iter().any(|writer| match kind {
                NodeFile::Log => self.requests_of(writer).node_log,
                NodeFile::Dump => self.requests_of(writer).node_dump,
            });
            if let (NodeFile::Log, [writer]) = (kind, &mut writers[..]) {
                writer.runtime = Runtime::Node;
            }
            let is_node = writers.iter().any(|writer| writer.runtime == Runtime::Node);
            if is_node && !is_asked_for && self.has_added("NODE_OPTIONS") {
                self.delete(&path);
            }
        }
    }

    fn clear_tmp(&self, process: &Process) {
        let tmp = match process.tmp {
            Some(at) => format!("/proc/self/fd/{}", self.foreign_tmps[at].as_raw_fd()),
            None => "/tmp".into(),
        };
        let file =
            |kind, ending| PathBuf::from(format!("{tmp}/{kind}-{}.{ending}", process.own_pid));
        let (map, requests) = (file("perf", "map"), self.requests_of(process));
        let is_ours = match process.runtime {
            Runtime::Node => !requests.node_map && self.has_added("NODE_OPTIONS"),
            Runtime::Java => {
                let is_asked_for = requests.java_map || self.switch.requests.java_map;
                !is_asked_for && self.has_added("JAVA_TOOL_OPTIONS")
            }
            Runtime::Dotnet => !requests.dotnet_files && self.has_added("DOTNET_PerfMapEnabled"),
            // Any program may have Python inside, and Python may have another JIT inside.
            Runtime::Python | Runtime::Unknown => {
                let is_python = process.runtime == Runtime::Python;
                !requests.python_map && names_only_python(&map).unwrap_or(is_python)
            }
        };
        if is_ours {
            self.delete(&map);
        }
        if is_ours && process.runtime == Runtime::Dotnet {
            self.delete(&file("perfinfo", "map"));
            self.delete(&file("jit", "dump"));
        }
    }

    fn requests_of(&self, process: &Process) -> Requests {
        process.requests.unwrap_or(self.switch.requests)
    }

    fn has_added(&self, variable: &str) -> bool {
        self.switch.added.iter().any(|(name, _)| *name == variable)
    }

    fn is_new(&self, path: &Path) -> bool {
        let written = path.symlink_metadata().and_then(|found| found.modified());
        written.is_ok_and(|written| written >= self.began)
    }

    fn delete(&self, path: &Path) {
        if self.is_new(path) {
            let _ = fs::remove_file(path);
        }
    }
}

impl Drop for Leftovers<'_> {
    fn drop(&mut self) {
        let mut processes = self.processes.values().copied().collect::<Vec<_>>();
        for folder in &self.folders {
            self.clear_folder(folder, &mut processes);
        }
        for process in &processes {
            self.clear_tmp(process);
        }
    }
}

impl Process {
    fn new(pid: i32) -> Self {
        Self { own_pid: pid, tmp: None, runtime: Runtime::Unknown, requests: None, has_dump: false }
    }
}

impl Runtime {
    /// By the name of a program or a library.
    fn of(name: &str) -> Self {
        match name.split('.').next().unwrap_or_default() {
            "node" | "nodejs" | "libnode" => Self::Node,
            "java" | "libjvm" => Self::Java,
            "dotnet" | "libcoreclr" => Self::Dotnet,
            "python" | "python3" | "libpython3" => Self::Python,
            _ => Self::Unknown,
        }
    }
}

/// Logs sort first, since they tell whose the dumps are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NodeFile {
    Log,
    Dump,
}

/// The kind and the process of `jit-PID.dump` or `isolate-ADDRESS-PID-v8.log`. Old versions of node
/// leave the process out of the latter.
fn node_file(name: &str) -> Option<(NodeFile, Option<i32>)> {
    if let Some(rest) = name.strip_prefix("isolate-0x") {
        let pid = rest.strip_suffix("-v8.log")?.split_once('-');
        return Some((NodeFile::Log, pid.and_then(|(_, pid)| pid.parse().ok())));
    }
    Some((NodeFile::Dump, Some(name.strip_prefix("jit-")?.strip_suffix(".dump")?.parse().ok()?)))
}

/// `None` if the map has no lines.
fn names_only_python(map: &Path) -> Option<bool> {
    let mut lines = BufReader::new(open_regular(map).ok()?).lines().peekable();
    lines.peek()?;
    Some(lines.all(|line| line.is_ok_and(|line| line.contains(" py::"))))
}
