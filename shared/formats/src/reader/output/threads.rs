//! The threads of a file that names one anew with each sample.

use hashbrown::HashMap;
use perfolio_bundle::{Run, Thread, ThreadId};

#[derive(Default)]
pub(crate) struct Threads(HashMap<Thread, ThreadId>);

impl Threads {
    /// `None` for a thread of which nothing is known.
    pub(crate) fn intern(&mut self, thread: Thread, run: &mut Run) -> Option<ThreadId> {
        (thread != Thread::default()).then(|| {
            *self.0.entry(thread).or_insert_with_key(|thread| run.add_thread(thread.clone()))
        })
    }
}
