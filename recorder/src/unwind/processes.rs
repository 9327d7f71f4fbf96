//! Following each process's executable memory through forks, execs and exits.

use std::fs::File;
use std::sync::Arc;
use std::time::SystemTime;

use hashbrown::{HashMap, HashSet};

use super::maps::Maps;
use crate::binary::{Origin, open_perf_map};
use crate::shared::Shared;
use crate::stream::{Event, Kind};

pub(super) struct Processes {
    origin: Origin,
    began: SystemTime,
    running: HashMap<i32, Process>,
    /// For a process of which nothing is known.
    no_code: Code,
}

#[derive(Default)]
struct Process {
    code: Code,
    threads: HashSet<i32>,
}

/// The code of a process. A clone is cheap, and keeps the mappings of its moment.
#[derive(Clone, Default)]
pub(super) struct Code {
    /// Shared with the parent until either maps more.
    pub(super) maps: Arc<Maps>,
    perf_map: Arc<Shared<Option<Arc<File>>>>,
    /// Set if it began during the recording: an older map is then another process's.
    not_before: Option<SystemTime>,
}

impl Code {
    /// The file in which the process names its generated code. It is opened in this stage, and not
    /// when names are needed, because by then the process and its `/tmp` may be gone.
    pub(super) fn perf_map(&self, pid: i32, origin: Origin) -> Option<Arc<File>> {
        let mut file = self.perf_map.lock();
        if file.is_none() {
            *file = open_perf_map(pid, origin, self.not_before).map(Arc::new);
        }
        file.clone()
    }
}

impl Processes {
    pub(super) fn new(origin: Origin) -> Self {
        Self { origin, began: SystemTime::now(), running: HashMap::new(), no_code: Code::default() }
    }

    /// Takes events in time order.
    pub(super) fn follow<S>(&mut self, event: &Event<S>) {
        let task = event.task;
        match &event.kind {
            Kind::Map(mapped) => {
                let live_pid = (self.origin == Origin::Live).then_some(task.pid);
                Arc::make_mut(&mut self.process(task.pid).code.maps).insert(mapped, live_pid)
            }
            Kind::Fork { parent } => {
                if parent.pid != task.pid {
                    let maps = self.running.get(&parent.pid).map(|parent| parent.code.maps.clone());
                    self.begin(task.pid, maps.unwrap_or_default());
                }
                self.process(task.pid).threads.insert(task.tid);
            }
            Kind::Name { exec, .. } => {
                if *exec {
                    self.begin(task.pid, Arc::default());
                }
                self.process(task.pid).threads.insert(task.tid);
            }
            Kind::Exit => {
                let threads = &mut self.process(task.pid).threads;
                threads.remove(&task.tid);
                if threads.is_empty() {
                    self.running.remove(&task.pid);
                }
            }
            _ => {}
        }
    }

    pub(super) fn code(&self, pid: i32) -> &Code {
        self.running.get(&pid).map_or(&self.no_code, |process| &process.code)
    }

    fn begin(&mut self, pid: i32, maps: Arc<Maps>) {
        let not_before = (self.origin == Origin::Live).then_some(self.began);
        let code = Code { maps, not_before, ..Code::default() };
        self.running.insert(pid, Process { code, threads: HashSet::new() });
    }

    fn process(&mut self, pid: i32) -> &mut Process {
        self.running.entry(pid).or_default()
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
