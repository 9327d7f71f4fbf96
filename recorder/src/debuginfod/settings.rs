//! The environment variables that every debuginfod client reads.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

const DEFAULT_SILENCE_SECONDS: u64 = 15;
const DEFAULT_FILE_SECONDS: u64 = 120;
/// Stands for no limit.
const A_YEAR_SECONDS: u64 = 365 * 24 * 3600;

pub(super) struct Settings {
    /// Asked in this order.
    pub(super) servers: Vec<String>,
    /// Has a folder for each build id. Debuggers share it.
    pub(super) cache: PathBuf,
    pub(super) limits: Limits,
}

#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// How long a server may send nothing.
    pub(super) silence: Duration,
    /// How long one file may take.
    pub(super) file_time: Duration,
    pub(super) file_bytes: u64,
}

impl Settings {
    /// `None` unless `DEBUGINFOD_URLS` names a server.
    pub(super) fn from_environment() -> Option<Self> {
        let urls = env::var("DEBUGINFOD_URLS").ok()?;
        // Words such as `ima:ignore` are settings of other clients.
        let urls = urls.split_whitespace().filter(|word| !word.starts_with("ima:"));
        let servers: Vec<_> = urls.map(base_url).collect();
        let seconds = |name, default| match number(name).unwrap_or(default) {
            0 => Duration::from_secs(A_YEAR_SECONDS),
            seconds => Duration::from_secs(seconds.min(A_YEAR_SECONDS)),
        };
        let limits = Limits {
            silence: seconds("DEBUGINFOD_TIMEOUT", DEFAULT_SILENCE_SECONDS),
            file_time: seconds("DEBUGINFOD_MAXTIME", DEFAULT_FILE_SECONDS),
            file_bytes: number("DEBUGINFOD_MAXSIZE").filter(|bytes| *bytes > 0).unwrap_or(u64::MAX),
        };
        (!servers.is_empty()).then(|| Self { servers, cache: cache(), limits })
    }
}

fn base_url(word: &str) -> String {
    let url = word.trim_end_matches('/');
    if url.contains("://") { url.into() } else { format!("http://{url}") }
}

fn number(name: &str) -> Option<u64> {
    env::var(name).ok()?.trim().parse().ok()
}

fn cache() -> PathBuf {
    let path = |name| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let home = env::home_dir().unwrap_or_else(|| "/".into());
    let older = Some(home.join(".debuginfod_client_cache")).filter(|older| older.is_dir());
    path("DEBUGINFOD_CACHE_PATH").or(older).unwrap_or_else(|| {
        path("XDG_CACHE_HOME").unwrap_or_else(|| home.join(".cache")).join("debuginfod_client")
    })
}
