//! Reading the instruments from inside the program.

#[cfg(feature = "bundle")]
mod bundle;
mod rows;
mod text;

use perfolio_instrument_layout::Totals;

pub use rows::{CallsiteTotal, MetricTotal, OpTotal, PassTotal};

use crate::{recording, thread};

/// What all threads of this process had counted at one moment, ended threads included.
///
/// Passes that were open count up to that moment. `Display` prints every table that has data.
///
/// ```
/// use perfolio_instrument as perfolio;
///
/// perfolio::enable();
/// drop(perfolio::pass("parse"));
/// for pass in perfolio::take().passes() {
///     println!("{}: {} calls in {:?}", pass.name, pass.calls, pass.total_time);
/// }
/// assert!(perfolio::snapshot().passes().is_empty());
/// ```
#[derive(Clone, Debug, Default)]
#[cfg_attr(not(feature = "bundle"), allow(dead_code, reason = "only bundles hold times and marks"))]
pub struct Snapshot {
    threads: Vec<Totals>,
    since: u64,
    until: u64,
    marks: Vec<(String, u64)>,
    own_warnings: Vec<String>,
}

/// The totals since the start, or since the last [`take`].
///
/// Cost: a copy of every thread's totals, under a lock that the instruments' fast paths never need.
pub fn snapshot() -> Snapshot {
    read(false)
}

/// Like [`snapshot`], and later snapshots start again from zero. Each event is in exactly one of the
/// snapshots taken. What a collector records is not reset.
///
/// Cost: twice that of [`snapshot`].
pub fn take() -> Snapshot {
    read(true)
}

fn read(reset: bool) -> Snapshot {
    if !crate::is_enabled() {
        return Snapshot::default();
    }
    thread::lock_process(|process| {
        let (since, until) = (process.since, process.clock.now());
        let mut threads = Vec::new();
        process.logs.retain(|_, entry| {
            let mut totals = entry.totals(until);
            let whole = reset.then(|| totals.clone());
            if let Some(taken) = &entry.taken {
                totals.subtract(taken, since);
            }
            threads.push(totals);
            entry.taken = whole.or(entry.taken.take());
            !reset || !entry.has_ended()
        });
        let marks = process.marks.clone();
        if reset {
            process.since = until;
            process.marks.clear();
            if process.link.is_none() {
                recording::forget_slowest();
            }
        }
        Snapshot { threads, since, until, marks, own_warnings: Vec::new() }
    })
}

impl Snapshot {
    /// Adds a sentence to this snapshot's warnings, which its text and its bundle show: that the run
    /// failed, for example.
    pub fn warn(&mut self, warning: impl Into<String>) {
        self.own_warnings.push(warning.into());
    }

    fn threads(&self) -> Vec<&Totals> {
        self.threads.iter().collect()
    }
}
