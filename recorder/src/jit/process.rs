//! The generated code of one process: what it published, and what it inherited through `fork`.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock, Weak};

use super::dump_file::DumpFile;
use super::files::Files;
use super::function::Function;
use super::history::History;
use super::store::{Placement, When};
use super::watcher::Watcher;
use crate::binary::{Binary, BinaryId, Origin};
use crate::mapping::Mapping;
use crate::procfs;
use crate::shared::Shared;

/// A process keeps the files of this many forebears open.
const MAX_FOREBEARS: usize = 8;

/// Of an address that is sampled more often than this, the later times are not kept.
const MAX_TIMES: usize = 256;

/// The addresses that stacks have held, each with the times of its first samples.
#[derive(Default)]
pub(crate) struct SampledAddresses(BTreeMap<u64, Vec<u64>>);

impl SampledAddresses {
    pub(crate) fn add(&mut self, address: u64, time_ns: u64) {
        let times_ns = self.0.entry(address).or_default();
        if times_ns.len() < MAX_TIMES {
            times_ns.push(time_ns);
        }
    }
}

pub(crate) struct ProcessCode {
    pid: i32,
    origin: Origin,
    own: Arc<Shared<Files>>,
    /// Its parent's files, then its grandparent's, each with the time of the fork that left it.
    inherited: Vec<(Arc<Shared<Files>>, u64)>,
    /// What generated code may call besides itself, in the order of mapping.
    binaries: Shared<Vec<(Mapping, Weak<Binary>)>>,
    watcher: Watcher,
    /// The id by which the process knows itself. It is set when reading starts.
    own_pid: OnceLock<u32>,
}

impl ProcessCode {
    /// `began_ns` is the time of its `fork` or `exec`, if that was seen.
    pub(crate) fn new(pid: i32, origin: Origin, began_ns: Option<u64>, watcher: &Watcher) -> Self {
        let own = Arc::new(Shared::new(Files::new(pid, origin, began_ns)));
        let (inherited, binaries, own_pid) = Default::default();
        Self { pid, origin, own, inherited, binaries, watcher: watcher.clone(), own_pid }
    }

    pub(crate) fn fork(&self, child: i32, time_ns: Option<u64>) -> Self {
        let parent = (Arc::clone(&self.own), time_ns.unwrap_or(u64::MAX));
        let forebears = std::iter::once(parent).chain(self.inherited.iter().cloned());
        let inherited = forebears.take(MAX_FOREBEARS).collect();
        Self { inherited, ..Self::new(child, self.origin, time_ns, &self.watcher) }
    }

    pub(crate) fn add_dump(&self, dump: &DumpFile) {
        self.own.lock().add_dump(dump);
    }

    pub(crate) fn add_binary(&self, mapping: &Mapping, binary: &Arc<Binary>) {
        let mut binaries = self.binaries.lock();
        // A plugin may be loaded at the same place again and again.
        binaries.retain(|(old, _)| old.addresses.start != mapping.addresses.start);
        binaries.push((mapping.clone(), Arc::downgrade(binary)));
    }

    /// The binary at an address, and the address as that binary states it.
    pub(crate) fn binary_at(&self, address: u64) -> Option<(BinaryId, u64)> {
        let binaries = self.binaries.lock();
        let (mapping, binary) =
            binaries.iter().rfind(|(mapping, _)| mapping.addresses.contains(&address))?;
        let binary = binary.upgrade()?;
        let offset = mapping.file_offset.wrapping_add(address - mapping.addresses.start);
        Some((binary.id, binary.elf.as_ref().ok()?.address_at(offset)?))
    }

    /// Says that a stack holds generated code. The sooner the better: once the process has ended,
    /// its `/tmp` may be out of reach.
    pub(crate) fn start_reading(&self) {
        self.own_pid.get_or_init(|| {
            let own_pid = (self.origin == Origin::Live).then(|| procfs::own_pid(self.pid));
            for files in self.all_files() {
                if files.lock().start_reading() {
                    self.watcher.add(files);
                }
            }
            own_pid.flatten().unwrap_or(self.pid) as u32
        });
    }

    /// Says that the program has exited, or has started another.
    pub(crate) fn end(&self) {
        let mut files = self.own.lock();
        files.has_ended = true;
        files.read(true);
    }

    /// Whether no file has been found. Another program may yet write a map for it.
    pub(crate) fn awaits_map(&self) -> bool {
        self.all_files().all(|files| files.lock().await_map())
    }

    /// Reads the files once more.
    pub(crate) fn read(&self) {
        for files in self.all_files() {
            let mut files = files.lock();
            // A later program may have written to the map of one that has ended.
            if !files.has_ended || files.await_map() {
                let are_complete = files.has_ended;
                files.read(are_complete);
            }
        }
    }

    /// The functions that an address has held, as far as the files have been read.
    pub(crate) fn history(&self, address: u64, sampled: &SampledAddresses) -> History {
        let mut history = History::new(self.placements(address), |placement, time_ns| {
            let end = placement.start.saturating_add(placement.function.size);
            sampled.0.range(placement.start..end).any(|(_, times_ns)| times_ns[0] < time_ns)
        });
        if let Some(times_ns) = sampled.0.get(&address).filter(|times| times.len() < MAX_TIMES) {
            history.keep_only(times_ns);
        }
        // The history may outlive the jitdump's descriptor.
        for period in history.periods() {
            period.function.details();
        }
        history
    }

    /// The function that a jitdump has at an address and a time, and the offset in it.
    pub(crate) fn dumped_function(
        &self,
        address: u64,
        time_ns: u64,
    ) -> Option<(Arc<Function>, u64)> {
        if self.all_files().all(|files| files.lock().dumps.is_empty()) {
            return None;
        }
        self.start_reading();
        let Placement { start, function, .. } = self.latest(address, time_ns)?;
        Some((function, address - start))
    }

    /// The function at an address at a time, or else its last one, and the offset in it.
    pub(crate) fn function_near(&self, address: u64, time_ns: u64) -> Option<(Arc<Function>, u64)> {
        let found = self.latest(address, time_ns).or_else(|| self.latest(address, u64::MAX))?;
        Some((found.function, address - found.start))
    }

    fn latest(&self, address: u64, time_ns: u64) -> Option<Placement> {
        let inherited =
            self.inherited.iter().map(|(files, fork_ns)| (files, time_ns.min(*fork_ns)));
        let mut all = std::iter::once((&self.own, time_ns)).chain(inherited);
        all.find_map(|(files, time_ns)| files.lock().store.latest(address, time_ns).cloned())
    }

    /// Whether a jitdump has times that cannot be compared with those of the samples.
    pub(crate) fn lacks_times(&self) -> bool {
        self.all_files().any(|files| files.lock().dumps.iter().any(|dump| dump.lacks_times))
    }

    /// What could not be read, as sentences.
    pub(crate) fn problems(&self) -> Vec<String> {
        self.all_files().flat_map(|files| files.lock().problems().collect::<Vec<_>>()).collect()
    }

    fn all_files(&self) -> impl Iterator<Item = &Arc<Shared<Files>>> {
        std::iter::once(&self.own).chain(self.inherited.iter().map(|(files, _)| files))
    }

    fn placements(&self, address: u64) -> Vec<Placement> {
        let (mut placements, mut doubtful) = (Vec::new(), Vec::new());
        for (files, fork_ns) in self.inherited.iter().rev() {
            for placement in files.lock().store.covering(address) {
                let is_before_fork = placement.when.time_ns() <= *fork_ns;
                match (placement.child, placement.when) {
                    (Some(child), _) if Some(&child) == self.own_pid.get() => {
                        placements.push(placement);
                    }
                    (_, When::Stated(_)) if is_before_fork => placements.push(placement),
                    (_, When::Stated(_)) => {}
                    (_, When::Seen { written_ns: 1.., .. }) if is_before_fork => {
                        placements.push(placement);
                    }
                    // A line that was written after the fork may tell of code from before it.
                    (_, When::Seen { .. }) => doubtful.push(placement),
                }
            }
        }
        let own = self.own.lock().store.covering(address);
        placements.extend(own.into_iter().filter(|placement| placement.child.is_none()));
        if placements.is_empty() {
            let earliest_ns = doubtful.iter().map(|placement| placement.when.time_ns()).min();
            doubtful.retain(|placement| Some(placement.when.time_ns()) == earliest_ns);
            return doubtful;
        }
        placements
    }
}
