//! Choosing which totals by subject to keep.
//!
//! Two kinds of subject are to blame for a slow build: one that costs much in one file, and one that
//! costs a little in every file. So half of the room goes to the heaviest entries, and half to all
//! the entries of the subjects with the greatest sums.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use perfolio_analysis::OrderByKey;
use perfolio_bundle::{PassTimes, StrId, SubjectTimes};

use super::totals::Totals;

/// Leaves no more than `most` entries with a subject. In each row, the others become one entry.
pub(super) fn keep(totals: &mut Totals, most: usize) {
    totals.rows_mut().for_each(PassTimes::add_up_equal_subjects);
    let entries = || totals.rows().flat_map(|row| &row.subjects).filter(|it| it.subject.is_some());
    let mut weights: Vec<u64> = entries().map(SubjectTimes::weight_ns).collect();
    if weights.len() <= most {
        return;
    }
    let (_, &mut too_light_ns, _) = weights.select_nth_unstable_by(most / 2, |a, b| b.cmp(a));
    let whole = greatest_sums(entries(), most / 2);
    for row in totals.rows_mut() {
        row.retain_subjects(|times| {
            times.weight_ns() > too_light_ns || whole.contains(&times.subject)
        });
    }
}

/// The subjects with the greatest sums, as many as have `most` entries between them.
fn greatest_sums<'a>(
    entries: impl Iterator<Item = &'a SubjectTimes>,
    most: usize,
) -> HashSet<Option<StrId>> {
    let mut sums: HashMap<Option<StrId>, (u64, usize)> = HashMap::new();
    for times in entries {
        let (sum_ns, count) = sums.entry(times.subject).or_default();
        *sum_ns = sum_ns.saturating_add(times.weight_ns());
        *count += 1;
    }
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.order_by_key(|(subject, (sum_ns, _))| (Reverse(*sum_ns), *subject));
    let mut taken = 0;
    let fitting = sums.into_iter().take_while(|(_, (_, count))| {
        taken += count;
        taken <= most
    });
    fitting.map(|(subject, _)| subject).collect()
}
