//! The stage that turns copied stacks into code addresses.

mod complete;
mod evidence;
mod live;
mod maps;
mod processes;
mod tables;
mod walk;

use self::complete::{Completer, CopyEnd};
use self::processes::Processes;
use self::walk::Walker;
use crate::arch::Native;
use crate::binary::Origin;
use crate::stream::{Capture, Event, Kind, Place, Reach, Stack};
use crate::task::Task;

/// A stack as far as its copy leads.
pub(crate) struct Walked {
    stack: Stack,
    /// Set if the copy ended too soon, and the running program may yet tell the rest.
    copy_end: Option<CopyEnd>,
}

impl Walked {
    pub(crate) fn awaits_completion(event: &Event<Self>) -> bool {
        matches!(&event.kind, Kind::Sample(sample) if sample.stack.copy_end.is_some())
    }
}

/// Takes every batch of events twice, in time order: first to walk, and later to complete.
pub(crate) struct Unwinder {
    origin: Origin,
    processes: Processes,
    walker: Walker<Native>,
    completer: Completer,
}

impl Unwinder {
    /// How long after its time a sample that awaits completion is best completed.
    pub(crate) const PATIENCE_NS: u64 = evidence::WINDOW_NS;

    pub(crate) fn new(origin: Origin) -> Self {
        Self {
            origin,
            processes: Processes::new(origin),
            walker: Walker::new(),
            completer: Completer::default(),
        }
    }

    /// Walks each sample's copy, and then reads the live stacks of threads whose copies fell short.
    pub(crate) fn walk(&mut self, events: Vec<Event<Capture>>) -> Vec<Event<Walked>> {
        let mut walked = Vec::with_capacity(events.len());
        for event in events {
            self.processes.follow(&event);
            let (task, time_ns) = (event.task, event.time_ns);
            walked.push(event.map_stack(|capture| self.walk_copy(task, time_ns, &capture)));
        }
        self.completer.read_live_stacks(&mut self.walker, &self.processes);
        walked
    }

    /// Adds what live stacks tell of the outer frames.
    pub(crate) fn complete(&mut self, events: Vec<Event<Walked>>) -> Vec<Event<Stack>> {
        let mut completed = Vec::with_capacity(events.len());
        for event in events {
            let task = event.task;
            completed.push(event.map_stack(|Walked { mut stack, copy_end }| {
                if let Some(copy_end) = copy_end {
                    self.completer.complete(task, copy_end, &mut stack);
                }
                stack
            }));
        }
        if let Some(time_ns) = completed.last().and_then(|last| last.time_ns) {
            self.completer.forget_before(time_ns);
        }
        completed
    }

    fn walk_copy(&mut self, task: Task, time_ns: Option<u64>, capture: &Capture) -> Walked {
        let maps = self.processes.maps(task.pid);
        let walk = self.walker.walk(capture, maps);
        let mut places = kernel_places(&capture.kernel);
        places.extend(walk.frames.iter().map(|frame| frame.place));
        let mut copy_end = None;
        if let (Origin::Live, Some(time_ns)) = (self.origin, time_ns) {
            copy_end = self.completer.note_sample(task, time_ns, &walk, places.len(), maps);
        }
        places.extend(walk.linked);
        let is_generated = places.iter().any(|place| matches!(place, Place::Generated(_)));
        let perf_map = if is_generated { self.processes.perf_map(task.pid) } else { None };
        let reach = if walk.is_cut { Reach::Cut } else { Reach::Whole };
        Walked { stack: Stack { places, reach, perf_map }, copy_end }
    }
}

/// All but the first address are return addresses, which point just past their call.
fn kernel_places(addresses: &[u64]) -> Vec<Place> {
    let place = |(index, address): (usize, &u64)| match index {
        0 => Place::Kernel(*address),
        _ => Place::Kernel(address.wrapping_sub(1)),
    };
    addresses.iter().enumerate().map(place).collect()
}
