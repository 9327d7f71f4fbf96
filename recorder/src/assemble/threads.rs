//! The names of threads, and their numbers in the run.

use hashbrown::{HashMap, HashSet};
use perfolio_analysis::shortest_distinct;
use perfolio_analysis::units::file_name;
use perfolio_bundle::{Run, Thread, ThreadId};

use crate::task::Task;

/// The name of an entry that stands for several threads.
pub(super) const ALL_THREADS: &str = "[all threads]";
/// Past this many shared entries, new ones are named after their program alone. Past twice as many,
/// there is one for all the others.
const SHARED_ENTRIES: usize = 50_000;

/// A thread is listed only once some data mentions it. Past a limit, the threads of all processes
/// of one name share an entry.
#[derive(Clone)]
pub(crate) struct Threads {
    /// The latest holder of each thread id.
    current: HashMap<i32, Known>,
    /// The latest holder of each process id.
    processes: HashMap<i32, Process>,
    pub(super) listed: Vec<Thread>,
    limit: usize,
    /// By the name of the process.
    shared: HashMap<String, ThreadId>,
    /// When `current` has this size, the threads that have ended without an entry are forgotten.
    sweep_at: usize,
}

#[derive(Clone, Default)]
struct Process {
    name: String,
    input: Option<String>,
    /// Its threads that have entries of their own.
    listed: Vec<ThreadId>,
}

#[derive(Clone, Default)]
struct Known {
    pid: i32,
    name: String,
    id: Option<ThreadId>,
    has_exited: bool,
}

impl Threads {
    pub(super) fn new(limit: usize) -> Self {
        let (current, processes, listed, shared) = Default::default();
        Self { current, processes, listed, limit, shared, sweep_at: SHARED_ENTRIES }
    }

    pub(super) fn fork(&mut self, task: Task, parent: Task) {
        // The tracer and the heap's hook may both tell of a thread's start.
        let is_running = |known: &Known| known.pid == task.pid && !known.has_exited;
        if !task.is_leader() && self.current.get(&task.tid).is_some_and(is_running) {
            return;
        }
        let name = self.current.get(&parent.tid).map(|known| known.name.clone());
        if task.pid != parent.pid {
            let Process { name, input, .. } = self.processes.entry(parent.pid).or_default();
            let child = Process { name: name.clone(), input: input.clone(), listed: Vec::new() };
            self.processes.insert(task.pid, child);
        }
        let known = Known { pid: task.pid, name: name.unwrap_or_default(), ..Known::default() };
        self.current.insert(task.tid, known);
    }

    pub(super) fn rename(&mut self, task: Task, name: &str, is_exec: bool) {
        let known = self.known(task);
        name.clone_into(&mut known.name);
        // A thread that calls exec takes over the id of its leader, which has exited.
        known.has_exited = false;
        if let Some(id) = known.id {
            name.clone_into(&mut self.listed[id.index()].name);
        }
        if task.is_leader() {
            self.change_process(task.pid, |process| {
                name.clone_into(&mut process.name);
                process.input.take_if(|_| is_exec);
            });
        }
    }

    pub(super) fn set_input(&mut self, pid: i32, input: &str) {
        self.change_process(pid, |process| process.input = Some(input.into()));
    }

    pub(super) fn exit(&mut self, task: Task) {
        if self.current.len() >= self.sweep_at {
            self.current.retain(|_, known| !known.has_exited || known.id.is_some());
            let pids: HashSet<i32> = self.current.values().map(|known| known.pid).collect();
            self.processes.retain(|pid, _| pids.contains(pid));
            self.sweep_at = self.current.len() + SHARED_ENTRIES;
        }
        self.known(task).has_exited = true;
    }

    /// The name of a process's program; empty if it is not known.
    pub(super) fn program(&self, pid: i32) -> &str {
        self.processes.get(&pid).map_or("", |process| &process.name)
    }

    /// Its name, and then what it works on.
    pub(super) fn label(&self, pid: i32) -> String {
        self.processes.get(&pid).map(Process::label).unwrap_or_default()
    }

    /// The idle task does not wait, and a thread's last switch off the CPU begins no wait.
    pub(super) fn can_wait(&self, task: Task) -> bool {
        task.tid > 0 && self.current.get(&task.tid).is_none_or(|known| !known.has_exited)
    }

    /// The entries of a process's threads, with that of its first thread first.
    pub(super) fn of_process(&mut self, pid: i32) -> Vec<ThreadId> {
        let first = self.id(Task::leader(pid));
        let listed = self.processes.get(&pid).map_or(&[][..], |process| &process.listed);
        [first].into_iter().chain(listed.iter().copied().filter(|id| *id != first)).collect()
    }

    /// Whether some threads share an entry.
    pub(super) fn are_past_limit(&self) -> bool {
        !self.shared.is_empty()
    }

    pub(crate) fn id(&mut self, task: Task) -> ThreadId {
        let id = self.known(task).id;
        match id {
            Some(id) => id,
            None if self.listed.len() < self.limit => self.list(task),
            None => self.shared_id(task.pid),
        }
    }

    /// The id of a thread that used an instrument. Where the kernel has not named it, the program does.
    pub(crate) fn id_named(&mut self, task: Task, name: &str, process: &str) -> ThreadId {
        let id = self.known(task).id.unwrap_or_else(|| self.list(task));
        if self.listed[id.index()].name.is_empty() {
            name.clone_into(&mut self.listed[id.index()].name);
        }
        if self.program(task.pid).is_empty() {
            self.change_process(task.pid, |unnamed| process.clone_into(&mut unnamed.name));
        }
        id
    }

    pub(crate) fn into_list(self) -> Vec<Thread> {
        self.listed
    }

    fn known(&mut self, task: Task) -> &mut Known {
        self.current.entry(task.tid).or_insert_with(|| Known { pid: task.pid, ..Known::default() })
    }

    /// Gives a thread an entry of its own.
    fn list(&mut self, task: Task) -> ThreadId {
        let id = ThreadId(self.listed.len() as u32);
        let known = self.known(task);
        known.id = Some(id);
        let name = known.name.clone();
        let process = self.processes.entry(task.pid).or_default();
        process.listed.push(id);
        let (pid, tid) = (Some(task.pid.into()), Some(task.tid.into()));
        self.listed.push(Thread { pid, tid, name, process: process.label() });
        id
    }

    fn shared_id(&mut self, pid: i32) -> ThreadId {
        let process = self.processes.entry(pid).or_default();
        let mut label = process.label();
        if self.shared.len() >= SHARED_ENTRIES && !self.shared.contains_key(&label) {
            label.clone_from(&process.name);
        }
        if self.shared.len() >= 2 * SHARED_ENTRIES && !self.shared.contains_key(&label) {
            label = "[other]".into();
        }
        *self.shared.entry(label).or_insert_with_key(|label| {
            let (name, process) = (ALL_THREADS.into(), label.clone());
            self.listed.push(Thread { pid: None, tid: None, name, process });
            ThreadId(self.listed.len() as u32 - 1)
        })
    }

    /// All threads of a process carry its latest label.
    fn change_process(&mut self, pid: i32, change: impl FnOnce(&mut Process)) {
        let process = self.processes.entry(pid).or_default();
        change(process);
        let label = process.label();
        for id in &process.listed {
            self.listed[id.index()].process.clone_from(&label);
        }
    }
}

impl Process {
    /// Its name, and then what it works on.
    fn label(&self) -> String {
        let name = &self.name;
        match &self.input {
            // A script that is run by its path gives its own name to the process.
            Some(input) if file_name(input).starts_with(name) && name.contains('.') => name.clone(),
            Some(input) => format!("{name} {input}"),
            None => name.clone(),
        }
    }
}

/// Cuts the path in each process's name to what tells it from the others: `cc1 a/util.c`, `cc1 main.c`.
pub(crate) fn shorten_inputs(run: &mut Run) {
    let of_threads = run.threads.iter_mut().map(|thread| &mut thread.process);
    let names = of_threads.chain(run.wall.processes.iter_mut().map(|process| &mut process.name));
    let mut names: Vec<_> = names.filter_map(|name| Some((name.find(" /")? + 1, name))).collect();
    let paths: Vec<&str> = names.iter().map(|(start, name)| &name[*start..]).collect();
    let lengths: Vec<usize> = shortest_distinct(&paths).into_iter().map(str::len).collect();
    for ((start, name), length) in names.iter_mut().zip(lengths) {
        name.replace_range(*start..name.len() - length, "");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_whose_start_is_told_twice_is_listed_once() {
        let (mut threads, task) = (Threads::new(100), Task { pid: 1, tid: 2 });
        threads.fork(task, Task::leader(1));
        let first = threads.id(task);
        threads.fork(task, Task::leader(1));
        assert_eq!(threads.id(task), first);
        threads.exit(task);
        threads.fork(task, Task::leader(1));
        assert_ne!(threads.id(task), first);
    }

    #[test]
    fn a_reused_id_is_a_new_thread_and_exec_renames() {
        let (mut threads, shell, child) = (Threads::new(100), Task::leader(1), Task::leader(2));
        threads.rename(shell, "sh", true);
        threads.set_input(shell.pid, "build.sh");
        threads.fork(child, shell);
        let first = threads.id(child);
        threads.rename(child, "cc", true);
        assert_eq!(threads.id(child), first);
        threads.fork(child, shell);
        assert_ne!(threads.id(child), first);
        let names: Vec<_> = threads.into_list().into_iter().map(|thread| thread.process).collect();
        assert_eq!(names, ["cc", "sh build.sh"]);
    }
}
