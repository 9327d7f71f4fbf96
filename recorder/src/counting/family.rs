//! CPU time, faults and switches of a process and its descendants, where `perf_event` is refused.
//!
//! The kernel adds a child's CPU time and faults to its parent's once that has waited for it, so the
//! sum over the living processes holds the ended ones too. Switches are kept for each thread only:
//! those since a thread was last read are missing until the command ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hashbrown::HashMap;
use perfolio_bundle::Usage;

use crate::accounting::{self, Status};
use crate::procfs;

/// What can be counted in this way.
#[derive(Clone, Copy)]
pub(crate) enum Quantity {
    CpuTime,
    Faults,
    Switches,
}

impl Quantity {
    pub(crate) fn of_event(name: &str) -> Option<Self> {
        match name {
            "task-clock" => Some(Self::CpuTime),
            "page-faults" => Some(Self::Faults),
            "context-switches" => Some(Self::Switches),
            _ => None,
        }
    }
}

/// How often the tracer has stopped a thread. Each stop is a switch that is not the program's own.
#[derive(Clone, Default)]
pub(crate) struct Stops(Arc<AtomicU64>);

impl Stops {
    pub(crate) fn add_one(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

pub(crate) struct Family {
    /// `None` once it has been waited for.
    root: Option<i32>,
    stops: Stops,
    cpu_ns: u64,
    faults: u64,
    /// Without the tracer's stops.
    switches: u64,
    /// With them.
    all_switches: u64,
    switches_by_thread: HashMap<i32, u64>,
}

impl Family {
    pub(crate) fn new(root: i32, stops: Stops) -> Self {
        let (cpu_ns, faults, switches, all_switches, switches_by_thread) = Default::default();
        Self { root: Some(root), stops, cpu_ns, faults, switches, all_switches, switches_by_thread }
    }

    /// As of the last update.
    pub(crate) fn total(&self, quantity: Quantity) -> u64 {
        match quantity {
            Quantity::CpuTime => self.cpu_ns,
            Quantity::Faults => self.faults,
            Quantity::Switches => self.switches,
        }
    }

    pub(crate) fn update(&mut self) {
        let (mut cpu_ns, mut faults) = (0, 0);
        let earlier = std::mem::take(&mut self.switches_by_thread);
        // A parent is read before its children, so that one that ends meanwhile is not counted twice.
        let mut unread = Vec::from_iter(self.root);
        while let Some(pid) = unread.pop() {
            let own = accounting::cpu_ns_and_faults(pid).unwrap_or_default();
            cpu_ns += own.0;
            faults += own.1;
            for task in procfs::threads(pid) {
                let children = accounting::children(task).into_iter();
                unread.extend(children.filter(|child| *child as u32 != std::process::id()));
                if let Some(switches) = Status::read(task).and_then(|status| status.switches()) {
                    self.all_switches +=
                        switches.saturating_sub(*earlier.get(&task.tid).unwrap_or(&0));
                    self.switches_by_thread.insert(task.tid, switches);
                }
            }
        }
        self.raise_to(cpu_ns, faults);
    }

    /// Takes the exact totals that the kernel gives when the command is waited for.
    pub(crate) fn end(&mut self, usage: &Usage) {
        self.root = None;
        self.all_switches = usage.voluntary_switches + usage.involuntary_switches;
        self.raise_to(usage.cpu_ns(), usage.minor_faults + usage.major_faults);
    }

    /// A sum may dip for a moment while a child passes to its parent, but a counter never falls.
    fn raise_to(&mut self, cpu_ns: u64, faults: u64) {
        self.cpu_ns = self.cpu_ns.max(cpu_ns);
        self.faults = self.faults.max(faults);
        let stops = self.stops.0.load(Ordering::Relaxed);
        self.switches = self.switches.max(self.all_switches.saturating_sub(stops));
    }
}
