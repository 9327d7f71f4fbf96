//! The names of threads, and their numbers in the run.

use hashbrown::HashMap;
use perfolio_bundle::{Thread, ThreadId};

use crate::stream::Task;

/// A thread is listed only once some data mentions it.
#[derive(Clone, Default)]
pub(crate) struct Threads {
    /// The latest holder of each thread id.
    current: HashMap<i32, Known>,
    listed: Vec<Thread>,
}

#[derive(Clone, Default)]
struct Known {
    name: String,
    id: Option<ThreadId>,
    has_exited: bool,
}

impl Threads {
    pub(super) fn fork(&mut self, task: Task, parent: Task) {
        self.current.insert(task.tid, Known { name: self.name(parent.tid), ..Known::default() });
    }

    pub(super) fn rename(&mut self, task: Task, name: &str) {
        let known = self.current.entry(task.tid).or_default();
        name.clone_into(&mut known.name);
        // A thread that calls exec takes over the id of its leader, which has exited.
        known.has_exited = false;
        if let Some(id) = known.id {
            let thread = &mut self.listed[id.index()];
            name.clone_into(&mut thread.name);
            if task.is_leader() {
                name.clone_into(&mut thread.process);
            }
        }
    }

    pub(super) fn exit(&mut self, task: Task) {
        self.current.entry(task.tid).or_default().has_exited = true;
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
        self.listed.push(Thread {
            pid: Some(task.pid.into()),
            tid: Some(task.tid.into()),
            name: self.name(task.tid),
            process: self.name(task.pid),
        });
        self.current.entry(task.tid).or_default().id = Some(id);
        id
    }

    /// The id of a thread that used an instrument. Where the kernel has not named it, the program does.
    pub(crate) fn id_named(&mut self, task: Task, name: &str, process: &str) -> ThreadId {
        let id = self.id(task);
        let thread = &mut self.listed[id.index()];
        for (known, given) in [(&mut thread.name, name), (&mut thread.process, process)] {
            if known.is_empty() {
                given.clone_into(known);
            }
        }
        id
    }

    pub(crate) fn into_list(self) -> Vec<Thread> {
        self.listed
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
        threads.rename(shell, "sh");
        threads.fork(child, shell);
        let first = threads.id(child);
        threads.rename(child, "cc");
        assert_eq!(threads.id(child), first);
        threads.fork(child, shell);
        assert_ne!(threads.id(child), first);
        let names: Vec<_> = threads.into_list().into_iter().map(|thread| thread.process).collect();
        assert_eq!(names, ["cc", "sh"]);
    }
}
