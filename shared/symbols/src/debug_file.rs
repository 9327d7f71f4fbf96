//! Where debuggers look for debug information that is kept apart from its binary.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::elf::Elf;

const SYSTEM: &str = "/usr/lib/debug";

/// Where a binary lies, which decides where its debug files are looked for.
#[derive(Clone, Debug, Default)]
pub struct Location {
    /// The binary's path, as the program that ran it saw it.
    pub path: PathBuf,
    /// That program's root directory, if it may differ from ours, as in a container.
    pub root: Option<PathBuf>,
    /// The cache of debuginfod's clients, if that is to be searched.
    pub downloads: Option<PathBuf>,
}

impl Location {
    /// What we must open to get the file that the program knows as `path`.
    fn under_root(&self, path: &Path) -> Option<PathBuf> {
        self.root.as_ref().map(|root| root.join(relative(path)))
    }

    /// The file that holds what was stripped from `elf`, by build id or by `.gnu_debuglink`.
    pub fn debug_file(&self, elf: &Elf) -> Option<Elf> {
        let by_id = elf.build_id().and_then(|id| self.by_build_id(id));
        by_id.or_else(|| self.by_debug_link(elf))
    }

    /// The build id of the next file that the debug information of `elf` needs and that is not found.
    pub fn missing_debug_file(&self, elf: &Elf) -> Option<Vec<u8>> {
        let separate = if elf.has(".debug_info") { None } else { self.debug_file(elf) };
        let debug = separate.as_ref().unwrap_or(elf);
        if !debug.has(".debug_info") {
            return elf.build_id().map(Vec::from);
        }
        let link = debug.read(".gnu_debugaltlink").filter(|_| self.supplement(debug).is_none())?;
        split_name(&link).map(|(_, id)| id.into())
    }

    /// The file into which `dwz` moved what several debug files share.
    pub(crate) fn supplement(&self, debug: &Elf) -> Option<Elf> {
        let link = debug.read(".gnu_debugaltlink")?;
        let (name, id) = split_name(&link)?;
        self.linked(name, |found| found.build_id() == Some(id)).or_else(|| self.by_build_id(id))
    }

    /// Opens a file as the program would, or else as we would, if it `fits`.
    pub(crate) fn open(&self, path: &Path, fits: impl Fn(&Elf) -> bool) -> Option<Elf> {
        let candidates = self.under_root(path).into_iter().chain([path.into()]);
        candidates.filter_map(|path| Elf::open(&path).ok()).find(fits)
    }

    fn by_build_id(&self, id: &[u8]) -> Option<Elf> {
        let path = Path::new(SYSTEM).join(build_id_path(id, ".debug"));
        let fits = |found: &Elf| found.build_id() == Some(id);
        self.open(&path, fits).or_else(|| {
            let downloaded = self.downloads.as_ref()?.join(build_id_text(id)).join("debuginfo");
            Elf::open(&downloaded).ok().filter(fits)
        })
    }

    fn by_debug_link(&self, elf: &Elf) -> Option<Elf> {
        let link = elf.read(".gnu_debuglink")?;
        let (name, _) = split_name(&link)?;
        let checksum = u32::from_le_bytes(*link.last_chunk()?);
        let fits = |found: &Elf| match elf.build_id() {
            Some(id) => found.build_id() == Some(id),
            None => found.checksum() == Some(checksum),
        };
        self.linked(name, fits)
    }

    /// The file that a link names. A relative name may begin in any folder of the binary's debug files.
    fn linked(&self, name: &Path, fits: impl Fn(&Elf) -> bool) -> Option<Elf> {
        let beside = self.path.parent()?;
        let folders =
            [beside.to_owned(), beside.join(".debug"), Path::new(SYSTEM).join(relative(beside))];
        folders.iter().find_map(|folder| self.open(&folder.join(name), &fits))
    }
}

/// `.build-id/ab/cdef` and a suffix: where folders of debug files keep the one for a build id.
pub fn build_id_path(id: &[u8], suffix: &str) -> String {
    let hex = build_id_text(id);
    let (directory, name) = hex.split_at(hex.len().min(2));
    format!(".build-id/{directory}/{name}{suffix}")
}

/// A build id in hexadecimal.
pub fn build_id_text(id: &[u8]) -> String {
    id.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn relative(path: &Path) -> &Path {
    path.strip_prefix("/").unwrap_or(path)
}

/// A link section is a terminated file name, and then what identifies the file.
fn split_name(link: &[u8]) -> Option<(&Path, &[u8])> {
    let end = link.iter().position(|byte| *byte == 0)?;
    Some((Path::new(OsStr::from_bytes(&link[..end])), &link[end + 1..]))
}
