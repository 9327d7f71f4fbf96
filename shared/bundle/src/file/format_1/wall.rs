//! The section of processes and of the wall clock. **Its shape is frozen.**

use serde::{Deserialize, Serialize};

use crate::file::codec::Codec;
use crate::file::shape::{List, Shape};
use crate::{Process, Stretch, WallClock};

pub(super) const WALL_CLOCK: Codec = Codec {
    tag: *b"PROC",
    write: |bundle, out| out.per_run::<StoredClock>(bundle, |run| &run.wall),
    read: |mut input, bundle| input.per_run::<StoredClock>(bundle, |run| &mut run.wall),
};

#[derive(Serialize, Deserialize)]
struct StoredClock<'a> {
    #[serde(borrow)]
    processes: List<'a, StoredProcess<'a>>,
    cpus: u32,
    busy: Vec<u32>,
    #[serde(borrow)]
    stretches: List<'a, StoredStretch<'a>>,
}

#[derive(Serialize, Deserialize)]
struct StoredProcess<'a> {
    name: &'a str,
    pid: i64,
    parent: Option<u32>,
    start_ns: u64,
    duration_ns: u64,
    cpu_ns: Option<u64>,
    wall_share_ns: Option<u64>,
    max_rss_bytes: Option<u64>,
    is_critical: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredStretch<'a> {
    start_ns: u64,
    duration_ns: u64,
    wanted_ns: u64,
    slept_ns: u64,
    lost_ns: u64,
    process: Option<u32>,
    process_ns: u64,
    #[serde(borrow)]
    wait: Option<&'a str>,
}

impl<'a> Shape<'a> for StoredClock<'a> {
    type Model = WallClock;

    fn from_model(model: &'a WallClock) -> Self {
        let WallClock { ref processes, cpus, ref busy, ref stretches } = *model;
        Self {
            processes: List::of(processes),
            cpus,
            busy: busy.clone(),
            stretches: List::of(stretches),
        }
    }

    fn into_model(self) -> WallClock {
        let Self { processes, cpus, busy, stretches } = self;
        WallClock {
            processes: processes.into_model(),
            cpus,
            busy,
            stretches: stretches.into_model(),
        }
    }
}

impl<'a> Shape<'a> for StoredProcess<'a> {
    type Model = Process;

    fn from_model(model: &'a Process) -> Self {
        let Process {
            ref name,
            pid,
            parent,
            start_ns,
            duration_ns,
            cpu_ns,
            wall_share_ns,
            max_rss_bytes,
            is_critical,
        } = *model;
        Self {
            name,
            pid,
            parent,
            start_ns,
            duration_ns,
            cpu_ns,
            wall_share_ns,
            max_rss_bytes,
            is_critical,
        }
    }

    fn into_model(self) -> Process {
        let Self {
            name,
            pid,
            parent,
            start_ns,
            duration_ns,
            cpu_ns,
            wall_share_ns,
            max_rss_bytes,
            is_critical,
        } = self;
        let name = name.to_owned();
        Process {
            name,
            pid,
            parent,
            start_ns,
            duration_ns,
            cpu_ns,
            wall_share_ns,
            max_rss_bytes,
            is_critical,
        }
    }
}

impl<'a> Shape<'a> for StoredStretch<'a> {
    type Model = Stretch;

    fn from_model(model: &'a Stretch) -> Self {
        let Stretch {
            start_ns,
            duration_ns,
            wanted_ns,
            slept_ns,
            lost_ns,
            process,
            process_ns,
            ref wait,
        } = *model;
        let wait = wait.as_deref();
        Self { start_ns, duration_ns, wanted_ns, slept_ns, lost_ns, process, process_ns, wait }
    }

    fn into_model(self) -> Stretch {
        let Self { start_ns, duration_ns, wanted_ns, slept_ns, lost_ns, process, process_ns, wait } =
            self;
        let wait = wait.map(str::to_owned);
        Stretch { start_ns, duration_ns, wanted_ns, slept_ns, lost_ns, process, process_ns, wait }
    }
}
