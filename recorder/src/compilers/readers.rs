//! The threads that read the timings of the compilers that have ended.
//!
//! A trace can take seconds to read, and a build ends many compilers at once. The files wait on the
//! disk, and only a few are in memory at a time.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::thread;

use perfolio_bundle::Bundle;
use perfolio_formats::Importer;

use super::folder::Folder;
use crate::shared::Shared;

/// One thread keeps up with this many busy compilers.
const CPUS_PER_READER: usize = 4;
const MAX_READERS: usize = 8;
/// Files larger than this are read one at a time.
const LARGE_BYTES: u64 = 16 << 20;
/// Reading a file takes up to this many times its size in memory, for a moment.
const MEMORY_PER_BYTE: u64 = 5;
const MAX_BYTES: u64 = 1 << 30;

/// A process's timings, or why there are none.
pub(crate) type Timings = Result<Bundle, String>;

pub(crate) struct Readers {
    folder: Folder,
    /// Each request has a number, which comes back with its answer.
    requests: Sender<(usize, PathBuf)>,
    answers: Receiver<(usize, Timings)>,
    requested: usize,
}

impl Readers {
    /// The threads end when this is dropped.
    pub(crate) fn start(folder: Folder) -> io::Result<Self> {
        let (requests, queue) = channel::<(usize, PathBuf)>();
        let (answer, answers) = sync_channel(0);
        let (queue, large_turn) = (Arc::new(Shared::new(queue)), Arc::new(Shared::new(())));
        let cpus = thread::available_parallelism().map_or(1, usize::from);
        for _ in 0..cpus.div_ceil(CPUS_PER_READER).min(MAX_READERS) {
            let (queue, large_turn, answer) = (queue.clone(), large_turn.clone(), answer.clone());
            thread::Builder::new().name("timings".into()).spawn(move || {
                loop {
                    let Ok((number, path)) = queue.lock().recv() else { return };
                    let timings = read(&path, &large_turn);
                    // What is left goes with the whole folder.
                    let _ = fs::remove_dir_all(path);
                    if answer.send((number, timings)).is_err() {
                        return;
                    }
                }
            })?;
        }
        Ok(Self { folder, requests, answers, requested: 0 })
    }

    /// Has a process's timings read, and gives the request's number.
    pub(crate) fn request(&mut self, pid: i32) -> usize {
        self.requested += 1;
        let path = self.folder.take_timings(pid, self.requested);
        // It fails only if every reader has panicked, and then no answer is waited for.
        let _ = self.requests.send((self.requested, path));
        self.requested
    }

    /// An answer that is ready, or with `waits` the next one.
    pub(crate) fn answer(&self, waits: bool) -> Option<(usize, Timings)> {
        if waits { self.answers.recv().ok() } else { self.answers.try_recv().ok() }
    }
}

fn read(folder: &Path, large_turn: &Shared<()>) -> Timings {
    let entry = fs::read_dir(folder).into_iter().flatten().flatten().next();
    let file = entry.and_then(|entry| File::open(entry.path()).ok());
    let file = file.ok_or("it wrote none, as when it is killed")?;
    let bytes = file.metadata().map_err(|error| error.to_string())?.len();
    if bytes > MAX_BYTES {
        return Err(format!("their file is larger than {} GiB", MAX_BYTES >> 30));
    }
    let turn = (bytes > LARGE_BYTES).then(|| large_turn.lock());
    if turn.is_some() && available_memory().is_some_and(|free| free < bytes * MEMORY_PER_BYTE) {
        return Err("there was too little free memory to read them".into());
    }
    let mut importer = Importer::new();
    importer
        .add("its file", file)
        .and_then(|()| importer.finish())
        .map_err(|error| error.to_string())
}

fn available_memory() -> Option<u64> {
    let text = fs::read_to_string("/proc/meminfo").ok()?;
    let line = text.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
    Some(line.trim_end_matches("kB").trim().parse::<u64>().ok()? * 1024)
}
