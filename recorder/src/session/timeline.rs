//! Putting events and counter readings in time order, and joining events to passes.

use hashbrown::HashSet;
use perfolio_bundle::Run;
use perfolio_instrument_host::Host;

use super::inputs::Inputs;
use crate::binary::Binaries;
use crate::counting::{Ledger, Snapshot, Switches};
use crate::shared::{Shared, SharedBuilder};
use crate::stream::{Event, Kind, Sorter, Task};

/// Readings wait their turn too, since some of their counts come from the events before them.
enum Item {
    Event(Event),
    Tick(Snapshot),
    Mark(String, Snapshot),
}

pub(super) struct Timeline<'a> {
    sorter: Sorter<Item>,
    pub(super) ledger: Ledger,
    switches: Switches,
    inputs: Inputs,
    host: &'a Shared<Option<Host>>,
    builder: &'a SharedBuilder,
    binaries: &'a mut Binaries,
    start_ns: u64,
    /// Events in their final order, for the pipeline to take.
    pub(super) ready: Vec<Event>,
    pub(super) samples: u64,
    /// Processes that have started and not ended.
    pub(super) processes: HashSet<i32>,
}

impl<'a> Timeline<'a> {
    pub(super) fn new(
        ledger: Ledger,
        host: &'a Shared<Option<Host>>,
        builder: &'a SharedBuilder,
        binaries: &'a mut Binaries,
        start_ns: u64,
    ) -> Self {
        let (switches, inputs, ready, samples, processes) = Default::default();
        Self {
            sorter: Sorter::new(),
            ledger,
            switches,
            inputs,
            host,
            builder,
            binaries,
            start_ns,
            ready,
            samples,
            processes,
        }
    }

    pub(super) fn push(&mut self, mut event: Event) {
        if let Kind::Map(mapping) = &mut event.kind {
            self.binaries.open(event.task.pid, mapping);
        }
        self.sorter.push(event.time_ns.unwrap_or(self.start_ns), Item::Event(event));
    }

    pub(super) fn tick(&mut self, snapshot: Snapshot) {
        self.sorter.push(self.start_ns + snapshot.time_ns, Item::Tick(snapshot));
    }

    pub(super) fn mark(&mut self, name: String, snapshot: Snapshot) {
        self.sorter.push(self.start_ns + snapshot.time_ns, Item::Mark(name, snapshot));
    }

    /// Without samples, only the passes that the program has entered make stacks.
    pub(super) fn has_passes(&self) -> bool {
        self.builder.lock().tables().stack_count() > 1
    }

    /// Settles everything up to a time, unless a checkpoint is busy with the instruments.
    pub(super) fn try_settle(&mut self, until_ns: u64) {
        if let Some(mut host) = self.host.try_lock() {
            self.settle_with(host.as_mut(), until_ns);
        }
    }

    /// Gives a run its counters, as if it ended with this snapshot.
    pub(super) fn fill(&mut self, run: &mut Run, mut end: Snapshot) {
        self.settle_with(self.host.lock().as_mut(), self.start_ns + end.time_ns);
        self.switches.complete(&self.ledger, &mut end);
        self.ledger.fill(run, &end);
        run.info.duration_ns = Some(end.time_ns);
    }

    fn settle_with(&mut self, mut host: Option<&mut Host>, until_ns: u64) {
        if let Some(host) = &mut host {
            host.poll(&mut self.builder.lock());
        }
        for item in self.sorter.take_until(until_ns) {
            match item {
                Item::Event(event) => self.settle_event(event, host.as_deref()),
                Item::Tick(mut snapshot) => {
                    self.switches.complete(&self.ledger, &mut snapshot);
                    self.ledger.tick(snapshot);
                }
                Item::Mark(name, mut snapshot) => {
                    self.switches.complete(&self.ledger, &mut snapshot);
                    let time_ns = self.start_ns + snapshot.time_ns;
                    self.ready.push(Event::new(time_ns, Task::default(), Kind::Boundary));
                    self.ledger.mark(name, snapshot);
                }
            }
        }
        if let Some(host) = host {
            host.forget_before(until_ns);
        }
    }

    fn settle_event(&mut self, mut event: Event, host: Option<&Host>) {
        self.switches.handle(&event);
        let (task, time_ns) = (event.task, event.time_ns.unwrap_or(0));
        match event.kind {
            Kind::Sample(_) => self.samples += 1,
            Kind::Fork { .. } if task.is_leader() => _ = self.processes.insert(task.pid),
            Kind::Exit if task.is_leader() => _ = self.processes.remove(&task.pid),
            _ => {}
        }
        if let (Kind::Sample(_) | Kind::SwitchOut { .. }, Some(host)) = (&event.kind, host) {
            event.pass = host.pass_at(task.pid as u32, task.tid as u32, time_ns);
        }
        let input = self.inputs.handle(&event);
        self.ready.extend([event].into_iter().chain(input));
    }
}
