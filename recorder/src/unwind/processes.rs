//! Following each process's executable memory through forks, execs and exits.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::maps::Maps;
use crate::binary::Origin;
use crate::jit::{ProcessCode, Watcher};
use crate::stream::{Event, Kind};

pub(super) struct Processes {
    origin: Origin,
    watcher: Watcher,
    running: HashMap<i32, Process>,
    /// For a process of which nothing is known.
    no_code: Code,
}

struct Process {
    code: Code,
    threads: HashSet<i32>,
}

/// The code of a process. A clone is cheap, and keeps the mappings of its moment.
#[derive(Clone)]
pub(super) struct Code {
    /// Shared with the parent until either maps more.
    pub(super) maps: Arc<Maps>,
    pub(super) generated: Arc<ProcessCode>,
}

impl Code {
    fn new(maps: Arc<Maps>, generated: ProcessCode) -> Self {
        Self { maps, generated: Arc::new(generated) }
    }
}

impl Processes {
    pub(super) fn new(origin: Origin) -> Self {
        let watcher = Watcher::default();
        let no_code = Code::new(Arc::default(), ProcessCode::new(0, origin, None, &watcher));
        Self { origin, watcher, running: HashMap::new(), no_code }
    }

    /// Takes events in time order.
    pub(super) fn follow<S>(&mut self, event: &Event<S>) {
        let task = event.task;
        match &event.kind {
            Kind::Map(mapped) => {
                if let Some(binary) = &mapped.binary {
                    self.process(task.pid).code.generated.add_binary(&mapped.mapping, binary);
                }
                let live_pid = (self.origin == Origin::Live).then_some(task.pid);
                Arc::make_mut(&mut self.process(task.pid).code.maps).insert(mapped, live_pid)
            }
            Kind::JitDump(dump) => self.process(task.pid).code.generated.add_dump(dump),
            Kind::Fork { parent } => {
                if parent.pid != task.pid {
                    let Code { maps, generated } = self.code(parent.pid);
                    let code = Code::new(Arc::clone(maps), generated.fork(task.pid, event.time_ns));
                    self.begin(task.pid, code);
                }
                self.process(task.pid).threads.insert(task.tid);
            }
            Kind::Name { exec, .. } => {
                if *exec {
                    let new = ProcessCode::new(task.pid, self.origin, event.time_ns, &self.watcher);
                    self.begin(task.pid, Code::new(Arc::default(), new));
                }
                self.process(task.pid).threads.insert(task.tid);
            }
            Kind::Exit => {
                let threads = &mut self.process(task.pid).threads;
                threads.remove(&task.tid);
                if threads.is_empty() {
                    self.end(task.pid);
                }
            }
            _ => {}
        }
    }

    pub(super) fn code(&self, pid: i32) -> &Code {
        self.running.get(&pid).map_or(&self.no_code, |process| &process.code)
    }

    fn begin(&mut self, pid: i32, code: Code) {
        self.end(pid);
        self.running.insert(pid, Process { code, threads: HashSet::new() });
    }

    fn end(&mut self, pid: i32) {
        if let Some(process) = self.running.remove(&pid) {
            process.code.generated.end();
        }
    }

    fn process(&mut self, pid: i32) -> &mut Process {
        self.running.entry(pid).or_insert_with(|| {
            let generated = ProcessCode::new(pid, self.origin, None, &self.watcher);
            Process { code: Code::new(Arc::default(), generated), threads: HashSet::new() }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binary::{Binaries, BinaryId};
    use crate::mapping::{Identity, Mapping};
    use crate::stream::{Mapped, Place};
    use crate::task::Task;

    struct Replay(Processes, Binaries);

    impl Replay {
        fn send(&mut self, task: Task, kind: Kind<()>) {
            self.0.follow(&Event::new(0, task, kind));
        }

        fn map(&mut self, pid: i32, addresses: std::ops::Range<u64>, path: &str) {
            let (path, identity) = (path.into(), Identity::Unknown);
            let mapping = Mapping { addresses, file_offset: 0, path, identity };
            let binary = self.1.open(pid, &mapping);
            self.send(Task::leader(pid), Kind::Map(Box::new(Mapped { mapping, binary })));
        }

        /// The number of the binary at an address, in order of first mapping.
        fn binary_at(&self, pid: i32, address: u64) -> Option<u32> {
            match self.0.code(pid).maps.locate(address).0 {
                Place::Binary(BinaryId(number), _) => Some(number),
                _ => None,
            }
        }
    }

    #[test]
    fn fork_copies_exec_clears_later_mappings_win_and_pids_are_reused() {
        let mut replay = Replay(Processes::new(Origin::Imported), Binaries::new(Origin::Imported));
        let exec = || Kind::Name { name: "program".into(), exec: true };
        replay.send(Task::leader(1), exec());
        replay.map(1, 100..400, "/absent/first");
        replay.send(Task::leader(2), Kind::Fork { parent: Task::leader(1) });
        replay.map(2, 200..300, "/absent/second");
        let found = [99, 199, 200, 299, 300, 400].map(|address| replay.binary_at(2, address));
        assert_eq!(found, [None, Some(0), Some(1), Some(1), Some(0), None]);
        assert_eq!(replay.binary_at(1, 250), Some(0));

        replay.send(Task::leader(2), Kind::Fork { parent: Task::leader(1) });
        assert_eq!(replay.binary_at(2, 250), Some(0), "the reused id starts afresh");
        replay.send(Task::leader(2), exec());
        assert_eq!(replay.binary_at(2, 250), None);

        replay.send(Task { pid: 1, tid: 3 }, Kind::Fork { parent: Task::leader(1) });
        replay.send(Task::leader(1), Kind::Exit);
        assert_eq!(replay.binary_at(1, 250), Some(0), "a thread outlives its leader");
    }
}
