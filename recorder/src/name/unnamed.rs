//! Saying what would give names to a binary in which much of a run has none.

use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use perfolio_bundle::{Frame, Run, StrId};
use perfolio_symbols::Elf;

use crate::binary::{Binary, debug_package};
use crate::shared::SharedBuilder;

/// A binary gets a note if this share of the first profile is in its unnamed code.
const NOTED_SHARE: f64 = 0.05;

/// The binaries that could be read, and in which some code had no name.
#[derive(Default)]
pub(super) struct Unnamed {
    /// By the module and the name of the frame that stands for such code.
    binaries: HashMap<(Option<StrId>, StrId), StrippedBinary>,
}

struct StrippedBinary {
    path: PathBuf,
    build_id: Option<Vec<u8>>,
    /// Looked up when a note first needs it.
    package: Option<Option<String>>,
}

impl Unnamed {
    /// `frame` stands for the code without a name in `binary`.
    pub(super) fn add(&mut self, frame: &Frame, binary: &Binary) {
        // Nothing can be installed for the vdso.
        if let (Ok(elf), true) = (&binary.elf, binary.location.path.is_absolute()) {
            self.binaries.entry((frame.module, frame.name)).or_insert_with(|| StrippedBinary {
                path: binary.location.path.clone(),
                build_id: elf.build_id().map(Vec::from),
                package: None,
            });
        }
    }

    pub(super) fn add_notes(&mut self, run: &mut Run, builder: &SharedBuilder, has_servers: bool) {
        let Some(profile) = run.profiles.first().filter(|_| !self.binaries.is_empty()) else {
            return;
        };
        let (mut by_stack, mut total) = (HashMap::<_, f64>::new(), 0.0);
        for sample in profile.samples.iter() {
            *by_stack.entry(sample.stack).or_default() += sample.weight as f64;
            total += sample.weight as f64;
        }
        let mut shares = HashMap::<_, f64>::new();
        let locked = builder.lock();
        for (stack, weight) in by_stack {
            if let Some(leaf) = locked.tables().walk(stack).next() {
                let frame = locked.tables().frame(leaf);
                *shares.entry((frame.module, frame.name)).or_default() += weight / total;
            }
        }
        drop(locked);
        let mut shares: Vec<_> = shares.into_iter().filter(|(_, it)| *it >= NOTED_SHARE).collect();
        shares.sort_by(|(_, one), (_, other)| other.total_cmp(one));
        let profile = profile.name.clone();
        for (key, share) in shares {
            if let Some(binary) = self.binaries.get_mut(&key) {
                let (remedy, path) = (binary.remedy(has_servers), binary.path.display());
                let percent = share * 100.0;
                run.warn(format!(
                    "{percent:.0}% of {profile} is in code of {path} that has no symbols. To name it, {remedy}."
                ));
            }
        }
    }
}

impl StrippedBinary {
    fn remedy(&mut self, has_servers: bool) -> String {
        let package = self.package.get_or_insert_with(|| {
            is_ours(&self.path, self.build_id.as_deref()).then(|| debug_package(&self.path))?
        });
        let first = match package {
            Some(package) => format!("install the package {package}"),
            None => "build it without stripping (no `-s`, `strip` or `strip = true`), or install its debug file".into(),
        };
        if has_servers || self.build_id.is_none() {
            first
        } else {
            format!("{first}, or set DEBUGINFOD_URLS to a server that has its debug information")
        }
    }
}

/// A container has other files than we do under the same paths, and other packages.
fn is_ours(path: &Path, build_id: Option<&[u8]>) -> bool {
    Elf::open(path).is_ok_and(|elf| elf.build_id() == build_id)
}
