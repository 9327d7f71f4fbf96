//! The clock that times passes.
#![allow(unsafe_code)]

/// Nanoseconds that run close to `CLOCK_MONOTONIC`. The collector corrects what drift remains.
///
/// The default is `CLOCK_MONOTONIC` itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    /// A reading of [`ticks`].
    pub base_ticks: u64,
    /// The time of that reading.
    pub base_ns: u64,
    /// Nanoseconds per 2^32 ticks, or 0 to use [`monotonic_ns`].
    pub scale: u64,
}

impl Clock {
    /// The time.
    #[inline]
    pub fn now(&self) -> u64 {
        self.by_counter().unwrap_or_else(monotonic_ns)
    }

    /// The time, if this clock runs on the time-stamp counter.
    #[inline(always)]
    pub fn by_counter(&self) -> Option<u64> {
        let ticks = (self.scale != 0).then(ticks)??;
        let elapsed = u128::from(ticks.wrapping_sub(self.base_ticks));
        Some(self.base_ns.wrapping_add(((elapsed * u128::from(self.scale)) >> 32) as u64))
    }
}

/// The processor's time-stamp counter, where it has one.
#[inline]
pub fn ticks() -> Option<u64> {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
    return Some(unsafe { std::arch::x86_64::_rdtsc() });
    #[cfg(not(target_arch = "x86_64"))]
    None
}

/// The machine's `CLOCK_MONOTONIC`, also inside a time namespace.
#[cfg(unix)]
pub fn monotonic_ns() -> u64 {
    // SAFETY: a `timespec` is plain integers, and the call writes only to it.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time);
        time
    };
    let own_ns = time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64;
    own_ns.wrapping_add_signed(-crate::time_namespace::offset_ns())
}

/// Nanoseconds since the first call.
#[cfg(not(unix))]
pub fn monotonic_ns() -> u64 {
    static FIRST: std::sync::OnceLock<std::time::Instant> = std::sync::OnceLock::new();
    FIRST.get_or_init(std::time::Instant::now).elapsed().as_nanos() as u64
}
