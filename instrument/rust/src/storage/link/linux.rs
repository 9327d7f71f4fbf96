//! The link to the collector: the file that both share, and the socket for phase marks.
//!
//! No descriptor is kept, since programs close those that they do not know. The file is opened again
//! whenever a thread needs more of it.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Read};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use perfolio_instrument_layout::v1::{self, header, slot};
use perfolio_instrument_layout::{Clock, DIRECTORY_VARIABLE, monotonic_ns};

use super::{Region, Words};

/// How long a mark waits for a collector that is stopped or stuck.
const MARK_PATIENCE_NS: u64 = 2_000_000_000;
/// After that, marks are left out for this long, so that the program does not wait at each.
const MARK_PAUSE_NS: u64 = 10_000_000_000;

pub(crate) struct Link {
    /// Marks before this time are left out.
    marks_resume_ns: AtomicU64,
    directory: PathBuf,
    header: Words,
}

impl Link {
    pub(crate) fn find() -> Option<&'static Self> {
        // SAFETY: the call takes no pointer.
        let privileged = unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
        let directory = std::env::var_os(DIRECTORY_VARIABLE).filter(|_| !privileged)?;
        let mut link =
            Self { marks_resume_ns: AtomicU64::new(0), directory: directory.into(), header: &[] };
        let file = link.open()?;
        let mut bytes = [0; header::WORDS * 8];
        file.read_exact_at(&mut bytes, 0).ok()?;
        bytes.starts_with(&header::MAGIC_VALUE.to_ne_bytes()).then_some(())?;
        link.header = Box::leak(Box::new(Region::map(&file, 0, header::WORDS)?)).words();
        Some(Box::leak(Box::new(link)))
    }

    pub(crate) fn clock(&self) -> Clock {
        let word = |index: usize| self.header[header::CLOCK + index].get();
        Clock { base_ticks: word(0), base_ns: word(1), scale: word(2) }
    }

    pub(crate) fn instruments(&self) -> u8 {
        self.header[header::INSTRUMENTS].get() as u8
    }

    pub(crate) fn counts_passes(&self) -> bool {
        self.header[header::INSTRUMENTS].get() & header::COUNT_PASSES != 0
    }

    /// Takes a serial number and the lock that shows this process to be alive; 0 without the lock.
    pub(crate) fn join(&self) -> u64 {
        let serial = self.take(header::PROCESSES, 1) + 1;
        let hold = |file: File| {
            lock(&file, libc::F_OFD_SETLK, serial)?;
            // The mapping keeps the lock after the descriptor is closed.
            Region::map(&file, 0, 1).map(Region::pin)
        };
        let seen_by_others = |()| lock(&self.open()?, libc::F_OFD_GETLK, serial);
        if self.open().and_then(hold).and_then(seen_by_others) == Some(true) { serial } else { 0 }
    }

    /// Takes a slot for the calling thread, and returns it with its index.
    pub(crate) fn slot(&self) -> Option<(u64, Region)> {
        let index = self.take(header::THREADS, 1);
        let region =
            (index < v1::MAX_THREADS).then(|| self.reserve(slot::offset(index), slot::WORDS));
        let Some(region) = region.flatten() else {
            self.take(header::UNRECORDED_THREADS, 1);
            return None;
        };
        region.words()[slot::PID].set(std::process::id().into());
        // SAFETY: the call takes no pointer.
        region.words()[slot::TID].set(unsafe { libc::syscall(libc::SYS_gettid) } as u64);
        Some((index, region))
    }

    /// Takes a block of at least this many words, and returns it with its offset.
    pub(crate) fn block(&self, words: usize) -> Option<(u64, Region)> {
        let bytes = (words as u64 * 8).next_multiple_of(Region::page_bytes());
        let offset = v1::BLOCKS_AT.checked_add(self.take(header::BLOCK_BYTES, bytes))?;
        Some((offset, self.reserve(offset, bytes as usize / 8)?))
    }

    /// Waits until the collector has taken the mark, is gone, or has failed to answer.
    pub(crate) fn mark(&self, name: &str) {
        if monotonic_ns() < self.marks_resume_ns.load(Relaxed) {
            return;
        }
        let Ok(mut collector) = UnixStream::connect(self.directory.join(v1::MARKS_SOCKET)) else {
            return;
        };
        // SAFETY: the pointer and the length are those of `name`.
        unsafe {
            libc::send(collector.as_raw_fd(), name.as_ptr().cast(), name.len(), libc::MSG_NOSIGNAL);
        }
        // An error here means that there is nobody to wait for.
        if collector.shutdown(Shutdown::Write).is_ok() && !is_closed_in_time(&mut collector) {
            self.marks_resume_ns.store(monotonic_ns() + MARK_PAUSE_NS, Relaxed);
        }
    }

    fn take(&self, counter: usize, amount: u64) -> u64 {
        self.header[counter].0.fetch_add(amount, Relaxed)
    }

    fn open(&self) -> Option<File> {
        File::options().read(true).write(true).open(self.directory.join(v1::MAPPING_FILE)).ok()
    }

    /// Allocates before mapping, so that a full disk is an error here and no `SIGBUS` later.
    fn reserve(&self, offset: u64, words: usize) -> Option<Region> {
        let (file, bytes) = (self.open()?, words as u64 * 8);
        (offset.checked_add(bytes)? <= file_size_limit()).then_some(())?;
        let (start, length) = (offset.try_into().ok()?, bytes.try_into().ok()?);
        loop {
            // SAFETY: the call takes no pointer.
            match unsafe { libc::posix_fallocate(file.as_raw_fd(), start, length) } {
                0 => return Region::map(&file, offset, words),
                libc::EINTR => {}
                _ => return None,
            }
        }
    }
}

/// The collector answers a mark by closing its connection.
fn is_closed_in_time(collector: &mut UnixStream) -> bool {
    // A signal starts a read's timeout anew, so the time is kept here.
    let deadline_ns = monotonic_ns() + MARK_PATIENCE_NS;
    while let Some(left_ns @ 1..) = deadline_ns.checked_sub(monotonic_ns()) {
        let timeout = Some(Duration::from_nanos(left_ns));
        match collector.set_read_timeout(timeout).and_then(|()| collector.read(&mut [0])) {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::Interrupted | io::ErrorKind::WouldBlock
                ) => {}
            _ => return true,
        }
    }
    false
}

/// Sets or tests the lock on one byte, and returns whether it is locked.
fn lock(file: &File, command: libc::c_int, byte: u64) -> Option<bool> {
    // SAFETY: a `flock` is plain integers, and the call touches only it.
    unsafe {
        let mut lock: libc::flock = std::mem::zeroed();
        (lock.l_type, lock.l_start, lock.l_len) = (libc::F_WRLCK as _, byte as _, 1);
        (libc::fcntl(file.as_raw_fd(), command, &mut lock) == 0)
            .then_some(lock.l_type != libc::F_UNLCK as _)
    }
}

/// Growing a file past this would kill the program.
fn file_size_limit() -> u64 {
    let mut limit = libc::rlimit64 { rlim_cur: u64::MAX, rlim_max: u64::MAX };
    // SAFETY: the call writes only to `limit`.
    unsafe { libc::getrlimit64(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}

/// The names of the calling thread and of its process.
pub(crate) fn own_names() -> [String; 2] {
    let mut thread = [0u8; 16];
    // SAFETY: the call writes at most 16 bytes.
    unsafe { libc::prctl(libc::PR_GET_NAME, thread.as_mut_ptr()) };
    let thread = CStr::from_bytes_until_nul(&thread).unwrap_or_default().to_string_lossy();
    let process = File::open("/proc/self/comm").and_then(io::read_to_string).unwrap_or_default();
    [thread.into_owned(), process.trim_end().to_owned()]
}

/// The addresses of the calling thread's native stack; none if they cannot be found.
pub(crate) fn own_stack() -> std::ops::Range<usize> {
    /// Without a limit, the main thread's stack is said to reach down to the heap.
    const MOST_BYTES: usize = 1 << 30;
    let (mut lowest, mut bytes) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read only if the first call has filled them in.
    unsafe {
        let mut attributes = std::mem::zeroed();
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
            libc::pthread_attr_getstack(&attributes, &mut lowest, &mut bytes);
            libc::pthread_attr_destroy(&mut attributes);
        }
    }
    let end = lowest.addr() + bytes;
    end - bytes.min(MOST_BYTES)..end
}
