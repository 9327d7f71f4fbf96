//! From the hook's records to events.
//!
//! `perf_event` tells of every process and mapping before the first allocation in it. The tracer finds
//! them late or never, and some hosts have no sampler at all. There the hook's own words are used.

use hashbrown::{HashMap, HashSet};

use super::record::{Content, Record};
use crate::clock::MS;
use crate::mapping::Mapping;
use crate::procfs;
use crate::source::code::Code;
use crate::source::contract::Receiver;
use crate::stream::{Capture, Detail, Event, Kind, Memory, Sample};
use crate::task::Task;

/// How often the processes that have ended are forgotten.
const SWEEP_NS: u64 = 1000 * MS;

pub(super) struct Programs {
    /// The position of the profile that samples go to.
    profile: usize,
    /// By process id; `None` where the other sampler tells enough.
    known: Option<HashMap<i32, Program>>,
    next_sweep_ns: u64,
}

#[derive(Default)]
struct Program {
    began_ns: u64,
    /// Its threads that have allocated.
    threads: HashSet<i32>,
    code: Code,
    /// The mappings that the pipeline has been told of.
    told: Vec<Mapping>,
    has_ended: bool,
}

impl Programs {
    pub(super) fn new(profile: usize, follows_processes: bool) -> Self {
        Self { profile, known: follows_processes.then(HashMap::new), next_sweep_ns: 0 }
    }

    /// Takes the records of one turn, in time order.
    pub(super) fn take(&mut self, records: Vec<Record>, receive: Receiver) {
        // A library that is found now may be in any of the turn's stacks, so it is dated before them.
        let mut first_samples: HashMap<i32, (u64, Task)> = HashMap::new();
        let mut samples = Vec::new();
        for Record { time_ns, task, content } in records {
            let event = |kind| Event::new(time_ns, task, kind);
            match content {
                Content::Program { name, is_forked } => {
                    samples.drain(..).for_each(&mut *receive);
                    first_samples.remove(&task.pid);
                    self.begin(time_ns, task.pid, name, receive);
                    receive(event(Kind::Memory(Memory::NewHeap { is_forked })));
                }
                Content::Allocated { allocation, weight, stack } => {
                    first_samples.entry(task.pid).or_insert((time_ns, task));
                    self.meet_thread(time_ns, task, receive);
                    let sample = Sample::new(self.profile, weight, *stack);
                    let sample = Sample {
                        detail: Some(Box::new(Detail::Allocation(*allocation))),
                        ..sample
                    };
                    samples.push(event(Kind::Sample(Box::new(sample))));
                }
                Content::Freed { id } => samples.push(event(Kind::Memory(Memory::Freed { id }))),
                Content::Mappings(text) => {
                    let time_ns = first_samples.get(&task.pid).map_or(time_ns, |first| first.0);
                    if let Some(program) = self.program(task.pid) {
                        program.tell(procfs::executable_mappings(&text), time_ns, task, receive);
                    }
                }
                Content::Status(status) => {
                    let resident = status.resident().map(|found| Memory::Resident(Box::new(found)));
                    samples.extend(resident.map(Kind::Memory).map(event));
                }
            }
        }
        for (time_ns, task) in first_samples.into_values() {
            if let Some(program) = self.program(task.pid) {
                let mappings = program.code.update(task);
                program.tell(mappings, time_ns, task, receive);
            }
            self.sweep(time_ns);
        }
        samples.into_iter().for_each(receive);
    }

    /// Takes an event of the other sampler. News that comes late must not undo what is known.
    pub(super) fn pass_on(&mut self, event: Event<Capture>, receive: Receiver) {
        let (task, time_ns) = (event.task, event.time_ns.unwrap_or(0));
        let is_exec = matches!(event.kind, Kind::Name { exec: true, .. });
        if is_exec && self.known.is_none() {
            // The new program may be one that the hook cannot enter.
            receive(Event::new(time_ns, task, Kind::Memory(Memory::HeapGone)));
        }
        let Some(program) = self.program(task.pid).filter(|program| program.began_ns < time_ns)
        else {
            return receive(event);
        };
        match event.kind {
            Kind::Fork { .. } if !program.threads.insert(task.tid) => {}
            Kind::Exit => {
                program.threads.remove(&task.tid);
                receive(event);
            }
            _ => receive(event),
        }
        if is_exec {
            let mappings = std::mem::take(&mut program.told);
            program.tell(mappings, time_ns, task, receive);
        }
    }

    fn program(&mut self, pid: i32) -> Option<&mut Program> {
        self.known.as_mut()?.get_mut(&pid)
    }

    fn begin(&mut self, began_ns: u64, pid: i32, name: String, receive: Receiver) {
        if let Some(known) = &mut self.known {
            known.insert(pid, Program { began_ns, threads: [pid].into(), ..Program::default() });
            receive(Event::new(began_ns, Task::leader(pid), Kind::Name { name, exec: true }));
        }
    }

    fn meet_thread(&mut self, time_ns: u64, task: Task, receive: Receiver) {
        if self.program(task.pid).is_some_and(|program| program.threads.insert(task.tid)) {
            receive(Event::new(time_ns, task, Kind::Fork { parent: Task::leader(task.pid) }));
        }
    }

    /// A process is forgotten at the second sweep after its end, when its last records have been read.
    fn sweep(&mut self, time_ns: u64) {
        if let Some(known) = self.known.as_mut().filter(|_| time_ns >= self.next_sweep_ns) {
            known.retain(|pid, program| {
                !std::mem::replace(&mut program.has_ended, !procfs::is_running(*pid))
            });
            self.next_sweep_ns = time_ns + SWEEP_NS;
        }
    }
}

impl Program {
    fn tell(&mut self, mappings: Vec<Mapping>, time_ns: u64, task: Task, receive: Receiver) {
        for mapping in mappings {
            if !self.told.contains(&mapping) {
                self.told.retain(|old| !old.overlaps(&mapping));
                self.told.push(mapping.clone());
                receive(Event::new(time_ns, task, Kind::map(mapping)));
            }
        }
    }
}
