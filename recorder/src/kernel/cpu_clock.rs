//! The CPU time of another process.
#![allow(unsafe_code)]

/// That of all its threads, the ended ones too. `None` once the process has been waited for.
pub(crate) fn process_cpu_ns(pid: i32) -> Option<u64> {
    let mut clock = 0;
    // SAFETY: all zeros is a valid `timespec`, and each call writes only to the value it is given.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        let is_read = libc::clock_getcpuclockid(pid, &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0;
        is_read.then_some(time)
    }?;
    Some(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}
