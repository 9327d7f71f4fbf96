//! Following each process's memory, and turning copied stacks into code addresses.

#[cfg(any(target_arch = "aarch64", test))]
mod aarch64;
mod complete;
mod history;
mod live;
mod maps;
mod tables;
mod walk;
#[cfg(any(not(target_arch = "aarch64"), test))]
mod x86_64;

use std::fs::File;
use std::sync::Arc;
use std::time::SystemTime;

use hashbrown::{HashMap, HashSet};

#[cfg(target_arch = "aarch64")]
pub(crate) use self::aarch64::Aarch64 as Native;
use self::complete::Completer;
pub(crate) use self::complete::LooseEnd;
use self::maps::Maps;
use self::walk::Walker;
#[cfg(not(target_arch = "aarch64"))]
pub(crate) use self::x86_64::X86_64 as Native;
use crate::binary::Origin;
use crate::stream::{Event, Kind, Place, Reach, Registers, Sample, Task};
use crate::symbols::open_perf_map;

/// What differs between processors.
pub(crate) trait Architecture {
    type State;
    type Cache: Default;
    type Unwinder: Default
        + framehop::Unwinder<
            UnwindRegs = Self::State,
            Cache = Self::Cache,
            Module = framehop::Module<Vec<u8>>,
        >;

    /// As `uname` has it.
    const NAME: &str;
    /// The registers to ask the kernel for.
    const REGISTER_MASK: u64;

    fn registers(get: impl Fn(u64) -> Option<u64>) -> Option<Registers>;
    fn start(registers: Registers) -> Self::State;
    fn reached(pc: u64, state: &Self::State) -> Registers;

    /// The interrupted code's registers, if the frame at `sp` is a signal handler's caller.
    fn interrupted(_sp: u64, _read: impl FnMut(u64) -> Option<u64>) -> Option<Registers> {
        None
    }
}

#[derive(Default)]
struct Process {
    /// Shared with the parent until either maps more.
    maps: Arc<Maps>,
    threads: HashSet<i32>,
    jit_map: Option<Arc<File>>,
    /// Whether it began during the recording.
    is_new: bool,
}

/// Takes events in time order.
pub(crate) struct Unwinder {
    origin: Origin,
    began: SystemTime,
    processes: HashMap<i32, Process>,
    walker: Walker<Native>,
    completer: Completer,
}

impl Unwinder {
    /// How long after its time a sample with a loose end is best given to [`Unwinder::complete`].
    pub(crate) const PATIENCE_NS: u64 = history::WINDOW_NS;

    pub(crate) fn new(origin: Origin) -> Self {
        Self {
            origin,
            began: SystemTime::now(),
            processes: HashMap::new(),
            walker: Walker::new(),
            completer: Completer::default(),
        }
    }

    /// Takes note of the event. If it is a sample, replaces its capture by its stack.
    pub(crate) fn handle(&mut self, event: &mut Event) {
        let task = event.task;
        match &mut event.kind {
            Kind::Sample(sample) => self.unwind(task, event.time_ns, sample),
            Kind::Map(mapping) => Arc::make_mut(&mut self.process(task.pid).maps).insert(mapping),
            Kind::Fork { parent } => {
                if parent.pid != task.pid {
                    let maps = self.processes.get(&parent.pid).map(|parent| parent.maps.clone());
                    *self.process(task.pid) = Process {
                        maps: maps.unwrap_or_default(),
                        is_new: true,
                        ..Process::default()
                    };
                }
                self.process(task.pid).threads.insert(task.tid);
            }
            Kind::Name { exec, .. } => {
                if *exec {
                    *self.process(task.pid) = Process { is_new: true, ..Process::default() };
                }
                self.process(task.pid).threads.insert(task.tid);
            }
            Kind::Exit => {
                let threads = &mut self.process(task.pid).threads;
                threads.remove(&task.tid);
                if threads.is_empty() {
                    self.processes.remove(&task.pid);
                }
            }
            _ => {}
        }
    }

    /// Reads the live stacks of the threads whose copies have lately been too short.
    pub(crate) fn look(&mut self) {
        self.completer.look(&mut self.walker, |pid| Some(&*self.processes.get(&pid)?.maps));
    }

    /// Adds what live stacks tell of the outer frames. Takes every batch of handled events, in order.
    pub(crate) fn complete(&mut self, events: &mut [Event]) {
        for event in &mut *events {
            if let (Kind::Sample(sample), Some(time_ns)) = (&mut event.kind, event.time_ns) {
                self.completer.complete(event.task, time_ns, &mut sample.stack);
            }
        }
        if let Some(time_ns) = events.last().and_then(|last| last.time_ns) {
            self.completer.forget_before(time_ns);
        }
    }

    fn process(&mut self, pid: i32) -> &mut Process {
        self.processes.entry(pid).or_default()
    }

    fn unwind(&mut self, task: Task, time_ns: Option<u64>, sample: &mut Sample) {
        let (capture, stack) = (std::mem::take(&mut sample.capture), &mut sample.stack);
        let mut unknown = None;
        let process = match self.processes.get_mut(&task.pid) {
            Some(process) => process,
            None => unknown.insert(Process::default()),
        };
        let walk = self.walker.walk(&capture, &process.maps);
        let kernel = (0..).zip(&capture.kernel);
        let kernel = kernel.map(|(index, at)| Place::Kernel(at.wrapping_sub(u64::from(index > 0))));
        let user = walk.frames.iter().map(|frame| frame.place).chain(walk.linked.iter().copied());
        stack.places = kernel.chain(user).collect();
        stack.reach = if walk.is_cut { Reach::Cut } else { Reach::Whole };
        if let (Origin::Live, Some(time_ns)) = (self.origin, time_ns) {
            stack.loose_end =
                self.completer.note((task, time_ns), &walk, capture.kernel.len(), &process.maps);
        }
        if process.jit_map.is_none()
            && stack.places.iter().any(|place| matches!(place, Place::Generated(_)))
        {
            let not_before = (process.is_new && self.origin == Origin::Live).then_some(self.began);
            process.jit_map = open_perf_map(task.pid, self.origin, not_before).map(Arc::new);
        }
        stack.jit_map.clone_from(&process.jit_map);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binary::{Binaries, BinaryId};
    use crate::stream::{Capture, Identity, Mapping};

    struct Replay(Unwinder, Binaries);

    impl Replay {
        fn send(&mut self, task: Task, kind: Kind) -> Kind {
            let mut event = Event::new(0, task, kind);
            self.0.handle(&mut event);
            event.kind
        }

        fn map(&mut self, pid: i32, addresses: std::ops::Range<u64>, path: &str) {
            let (path, identity) = (path.into(), Identity::Unknown);
            let mut mapping = Mapping { addresses, file_offset: 0, path, identity, binary: None };
            self.1.open(pid, &mut mapping);
            self.send(Task::leader(pid), Kind::Map(Box::new(mapping)));
        }

        /// The number of the binary at an address, in order of first mapping.
        fn binary_at(&mut self, pid: i32, address: u64) -> Option<u32> {
            let capture = Capture { chain: vec![address], ..Capture::default() };
            let sample = Kind::Sample(Box::new(Sample { capture, ..Sample::default() }));
            match self.send(Task::leader(pid), sample) {
                Kind::Sample(sample) => match sample.stack.places[..] {
                    [Place::Binary(BinaryId(number), _)] => Some(number),
                    _ => None,
                },
                _ => None,
            }
        }
    }

    #[test]
    fn fork_copies_exec_clears_later_mappings_win_and_pids_are_reused() {
        let mut replay = Replay(Unwinder::new(Origin::Imported), Binaries::new(Origin::Imported));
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
