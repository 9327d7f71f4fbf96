//! The counted events of a recording, on every CPU.

use std::fs::File;
use std::io;
use std::time::Duration;

use perfolio_bundle::{Counter, Usage};

use super::open::{self, Scope};
use crate::catalog::{Encoding, EventSpec, Modes, generic};
use crate::counting::{Count, Family, Gauge, GaugeKind, Ledger, Quantity, Snapshot};
use crate::powercap::Meter;

/// File descriptors that counters leave free for binaries and the bundle.
const RESERVED_FILES: usize = 12;

/// How a gauge is read.
enum Reader {
    /// One event for each attached thread.
    Perf(Vec<Option<perf_event::Counter>>),
    Energy(Meter),
    SwitchRecords,
    Family(Quantity),
}

pub(crate) struct CounterSet {
    scope: Scope,
    /// Whether the kernel may be watched, or why nothing may.
    access: Result<bool, String>,
    has_switch_records: bool,
    /// What counts CPU time, faults and switches if the kernel refuses their events.
    family: Option<Family>,
    counters: Vec<Counter>,
    gauges: Vec<Gauge>,
    readers: Vec<Reader>,
}

impl CounterSet {
    /// An event that cannot be counted is kept, with the reason.
    pub(crate) fn open(
        specs: &[EventSpec],
        scope: &Scope,
        access: Result<bool, String>,
        has_switch_records: bool,
        family: Option<Family>,
    ) -> Self {
        let _reserved: Vec<_> = (0..RESERVED_FILES).map(|_| File::open("/")).collect();
        let (counters, gauges, readers) = Default::default();
        let mut set = Self {
            scope: scope.clone(),
            access,
            has_switch_records,
            family,
            counters,
            gauges,
            readers,
        };
        for spec in in_opening_order(specs) {
            let unavailable = set.add(spec).err();
            if unavailable.is_none() || !spec.is_optional {
                set.counters
                    .push(Counter { unavailable, ..Counter::new(&spec.name, spec.unit.clone()) });
            }
        }
        set
    }

    pub(crate) fn into_counters(self) -> Vec<Counter> {
        self.counters
    }

    /// Starts what does not start with the command, and gives the ledger for its snapshots.
    pub(crate) fn start(&mut self) -> io::Result<Ledger> {
        for (gauge, reader) in self.gauges.iter().zip(&mut self.readers) {
            if let Reader::Perf(events) = reader
                && (gauge.kind == GaugeKind::OfCpu || !self.scope.starts_itself())
            {
                events.iter_mut().flatten().try_for_each(perf_event::Counter::enable)?;
            }
        }
        let start = self.read(0);
        Ok(Ledger::new(self.counters.clone(), self.gauges.clone(), start))
    }

    pub(crate) fn read(&mut self, time_ns: u64) -> Snapshot {
        let uses_family = self.readers.iter().any(|reader| matches!(reader, Reader::Family(_)));
        if let (true, Some(family)) = (uses_family, &mut self.family) {
            family.update();
        }
        let read = |reader: &mut Reader| match reader {
            Reader::Perf(events) => {
                events.iter_mut().flatten().try_fold(Count::default(), add_event)
            }
            Reader::Energy(meter) => meter.read().map(Count::exact),
            Reader::SwitchRecords => None,
            Reader::Family(quantity) => Some(Count::exact(self.family.as_ref()?.total(*quantity))),
        };
        Snapshot { time_ns, counts: self.readers.iter_mut().map(read).collect() }
    }

    /// Says that the command has been waited for, so that `/proc` no longer tells of it.
    pub(crate) fn command_ended(&mut self, usage: &Usage) {
        if let Some(family) = &mut self.family {
            family.end(usage);
        }
    }

    /// Adds all of an event's gauges, or none.
    fn add(&mut self, spec: &EventSpec) -> Result<(), String> {
        let derived = match spec.name.as_str() {
            _ if self.access != Ok(false) || !self.has_switch_records => None,
            "context-switches" => Some(GaugeKind::Switches),
            "cpu-migrations" => Some(GaugeKind::Migrations),
            _ => None,
        };
        if let Some(kind) = derived {
            for (cpu, _) in &spec.cpus {
                self.push(Some(*cpu), kind, None, Reader::SwitchRecords);
            }
            return Ok(());
        }
        let opened = self.add_perf(spec);
        if let (Err(_), Some(_), Some(quantity)) =
            (&opened, &self.family, Quantity::of_event(&spec.name))
        {
            self.push(None, GaugeKind::Exact, None, Reader::Family(quantity));
            return Ok(());
        }
        if spec.zones.is_empty() || opened.is_ok() && !spec.cpus.is_empty() {
            return opened;
        }
        let meter = Meter::open(&spec.zones).map_err(|error| format!("powercap: {error}"))?;
        self.push(None, GaugeKind::Exact, None, Reader::Energy(meter));
        Ok(())
    }

    fn add_perf(&mut self, spec: &EventSpec) -> Result<(), String> {
        let modes = open::modes(spec, self.access.clone()?)?;
        let mut opened = Vec::new();
        for &(cpu, encoding) in &spec.cpus {
            let events = self.open_on(spec, cpu, encoding, modes).map_err(|error| {
                if modes == Modes::User && error.raw_os_error() == Some(libc::EINVAL) {
                    return "it cannot be counted in user mode alone".into();
                }
                open::explain(&error)
            })?;
            let kind = if !spec.is_hardware() {
                GaugeKind::Exact
            } else if spec.is_system_wide || matches!(self.scope, Scope::System) {
                GaugeKind::OfCpu
            } else {
                GaugeKind::OfTask {
                    clock: self.gauge_of("task-clock", cpu).ok_or("it needs task-clock")?,
                }
            };
            opened.push((cpu, kind, events));
        }
        for (cpu, kind, events) in opened {
            self.push(Some(cpu), kind, spec.factor, Reader::Perf(events));
        }
        Ok(())
    }

    /// The two events of a ratio share a group where they fit one, to be multiplexed together.
    fn open_on(
        &mut self,
        spec: &EventSpec,
        cpu: u32,
        encoding: Encoding,
        modes: Modes,
    ) -> io::Result<Vec<Option<perf_event::Counter>>> {
        let mut builder = open::builder(encoding, modes);
        let leader = generic::partner(&spec.name).and_then(|name| self.gauge_of(&name, cpu));
        if let Some(Reader::Perf(leaders)) = leader.map(|gauge| &mut self.readers[gauge])
            && let Ok(events) = self.scope.open(&mut builder, cpu, leaders)
        {
            return Ok(events);
        }
        let scope = if spec.is_system_wide { &Scope::System } else { &self.scope };
        scope.open(&mut builder, cpu, &mut [])
    }

    fn gauge_of(&self, event: &str, cpu: u32) -> Option<usize> {
        let counter = self.counters.iter().position(|counter| counter.event == event)?;
        self.gauges.iter().position(|gauge| gauge.counter == counter && gauge.cpu == Some(cpu))
    }

    fn push(&mut self, cpu: Option<u32>, kind: GaugeKind, factor: Option<f64>, reader: Reader) {
        self.gauges.push(Gauge { counter: self.counters.len(), cpu, kind, factor });
        self.readers.push(reader);
    }
}

/// Keeps the order, but moves each group's leader before its member.
fn in_opening_order(specs: &[EventSpec]) -> Vec<&EventSpec> {
    let mut ordered: Vec<&EventSpec> = Vec::new();
    for spec in specs {
        let partner = generic::partner(&spec.name);
        let leader = specs.iter().find(|other| Some(&other.name) == partner.as_ref());
        for next in leader.into_iter().chain([spec]) {
            if ordered.iter().all(|placed| placed.name != next.name) {
                ordered.push(next);
            }
        }
    }
    ordered
}

fn add_event(sum: Count, event: &mut perf_event::Counter) -> Option<Count> {
    let data = event.read_full().ok()?;
    let nanoseconds = |time: Option<Duration>| time.map(|time| time.as_nanos() as u64);
    Some(Count {
        value: sum.value.wrapping_add(data.count()),
        enabled_ns: sum.enabled_ns + nanoseconds(data.time_enabled())?,
        running_ns: sum.running_ns + nanoseconds(data.time_running())?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::{Catalog, EventChoice};
    use crate::sysfs::Sysfs;

    #[test]
    fn the_two_events_of_each_ratio_are_opened_side_by_side() {
        let named = ["LLC-load-misses,LLC-loads".to_owned()];
        let (sysfs, _files) = Sysfs::fixture(&[("devices/system/cpu/online", "0")]);
        let specs = EventChoice::new(&Catalog::new(&sysfs), &named).unwrap().counted;
        let names: Vec<_> =
            in_opening_order(&specs).iter().map(|spec| spec.name.as_str()).collect();
        assert_eq!(names[4..8], ["cycles", "instructions", "cache-references", "cache-misses"]);
        assert_eq!(names[8..], ["branches", "branch-misses", "LLC-loads", "LLC-load-misses"]);
    }

    #[test]
    fn powercap_gives_energy_per_phase_even_where_perf_event_is_forbidden() {
        let counter = "class/powercap/intel-rapl:0/energy_uj";
        let (sysfs, _files) = Sysfs::fixture(&[
            ("class/powercap/intel-rapl:0/name", "package-0"),
            ("class/powercap/intel-rapl:0/max_energy_range_uj", "1000"),
            (counter, "700"),
        ]);
        let specs = EventChoice::new(&Catalog::new(&sysfs), &[]).unwrap().counted;
        let mut set =
            CounterSet::open(&specs, &Scope::System, Err("forbidden".into()), false, None);
        let mut ledger = set.start().unwrap();
        std::fs::write(sysfs.path(counter), "950").unwrap();
        ledger.mark("parsed".into(), set.read(1));
        std::fs::write(sysfs.path(counter), "20").unwrap();
        let mut run = perfolio_bundle::Run::default();
        ledger.fill(&mut run, &set.read(2));

        let readings: Vec<_> = run.counters.phases.iter().map(|phase| phase.readings[0]).collect();
        assert_eq!([readings[0].value, readings[1].value], [Some(250), Some(70)]);
        assert_eq!(run.counters.events[readings[0].counter as usize].event, "power/energy-pkg/");
        assert_eq!(run.counters.events[0].unavailable.as_deref(), Some("forbidden"));
    }
}
