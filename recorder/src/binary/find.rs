//! Finding the very file that a process mapped, and holding on to it: binaries get deleted and
//! rebuilt while a recording runs.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use hashbrown::HashMap;
use perfolio_symbols::{Elf, FileContents, Location, build_id_path, open_regular};

use super::file::{Binary, BinaryId, Origin};
use crate::mapping::{Identity, Mapping};
use crate::procfs;

const VDSO: &str = "[vdso]";
/// The kernel reports no more of a build id than this.
const BUILD_ID_BYTES: usize = 20;

pub(crate) struct Binaries {
    origin: Origin,
    /// A file last written before this is the one that was mapped.
    since: SystemTime,
    known: HashMap<(PathBuf, Identity), Arc<Binary>>,
    next_id: u32,
}

impl Binaries {
    pub(crate) fn new(origin: Origin) -> Self {
        Self { origin, since: SystemTime::now(), known: HashMap::new(), next_id: 0 }
    }

    /// The binary behind a mapping; `None` for generated code.
    pub(crate) fn open(&mut self, pid: i32, mapping: &Mapping) -> Option<Arc<Binary>> {
        let name = mapping.path.as_os_str().as_bytes();
        let path = Path::new(std::ffi::OsStr::from_bytes(
            name.strip_suffix(b" (deleted)").unwrap_or(name),
        ));
        if is_anonymous(name) {
            return None;
        }
        let key = (path.to_owned(), mapping.identity.clone());
        let known = self.known.get(&key);
        if let Some(binary) = known.filter(|known| known.elf.as_ref().is_ok_and(Elf::is_unchanged))
        {
            return Some(Arc::clone(binary));
        }
        let pid = procfs::living_thread(pid);
        let root = (self.origin == Origin::Live).then(|| procfs::path(pid, "root"));
        let elf = self.find(pid, path, mapping);
        if elf.is_err() && name.starts_with(b"/memfd:") {
            return None;
        }
        // A file that was out of reach is tried for each process, since one may live long enough.
        if let Some(binary) = known.filter(|known| known.elf.is_err() && elf.is_err()) {
            return Some(Arc::clone(binary));
        }
        let location = Location { path: path.into(), root };
        let binary = Arc::new(Binary { id: BinaryId(self.next_id), location, elf });
        self.next_id += 1;
        self.known.insert(key, Arc::clone(&binary));
        Some(binary)
    }

    fn find(&self, pid: i32, path: &Path, mapping: &Mapping) -> Result<Elf, String> {
        if path == Path::new(VDSO) {
            // Ours is the same image as that of every other 64-bit process of this kernel.
            let is_64 = mapping.addresses.start > u32::MAX.into();
            let own = own_vdso().filter(|elf| is_64 && has_build_id(elf, &mapping.identity));
            return own.ok_or_else(|| "it is not this kernel's".into());
        }
        let mut reason = None;
        for candidate in self.candidates(pid, path, mapping) {
            match self.verify(&candidate, candidate.ends_with(relative(path)), &mapping.identity) {
                Ok(elf) => return Ok(elf),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) if candidate == path => reason = Some(error.to_string()),
                Err(_) => {}
            }
        }
        Err(reason.unwrap_or_else(|| "the file is gone".into()))
    }

    fn candidates(&self, pid: i32, path: &Path, mapping: &Mapping) -> Vec<PathBuf> {
        if self.origin == Origin::Imported {
            let mut candidates = vec![path.into()];
            if let (Identity::BuildId(id), Some(home)) = (&mapping.identity, std::env::home_dir()) {
                // perf keeps a copy of each binary that it has seen samples in.
                candidates.push(home.join(".debug").join(build_id_path(id, "/elf")));
            }
            return candidates;
        }
        let std::ops::Range { start, end } = mapping.addresses;
        vec![
            procfs::path(pid, "root").join(relative(path)),
            path.into(),
            procfs::path(pid, &format!("map_files/{start:x}-{end:x}")),
            procfs::path(pid, "exe"),
        ]
    }

    fn verify(&self, candidate: &Path, by_name: bool, identity: &Identity) -> io::Result<Elf> {
        let file = open_regular(candidate)?;
        let found = file.metadata()?;
        let elf = Elf::parse(FileContents::new(file)?).map_err(io::Error::other)?;
        let same = match identity {
            Identity::BuildId(_) => has_build_id(&elf, identity),
            // An overlay file system shows other inode numbers than the kernel reports.
            Identity::Inode(inode) => {
                found.ino() == *inode || by_name && self.is_live_and_older(&found)
            }
            Identity::Unknown => by_name,
        };
        if same { Ok(elf) } else { Err(io::Error::other("the file has changed since it ran")) }
    }

    fn is_live_and_older(&self, file: &fs::Metadata) -> bool {
        let changed = std::time::Duration::new(file.ctime() as u64, file.ctime_nsec() as u32);
        self.origin == Origin::Live && SystemTime::UNIX_EPOCH + changed < self.since
    }
}

fn is_anonymous(name: &[u8]) -> bool {
    let prefixes: [&[u8]; 4] = [b"//", b"/dev/zero", b"/anon_hugepage", b"/SYSV"];
    let is_file = name.starts_with(b"/") && !prefixes.iter().any(|start| name.starts_with(start));
    !is_file && name != VDSO.as_bytes()
}

fn has_build_id(elf: &Elf, identity: &Identity) -> bool {
    let Identity::BuildId(wanted) = identity else { return true };
    let padded = |id: &[u8]| -> [u8; BUILD_ID_BYTES] {
        std::array::from_fn(|index| id.get(index).copied().unwrap_or(0))
    };
    elf.build_id().is_some_and(|found| padded(found) == padded(wanted))
}

fn relative(path: &Path) -> &Path {
    path.strip_prefix("/").unwrap_or(path)
}

fn own_vdso() -> Option<Elf> {
    let pid = std::process::id() as i32;
    let mapping = procfs::mappings(pid).into_iter().find(|map| map.path == Path::new(VDSO))?;
    let mut image = vec![0; (mapping.addresses.end - mapping.addresses.start) as usize];
    File::open("/proc/self/mem").ok()?.read_exact_at(&mut image, mapping.addresses.start).ok()?;
    Elf::parse(image).ok()
}
