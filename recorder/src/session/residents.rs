//! Reading how much memory each process of a command has, and noticing when it is gone.

use hashbrown::HashSet;

use crate::accounting::Status;
use crate::clock::{MS, now_ns, with_cost_ns};
use crate::procfs;
use crate::stream::{Event, Kind, Memory};
use crate::task::Task;

/// The time between readings grows with the run, from the first of these to the second.
const SHORTEST_NS: u64 = 4 * MS;
const LONGEST_NS: u64 = 50 * MS;
/// Reading many processes is slow, so it waits this many times its cost.
const REST: u64 = 200;

pub(super) struct Residents {
    start_ns: u64,
    running: HashSet<i32>,
    next_reading_ns: u64,
}

impl Residents {
    pub(super) fn new(start_ns: u64) -> Self {
        Self { start_ns, running: HashSet::new(), next_reading_ns: 0 }
    }

    pub(super) fn observe<S>(&mut self, event: &Event<S>) {
        if let Kind::Fork { .. } | Kind::Name { .. } | Kind::Memory(Memory::NewHeap { .. }) =
            event.kind
        {
            self.running.insert(event.task.pid);
        }
    }

    /// Reads the processes, if that is due.
    pub(super) fn read<S>(&mut self, emit: impl FnMut(Event<S>)) {
        let began_ns = now_ns();
        if began_ns < self.next_reading_ns || self.running.is_empty() {
            return;
        }
        let ((), cost_ns) = with_cost_ns(|| self.read_each(emit));
        let interval_ns = ((began_ns - self.start_ns) / 50).clamp(SHORTEST_NS, LONGEST_NS);
        self.next_reading_ns = began_ns + interval_ns.max((cost_ns * REST).min(1000 * MS));
    }

    fn read_each<S>(&mut self, mut emit: impl FnMut(Event<S>)) {
        self.running.retain(|pid| {
            let resident = |task| Status::read(task)?.resident();
            // The first thread may have ended, and left the others running.
            let found = resident(Task::leader(*pid))
                .or_else(|| procfs::threads(*pid).into_iter().find_map(resident));
            let news = found.map_or(Memory::Ended, |found| Memory::Resident(Box::new(found)));
            emit(Event::new(now_ns(), Task::leader(*pid), Kind::Memory(news)));
            found.is_some()
        });
    }
}
