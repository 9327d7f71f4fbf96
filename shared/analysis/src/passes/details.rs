//! The costly figures of one pass, which are worked out only for the rows that are looked at.

use std::collections::BTreeMap;

use perfolio_bundle::{Histogram, Instance, StackId, ThreadId};
use serde::{Deserialize, Serialize};

use super::rows::{PassRow, PassTable, Times};
use super::times::keep_slowest;
use crate::subjects::name::means;
use crate::threads::{thread_key, thread_label};
use crate::{Distribution, Selection, Session};

/// What is known of a pass beyond its totals.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassDetails {
    /// Calls that were still open at the end.
    pub unfinished: u64,
    /// The share of its total time that has spans, where a trace leaves out short calls.
    pub share_in_spans: Option<f64>,
    /// The durations of its calls; `None` if only the long ones are known.
    pub durations: Option<Distribution>,
    /// Its longest calls, longest first.
    pub slowest: Vec<SlowCall>,
    /// Its split by thread.
    pub threads: Vec<PassThread>,
}

/// One long call of a pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SlowCall {
    /// What it worked on.
    pub subject: Option<String>,
    /// The label of its run.
    pub run: String,
    /// When it began.
    pub start_ns: Option<u64>,
    /// How long it lasted.
    pub duration_ns: u64,
}

/// One thread's part of a pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassThread {
    /// The thread's key in a selection.
    pub key: String,
    /// The label of its run.
    pub run: String,
    /// The thread's name and id.
    pub name: String,
    /// How often it ran the pass.
    pub calls: Option<u64>,
    /// Wall time, with the passes inside it.
    pub total_ns: u64,
    /// Wall time, without them.
    pub self_ns: Option<u64>,
}

impl PassTable {
    /// Each row's longest calls inside the selected pass, and on the selected subject.
    pub(crate) fn selected_slowest(
        &self,
        session: &Session,
        selection: &Selection,
    ) -> Vec<Vec<SlowCall>> {
        let inside = session.inside_pass(&selection.pass);
        let is_inside = |path: StackId| inside.as_ref().is_none_or(|inside| inside[path.index()]);
        let is_selected = |call: &SlowCall| match &selection.subject {
            Some(name) => call.subject.as_ref().is_some_and(|subject| means(name, subject)),
            None => true,
        };
        let of_row =
            |row| self.slowest(session, row, &is_inside).into_iter().filter(is_selected).collect();
        self.flat.iter().map(of_row).collect()
    }

    /// A row's longest calls, in those places among the passes that `is_wanted` accepts.
    fn slowest(
        &self,
        session: &Session,
        row: &PassRow,
        is_wanted: &dyn Fn(StackId) -> bool,
    ) -> Vec<SlowCall> {
        let mut slowest: Vec<(usize, Instance)> = Vec::new();
        for (run, pass, _) in self.times_of(session, row) {
            for call in pass.slowest.iter().filter(|_| is_wanted(pass.path)) {
                keep_slowest(&mut slowest, (run, *call), |(_, call)| call.duration_ns);
            }
        }
        let slow_call = |(run, call): (usize, Instance)| SlowCall {
            subject: call.subject.map(|subject| session.tables().string(subject).into()),
            run: session.run_labels()[run].clone(),
            start_ns: call.start_ns,
            duration_ns: call.duration_ns,
        };
        slowest.into_iter().map(slow_call).collect()
    }

    /// The details of one of its rows, in time linear in that pass's threads, runs and places.
    pub fn details(&self, session: &Session, row: &PassRow) -> PassDetails {
        let (mut unfinished, mut durations) = (0, Histogram::default());
        let mut threads: BTreeMap<(usize, ThreadId), Times> = BTreeMap::new();
        for (run, pass, counts_in_total) in self.times_of(session, row) {
            unfinished += pass.unfinished;
            if let Some(more) = &pass.durations {
                durations.merge(more);
            }
            if let Some(thread) = pass.thread {
                threads.entry((run, thread)).or_insert(Times::ZERO).add(pass, counts_in_total);
            }
        }
        let thread = |((run, thread), times): ((usize, ThreadId), Times)| {
            let thread = &session.bundle().runs()[run].threads[thread.index()];
            let Times { calls, total_ns, self_ns } = times;
            PassThread {
                key: thread_key(thread),
                run: session.run_labels()[run].clone(),
                name: thread_label(thread),
                calls,
                total_ns,
                self_ns,
            }
        };
        let share_in_spans = self.share_in_spans(session, row);
        let lacks_calls =
            share_in_spans.is_some_and(|share| share < 1.0) && Some(durations.count()) < row.calls;
        PassDetails {
            unfinished,
            share_in_spans,
            durations: Distribution::of(&durations).filter(|_| !lacks_calls),
            slowest: self.slowest(session, row, &|_| true),
            threads: threads.into_iter().map(thread).collect(),
        }
    }
}
