//! Threads, for the formats that describe the thread again with each sample.

use hashbrown::HashMap;
use perfolio_bundle::{Run, Thread, ThreadId};

/// Gives each distinct thread one id in the run.
#[derive(Default)]
pub(crate) struct Threads(HashMap<Thread, ThreadId>);

impl Threads {
    /// The thread's id, or `None` for a thread of which nothing is known.
    pub(crate) fn intern(&mut self, thread: Thread, run: &mut Run) -> Option<ThreadId> {
        (thread != Thread::default()).then(|| {
            *self.0.entry(thread).or_insert_with_key(|thread| run.add_thread(thread.clone()))
        })
    }
}
