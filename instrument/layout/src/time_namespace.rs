//! How far this process's `CLOCK_MONOTONIC` is from the machine's.
//!
//! A time namespace shifts the clock for its processes, but not the times that the kernel puts on
//! samples. So all times are those of the machine. Nothing here allocates, since instruments may be
//! used inside an allocator.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicI64, Ordering};

const NOT_READ: i64 = i64::MIN;
static OFFSET_NS: AtomicI64 = AtomicI64::new(NOT_READ);

/// What this process's clock is ahead by.
pub(crate) fn offset_ns() -> i64 {
    let mut offset_ns = OFFSET_NS.load(Ordering::Relaxed);
    if offset_ns == NOT_READ {
        offset_ns = read().unwrap_or(0);
        OFFSET_NS.store(offset_ns, Ordering::Relaxed);
    }
    offset_ns
}

fn read() -> Option<i64> {
    // The file tells of the namespace that children get, which is usually ours.
    let namespace = |path| fs::metadata(path).ok().map(|found| found.ino());
    if namespace("/proc/self/ns/time")? != namespace("/proc/self/ns/time_for_children")? {
        return None;
    }
    let mut bytes = [0; 256];
    let count = File::open("/proc/self/timens_offsets").ok()?.read(&mut bytes).ok()?;
    // Its first line is the clock's name, then seconds, then nanoseconds.
    let mut numbers = str::from_utf8(&bytes[..count]).ok()?.split_whitespace().skip(1);
    let (seconds, nanoseconds): (i64, i64) =
        (numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?);
    seconds.checked_mul(1_000_000_000)?.checked_add(nanoseconds)
}
