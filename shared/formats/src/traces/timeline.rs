//! A list of spans that keeps the longest.

use perfolio_bundle::{Span, Spans, StrId};

/// A span lasts at least as long as any inside it, so the parent of a kept span is kept too.
#[derive(Default)]
pub(super) struct LongestSpans {
    pub(super) spans: Spans,
    /// Shorter spans are not wanted.
    pub(super) least_ns: u64,
}

impl LongestSpans {
    /// Leaves no more than `most`.
    pub(super) fn keep(&mut self, most: usize) {
        if self.spans.len() > most {
            let mut durations: Vec<u64> = self.spans.iter().map(|span| span.duration_ns).collect();
            let (_, longest_dropped, _) = durations.select_nth_unstable_by(most, |a, b| b.cmp(a));
            self.least_ns = longest_dropped.saturating_add(1);
            self.spans =
                self.spans.iter().filter(|span| span.duration_ns >= self.least_ns).collect();
        }
    }

    pub(super) fn rename_subjects(&mut self, rename: &mut dyn FnMut(StrId) -> StrId) {
        let renamed = |span: Span| Span { subject: span.subject.map(&mut *rename), ..span };
        self.spans = self.spans.iter().map(renamed).collect();
    }
}
