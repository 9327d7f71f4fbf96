//! Pass totals by subject. A *subject* is what one call of a pass worked on, such as a header.
//!
//! # What a recording stores
//!
//! - **For the totals**, [`PassTimes::subjects`](crate::PassTimes::subjects). They are summed over
//!   all calls before any span is dropped, with [`OpenSubjects`]. Each source bounds their number.
//! - **For selecting samples by subject**, spans. A sample has no subject of its own. It belongs to
//!   a subject if a [`Span`](crate::Span) with that subject, on the sample's thread, holds the
//!   sample's time. So samples need their `time_ns`, `thread` and `pass`, and spans the same
//!   [`ThreadId`](crate::ThreadId) and clock.
//!
//! A recording that cannot keep every span loses nothing of a subject's flamegraph as long as it
//! keeps each span that has a subject and holds a sample. Past that, it keeps the longest. It
//! counts the rest in [`Spans::dropped`](crate::Spans::dropped), and the analysis then says how much
//! of a subject may be missing.

use std::hash::{BuildHasher, Hash};

use hashbrown::{DefaultHashBuilder, HashMap};

use crate::SubjectTimes;
use crate::template::write_template;

/// The calls with a subject that are open on one thread. It tells which of them are recursive.
#[derive(Clone, Default)]
pub struct OpenSubjects {
    hasher: DefaultHashBuilder,
    /// For each open call, the hashes of its pass with its subject, and with its template.
    calls: Vec<[u64; 2]>,
    /// How many open calls have each hash.
    counts: HashMap<u64, u32>,
    /// Kept here to reuse its memory.
    template: String,
}

impl OpenSubjects {
    /// Opens a call. `pass` is the same for all passes of one name, wherever they lie.
    pub fn enter(&mut self, pass: impl Hash, subject: &str) {
        write_template(subject, &mut self.template);
        let hashes = [(false, subject), (true, &self.template)]
            .map(|name| self.hasher.hash_one((&pass, name)));
        for hash in hashes {
            *self.counts.entry(hash).or_insert(0) += 1;
        }
        self.calls.push(hashes);
    }

    /// Ends the innermost open call, and returns what it adds to the times of its subject.
    pub fn leave(&mut self, duration_ns: u64, self_ns: u64) -> SubjectTimes {
        let Some(hashes) = self.calls.pop() else { return SubjectTimes::default() };
        let [total_ns, grouped_ns] = hashes.map(|hash| match self.counts.get_mut(&hash) {
            Some(count) if *count > 1 => {
                *count -= 1;
                0
            }
            _ => {
                self.counts.remove(&hash);
                duration_ns
            }
        });
        SubjectTimes { subject: None, calls: 1, total_ns, self_ns, grouped_ns }
    }
}
