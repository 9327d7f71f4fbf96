//! The thread that reads the files of running programs as they change. A perf map states no times,
//! and may be overwritten, so what it says is worth most if it is read at once.

use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::sync::{Arc, OnceLock, Weak};
use std::thread;
use std::time::Duration;

use super::files::Files;
use crate::clock::with_cost_ns;
use crate::shared::Shared;

/// Between two readings it rests this many times their cost, within the limits below.
const REST: u64 = 30;
const SHORTEST_REST: Duration = Duration::from_millis(4);
const LONGEST_REST: Duration = Duration::from_secs(1);

type Watched = Weak<Shared<Files>>;

/// The thread starts when it is first needed, and ends after the last clone of this.
#[derive(Clone, Default)]
pub(crate) struct Watcher(Arc<OnceLock<Sender<Watched>>>);

impl Watcher {
    pub(super) fn add(&self, files: &Arc<Shared<Files>>) {
        let sender = self.0.get_or_init(|| {
            let (sender, added) = channel();
            // Where no thread can be started, the files are still read when their program ends.
            let _ = thread::Builder::new().name("jit".into()).spawn(move || watch(&added));
            sender
        });
        let _ = sender.send(Arc::downgrade(files));
    }
}

fn watch(added: &Receiver<Watched>) {
    let mut watched = Vec::new();
    loop {
        let next =
            if watched.is_empty() { added.recv().map_err(Into::into) } else { added.try_recv() };
        match next {
            Ok(files) => watched.push(files),
            Err(TryRecvError::Disconnected) => return,
            Err(TryRecvError::Empty) => {
                let ((), cost_ns) = with_cost_ns(|| watched.retain(read_if_running));
                let rest = Duration::from_nanos(cost_ns * REST);
                thread::sleep(rest.clamp(SHORTEST_REST, LONGEST_REST));
            }
        }
    }
}

fn read_if_running(files: &Watched) -> bool {
    let Some(files) = files.upgrade() else { return false };
    let mut files = files.lock();
    if !files.has_ended {
        files.read(false);
    }
    !files.has_ended
}
