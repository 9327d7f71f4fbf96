//! Where the tracer's threads leave what they have found, until the pipeline drains it.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use perfolio_bundle::Run;

use super::caution::Reason;
use crate::bell::Bell;
use crate::counting::Stops;
use crate::shared::Shared;
use crate::stream::{Capture, Event, Kind};
use crate::wording::first_few;

/// If the pipeline is this many events behind, no thread is stopped for more.
const MAX_EVENTS: usize = 2048;

pub(super) struct Outbox {
    events: Shared<Vec<Event<Capture>>>,
    /// The names of the programs that were left unsampled.
    left_alone: Shared<BTreeMap<Reason, BTreeSet<String>>>,
    pub(super) stops: Stops,
    /// Rung when the events should be taken before their turn.
    pub(super) bell: Bell,
    is_closed: AtomicBool,
}

impl Outbox {
    pub(super) fn new(stops: Stops) -> io::Result<Self> {
        let bell = Bell::new()?;
        let (events, left_alone, is_closed) = Default::default();
        Ok(Self { events, left_alone, stops, bell, is_closed })
    }

    pub(super) fn push(&self, event: Event<Capture>) {
        self.events.lock().push(event);
    }

    pub(super) fn is_full(&self) -> bool {
        self.events.lock().len() >= MAX_EVENTS
    }

    pub(super) fn take(&self) -> Vec<Event<Capture>> {
        self.bell.silence();
        std::mem::take(&mut self.events.lock())
    }

    /// Gives this time to the news of the waits that had begun by then. A look just after the end of
    /// the run may be the one that finds a long wait over.
    pub(super) fn backdate_waits(&self, time_ns: u64) {
        for event in self.events.lock().iter_mut() {
            if matches!(&event.kind, Kind::Waited(wait) if wait.start_ns <= time_ns) {
                event.time_ns = event.time_ns.min(Some(time_ns));
            }
        }
    }

    /// Tells the tracer's threads that the run has ended.
    pub(super) fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }

    pub(super) fn note_left_alone(&self, program: &str, reason: Reason) {
        self.left_alone.lock().entry(reason).or_default().insert(program.into());
    }

    pub(super) fn add_notes(&self, run: &mut Run) {
        for (reason, programs) in &*self.left_alone.lock() {
            run.warn(format!("Left unsampled: {} ({}).", first_few(programs), reason.text()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stream::{PastWait, Was};
    use crate::task::Task;

    #[test]
    fn only_a_wait_that_began_within_the_run_is_dated_back_into_it() {
        let outbox = Outbox::new(Stops::default()).unwrap();
        for (start_ns, time_ns) in [(10, 50), (10, 120), (110, 120)] {
            let wait = PastWait { start_ns, duration_ns: 5, was: Was::Caught };
            outbox.push(Event::new(time_ns, Task::leader(1), Kind::Waited(Box::new(wait))));
        }
        outbox.backdate_waits(100);
        let times: Vec<_> = outbox.take().iter().map(|event| event.time_ns).collect();
        assert_eq!(times, [50, 100, 120].map(Some));
    }
}
