//! Fetching debug information by build id from the servers that `DEBUGINFOD_URLS` names.
//!
//! The file for a build id is `SERVER/buildid/ID/debuginfo`, and is kept as `CACHE/ID/debuginfo`. An
//! empty file there says that no server had it. Debuggers use the same cache in the same way.

mod settings;
mod transfer;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use hashbrown::HashSet;
use perfolio_bundle::Run;
use perfolio_file::Destination;
use perfolio_symbols::{Elf, build_id_text};

use self::settings::Settings;
use self::transfer::{Failure, Transfer};
use crate::observer::Download;
use crate::shared::Shared;

/// For this long, the servers are not asked again for a file that none of them had.
const MISS_LASTS: Duration = Duration::from_secs(600);
const REPORT_EVERY: Duration = Duration::from_millis(300);

/// Which of the files with one build id is wanted.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    DebugFile,
    Binary,
}

/// The default one has no servers, and fetches nothing.
#[derive(Default)]
pub(crate) struct Debuginfod {
    settings: Option<Settings>,
    /// Locked for the whole of a fetch.
    history: Shared<History>,
    current: Shared<Option<Download>>,
}

#[derive(Default)]
struct History {
    /// The places in the cache whose files have been asked for.
    asked: HashSet<PathBuf>,
    /// The servers that are down or too slow. Asking them again would only cost more time.
    given_up: HashSet<String>,
    /// What first went wrong with each server.
    warnings: BTreeMap<String, String>,
    downloads: usize,
}

impl Debuginfod {
    pub(crate) fn from_environment() -> Self {
        Self { settings: Settings::from_environment(), ..Self::default() }
    }

    /// `None` if there are no servers.
    pub(crate) fn cache(&self) -> Option<&Path> {
        self.settings.as_ref().map(|settings| settings.cache.as_path())
    }

    /// The download that is under way.
    pub(crate) fn current(&self) -> Option<Download> {
        self.current.lock().clone()
    }

    /// Does `work`, and meanwhile tells `report` of the download that is under way.
    pub(crate) fn watch<T>(
        &self,
        report: &(dyn Fn(&Download) + Sync),
        work: impl FnOnce() -> T,
    ) -> T {
        thread::scope(|scope| {
            let (_working, ended) = channel::<()>();
            let watch = move || {
                while ended.recv_timeout(REPORT_EVERY) == Err(RecvTimeoutError::Timeout) {
                    if let Some(download) = self.current() {
                        report(&download);
                    }
                }
            };
            if self.settings.is_some() {
                // Where no thread can be started, the work is done without a word.
                let _ = thread::Builder::new().spawn_scoped(scope, watch);
            }
            work()
        })
    }

    /// Puts a file for `binary` into the cache unless it is there, and tells where it is.
    pub(crate) fn fetch(&self, wanted: Wanted, id: &[u8], binary: &Path) -> Option<PathBuf> {
        let settings = self.settings.as_ref().filter(|_| !id.is_empty())?;
        let name = match wanted {
            Wanted::DebugFile => format!("{}/debuginfo", build_id_text(id)),
            Wanted::Binary => format!("{}/executable", build_id_text(id)),
        };
        let path = settings.cache.join(&name);
        let mut history = self.history.lock();
        if has_build_id(&path, id) {
            return Some(path);
        }
        if is_recent_miss(&path) || !history.asked.insert(path.clone()) {
            return None;
        }
        let mut misses = 0;
        for server in &settings.servers {
            if history.given_up.contains(server) {
                continue;
            }
            *self.current.lock() = Some(Download { binary: binary.into(), bytes: 0, size: None });
            let transfer = Transfer::start(format!("{server}/buildid/{name}"), settings.limits);
            let outcome = transfer.and_then(|transfer| self.store(&transfer, &path, id));
            *self.current.lock() = None;
            match outcome {
                Ok(()) => {
                    history.downloads += 1;
                    return Some(path);
                }
                Err(Failure::Missing) => misses += 1,
                Err(failure) => history.add_failure(server, binary, &failure),
            }
        }
        if misses == settings.servers.len() {
            // Without this mark the servers are only asked again.
            let _ = make_folder(&path).and_then(|()| perfolio_file::write(&path, &[]));
        }
        None
    }

    pub(crate) fn add_notes(&self, run: &mut Run) {
        let history = self.history.lock();
        match history.downloads {
            0 => {}
            1 => run.inform("1 file was downloaded from debuginfod."),
            count => run.inform(format!("{count} files were downloaded from debuginfod.")),
        }
        for warning in history.warnings.values() {
            run.warn(warning);
        }
    }

    fn store(&self, transfer: &Transfer, path: &Path, id: &[u8]) -> Result<(), Failure> {
        let size = transfer.answer()?;
        let progress = |bytes| {
            if let Some(download) = &mut *self.current.lock() {
                (download.bytes, download.size) = (bytes, size);
            }
        };
        make_folder(path)?;
        Destination::open(path)?.write(|out| transfer.write_to(out, progress))?;
        if !has_build_id(path, id) {
            fs::remove_file(path)?;
            return Err(Failure::WrongFile);
        }
        Ok(())
    }
}

impl History {
    fn add_failure(&mut self, server: &str, binary: &Path, failure: &Failure) {
        let concerns_one_file = matches!(
            failure,
            Failure::Large(_) | Failure::WrongFile | Failure::Http(ureq::Error::StatusCode(_))
        );
        // The address may hold a password, and notes are shared with the bundle.
        let host = server.split_once("://").map_or(server, |(_, rest)| rest);
        let host = host.rsplit('@').next().unwrap_or(host);
        let mut warning =
            format!("The debuginfod server {host} failed for {}: {failure}.", binary.display());
        if concerns_one_file {
            self.warnings.entry(server.into()).or_insert(warning);
        } else {
            warning.push_str(" It was not asked again.");
            self.warnings.insert(server.into(), warning);
            self.given_up.insert(server.into());
        }
    }
}

fn has_build_id(path: &Path, id: &[u8]) -> bool {
    Elf::open(path).is_ok_and(|elf| elf.build_id() == Some(id))
}

fn is_recent_miss(path: &Path) -> bool {
    let Ok(found) = fs::metadata(path) else { return false };
    let age = found.modified().ok().and_then(|time| time.elapsed().ok());
    found.len() == 0 && age.is_some_and(|age| age < MISS_LASTS)
}

fn make_folder(file: &Path) -> std::io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)
}
