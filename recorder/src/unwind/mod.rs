//! The stage that turns copied stacks into code addresses.

mod complete;
mod evidence;
mod frame_pointer;
mod generated;
mod knowledge;
mod lanes;
mod live;
mod maps;
mod per_binary;
mod processes;
mod read_ahead;
mod rule;
mod step;
mod tables;
mod walk;

use std::sync::Arc;

use self::complete::{Completer, CopyEnd};
use self::lanes::{in_parallel, lane_of};
use self::processes::{Code, Processes};
use self::walk::Walker;
use crate::arch::Native;
use crate::binary::Origin;
use crate::stream::{Capture, Dispatch, Event, Guest, Kind, Place, Reach, Stack};
use crate::task::Task;

/// A smaller batch is done sooner than threads are started for it.
const PARALLEL_SAMPLES: usize = 128;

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
    processes: Processes,
    lanes: Vec<Lane>,
}

/// Unwinds the samples of some of the recorded threads. See [`lanes`].
struct Lane {
    origin: Origin,
    walker: Walker<Native>,
    completer: Completer,
}

impl Unwinder {
    /// How long after its time a sample that awaits completion is best completed.
    pub(crate) const PATIENCE_NS: u64 = evidence::WINDOW_NS;

    /// It works on up to `threads` threads at once. The result does not depend on their number.
    pub(crate) fn new(origin: Origin, threads: usize) -> Self {
        let lane = |_| Lane { origin, walker: Walker::new(), completer: Completer::default() };
        Self { processes: Processes::new(origin), lanes: (0..threads.max(1)).map(lane).collect() }
    }

    /// Walks each sample's copy, and then reads the live stacks of threads whose copies fell short.
    pub(crate) fn walk(&mut self, events: Vec<Event<Capture>>) -> Vec<Event<Walked>> {
        if self.is_worth_threads(&events, |event| matches!(event.kind, Kind::Sample(_))) {
            return self.walk_in_parallel(events);
        }
        let mut walked = Vec::with_capacity(events.len());
        for event in events {
            self.processes.follow(&event);
            let (task, time_ns) = (event.task, event.time_ns);
            let at = lane_of(task, self.lanes.len());
            walked.push(event.map_stack(|capture| {
                self.lanes[at].walk_copy(task, time_ns, &capture, self.processes.code(task.pid))
            }));
        }
        for lane in &mut self.lanes {
            lane.completer.read_live_stacks(&mut lane.walker, &self.processes);
        }
        walked
    }

    /// Adds what live stacks tell of the outer frames.
    pub(crate) fn complete(&mut self, events: Vec<Event<Walked>>) -> Vec<Event<Stack>> {
        let completed: Vec<_> = if self.is_worth_threads(&events, Walked::awaits_completion) {
            in_parallel(&mut self.lanes, events, |lane, events| {
                events.into_iter().map(|event| lane.complete(event)).collect()
            })
        } else {
            let lane = |task| &self.lanes[lane_of(task, self.lanes.len())];
            events.into_iter().map(|event| lane(event.task).complete(event)).collect()
        };
        if let Some(time_ns) = completed.last().and_then(|last| last.time_ns) {
            for lane in &mut self.lanes {
                lane.completer.forget_before(time_ns);
            }
        }
        completed
    }

    fn is_worth_threads<S>(&self, events: &[Event<S>], has_work: fn(&Event<S>) -> bool) -> bool {
        self.lanes.len() > 1
            && events.iter().filter(|event| has_work(event)).count() >= PARALLEL_SAMPLES
    }

    /// The mappings are followed first, and each sample takes those of its moment along.
    fn walk_in_parallel(&mut self, events: Vec<Event<Capture>>) -> Vec<Event<Walked>> {
        let mut with_code = Vec::with_capacity(events.len());
        for event in events {
            self.processes.follow(&event);
            let pid = event.task.pid;
            with_code.push(event.map_stack(|capture| (capture, self.processes.code(pid).clone())));
        }
        in_parallel(&mut self.lanes, with_code, |lane, events| {
            let mut walked = Vec::with_capacity(events.len());
            for event in events {
                let (task, time_ns) = (event.task, event.time_ns);
                let walk = |(capture, code)| lane.walk_copy(task, time_ns, &capture, &code);
                walked.push(event.map_stack(walk));
            }
            lane.completer.read_live_stacks(&mut lane.walker, &self.processes);
            walked
        })
    }
}

impl Lane {
    fn complete(&self, event: Event<Walked>) -> Event<Stack> {
        let task = event.task;
        event.map_stack(|Walked { mut stack, copy_end }| {
            if let Some(copy_end) = copy_end {
                self.completer.complete(task, copy_end, &mut stack);
            }
            stack
        })
    }

    fn walk_copy(
        &mut self,
        task: Task,
        time_ns: Option<u64>,
        capture: &Capture,
        code: &Code,
    ) -> Walked {
        let maps = &code.maps;
        let walk =
            self.walker.walk(capture, maps, Some((&code.generated, time_ns.unwrap_or(u64::MAX))));
        let mut places = kernel_places(&capture.kernel);
        let mut dispatch = None;
        if let Some(Guest::Stack(_, Some(scope))) = capture.guest {
            // A frame's variables lie between its stack pointer and its caller's.
            let frames = walk.frames.iter().take_while(|frame| frame.sp <= scope.address).count();
            let site = maps.locate_call(scope.site).0;
            dispatch = Some(Dispatch { places: places.len() + frames, site });
        }
        places.extend(walk.frames.iter().map(|frame| frame.place));
        let mut copy_end = None;
        if let (Origin::Live, Some(time_ns)) = (self.origin, time_ns) {
            copy_end = self.completer.note_sample(task, time_ns, &walk, places.len(), maps);
        }
        places.extend(walk.linked);
        if places.iter().any(|place| matches!(place, Place::Generated(_))) {
            code.generated.start_reading();
        }
        let generated = Some(Arc::clone(&code.generated));
        let reach = if walk.is_cut { Reach::Cut } else { Reach::Whole };
        let stack = Stack { places, reach, generated, guest: capture.guest, dispatch };
        Walked { stack, copy_end }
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
