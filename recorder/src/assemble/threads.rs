//! The names of threads, and their numbers in the run.

use hashbrown::HashMap;
use perfolio_bundle::{Thread, ThreadId};

use crate::task::Task;

/// A thread is listed only once some data mentions it.
#[derive(Clone, Default)]
pub(crate) struct Threads {
    /// The latest holder of each thread id.
    current: HashMap<i32, Known>,
    /// Each with its position in `processes`.
    listed: Vec<(Thread, usize)>,
    /// The position of the latest holder of each process id.
    current_processes: HashMap<i32, usize>,
    processes: Vec<Process>,
}

#[derive(Clone, Default)]
struct Process {
    name: String,
    input: Option<String>,
}

#[derive(Clone, Default)]
struct Known {
    name: String,
    id: Option<ThreadId>,
    has_exited: bool,
}

impl Threads {
    pub(super) fn fork(&mut self, task: Task, parent: Task) {
        let name = self.name(parent.tid);
        if task.pid != parent.pid {
            let inherited = self.process(parent.pid).clone();
            self.current_processes.remove(&task.pid);
            *self.process(task.pid) = inherited;
        }
        self.current.insert(task.tid, Known { name, ..Known::default() });
    }

    pub(super) fn rename(&mut self, task: Task, name: &str, is_exec: bool) {
        let known = self.current.entry(task.tid).or_default();
        name.clone_into(&mut known.name);
        // A thread that calls exec takes over the id of its leader, which has exited.
        known.has_exited = false;
        if let Some(id) = known.id {
            name.clone_into(&mut self.listed[id.index()].0.name);
        }
        if task.is_leader() {
            let process = self.process(task.pid);
            name.clone_into(&mut process.name);
            process.input.take_if(|_| is_exec);
        }
    }

    pub(super) fn set_input(&mut self, pid: i32, input: &str) {
        self.process(pid).input = Some(input.into());
    }

    pub(super) fn exit(&mut self, task: Task) {
        self.current.entry(task.tid).or_default().has_exited = true;
    }

    /// The name of a process's program; empty if it is not known.
    pub(super) fn program(&self, pid: i32) -> &str {
        self.current_processes.get(&pid).map_or("", |index| &self.processes[*index].name)
    }

    /// The idle task does not wait, and a thread's last switch off the CPU begins no wait.
    pub(super) fn can_wait(&self, task: Task) -> bool {
        task.tid > 0 && self.current.get(&task.tid).is_none_or(|known| !known.has_exited)
    }

    pub(crate) fn id(&mut self, task: Task) -> ThreadId {
        if let Some(id) = self.current.get(&task.tid).and_then(|known| known.id) {
            return id;
        }
        let id = ThreadId(self.listed.len() as u32);
        let thread = Thread {
            pid: Some(task.pid.into()),
            tid: Some(task.tid.into()),
            name: self.name(task.tid),
            process: String::new(),
        };
        let process = self.process_index(task.pid);
        self.listed.push((thread, process));
        self.current.entry(task.tid).or_default().id = Some(id);
        id
    }

    /// The id of a thread that used an instrument. Where the kernel has not named it, the program does.
    pub(crate) fn id_named(&mut self, task: Task, name: &str, process: &str) -> ThreadId {
        let id = self.id(task);
        let (thread, index) = &mut self.listed[id.index()];
        for (known, given) in
            [(&mut thread.name, name), (&mut self.processes[*index].name, process)]
        {
            if known.is_empty() {
                given.clone_into(known);
            }
        }
        id
    }

    /// All threads of a process carry its last name, and then what it works on.
    pub(crate) fn into_list(self) -> Vec<Thread> {
        let named = |(thread, index): (Thread, usize)| {
            let process = match &self.processes[index] {
                // A script that is run by its path gives its own name to the process.
                Process { name, input: Some(input) }
                    if input.starts_with(name) && name.contains('.') =>
                {
                    name.clone()
                }
                Process { name, input: Some(input) } => format!("{name} {input}"),
                Process { name, input: None } => name.clone(),
            };
            Thread { process, ..thread }
        };
        self.listed.into_iter().map(named).collect()
    }

    fn process_index(&mut self, pid: i32) -> usize {
        *self.current_processes.entry(pid).or_insert_with(|| {
            self.processes.push(Process::default());
            self.processes.len() - 1
        })
    }

    fn process(&mut self, pid: i32) -> &mut Process {
        let index = self.process_index(pid);
        &mut self.processes[index]
    }

    fn name(&self, tid: i32) -> String {
        self.current.get(&tid).map(|known| known.name.clone()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reused_id_is_a_new_thread_and_exec_renames() {
        let (mut threads, shell, child) = (Threads::default(), Task::leader(1), Task::leader(2));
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
