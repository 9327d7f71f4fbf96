//! The perf map and the jitdumps of one program, from its `fork` or `exec` to its end.

use super::dump::Dump;
use super::dump_file::DumpFile;
use super::perf_map::{PerfMap, is_same_file};
use super::store::Store;
use crate::binary::Origin;

pub(super) struct Files {
    pid: i32,
    origin: Origin,
    began_ns: Option<u64>,
    pub(super) has_ended: bool,
    /// `None` until a sample needs a name. Until then nothing is read.
    map: Option<PerfMap>,
    pub(super) dumps: Vec<Dump>,
    pub(super) store: Store,
}

impl Files {
    pub(super) fn new(pid: i32, origin: Origin, began_ns: Option<u64>) -> Self {
        let (dumps, store) = Default::default();
        Self { pid, origin, began_ns, has_ended: false, map: None, dumps, store }
    }

    /// Reads them for the first time. Tells whether it did so, and they may yet change.
    pub(super) fn start_reading(&mut self) -> bool {
        if self.map.is_some() {
            return false;
        }
        self.map = Some(PerfMap::of(self.pid, self.origin, self.began_ns));
        self.read(self.has_ended || self.origin == Origin::Imported);
        self.origin == Origin::Live && !self.has_ended
    }

    pub(super) fn add_dump(&mut self, source: &DumpFile) {
        let metadata = |dump: &DumpFile| dump.file.as_ref().ok()?.metadata().ok();
        let is_known = |known: &Dump| match (metadata(&known.source), metadata(source)) {
            (Some(known), Some(new)) => is_same_file(&known, &new),
            _ => known.source.path == source.path,
        };
        if !self.dumps.iter().any(is_known) {
            let mut dump = Dump::new(source.clone(), self.origin);
            if self.map.is_some() {
                dump.read(&mut self.store);
            }
            self.dumps.push(dump);
        }
    }

    /// Reads what is new, if reading has started. They are *complete* once nothing more will come.
    pub(super) fn read(&mut self, are_complete: bool) {
        let Some(map) = &mut self.map else { return };
        map.read(&mut self.store, are_complete);
        for dump in &mut self.dumps {
            dump.read(&mut self.store);
        }
    }

    /// Whether nothing was found, and waiting for a map costs no descriptor.
    pub(super) fn await_map(&self) -> bool {
        let holds_descriptors = self.map.as_ref().is_some_and(PerfMap::holds_descriptors);
        self.store.is_empty() && self.dumps.is_empty() && !holds_descriptors
    }

    pub(super) fn problems(&self) -> impl Iterator<Item = String> {
        let of_map = self.map.iter().filter_map(PerfMap::problem);
        of_map.chain(self.dumps.iter().filter_map(Dump::problem))
    }
}
