//! The binaries that a recording has met, so that each is read once however many processes map it.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashMap;
use perfolio_symbols::{Elf, Location};

use super::closed::{ClosedFile, Whereabouts};
use super::file::{Binary, BinaryId, Origin};
use super::find::{Finder, VDSO, is_anonymous, vdso};
use crate::debuginfod::{Debuginfod, Wanted};
use crate::mapping::{Identity, Mapping};
use crate::procfs;

/// Past this, the binaries that were mapped longest ago are forgotten. The memory of one is freed
/// once no process has it mapped and its samples have their names.
const MAX_KNOWN_BYTES: u64 = 128 << 20;
/// What a binary counts as, besides the copies of its tables.
const BINARY_BYTES: u64 = 64 << 10;

pub(crate) struct Binaries {
    origin: Origin,
    finder: Finder,
    known: HashMap<(PathBuf, Identity), Known>,
    next_id: u32,
    /// Counts the mappings of binaries.
    mappings: u64,
    /// Whether samples need the machine code too, and not only the tables.
    pub(crate) copies_code: bool,
    pub(crate) debuginfod: Arc<Debuginfod>,
}

struct Known {
    binary: Arc<Binary>,
    /// The file that a new mapping must be of. `None` if its path and identity are proof enough.
    file: Option<Arc<Whereabouts>>,
    bytes: u64,
    /// The number of its latest mapping.
    last_mapping: u64,
}

/// A binary's headers, with a way to its sections that holds no descriptor.
struct Opened {
    elf: Elf,
    file: Option<Arc<Whereabouts>>,
    copied_bytes: u64,
}

impl Binaries {
    pub(crate) fn new(origin: Origin) -> Self {
        Self {
            origin,
            finder: Finder::new(origin),
            known: HashMap::new(),
            next_id: 0,
            mappings: 0,
            copies_code: false,
            debuginfod: Arc::default(),
        }
    }

    /// The binary behind a mapping; `None` for generated code.
    pub(crate) fn open(&mut self, pid: i32, mapping: &Mapping) -> Option<Arc<Binary>> {
        let name = mapping.path.as_os_str().as_bytes();
        if is_anonymous(name) {
            return None;
        }
        let path = mapping.file();
        let key = (path.to_owned(), mapping.identity.clone());
        let pid = procfs::living_thread(pid);
        let candidates = self.finder.candidates(pid, path, mapping);
        self.mappings += 1;
        if let Some(known) = self.known.get_mut(&key) {
            known.last_mapping = self.mappings;
            if known.binary.elf.is_ok()
                && known.file.as_ref().is_none_or(|file| file.renew(&candidates))
            {
                return Some(Arc::clone(&known.binary));
            }
        }
        let (elf, file, copied_bytes) = match self.read(path, mapping, candidates) {
            Ok(Opened { elf, file, copied_bytes }) => (Ok(elf), file, copied_bytes),
            Err(_) if name.starts_with(b"/memfd:") => return None,
            Err(reason) => (Err(reason), None, 0),
        };
        // A file that was out of reach is tried for each process, since one may live long enough.
        // And a build id tells that it is the same program, even if this copy of it is gone.
        if let (Err(_), Some(known)) = (&elf, self.known.get(&key))
            && (known.binary.elf.is_err() || matches!(mapping.identity, Identity::BuildId(_)))
        {
            return Some(Arc::clone(&known.binary));
        }
        let root = (self.origin == Origin::Live).then(|| procfs::path(pid, "root"));
        let downloads = self.debuginfod.cache().map(PathBuf::from);
        let location = Location { path: path.into(), root, downloads };
        let binary = Arc::new(Binary::new(BinaryId(self.next_id), location, elf));
        self.next_id += 1;
        let (bytes, last_mapping) = (BINARY_BYTES + copied_bytes, self.mappings);
        self.known.insert(key, Known { binary: Arc::clone(&binary), file, bytes, last_mapping });
        if self.origin == Origin::Live {
            self.forget_oldest();
        }
        Some(binary)
    }

    fn read(
        &self,
        path: &Path,
        mapping: &Mapping,
        mut candidates: Vec<PathBuf>,
    ) -> Result<Opened, String> {
        if path == Path::new(VDSO) {
            return Ok(Opened { elf: vdso(mapping)?, file: None, copied_bytes: 0 });
        }
        let mut found = self.finder.find(path, &mapping.identity, &candidates);
        // A recording cannot wait for a server here: the kernel would drop its samples.
        if let (Err(_), Origin::Imported, Identity::BuildId(id)) =
            (&found, self.origin, &mapping.identity)
            && let Some(downloaded) = self.debuginfod.fetch(Wanted::Binary, id, path)
        {
            candidates = vec![downloaded];
            found = self.finder.find(path, &mapping.identity, &candidates);
        }
        let found = found?;
        let whereabouts = Arc::new(Whereabouts::new(found.stamp, candidates));
        let mut closed = ClosedFile::new(Arc::clone(&whereabouts));
        if found.may_vanish {
            closed.copy_tables(&found.elf, self.copies_code);
        }
        let is_proven = closed.is_independent() && matches!(mapping.identity, Identity::BuildId(_));
        Ok(Opened {
            file: (!is_proven).then_some(whereabouts),
            copied_bytes: closed.copied_bytes(),
            elf: found.elf.with_contents(closed),
        })
    }

    fn forget_oldest(&mut self) {
        while self.known.values().map(|known| known.bytes).sum::<u64>() > MAX_KNOWN_BYTES {
            let oldest = self.known.values().map(|known| known.last_mapping).min();
            self.known.retain(|_, known| Some(known.last_mapping) != oldest);
        }
    }
}
