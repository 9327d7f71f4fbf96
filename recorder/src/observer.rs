//! What a recording tells while it lasts.

use std::path::PathBuf;
use std::time::Duration;

use perfolio_bundle::Bundle;

/// Hears from a recording while it lasts.
pub trait Observer: Sync {
    /// Gets all that has been recorded so far, every few seconds, on a thread that may be slow.
    fn checkpoint(&self, bundle: &Bundle);
    /// Whether it has any use for those.
    fn wants_checkpoints(&self) -> bool {
        true
    }
    /// Gets the current run's samples so far, about every second, thinned to a number that does
    /// not grow. It must return at once.
    fn update(&self, _bundle: Bundle) {}
    /// Whether it has any use for those.
    fn wants_updates(&self) -> bool {
        false
    }
    /// Is told how far the recording is, a few times a second. It must return at once.
    fn progress(&self, progress: Progress);
    /// Is told again and again of a download that the end of a run waits for.
    fn download(&self, _download: &Download) {}
}

/// How far a recording is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress {
    /// A run is about to start.
    Starting {
        /// Its number, from 0.
        run: u32,
    },
    /// A run is under way.
    Recording {
        /// Since it began.
        elapsed: Duration,
        /// Samples so far.
        samples: u64,
    },
    /// A run has ended, and its last samples are taking a while to get their names.
    Finishing,
}

/// A file that is being fetched from a debuginfod server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Download {
    /// The binary that it is for.
    pub binary: PathBuf,
    /// How much of it has come.
    pub bytes: u64,
    /// Its size, once the server has stated it.
    pub size: Option<u64>,
}
