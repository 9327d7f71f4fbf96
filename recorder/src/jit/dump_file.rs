//! Finding a jitdump. A runtime maps it as executable memory, only so that profilers see its path.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};

use hashbrown::HashMap;
use perfolio_symbols::open_regular;
use rustix::process::{Resource, getrlimit};

use crate::binary::Origin;
use crate::mapping::Mapping;
use crate::procfs;

/// A runtime's files stay open while it runs. This many descriptors are left for all else: marks,
/// `/proc`, binaries and the bundle.
const SPARE_DESCRIPTORS: u64 = 64;

/// A jitdump that a process has mapped.
#[derive(Clone)]
pub(crate) struct DumpFile {
    /// As the process sees it.
    pub(crate) path: PathBuf,
    /// The file, or why it cannot be read.
    pub(super) file: Result<Arc<File>, String>,
    /// See [`DumpOpener::set_time_zero`].
    pub(super) time_zero_ns: Arc<OnceLock<u64>>,
}

pub(crate) struct DumpOpener {
    origin: Origin,
    time_zero_ns: Arc<OnceLock<u64>>,
    /// The dumps that are still open. One may be told of again, after it has been deleted.
    opened: HashMap<(i32, PathBuf), Weak<File>>,
}

impl DumpOpener {
    pub(crate) fn new(origin: Origin) -> Self {
        let opener = Self { origin, time_zero_ns: Arc::default(), opened: HashMap::new() };
        if origin == Origin::Live {
            opener.set_time_zero(0);
        }
        opener
    }

    /// Says what the monotonic clock, which jitdumps use, showed at the events' time zero. It is
    /// never said of events that were timed by another clock.
    pub(crate) fn set_time_zero(&self, monotonic_ns: u64) {
        self.time_zero_ns.get_or_init(|| monotonic_ns);
    }

    /// `None` if the mapping is not that of a jitdump.
    pub(crate) fn open(&mut self, pid: i32, mapping: &Mapping) -> Option<DumpFile> {
        let path = mapping.file();
        path.file_name()?.to_str()?.strip_prefix("jit-")?.strip_suffix(".dump")?;
        let file = match self.origin {
            Origin::Imported => open_regular(path),
            Origin::Live => {
                let thread = procfs::living_thread(pid);
                let std::ops::Range { start, end } = mapping.addresses;
                open_regular(&procfs::path(thread, &format!("root{}", path.display())))
                    .or_else(|_| {
                        open_regular(&procfs::path(thread, &format!("map_files/{start:x}-{end:x}")))
                    })
                    .or_else(|_| open_regular(path))
            }
        };
        let key = (pid, path.to_owned());
        let file = file.and_then(if_descriptors_remain).map(Arc::new).or_else(|error| {
            self.opened.get(&key).and_then(Weak::upgrade).ok_or(error.to_string())
        });
        self.opened.retain(|_, file| file.strong_count() > 0);
        self.opened.extend(file.iter().map(|file| (key.clone(), Arc::downgrade(file))));
        Some(DumpFile { path: path.into(), file, time_zero_ns: Arc::clone(&self.time_zero_ns) })
    }
}

/// Closes a file that was just opened, unless there is room to keep it open.
pub(super) fn if_descriptors_remain(file: File) -> io::Result<File> {
    // A new descriptor has the lowest free number, so at least that many are open.
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    if file.as_raw_fd() as u64 + SPARE_DESCRIPTORS.min(limit / 4) >= limit {
        return Err(io::Error::other("too many files are open; raise `ulimit -n`"));
    }
    Ok(file)
}
