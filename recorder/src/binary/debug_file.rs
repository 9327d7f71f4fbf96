//! Where debuggers look for debug information that is kept apart from its binary.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{Binary, Elf, build_id_path, open_regular, relative};

const SYSTEM: &str = "/usr/lib/debug";

impl Binary {
    /// The file that holds what was stripped from this one, by build id or by `.gnu_debuglink`.
    pub(crate) fn debug_file(&self) -> Option<Elf> {
        let elf = self.elf.as_ref().ok()?;
        let by_id = elf.build_id.as_deref().and_then(|id| self.by_build_id(id));
        by_id.or_else(|| {
            let link = elf.read(".gnu_debuglink")?;
            let (name, _) = split_name(&link)?;
            let checksum = u32::from_le_bytes(*link.last_chunk()?);
            let directory = self.path.parent()?;
            let places = [
                directory.into(),
                directory.join(".debug"),
                Path::new(SYSTEM).join(relative(directory)),
            ];
            places.iter().find_map(|place: &PathBuf| {
                self.neighbour(&place.join(name), |found| match &elf.build_id {
                    Some(id) => found.build_id.as_ref() == Some(id),
                    None => found.checksum() == Some(checksum),
                })
            })
        })
    }

    /// The file into which `dwz` moved what several debug files share.
    pub(crate) fn supplement(&self, debug: &Elf) -> Option<Elf> {
        let link = debug.read(".gnu_debugaltlink")?;
        let (name, id) = split_name(&link)?;
        let path = self.path.parent()?.join(name);
        let named = self.neighbour(&path, |found| found.build_id.as_deref() == Some(id));
        named.or_else(|| self.by_build_id(id))
    }

    /// Opens a file as the process would, which may be in a container, or else as we would.
    pub(crate) fn neighbour(&self, path: &Path, fits: impl Fn(&Elf) -> bool) -> Option<Elf> {
        let inside = self.root.as_ref().map(|root| root.join(relative(path)));
        let candidates = inside.into_iter().chain([path.into()]);
        candidates.filter_map(|path| Elf::parse(open_regular(&path).ok()?)).find(fits)
    }

    fn by_build_id(&self, id: &[u8]) -> Option<Elf> {
        let path = Path::new(SYSTEM).join(build_id_path(id, ".debug"));
        self.neighbour(&path, |found| found.build_id.as_deref() == Some(id))
    }
}

/// A link section is a terminated file name, and then what identifies the file.
fn split_name(link: &[u8]) -> Option<(&Path, &[u8])> {
    let end = link.iter().position(|byte| *byte == 0)?;
    Some((Path::new(OsStr::from_bytes(&link[..end])), &link[end + 1..]))
}
