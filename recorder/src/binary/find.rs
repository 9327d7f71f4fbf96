//! Finding the very file that a process mapped: binaries get deleted and rebuilt while a recording
//! runs, and a container has other files than we do under the same paths.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use perfolio_symbols::{Elf, FileContents, Stamp, build_id_path, open_regular};
use rustix::fs::{FsWord, fstatfs};

use super::file::Origin;
use super::generation::generation;
use super::own_vdso::own_vdso;
use crate::mapping::{Identity, Inode, Mapping};
use crate::procfs;

pub(super) const VDSO: &str = "[vdso]";
/// The kernel reports no more of a build id than this.
const BUILD_ID_BYTES: usize = 20;
/// Where the system's own programs and libraries lie.
const INSTALLED: [&str; 10] = [
    "/bin",
    "/lib",
    "/lib64",
    "/sbin",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/sbin",
    "/nix/store",
];

pub(super) struct Finder {
    origin: Origin,
    /// A file last written before this is the one that was mapped.
    since: SystemTime,
}

/// A mapped file, which is open.
pub(super) struct Found {
    pub(super) elf: Elf,
    pub(super) stamp: Stamp,
    /// Whether the job may well delete, overwrite or unmount it.
    pub(super) may_vanish: bool,
}

impl Finder {
    pub(super) fn new(origin: Origin) -> Self {
        Self { origin, since: SystemTime::now() }
    }

    /// The first of the candidates that is the file which was mapped as `path`, or why none is.
    pub(super) fn find(
        &self,
        path: &Path,
        identity: &Identity,
        candidates: &[PathBuf],
    ) -> Result<Found, String> {
        let mut reason = None;
        for candidate in candidates {
            match self.verify(candidate, path, identity) {
                Ok(found) => return Ok(found),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) if candidate == path => reason = Some(error.to_string()),
                Err(_) => {}
            }
        }
        Err(reason.unwrap_or_else(|| "the file is gone".into()))
    }

    /// The paths that may lead to the file which a process mapped as `path`.
    pub(super) fn candidates(&self, pid: i32, path: &Path, mapping: &Mapping) -> Vec<PathBuf> {
        if self.origin == Origin::Imported {
            let mut candidates = vec![path.into()];
            if let (Identity::BuildId(id), Some(home)) = (&mapping.identity, std::env::home_dir()) {
                // perf keeps a copy of each binary that it has seen samples in.
                candidates.push(home.join(".debug").join(build_id_path(id, "/elf")));
            }
            return candidates;
        }
        let std::ops::Range { start, end } = mapping.addresses;
        let mut candidates = vec![
            procfs::path(pid, "root").join(relative(path)),
            path.into(),
            procfs::path(pid, &format!("map_files/{start:x}-{end:x}")),
            procfs::path(pid, "exe"),
        ];
        // Only root may open `map_files`. A library that was loaded from memory is often still open.
        if mapping.is_deleted() {
            let descriptors = fs::read_dir(procfs::path(pid, "fd")).into_iter().flatten().flatten();
            let is_it = |link: &PathBuf| fs::read_link(link).is_ok_and(|to| to == mapping.path);
            candidates.extend(descriptors.map(|descriptor| descriptor.path()).filter(is_it));
        }
        candidates
    }

    fn verify(&self, candidate: &Path, path: &Path, identity: &Identity) -> io::Result<Found> {
        let file = open_regular(candidate)?;
        let found = file.metadata()?;
        let by_name = candidate.ends_with(relative(path));
        let has_inode = matches!(identity, Identity::Inode(inode) if self.has_inode(&file, &found, inode, by_name));
        let contents = FileContents::new(file)?;
        let stamp = contents.stamp();
        let elf = Elf::parse(contents).map_err(io::Error::other)?;
        let same = match identity {
            Identity::BuildId(_) => has_build_id(&elf, identity),
            Identity::Inode(_) => has_inode,
            Identity::Unknown => by_name,
        };
        if !same {
            return Err(io::Error::other("the file has changed since it ran"));
        }
        let is_installed = INSTALLED.iter().any(|folder| path.starts_with(folder))
            && self.is_live_and_older(&found)
            && stamp.is_at(path);
        Ok(Found { elf, stamp, may_vanish: self.origin == Origin::Live && !is_installed })
    }

    /// `by_name` tells that the file was found under the path by which it was mapped.
    fn has_inode(&self, file: &File, found: &Metadata, inode: &Inode, by_name: bool) -> bool {
        let is_reused =
            || inode.generation != 0 && generation(file).is_some_and(|now| now != inode.generation);
        let is_rewritten =
            inode.recorded.is_some_and(|end| found.modified().is_ok_and(|written| written > end));
        if found.ino() == inode.number {
            return !is_reused() && !is_rewritten;
        }
        // An overlay file system shows other inode numbers than the kernel reports.
        let is_overlay = || {
            fstatfs(file).is_ok_and(|system| system.f_type == libc::OVERLAYFS_SUPER_MAGIC as FsWord)
        };
        match inode.recorded {
            Some(end) => by_name && changed(found) <= end && is_overlay(),
            None => by_name && self.is_live_and_older(found),
        }
    }

    fn is_live_and_older(&self, file: &Metadata) -> bool {
        self.origin == Origin::Live && changed(file) < self.since
    }
}

/// When a file was last written or renamed. Unlike its time of writing, this cannot be set back.
fn changed(file: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32)
}

/// Ours is the same image as that of every other 64-bit process of this kernel.
pub(super) fn vdso(mapping: &Mapping) -> Result<Elf, String> {
    let own = own_vdso().and_then(|image| Elf::parse(image).ok());
    let own = own.ok_or("Perfolio has none to compare it with")?;
    let is_64 = mapping.addresses.start > u32::MAX.into();
    if is_64 && has_build_id(&own, &mapping.identity) {
        Ok(own)
    } else {
        Err("it is not this kernel's".into())
    }
}

pub(super) fn is_anonymous(name: &[u8]) -> bool {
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
