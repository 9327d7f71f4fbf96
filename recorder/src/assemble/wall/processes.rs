//! The processes of a run, from their starts and exits.

use hashbrown::HashMap;
use perfolio_bundle::{Process, Run, Sample, Samples, Thread};

use super::critical;
use crate::assemble::Threads;
use crate::stream::{Event, Kind, Memory};

/// Later processes are not listed. Their samples are kept all the same.
const MOST_PROCESSES: usize = 200_000;

/// Takes events in time order, after [`Threads`] has.
#[derive(Default)]
pub(in crate::assemble) struct Processes {
    listed: Vec<Process>,
    /// By process id. An entry stays after the exit, since news of a process may come late.
    latest: HashMap<i32, Life>,
    unlisted: u64,
}

struct Life {
    position: usize,
    /// Its threads that are known to be running. The first may end before the others.
    threads: Vec<i32>,
    /// Whether it is a forked child, whose resident size is its parent's until it starts a program.
    is_copy: bool,
}

impl Processes {
    pub(in crate::assemble) fn observe<S>(
        &mut self,
        event: &Event<S>,
        time_ns: u64,
        names: &Threads,
    ) {
        let task = event.task;
        let is_running = self.latest.get(&task.pid).is_some_and(|life| !life.threads.is_empty());
        match event.kind {
            Kind::Fork { parent } if task.is_leader() && !is_running => {
                self.begin(task.pid, Some(parent.pid), time_ns)
            }
            // No fork is told of the command, of a process that ran before, and by the heap's hook.
            Kind::Name { .. } if !self.latest.contains_key(&task.pid) => {
                let start_ns = if self.listed.is_empty() { 0 } else { time_ns };
                self.begin(task.pid, crate::procfs::parent(task.pid), start_ns);
            }
            Kind::Fork { .. }
            | Kind::Name { .. }
            | Kind::Input(_)
            | Kind::Exit
            | Kind::Memory(_) => {}
            _ => return,
        }
        let Some(life) = self.latest.get_mut(&task.pid) else { return };
        let process = &mut self.listed[life.position];
        match &event.kind {
            Kind::Name { exec: true, .. } => {
                life.threads = vec![task.pid];
                if std::mem::take(&mut life.is_copy) {
                    process.max_rss_bytes = None;
                }
            }
            Kind::Fork { .. } | Kind::Name { .. } if !life.threads.contains(&task.tid) => {
                life.threads.push(task.tid)
            }
            Kind::Exit => {
                life.threads.retain(|tid| *tid != task.tid);
                process.duration_ns = time_ns.saturating_sub(process.start_ns);
            }
            Kind::Memory(Memory::Ended) if !life.threads.is_empty() => {
                life.threads.clear();
                process.duration_ns = time_ns.saturating_sub(process.start_ns);
            }
            Kind::Memory(Memory::Resident(resident)) => {
                process.max_rss_bytes = process.max_rss_bytes.max(Some(resident.max_bytes));
            }
            _ => {}
        }
        if matches!(event.kind, Kind::Fork { .. } | Kind::Name { .. } | Kind::Input(_)) {
            process.name = names.label(task.pid);
        }
    }

    /// Gives a run that has its `memory` its processes. Those that still run end with it.
    pub(in crate::assemble) fn fill(&self, run: &mut Run, threads: &[Thread]) {
        let (mut listed, end_ns) = (self.listed.clone(), run.info.duration_ns.unwrap_or(0));
        for life in self.latest.values().filter(|life| !life.threads.is_empty()) {
            let process = &mut listed[life.position];
            process.duration_ns = end_ns.saturating_sub(process.start_ns);
        }
        // The largest one's size is known more exactly there.
        for memory in &run.memory {
            let pid = threads[memory.thread.index()].pid.map(|pid| pid as i32);
            if let Some(life) = pid.and_then(|pid| self.latest.get(&pid)) {
                listed[life.position].max_rss_bytes = memory.max_resident_bytes;
            }
        }
        critical::mark(&mut listed, end_ns);
        run.wall.processes = listed;
        if self.unlisted > 0 {
            run.warn(format!(
                "There were too many processes, so the last {} are not listed.",
                self.unlisted
            ));
        }
    }

    fn begin(&mut self, pid: i32, parent: Option<i32>, start_ns: u64) {
        if self.listed.len() == MOST_PROCESSES {
            self.unlisted += 1;
            self.latest.remove(&pid);
            return;
        }
        let parent =
            parent.and_then(|parent| self.latest.get(&parent)).map(|life| life.position as u32);
        let life =
            Life { position: self.listed.len(), threads: vec![pid], is_copy: parent.is_some() };
        self.latest.insert(pid, life);
        self.listed.push(Process { pid: pid.into(), parent, start_ns, ..Process::default() });
    }
}

/// Finds the process that a sample belongs to.
pub(super) struct Owners<'a> {
    threads: &'a [Thread],
    /// For each id, the start and the position of each process that had it, in order.
    by_pid: HashMap<i64, Vec<(u64, u32)>>,
    count: usize,
}

impl<'a> Owners<'a> {
    pub(super) fn new(processes: &[Process], threads: &'a [Thread]) -> Self {
        let mut by_pid: HashMap<_, Vec<_>> = HashMap::new();
        for (process, position) in processes.iter().zip(0..) {
            by_pid.entry(process.pid).or_default().push((process.start_ns, position));
        }
        Self { threads, by_pid, count: processes.len() }
    }

    pub(super) fn of(&self, sample: &Sample) -> Option<u32> {
        let lives = self.by_pid.get(&self.threads[sample.thread?.index()].pid?)?;
        let started = lives.partition_point(|(start_ns, _)| Some(*start_ns) <= sample.time_ns);
        Some(lives[started.saturating_sub(1)].1)
    }

    /// The weight of each process.
    pub(super) fn sums(&self, samples: &Samples) -> Vec<u64> {
        let mut sums = vec![0; self.count];
        for sample in samples.iter() {
            if let Some(position) = self.of(&sample) {
                sums[position as usize] += sample.weight;
            }
        }
        sums
    }
}
