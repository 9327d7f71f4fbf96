//! Totals by subject, kept within a cap.
//!
//! There is one entry for each thread, pass path and subject. When the entries fill twice the cap,
//! the lightest lose their names. A subject that comes again after that starts from nothing, so its
//! time may then be too low, by at most that of the heaviest entry that each thinning dropped.

use std::cmp::Reverse;

use hashbrown::HashMap;
use perfolio_bundle::{Run, StackId, StrId, SubjectTimes, ThreadId};

/// The most entries, and the most bytes in their names, that a thinning leaves.
const MAX_ENTRIES: usize = 100_000;
const MAX_NAME_BYTES: usize = 16 << 20;

/// The subjects of one pass path on one thread.
#[derive(Clone, Default)]
struct PassSubjects {
    named: HashMap<Box<[u8]>, SubjectTimes>,
    /// The sum of the entries that were dropped.
    rest: SubjectTimes,
}

/// The subjects of all threads.
#[derive(Clone, Default)]
pub(crate) struct SubjectTotals {
    /// By the thread's slot and the path.
    passes: HashMap<(u64, StackId), PassSubjects>,
    entries: usize,
    name_bytes: usize,
    /// The most time that an entry may lack; `None` while all are exact.
    lacking_ns: Option<u64>,
}

impl SubjectTotals {
    pub(crate) fn is_empty(&self) -> bool {
        self.passes.is_empty()
    }

    pub(crate) fn add(&mut self, slot: u64, path: StackId, subject: &[u8], call: &SubjectTimes) {
        let named = &mut self.passes.entry((slot, path)).or_default().named;
        if let Some(times) = named.get_mut(subject) {
            times.add(call);
            return;
        }
        named.insert(subject.into(), *call);
        self.entries += 1;
        self.name_bytes += subject.len();
        if self.entries >= 2 * MAX_ENTRIES || self.name_bytes >= 2 * MAX_NAME_BYTES {
            self.thin();
        }
    }

    fn thin(&mut self) {
        let entries = self.passes.values().flat_map(|pass| &pass.named);
        let mut sizes: Vec<_> =
            entries.map(|(name, of)| (Reverse(of.weight_ns()), name.len())).collect();
        sizes.sort_unstable();
        let mut bytes = 0;
        let is_past_cap = |(at, (_, length)): &(usize, (Reverse<u64>, usize))| {
            bytes += length;
            *at >= MAX_ENTRIES || bytes > MAX_NAME_BYTES
        };
        let Some((_, (Reverse(limit_ns), _))) = sizes.into_iter().enumerate().find(is_past_cap)
        else {
            return;
        };
        (self.entries, self.name_bytes) = (0, 0);
        for PassSubjects { named, rest } in self.passes.values_mut() {
            for (_, times) in named.extract_if(|_, times| times.weight_ns() <= limit_ns) {
                rest.add(&times);
            }
            named.shrink_to_fit();
            self.entries += named.len();
            self.name_bytes += named.keys().map(|name| name.len()).sum::<usize>();
        }
        self.lacking_ns = Some(self.lacking_ns.unwrap_or(0).saturating_add(limit_ns));
    }

    /// Gives the run's pass totals their subjects.
    pub(crate) fn fill(
        self,
        thread_of_slot: impl Fn(u64) -> Option<ThreadId>,
        mut intern: impl FnMut(&[u8]) -> StrId,
        run: &mut Run,
    ) {
        // For each thread and path: its first row, and the time that no subject has taken yet.
        let mut rows = HashMap::new();
        for (at, row) in run.passes.iter().enumerate() {
            rows.entry((row.thread, row.path)).or_insert((at, 0)).1 += row.total_ns;
        }
        let mut passes: Vec<_> = self.passes.into_iter().collect();
        passes.sort_unstable_by_key(|(key, _)| *key);
        for ((slot, path), PassSubjects { named, rest }) in passes {
            let Some((at, room_ns)) = rows.get_mut(&(thread_of_slot(slot), path)) else { continue };
            let mut named: Vec<_> = named.into_iter().collect();
            named.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
            let named =
                named.iter().map(|(name, of)| SubjectTimes { subject: Some(intern(name)), ..*of });
            for times in named.chain((rest.calls > 0).then_some(rest)) {
                // The program can write anything, and the sums of a bundle must not overflow.
                let SubjectTimes { subject, calls, total_ns, self_ns, grouped_ns } = times;
                let [total_ns, self_ns, grouped_ns] =
                    [total_ns, self_ns, grouped_ns].map(|time_ns| time_ns.min(*room_ns));
                let times = SubjectTimes { subject, calls, total_ns, self_ns, grouped_ns };
                *room_ns -= times.weight_ns();
                run.passes[*at].subjects.push(times);
            }
        }
        if let Some(lacking_ns) = self.lacking_ns {
            run.warn(format!(
                "there were too many subjects to keep: the lightest are counted as [other], and \
                 any other may lack up to {:.3} ms in each pass on each thread",
                lacking_ns as f64 / 1e6
            ));
        }
    }
}
