//! Tracepoints, named `subsystem:event`.

use std::fs;
use std::path::PathBuf;

use super::{Encoding, generic};
use crate::sysfs::{self, Sysfs};

pub(super) struct Tracepoints(PathBuf);

impl Tracepoints {
    /// Fails with the reason why none can be named.
    pub(super) fn find(sysfs: &Sysfs) -> Result<Self, &'static str> {
        let places =
            ["kernel/tracing/events", "kernel/debug/tracing/events"].map(|at| sysfs.path(at));
        if let Some(readable) = places.iter().find(|place| fs::read_dir(place).is_ok()) {
            return Ok(Self(readable.clone()));
        }
        Err(match fs::read_dir(&places[0]) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                "tracefs is not mounted at /sys/kernel/tracing"
            }
            _ => "this user may not read /sys/kernel/tracing",
        })
    }

    pub(super) fn encode(&self, name: &str) -> Option<Encoding> {
        let id = sysfs::text(&self.0.join(name.replacen(':', "/", 1)).join("id"))?;
        Some(Encoding::new(generic::TRACEPOINT, id.parse().ok()?))
    }

    pub(super) fn names(&self) -> Vec<String> {
        let events = |subsystem: String| {
            let directory = self.0.join(&subsystem);
            let names = sysfs::entries(&directory).into_iter();
            let events = names.filter(move |name| directory.join(name).is_dir());
            events.map(move |name| format!("{subsystem}:{name}"))
        };
        sysfs::entries(&self.0).into_iter().flat_map(events).collect()
    }
}
