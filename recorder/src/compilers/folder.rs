//! The temporary folder through which the collector and the wrappers talk.
//!
//! | path | what |
//! | --- | --- |
//! | `perfolio` | a link to the program, which is the wrapper too |
//! | `perfolio-NAME.so` | the hooks |
//! | `namespace` | a link whose text names the collector's namespace of process ids |
//! | `timings/PID/` | the one file of timings that a compiler writes, or a link to it |
//! | `ended/NUMBER/` | the same, once the process has ended and its id may be used again |
//! | `probes/HASH` | what one compiler has been found to support |
//! | `notes/HASH` | a sentence for the user |

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};

/// Names the wrapper to `hooks/catch.c`, and so the folder to the wrapper.
pub(super) const WRAPPER_VARIABLE: &str = "PERFOLIO_COMPILER_WRAPPER";
const NAMESPACE: &str = "/proc/self/ns/pid";
const HOOKS: [(&str, &[u8]); 4] = [
    ("catch", include_bytes!(concat!(env!("OUT_DIR"), "/catch.so"))),
    ("clang", include_bytes!(concat!(env!("OUT_DIR"), "/clang.so"))),
    ("gcc", include_bytes!(concat!(env!("OUT_DIR"), "/gcc.so"))),
    ("rustc", include_bytes!(concat!(env!("OUT_DIR"), "/rustc.so"))),
];

#[derive(Clone)]
pub(crate) struct Folder(PathBuf);

impl Folder {
    pub(super) fn at(path: &Path) -> Self {
        Self(path.into())
    }

    /// Fills an empty folder.
    pub(super) fn create(path: &Path) -> io::Result<Self> {
        let folder = Self::at(path);
        for part in ["timings", "ended", "probes", "notes"] {
            fs::DirBuilder::new().mode(0o700).create(path.join(part))?;
        }
        for (name, bytes) in HOOKS {
            fs::write(folder.hook(name), bytes)?;
        }
        let program = std::env::current_exe()?;
        // The loader takes variables away from a program that has capabilities, and the compiler
        // would not get them. A copy has none.
        if rustix::fs::getxattr(&program, "security.capability", &mut [0u8; 64][..]).is_ok() {
            fs::copy(program, folder.wrapper())?;
        } else {
            symlink(program, folder.wrapper())?;
        }
        symlink(fs::read_link(NAMESPACE)?, path.join("namespace"))?;
        Ok(folder)
    }

    /// The folder of the recording that this process belongs to.
    pub(super) fn of_job() -> Option<Self> {
        Some(Self(Path::new(&std::env::var_os(WRAPPER_VARIABLE)?).parent()?.into()))
    }

    pub(super) fn wrapper(&self) -> PathBuf {
        self.0.join("perfolio")
    }

    pub(super) fn hook(&self, name: &str) -> PathBuf {
        self.0.join(format!("perfolio-{name}.so"))
    }

    /// Whether this process has the id that the collector knows it by.
    pub(super) fn shares_namespace(&self) -> bool {
        fs::read_link(NAMESPACE).ok() == fs::read_link(self.0.join("namespace")).ok()
    }

    pub(super) fn free_bytes(&self) -> u64 {
        let space = rustix::fs::statvfs(&self.0);
        space.map_or(0, |space| space.f_bavail.saturating_mul(space.f_frsize))
    }

    pub(super) fn timings(&self, pid: i32) -> PathBuf {
        self.0.join(format!("timings/{pid}"))
    }

    /// Whether the process is a compiler that has been asked for its timings.
    pub(crate) fn has_asked(&self, pid: i32) -> bool {
        self.timings(pid).exists()
    }

    /// The processes that have been asked, and whose timings have not been taken.
    pub(crate) fn asked(&self) -> Vec<i32> {
        crate::procfs::numbered_entries(&self.0.join("timings"))
    }

    /// Moves a process's timings out of the way of the next process with its id.
    pub(super) fn take_timings(&self, pid: i32, number: usize) -> PathBuf {
        let path = self.0.join(format!("ended/{number}"));
        // If this fails, the reader finds no timings, and says so.
        let _ = fs::rename(self.timings(pid), &path);
        path
    }

    /// The answer of `probe`, which is run only if no wrapper has run it for this compiler yet.
    pub(super) fn probed(&self, compiler: &Path, probe: impl FnOnce(&Path) -> String) -> String {
        let (probes, name) = (self.0.join("probes"), hash(compiler));
        if let Ok(answer) = fs::read_link(probes.join(&name)) {
            return answer.to_string_lossy().trim().into();
        }
        let Ok(scratch) = tempfile::tempdir_in(&probes) else { return String::new() };
        let answer = probe(scratch.path());
        // A link appears whole or not at all, and its text must not be empty.
        let _ = symlink(format!(" {answer}"), probes.join(name));
        answer
    }

    /// Leaves a sentence for the user. However often it is left, it is told once.
    pub(super) fn add_note(&self, text: &str) {
        let _ = symlink(text, self.0.join("notes").join(hash(text)));
    }

    pub(crate) fn notes(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.join("notes")).into_iter().flatten().flatten();
        let texts = entries.filter_map(|entry| fs::read_link(entry.path()).ok());
        let mut notes: Vec<String> = texts.map(|text| text.to_string_lossy().into()).collect();
        notes.sort();
        notes
    }
}

fn hash(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}
