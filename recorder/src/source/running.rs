//! The events that running processes would have sent, had they been recorded from their start.

use super::contract::{Flow, Receiver, Source};
use crate::accounting::Stat;
use crate::stream::{Event, Kind};
use crate::task::Task;
use crate::{Error, moved_code, procfs};

/// Reads one process from `/proc` each time that it is drained.
pub(crate) struct Running {
    pub(crate) processes: std::vec::IntoIter<i32>,
    /// The time that its events get: the start of the run.
    pub(crate) time_ns: u64,
    pub(crate) with_mappings: bool,
    /// Whether a thread that is asleep begins a wait.
    pub(crate) with_sleepers: bool,
}

impl Source for Running {
    fn drain(&mut self, receive: Receiver) -> Result<Flow, Error> {
        let Some(pid) = self.processes.next() else { return Ok(Flow::Ended) };
        for task in procfs::threads(pid) {
            let Some(stat) = Stat::read(task) else { continue };
            let is_asleep = !stat.is_runnable() && !stat.has_ended();
            receive(Event::new(self.time_ns, task, Kind::Name { name: stat.name, exec: false }));
            if self.with_sleepers && is_asleep {
                receive(Event::new(self.time_ns, task, Kind::SwitchOut { preempted: false }));
            }
        }
        if self.with_mappings {
            for mapping in moved_code::mappings(pid) {
                receive(Event::new(self.time_ns, Task::leader(pid), Kind::map(mapping)));
            }
        }
        Ok(Flow::Continues)
    }
}
