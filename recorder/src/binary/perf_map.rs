//! Finding the file in which a just-in-time compiler names its code: `/tmp/perf-PID.map`.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::time::{Duration, SystemTime};

use perfolio_symbols::open_regular;
use rustix::process::{Resource, getrlimit};

use super::file::Origin;
use crate::procfs;

/// File times come from a coarser clock than ours.
const CLOCK_SLACK: Duration = Duration::from_millis(100);
/// A map stays open while its process runs. This many descriptors are left for all else: marks,
/// `/proc`, binaries and the bundle.
const SPARE_DESCRIPTORS: u64 = 64;

/// A map last written before `not_before` was left by an earlier process with the same id.
pub(crate) fn open_perf_map(
    pid: i32,
    origin: Origin,
    not_before: Option<SystemTime>,
) -> Option<File> {
    let path = match (origin == Origin::Live).then(|| procfs::own_pid(pid)).flatten() {
        Some(own) => procfs::path(procfs::living_thread(pid), &format!("root/tmp/perf-{own}.map")),
        None => format!("/tmp/perf-{pid}.map").into(),
    };
    let file = open_regular(&path).ok()?;
    // A new descriptor has the lowest free number, so at least that many are open.
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    if file.as_raw_fd() as u64 + SPARE_DESCRIPTORS.min(limit / 4) >= limit {
        return None;
    }
    let written = file.metadata().ok()?.modified().ok()?.checked_add(CLOCK_SLACK)?;
    not_before.is_none_or(|limit| written >= limit).then_some(file)
}
