//! Where the selected subject was worked on: in which files, and on behalf of which other subjects.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use perfolio_bundle::Span;
use serde::{Deserialize, Serialize};

use super::calls::SubjectFilter;
use super::name::short_subject;
use crate::nesting::{Edge, replay};
use crate::selection::RunFilter;
use crate::sorting::OrderByKey;
use crate::threads::process_name;
use crate::{Selection, Session, TimeRange};

/// The most subjects in [`SubjectPlace::inside`].
const LONGEST_CHAIN: usize = 8;

/// The calls on one subject that were reached in the same way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SubjectPlace {
    /// The name of their process, or the label of their run if that tells more.
    pub file: String,
    /// The subjects of the nearest calls around them, outermost first. For a header, these are the
    /// headers that include it.
    pub inside: Vec<String>,
    /// How many calls there are.
    pub calls: u64,
    /// Their wall time.
    pub total_ns: u64,
}

impl SubjectPlace {
    /// The subjects around the calls, as one text; `None` if there are none.
    pub fn chain(&self) -> Option<String> {
        let names = self.inside.iter().map(|subject| short_subject(subject));
        names.reduce(|outer, inner| format!("{outer} › {inner}"))
    }
}

impl Session {
    /// The places of the selected subject's calls on the timeline, by time. A call inside another
    /// of the same subject is a part of that one.
    pub fn subject_places(&self, selection: &Selection) -> Vec<SubjectPlace> {
        let Some(subject) = SubjectFilter::new(self, selection) else { return Vec::new() };
        let is_chosen = |span: &Span| subject.has(span.path, span.subject);
        let mut sums: BTreeMap<(&str, Vec<&str>), (u64, u64)> = BTreeMap::new();
        for (index, run) in self.runs(selection) {
            let filter = RunFilter::new(run, selection);
            let mut has_call = vec![false; run.threads.len()];
            for span in run.spans.iter().filter(is_chosen) {
                has_call[span.thread.index()] = filter.has_thread(Some(span.thread));
            }
            let spans = run
                .spans
                .iter()
                .filter(|span| span.subject.is_some() && has_call[span.thread.index()]);
            let is_one_program = run.threads.windows(2).all(|two| two[0].process == two[1].process);
            let mut open_calls = 0;
            replay(spans.collect(), |edge, span, around| {
                if !is_chosen(span) {
                    return;
                }
                open_calls += if edge == Edge::Start { 1 } else { -1 };
                let time_ns = filter.overlap(TimeRange::lasting(span.start_ns, span.duration_ns));
                if open_calls > 0 || time_ns == 0 {
                    return;
                }
                let file = match &run.threads[span.thread.index()] {
                    _ if is_one_program && self.repeats().is_none() => &self.run_labels()[index],
                    thread => process_name(thread),
                };
                let nearest = &around[around.len().saturating_sub(LONGEST_CHAIN)..];
                let mut inside: Vec<&str> = nearest
                    .iter()
                    .filter_map(|outer| Some(self.tables().string(outer.subject?)))
                    .collect();
                inside.dedup();
                let (calls, total_ns) = sums.entry((file, inside)).or_default();
                (*calls, *total_ns) = (*calls + 1, *total_ns + time_ns);
            });
        }
        let mut places = Vec::new();
        for ((file, inside), (calls, total_ns)) in sums {
            let inside = inside.into_iter().map(String::from).collect();
            places.push(SubjectPlace { file: file.into(), inside, calls, total_ns });
        }
        places.order_by_key(|place| Reverse(place.total_ns));
        places
    }
}
