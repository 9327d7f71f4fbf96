//! Pass totals, of which only the heaviest keep their thread.

use indexmap::IndexMap;
use indexmap::map::Entry;
use perfolio_analysis::keep_slowest;
use perfolio_bundle::{PassTimes, StackId};

/// Each compiler has a row for each of thousands of paths. Past a limit, the light rows of one path
/// are added up, whatever their threads. No total of a pass changes by that.
#[derive(Default)]
pub(super) struct Totals {
    by_thread: Vec<PassTimes>,
    by_path: IndexMap<StackId, PassTimes>,
    /// A lighter row loses its thread.
    pub(super) least_ns: u64,
}

impl Totals {
    pub(super) fn add(&mut self, row: PassTimes) {
        if row.total_ns >= self.least_ns {
            return self.by_thread.push(row);
        }
        match self.by_path.entry(row.path) {
            Entry::Vacant(entry) => _ = entry.insert(PassTimes { thread: None, ..row }),
            Entry::Occupied(entry) => add_to(entry.into_mut(), row),
        }
    }

    /// Halves the rows that have a thread, if there are more than `most`.
    pub(super) fn make_room(&mut self, most: usize) {
        if self.by_thread.len() > most {
            let mut totals: Vec<u64> = self.by_thread.iter().map(|row| row.total_ns).collect();
            let (_, median, _) = totals.select_nth_unstable_by(most / 2, |a, b| b.cmp(a));
            self.least_ns = median.saturating_add(1);
            for row in std::mem::take(&mut self.by_thread) {
                self.add(row);
            }
        }
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &PassTimes> {
        self.by_thread.iter().chain(self.by_path.values())
    }

    pub(super) fn rows_mut(&mut self) -> impl Iterator<Item = &mut PassTimes> {
        self.by_thread.iter_mut().chain(self.by_path.values_mut())
    }
}

fn add_to(sum: &mut PassTimes, row: PassTimes) {
    let PassTimes {
        path: _,
        thread: _,
        calls,
        total_ns,
        self_ns,
        unfinished,
        durations,
        slowest,
        subjects,
    } = row;
    let add_known = |a: Option<u64>, b: Option<u64>| Some(a?.saturating_add(b?));
    sum.calls = add_known(sum.calls, calls);
    sum.total_ns = sum.total_ns.saturating_add(total_ns);
    sum.self_ns = add_known(sum.self_ns, self_ns);
    sum.unfinished = sum.unfinished.saturating_add(unfinished);
    if let Some(durations) = durations {
        sum.durations.get_or_insert_default().merge(&durations);
    }
    for call in slowest {
        keep_slowest(&mut sum.slowest, call, |call| call.duration_ns);
    }
    sum.subjects.extend(subjects);
}
