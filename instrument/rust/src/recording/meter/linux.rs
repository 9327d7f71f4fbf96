//! Reading the calling thread's counters.
//!
//! The hardware events are one `perf_event` group, which a system call reads. That works on every
//! architecture, and since the events count only user mode, the kernel's work is not in them.
#![allow(unsafe_code)]

use std::ffi::c_int;

use perfolio_instrument_layout::v1;

/// In the order of [`v1::PASS_COUNTERS`]; `None` for what cannot be counted.
pub(super) type Counts = [Option<u64>; v1::PASS_COUNTERS];

/// The position in [`Counts`] of the first hardware event.
const FIRST_HARDWARE: usize = 2;
/// perf's codes for instructions, cycles, cache misses and branch misses.
const HARDWARE_EVENTS: [u64; 4] = [1, 0, 3, 5];
/// Programs expect low descriptors to be theirs, so ours are moved up to here.
const LOWEST_DESCRIPTOR: u64 = 512;

// From `linux/perf_event.h`.
const PINNED: u64 = 1 << 2;
const EXCLUDE_KERNEL_AND_HYPERVISOR: u64 = 1 << 5 | 1 << 6;
const FORMAT_GROUP_WITH_TIMES: u64 = 1 | 1 << 1 | 1 << 3;
const FLAG_CLOSE_ON_EXEC: libc::c_ulong = 1 << 3;
/// `PERF_EVENT_IOC_ID`, as x86-64, Arm and RISC-V encode it.
const IOCTL_ID: u32 = 0x8008_2407;

/// The first version of `perf_event_attr`, which every kernel takes.
#[repr(C)]
#[derive(Default)]
struct Attributes {
    kind: u32,
    size: u32,
    config: u64,
    sample_period: u64,
    sample_type: u64,
    read_format: u64,
    flags: u64,
    unused: [u64; 2],
}

pub(super) struct Meter {
    /// The leader first. It is empty without a PMU, and once the events have failed.
    events: Vec<Event>,
}

impl Meter {
    pub(super) fn open() -> Self {
        keeping_errno(|| {
            let mut events: Vec<Event> = Vec::new();
            for (at, code) in HARDWARE_EVENTS.into_iter().enumerate() {
                events.extend(Event::open(code, FIRST_HARDWARE + at, events.first()));
            }
            Self { events }
        })
    }

    /// For the start of a stretch. The most exact counters are read last.
    pub(super) fn read_at_start(&mut self) -> Counts {
        let mut counts = Counts::default();
        counts[1] = page_faults();
        counts[0] = cpu_time_ns();
        self.read_hardware(&mut counts);
        counts
    }

    /// For the end of a stretch. The most exact counters are read first.
    pub(super) fn read_at_stop(&mut self) -> Counts {
        let mut counts = Counts::default();
        self.read_hardware(&mut counts);
        counts[0] = cpu_time_ns();
        counts[1] = page_faults();
        counts
    }

    fn read_hardware(&mut self, counts: &mut Counts) {
        let Some(leader) = self.events.first() else { return };
        // The number of events, the times for which they were enabled and counting, and their values.
        let mut words = [0u64; 3 + HARDWARE_EVENTS.len()];
        let is_read = keeping_errno(|| {
            // SAFETY: the pointer and the length are those of `words`.
            leader.is_ours()
                && unsafe {
                    libc::read(leader.descriptor, words.as_mut_ptr().cast(), size_of_val(&words))
                } > 0
        });
        let [count, enabled_ns, counting_ns, values @ ..] = words;
        // Counts with gaps, as on a core of another kind, would be too low.
        if !is_read
            || count != self.events.len() as u64
            || counting_ns < enabled_ns - enabled_ns / 1000
        {
            return self.events.clear();
        }
        for (event, value) in self.events.iter().zip(values) {
            counts[event.position] = Some(value);
        }
    }
}

/// One open event.
struct Event {
    descriptor: c_int,
    /// The kernel's number for it.
    id: u64,
    /// Its position in [`Counts`].
    position: usize,
}

impl Event {
    fn open(code: u64, position: usize, leader: Option<&Self>) -> Option<Self> {
        // Elsewhere the flags' bits and the ioctl's number differ.
        let is_known =
            cfg!(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "riscv64"));
        (is_known && cfg!(target_endian = "little")).then_some(())?;
        let attributes = Attributes {
            size: size_of::<Attributes>() as u32,
            config: code,
            read_format: FORMAT_GROUP_WITH_TIMES,
            // A pinned group is never made to take turns with the collector's own events.
            flags: EXCLUDE_KERNEL_AND_HYPERVISOR | if leader.is_none() { PINNED } else { 0 },
            ..Attributes::default()
        };
        let (this_thread, any_cpu, group) = (0, -1, leader.map_or(-1, |leader| leader.descriptor));
        // SAFETY: the attributes are live, and as long as they say.
        let opened = unsafe {
            libc::syscall(
                libc::SYS_perf_event_open,
                &raw const attributes,
                this_thread,
                any_cpu,
                group,
                FLAG_CLOSE_ON_EXEC,
            )
        };
        let descriptor = moved_up(c_int::try_from(opened).ok().filter(|it| *it >= 0)?)?;
        let Some(id) = id_of(descriptor) else {
            close(descriptor);
            return None;
        };
        Some(Self { descriptor, id, position })
    }

    /// A program may close descriptors that it does not know, and get the number again for a file.
    fn is_ours(&self) -> bool {
        id_of(self.descriptor) == Some(self.id)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if keeping_errno(|| self.is_ours()) {
            close(self.descriptor);
        }
    }
}

/// Replaces a descriptor with a higher one. It gives up before the program would run short of them.
fn moved_up(descriptor: c_int) -> Option<c_int> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live value.
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) };
    #[allow(clippy::useless_conversion, reason = "the limit has 32 bits on some targets")]
    let limit = u64::from(limit.rlim_cur);
    let lowest = LOWEST_DESCRIPTOR.min(limit / 2) as c_int;
    // SAFETY: the call takes no pointer.
    let moved = unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, lowest) };
    close(descriptor);
    if u64::try_from(moved).ok()? > limit / 4 * 3 {
        close(moved);
        return None;
    }
    Some(moved)
}

fn id_of(descriptor: c_int) -> Option<u64> {
    let mut id = 0u64;
    // SAFETY: this request writes one `u64`, and anything but an event refuses it.
    (unsafe { libc::ioctl(descriptor, IOCTL_ID as _, &raw mut id) } == 0).then_some(id)
}

fn close(descriptor: c_int) {
    // SAFETY: the callers own the descriptor, and do not use it again.
    unsafe { libc::close(descriptor) };
}

/// A pass may end between a program's failed call and its look at `errno`.
fn keeping_errno<R>(act: impl FnOnce() -> R) -> R {
    // SAFETY: it is the place of this thread's `errno`, which lives as long as the thread.
    unsafe {
        let before = *libc::__errno_location();
        let result = act();
        *libc::__errno_location() = before;
        result
    }
}

fn cpu_time_ns() -> Option<u64> {
    // SAFETY: all zeros is a valid `timespec`, and the pointer is to it.
    let (status, time) = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        (libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time), time)
    };
    (status == 0).then(|| time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}

fn page_faults() -> Option<u64> {
    // SAFETY: all zeros is a valid `rusage`, and the pointer is to it.
    let (status, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::getrusage(libc::RUSAGE_THREAD, &mut usage), usage)
    };
    (status == 0).then(|| usage.ru_minflt as u64 + usage.ru_majflt as u64)
}
