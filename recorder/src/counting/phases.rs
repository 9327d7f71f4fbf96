//! Entering snapshots into the ledger, in step with the events.
//!
//! Some counts are worked out from the events before a snapshot, and events are put in order a
//! little after they happen. So a snapshot waits here until the events have caught up with it.

use std::collections::VecDeque;

use perfolio_bundle::Run;

use super::counts::Snapshot;
use super::ledger::Ledger;
use super::switches::Switches;
use crate::stream::Event;

pub(crate) struct PhaseCounts {
    ledger: Ledger,
    switches: Switches,
    /// In time order, each with the name of its mark if it ends a phase.
    waiting: VecDeque<(Snapshot, Option<String>)>,
    start_ns: u64,
}

impl PhaseCounts {
    pub(crate) fn new(ledger: Ledger, start_ns: u64) -> Self {
        Self { ledger, switches: Switches::default(), waiting: VecDeque::new(), start_ns }
    }

    /// How often the time series wants a snapshot.
    pub(crate) fn interval_ns(&self) -> u64 {
        self.ledger.interval_ns()
    }

    /// Adds a point to the time series.
    pub(crate) fn tick(&mut self, snapshot: Snapshot) {
        self.waiting.push_back((snapshot, None));
    }

    /// Ends a phase.
    pub(crate) fn mark(&mut self, name: String, snapshot: Snapshot) {
        self.waiting.push_back((snapshot, Some(name)));
    }

    /// Takes events in time order.
    pub(crate) fn observe<S>(&mut self, event: &Event<S>) {
        if event.is_switch() {
            self.catch_up(event.time_ns.unwrap_or(0).saturating_sub(1));
            self.switches.handle(event);
        }
    }

    /// Says that every event up to this time has been observed.
    pub(crate) fn catch_up(&mut self, until_ns: u64) {
        while let Some((mut snapshot, mark)) =
            self.waiting.pop_front_if(|(snapshot, _)| self.start_ns + snapshot.time_ns <= until_ns)
        {
            self.switches.complete(&self.ledger, &mut snapshot);
            match mark {
                Some(name) => self.ledger.mark(name, snapshot),
                None => self.ledger.tick(snapshot),
            }
        }
    }

    /// Gives a run its counters, as if it ended with this snapshot.
    pub(crate) fn fill(&self, run: &mut Run, mut end: Snapshot) {
        self.switches.complete(&self.ledger, &mut end);
        self.ledger.fill(run, &end);
    }
}
