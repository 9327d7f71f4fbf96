//! Finding the file in which a just-in-time compiler names its code: `/tmp/perf-PID.map`.

use std::fs::File;
use std::time::{Duration, SystemTime};

use perfolio_symbols::open_regular;

use super::file::Origin;
use crate::procfs;

/// File times come from a coarser clock than ours.
const CLOCK_SLACK: Duration = Duration::from_millis(100);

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
    let written = file.metadata().ok()?.modified().ok()?.checked_add(CLOCK_SLACK)?;
    not_before.is_none_or(|limit| written >= limit).then_some(file)
}
