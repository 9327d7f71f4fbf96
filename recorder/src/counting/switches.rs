//! Context switches and migrations for a user who may not count them: both happen in the kernel,
//! so their counters would read zero, but the records of switches reach everyone.

use hashbrown::HashMap;

use super::counts::{Count, GaugeKind, Snapshot};
use super::ledger::Ledger;
use crate::stream::{Event, Kind};

#[derive(Default)]
pub(crate) struct Switches {
    /// By the CPU that was left.
    switches: HashMap<u32, u64>,
    /// By the CPU that was reached.
    migrations: HashMap<u32, u64>,
    last_cpu: HashMap<i32, u32>,
}

impl Switches {
    /// Takes events in time order.
    pub(crate) fn handle<S>(&mut self, event: &Event<S>) {
        let Some(cpu) = event.cpu else { return };
        match event.kind {
            Kind::SwitchOut { .. } => {
                *self.switches.entry(cpu).or_default() += 1;
                self.last_cpu.insert(event.task.tid, cpu);
            }
            Kind::SwitchIn
                if self.last_cpu.remove(&event.task.tid).is_some_and(|last| last != cpu) =>
            {
                *self.migrations.entry(cpu).or_default() += 1;
            }
            _ => {}
        }
    }

    /// Fills in the gauges that are worked out here.
    pub(crate) fn complete(&self, ledger: &Ledger, snapshot: &mut Snapshot) {
        for (gauge, count) in ledger.gauges.iter().zip(&mut snapshot.counts) {
            let by_cpu = match gauge.kind {
                GaugeKind::Switches => &self.switches,
                GaugeKind::Migrations => &self.migrations,
                _ => continue,
            };
            *count = gauge.cpu.map(|cpu| Count::exact(by_cpu.get(&cpu).copied().unwrap_or(0)));
        }
    }
}
