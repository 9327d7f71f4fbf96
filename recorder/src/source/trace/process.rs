//! One watched process: its threads, the program that it runs, and which threads to sample.
//!
//! A process may have a thousand sleeping threads, and reading one costs microseconds. So a look
//! reads the process's clock, and the threads that have lately run. The others are read only when
//! those few do not explain the clock.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use hashbrown::HashMap;

use super::caution::{self, Caution, Reason, Verdict};
use super::outbox::Outbox;
use super::request::Request;
use super::thread::{Settings, Thread};
use super::waiting::Look;
use super::workers::Workers;
use crate::accounting::{self, Runtime, Stat};
use crate::clock::{now_ns, with_cost_ns};
use crate::kernel::process_cpu_ns;
use crate::procfs;
use crate::source::code::Code;
use crate::source::waits;
use crate::stream::{Event, Kind};
use crate::task::Task;

/// Reading all threads waits this many times what it costs.
const CENSUS_REST: u64 = 30;
/// A process that has run for less is not stopped. Most are between `fork` and `exec` then.
const YOUNG_CPU_NS: u64 = 1_000_000;

/// What a look at any process needs.
pub(super) struct Tools {
    pub(super) settings: Settings,
    pub(super) outbox: Arc<Outbox>,
    pub(super) caution: Caution,
    pub(super) workers: Workers,
}

pub(super) struct Process {
    pid: i32,
    threads: HashMap<i32, Thread>,
    /// How much of its clock has been seen as the time of its threads, or marked as unsampled.
    explained_ns: u64,
    next_census_ns: u64,
    program: Program,
    /// Whether one of its ancestors may want to trace it.
    is_under_debugger: bool,
}

/// What an `exec` replaces.
#[derive(Default)]
struct Program {
    layout: Option<[u64; 2]>,
    name: String,
    verdict: Verdict,
    code: Code,
}

/// A process that another has started.
pub(super) struct Child {
    pub(super) pid: i32,
    pub(super) parent: Task,
    pub(super) is_under_debugger: bool,
}

impl Process {
    /// All its CPU time is part of the recording.
    pub(super) fn new(pid: i32, is_under_debugger: bool) -> Self {
        let leader = Thread::new(Task::leader(pid), Runtime::default());
        Self {
            pid,
            threads: [(pid, leader)].into(),
            explained_ns: 0,
            next_census_ns: 0,
            program: Program::default(),
            is_under_debugger,
        }
    }

    /// Leaves out of the recording what it has run so far.
    pub(super) fn start_afresh(&mut self) {
        self.threads.clear();
        for task in procfs::threads(self.pid) {
            let runtime = Runtime::read(task).unwrap_or_default();
            self.threads.insert(task.tid, Thread::new(task, runtime));
        }
        self.explained_ns = process_cpu_ns(self.pid).unwrap_or(self.explained_ns);
    }

    /// Has its running threads sampled, and adds their children. `false` once the process is gone.
    pub(super) fn look(&mut self, tools: &mut Tools, children: &mut Vec<Child>) -> bool {
        let Some(clock_ns) = process_cpu_ns(self.pid) else { return false };
        let mut ran = self.read_threads(true, tools);
        let time_ns = now_ns();
        if clock_ns > self.explained_ns && time_ns >= self.next_census_ns {
            let ((), cost_ns) = with_cost_ns(|| self.take_census(clock_ns, tools, &mut ran));
            self.next_census_ns = time_ns + cost_ns * CENSUS_REST;
        }
        for tid in ran {
            self.look_at_thread(Task { pid: self.pid, tid }, tools, children);
        }
        true
    }

    /// Marks as unsampled what no sample has covered, since none will follow.
    pub(super) fn write_off(&self, time_ns: u64, outbox: &Outbox) {
        for thread in self.threads.values() {
            thread.write_off_rest(time_ns, outbox);
        }
    }

    pub(super) fn end(&mut self, outbox: &Outbox) {
        for (_, thread) in self.threads.drain() {
            end_thread(&thread, outbox);
        }
    }

    /// Reads the active threads, or else the others, and gives those that have run or want to.
    fn read_threads(&mut self, active: bool, tools: &Tools) -> Vec<i32> {
        let mut ran = Vec::new();
        self.threads.retain(|tid, thread| {
            if thread.is_active != active {
                return true;
            }
            let Some(runtime) = Runtime::read(thread.task) else {
                // The leader's files stay until the process has gone, unless they are hidden from us.
                if !thread.task.is_leader() {
                    end_thread(thread, &tools.outbox);
                }
                return thread.task.is_leader();
            };
            if active || runtime != thread.runtime {
                ran.push(*tid);
            }
            self.explained_ns += runtime.cpu_ns.saturating_sub(thread.runtime.cpu_ns);
            thread.runtime = runtime;
            true
        });
        ran
    }

    /// Finds the new threads, and those that have woken up.
    fn take_census(&mut self, clock_ns: u64, tools: &Tools, ran: &mut Vec<i32>) {
        let (began_ns, leader) = (now_ns(), Task::leader(self.pid));
        for task in procfs::threads(self.pid) {
            self.threads.entry(task.tid).or_insert_with(|| {
                tools.outbox.push(Event::new(began_ns, task, Kind::Fork { parent: leader }));
                Thread { is_active: false, ..Thread::new(task, Runtime::default()) }
            });
        }
        ran.extend(self.read_threads(false, tools));
        // What is still missing is the time of threads that have ended since they were last read.
        if clock_ns > self.explained_ns {
            let missing = Kind::Unsampled(clock_ns - self.explained_ns);
            tools.outbox.push(Event::new(began_ns, leader, missing));
            self.explained_ns = clock_ns;
        }
    }

    fn look_at_thread(&mut self, task: Task, tools: &mut Tools, children: &mut Vec<Child>) {
        let Some(stat) = Stat::read(task) else { return };
        if stat.layout.is_some() && stat.layout != self.program.layout {
            self.begin_program(task, &stat, tools);
        }
        // Only a thread that has run can have started a process.
        let is_under_debugger = self.is_under_debugger || self.program.verdict.is_debugger;
        for pid in accounting::children(task) {
            children.push(Child { pid, parent: task, is_under_debugger });
        }
        let Some(thread) = self.threads.get_mut(&task.tid) else { return };
        thread.is_active = stat.is_runnable();
        if thread.name != stat.name {
            thread.name.clone_from(&stat.name);
            tools.outbox.push(Event::new(
                now_ns(),
                task,
                Kind::Name { name: stat.name.clone(), exec: false },
            ));
        }
        if thread.account.is_busy.load(Ordering::Acquire) {
            return;
        }
        thread.write_off_excess(tools.settings.period_ns, now_ns(), &tools.outbox);
        let is_running = stat.is_runnable() && stat.layout.is_some() && thread.has_run_since_stop();
        self.note_waits(task, !stat.is_runnable() && stat.layout.is_some(), tools);
        if is_running && self.explained_ns >= YOUNG_CPU_NS {
            self.sample(task, &stat, tools);
        }
    }

    fn note_waits(&mut self, task: Task, is_asleep: bool, tools: &Tools) {
        let outbox = &tools.outbox;
        if is_asleep {
            self.update_code(task, outbox);
        }
        let Some(Thread { runtime, account, waiting, .. }) = self.threads.get_mut(&task.tid) else {
            return;
        };
        let stopped_ns = account.stopped_ns.load(Ordering::Relaxed);
        let emit = |wait| outbox.push(Event::new(now_ns(), task, Kind::Waited(Box::new(wait))));
        let catch =
            || waits::catch(task, tools.settings.stack_bytes).map(|it| outbox.push(it)).is_some();
        waiting.look(
            &Look { time_ns: now_ns(), runtime: *runtime, stopped_ns, is_asleep },
            &emit,
            catch,
        );
    }

    fn begin_program(&mut self, task: Task, stat: &Stat, tools: &mut Tools) {
        // An `exec` ends the other threads, and the one that calls it takes the leader's id.
        if self.program.layout.is_some() && self.threads.len() > 1 {
            self.end(&tools.outbox);
            self.start_afresh();
        }
        let leader = Task::leader(self.pid);
        let name = Stat::read(leader).map_or(stat.name.clone(), |leader| leader.name);
        tools.outbox.push(Event::new(
            now_ns(),
            leader,
            Kind::Name { name: name.clone(), exec: true },
        ));
        let verdict = tools.caution.verdict(task.tid);
        self.program = Program { layout: stat.layout, name, verdict, code: Code::default() };
        // The pipeline forgets a process's threads at an `exec`, and learns them from their names.
        for thread in self.threads.values_mut().filter(|thread| thread.task != leader) {
            thread.name.clear();
        }
    }

    fn sample(&mut self, task: Task, stat: &Stat, tools: &mut Tools) {
        if self.reason_to_leave_alone().is_none() {
            self.update_code(task, &tools.outbox);
        }
        if let Some(reason) = self.reason_to_leave_alone() {
            return tools.outbox.note_left_alone(&self.program.name, reason);
        }
        let Some(thread) = self.threads.get(&task.tid) else { return };
        if !tools.outbox.is_full() {
            tools.workers.send(Request {
                task,
                cpu: stat.cpu,
                kernel_ns: stat.kernel_ns,
                faults: stat.own_faults,
                runtime: thread.runtime,
                account: Arc::clone(&thread.account),
                code: Arc::clone(&self.program.code.known),
            });
        }
    }

    fn reason_to_leave_alone(&self) -> Option<Reason> {
        if self.is_under_debugger {
            Some(Reason::UnderDebugger)
        } else {
            self.program.verdict.leave_alone
        }
    }

    fn update_code(&mut self, task: Task, outbox: &Outbox) {
        let new = self.program.code.update(task);
        if new.iter().any(caution::is_leak_checker) {
            self.program.verdict.leave_alone = Some(Reason::LeakChecker);
        }
        if !new.is_empty() {
            for mapping in new {
                outbox.push(Event::new(now_ns(), task, Kind::map(mapping)));
            }
            // The files are opened when the events are taken, which must be before they are deleted.
            outbox.bell.ring();
        }
    }
}

fn end_thread(thread: &Thread, outbox: &Outbox) {
    let time_ns = now_ns();
    thread.write_off_rest(time_ns, outbox);
    outbox.push(Event::new(time_ns, thread.task, Kind::Exit));
}
