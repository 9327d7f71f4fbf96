//! What is kept of the traces of a build, however many there are.

use perfolio_analysis::units;
use perfolio_bundle::{Builder, PassTimes, Rewriter, Run, Span, StrId, Tables};

use super::subjects;
use super::timeline::LongestSpans;
use super::totals::Totals;

/// Each figure may be passed by as much again before room is made.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// Rows of totals that have a thread.
    rows: usize,
    /// Entries of totals by subject.
    subjects: usize,
    /// Spans that hold a sample. A subject's flamegraph is made from them.
    sampled_spans: usize,
    /// Spans that only the timeline needs.
    other_spans: usize,
    /// The text of all subjects.
    text_bytes: usize,
}

impl Limits {
    pub(super) fn divided_by(divisor: usize) -> Self {
        Self {
            rows: 50_000 / divisor,
            subjects: 300_000 / divisor,
            sampled_spans: 1_000_000 / divisor,
            other_spans: 100_000 / divisor,
            text_bytes: (16 << 20) / divisor,
        }
    }
}

pub(super) struct Kept {
    limits: Limits,
    totals: Totals,
    sampled: LongestSpans,
    others: LongestSpans,
    /// How many spans have come, kept or not.
    span_count: u64,
    /// Holds the subjects. A bundle's table never forgets a string, so they go there only at the end.
    names: Builder,
    text_bytes: usize,
    /// At least as many as `totals` has.
    subject_entries: usize,
}

impl Default for Kept {
    fn default() -> Self {
        Self::new(Limits::divided_by(1))
    }
}

impl Kept {
    pub(super) fn new(limits: Limits) -> Self {
        let (totals, sampled, others, names) = Default::default();
        Self {
            limits,
            totals,
            sampled,
            others,
            span_count: 0,
            names,
            text_bytes: 0,
            subject_entries: 0,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.totals.rows().next().is_none()
    }

    /// The span's subject is a string of `tables`.
    pub(super) fn add_span(&mut self, span: Span, holds_sample: bool, tables: &Tables) {
        self.span_count += 1;
        if span.duration_ns >= self.least_span_ns(holds_sample) {
            let subject = span.subject.map(|subject| self.name(tables.string(subject)));
            let list = if holds_sample { &mut self.sampled } else { &mut self.others };
            list.spans.push(Span { subject, ..span });
        }
    }

    /// The row's subjects are strings of `tables`.
    pub(super) fn add_row(&mut self, mut row: PassTimes, tables: &Tables) {
        rename_subjects(&mut row, &mut |subject| self.name(tables.string(subject)));
        self.subject_entries += row.subjects.len();
        self.totals.add(row);
    }

    pub(super) fn make_room(&mut self) {
        let limits = self.limits;
        self.totals.make_room(2 * limits.rows);
        if self.sampled.spans.len() > 2 * limits.sampled_spans {
            self.sampled.keep(limits.sampled_spans);
        }
        if self.others.spans.len() > 2 * limits.other_spans {
            self.others.keep(limits.other_spans);
        }
        if self.subject_entries > 2 * limits.subjects {
            self.keep_subjects(limits.subjects);
        }
        if self.text_bytes > 2 * limits.text_bytes {
            self.shorten_text();
        }
    }

    pub(super) fn fill(&self, run: &mut Run, builder: Option<&mut Builder>) {
        let mut rewriter = builder.map(|builder| Rewriter::new(self.names.tables(), builder));
        for row in self.totals.rows() {
            let mut row = row.clone();
            if let Some(rewriter) = &mut rewriter {
                row.add_up_equal_subjects();
                rename_subjects(&mut row, &mut |subject| rewriter.string(subject));
            } else {
                row.subjects = Vec::new();
                row.slowest.iter_mut().for_each(|call| call.subject = None);
            }
            run.passes.push(row);
        }
        let others =
            self.others.spans.iter().filter(|it| it.duration_ns >= self.least_span_ns(false));
        let mut dropped = self.span_count;
        for span in self.sampled.spans.iter().chain(others) {
            let subject = span.subject.zip(rewriter.as_mut()).map(|(id, names)| names.string(id));
            run.spans.push(Span { subject, ..span });
            dropped -= 1;
        }
        run.spans.dropped = run.spans.dropped.saturating_add(dropped);
        if self.totals.least_ns > 0 {
            run.inform(format!(
                "There were many compilers, so where a pass took under {} in one, it is counted for the whole build but not for that process.",
                units::duration(self.totals.least_ns)
            ));
        }
    }

    /// A span without a sample may lie inside one with a sample, and must not outlive it.
    fn least_span_ns(&self, holds_sample: bool) -> u64 {
        self.sampled.least_ns.max(if holds_sample { 0 } else { self.others.least_ns })
    }

    fn name(&mut self, text: &str) -> StrId {
        let count = self.names.tables().string_count();
        let id = self.names.string(text);
        if id.index() == count {
            self.text_bytes += text.len();
        }
        id
    }

    fn keep_subjects(&mut self, most: usize) {
        subjects::keep(&mut self.totals, most);
        self.subject_entries = self.subject_entries.min(most);
    }

    /// Forgets the subjects that are no longer used, and if that is not enough, keeps fewer.
    fn shorten_text(&mut self) {
        // The spans have a part of their own, so that they do not pay for the totals' text.
        self.sampled.keep_text(self.limits.text_bytes / 4, self.names.tables());
        self.others.keep_text(self.limits.text_bytes / 8, self.names.tables());
        self.forget_unused_text();
        while self.text_bytes > self.limits.text_bytes {
            let before = self.text_bytes;
            self.keep_subjects(self.subject_entries / 2);
            for row in self.totals.rows_mut() {
                row.slowest.truncate(row.slowest.len().div_ceil(2));
            }
            self.forget_unused_text();
            // What is left is each row's slowest call. Trying again after each trace would be slow.
            if self.text_bytes > before - before / 8 {
                self.limits.text_bytes = self.text_bytes;
            }
        }
    }

    fn forget_unused_text(&mut self) {
        let old = std::mem::take(&mut self.names);
        let mut rename = |subject| self.names.string(old.tables().string(subject));
        self.totals.rows_mut().for_each(|row| rename_subjects(row, &mut rename));
        self.sampled.rename_subjects(&mut rename);
        self.others.rename_subjects(&mut rename);
        self.text_bytes = self.names.tables().strings().map(str::len).sum();
    }
}

fn rename_subjects(row: &mut PassTimes, rename: &mut dyn FnMut(StrId) -> StrId) {
    let of_calls = row.slowest.iter_mut().map(|call| &mut call.subject);
    for subject in of_calls.chain(row.subjects.iter_mut().map(|times| &mut times.subject)) {
        *subject = subject.map(&mut *rename);
    }
}
