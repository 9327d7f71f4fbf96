//! RAPL energy through powercap, for hosts whose `power` PMU is missing or closed to this user.

use std::path::PathBuf;
use std::{fs, io};

use crate::sysfs::{self, Sysfs};

/// One package, or one part of it.
#[derive(Clone, Debug)]
pub(crate) struct Zone {
    /// perf's name for the same quantity.
    pub(crate) event: &'static str,
    counter: PathBuf,
    /// The counter starts again from zero after this value.
    range_uj: u64,
}

pub(crate) fn zones(sysfs: &Sysfs) -> Vec<Zone> {
    let class = sysfs.path("class/powercap");
    let has_cores = !is_amd(sysfs);
    let zone = |entry: String| {
        let directory = class.join(entry);
        let event = match sysfs::text(&directory.join("name"))?.split('-').next()? {
            "package" => "power/energy-pkg/",
            "core" if has_cores => "power/energy-cores/",
            "uncore" => "power/energy-gpu/",
            "dram" => "power/energy-ram/",
            "psys" => "power/energy-psys/",
            _ => return None,
        };
        let range_uj = sysfs::text(&directory.join("max_energy_range_uj"))?.parse().ok()?;
        Some(Zone { event, counter: directory.join("energy_uj"), range_uj })
    };
    // `intel-rapl-mmio` shows the same packages a second time.
    let entries = sysfs::entries(&class).into_iter();
    entries.filter(|entry| entry.starts_with("intel-rapl:")).filter_map(zone).collect()
}

/// On AMD's processors, and Hygon's, the zone `core` is one core and not all of them.
fn is_amd(sysfs: &Sysfs) -> bool {
    let processor = sysfs::text(&sysfs.path("devices/system/cpu/modalias")).unwrap_or_default();
    ["x86,ven0002", "x86,ven0009"].iter().any(|vendor| processor.contains(vendor))
}

impl Zone {
    fn read(&self) -> io::Result<u64> {
        fs::read_to_string(&self.counter)?.trim().parse().map_err(io::Error::other)
    }
}

/// The sum of some zones. It must be read at least once for each time that a zone wraps, which
/// takes minutes.
pub(crate) struct Meter {
    last: Vec<(Zone, u64)>,
    total_uj: u64,
}

impl Meter {
    pub(crate) fn open(zones: &[Zone]) -> io::Result<Self> {
        let last = zones.iter().map(|zone| Ok((zone.clone(), zone.read()?)));
        Ok(Self { last: last.collect::<io::Result<_>>()?, total_uj: 0 })
    }

    /// Microjoules since it was opened.
    pub(crate) fn read(&mut self) -> Option<u64> {
        for (zone, last) in &mut self.last {
            let now = zone.read().ok()?;
            let wrapped = || zone.range_uj.saturating_sub(*last) + now;
            self.total_uj += now.checked_sub(*last).unwrap_or_else(wrapped);
            *last = now;
        }
        Some(self.total_uj)
    }
}
