//! The thread that looks at all the job's processes, once in each period.

use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;

use super::caution::Caution;
use super::outbox::Outbox;
use super::process::{Child, Process, Tools};
use super::thread::Settings;
use super::workers::Workers;
use crate::clock::now_ns;
use crate::procfs;
use crate::stream::{Event, Kind};
use crate::task::Task;

pub(super) struct Watcher {
    processes: HashMap<i32, Process>,
    /// The processes that ran before the recording did, until they are found.
    older: Vec<i32>,
    tools: Tools,
}

impl Watcher {
    pub(super) fn new(root: i32, settings: Settings, outbox: Arc<Outbox>) -> Self {
        let mut process = Process::new(root, false);
        process.start_afresh();
        let workers = Workers::new(settings, Arc::clone(&outbox));
        Self {
            processes: [(root, process)].into(),
            older: procfs::family(root),
            tools: Tools { settings, outbox, caution: Caution::default(), workers },
        }
    }

    /// Returns once the outbox is closed and this thread is unparked.
    pub(super) fn run(mut self) -> Self {
        let period_ns = self.tools.settings.period_ns;
        let mut due_ns = now_ns();
        loop {
            // Uneven steps cannot fall into time with a program's own timer. The clock's last digits
            // are random enough for that.
            let now_ns = now_ns();
            let jitter_ns = now_ns % 1000 * period_ns / 2000;
            due_ns = (due_ns + period_ns * 3 / 4 + jitter_ns).max(now_ns + period_ns / 4);
            std::thread::park_timeout(Duration::from_nanos(due_ns - now_ns));
            if self.tools.outbox.is_closed() {
                return self;
            }
            self.look();
        }
    }

    /// Lets go of the job. What it has not sampled gets the time `end_ns`.
    pub(super) fn finish(self, end_ns: u64) {
        self.tools.workers.finish();
        for process in self.processes.values() {
            process.write_off(end_ns, &self.tools.outbox);
        }
    }

    fn look(&mut self) {
        let (tools, mut children) = (&mut self.tools, Vec::new());
        self.processes.retain(|_, process| {
            let lives = process.look(tools, &mut children);
            if !lives {
                process.end(&tools.outbox);
            }
            lives
        });
        while let Some(child) = children.pop() {
            // The collector is among the descendants of the shell that it is asked to record.
            if !self.processes.contains_key(&child.pid) && child.pid as u32 != std::process::id() {
                self.adopt(child, &mut children);
            }
        }
        self.older.clear();
    }

    fn adopt(
        &mut self,
        Child { pid, parent, is_under_debugger }: Child,
        children: &mut Vec<Child>,
    ) {
        self.tools.outbox.push(Event::new(now_ns(), Task::leader(pid), Kind::Fork { parent }));
        let mut process = Process::new(pid, is_under_debugger);
        if self.older.contains(&pid) {
            process.start_afresh();
        }
        process.look(&mut self.tools, children);
        self.processes.insert(pid, process);
    }
}
