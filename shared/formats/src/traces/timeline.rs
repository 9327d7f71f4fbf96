//! A list of spans that keeps the longest.

use perfolio_bundle::{Span, Spans, StrId, Tables};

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

    /// Leaves so few that their subjects, which are strings of `tables`, have at most `most_bytes`.
    pub(super) fn keep_text(&mut self, most_bytes: usize, tables: &Tables) {
        while self.text_bytes(tables) > most_bytes {
            self.keep(self.spans.len() / 2);
        }
    }

    fn text_bytes(&self, tables: &Tables) -> usize {
        let (mut is_counted, mut bytes) = (vec![false; tables.string_count()], 0);
        for subject in self.spans.iter().filter_map(|span| span.subject) {
            if !std::mem::replace(&mut is_counted[subject.index()], true) {
                bytes += tables.string(subject).len();
            }
        }
        bytes
    }

    pub(super) fn rename_subjects(&mut self, rename: &mut dyn FnMut(StrId) -> StrId) {
        let renamed = |span: Span| Span { subject: span.subject.map(&mut *rename), ..span };
        self.spans = self.spans.iter().map(renamed).collect();
    }
}

#[cfg(test)]
mod tests {
    use perfolio_bundle::{Builder, StackId, ThreadId};

    use super::*;

    #[test]
    fn spans_are_dropped_only_for_text_of_their_own_and_each_text_counts_once() {
        let (mut builder, mut list) = (Builder::new(), LongestSpans::default());
        builder.string(&"of no span".repeat(1000));
        for duration_ns in 0..64 {
            let subject = Some(builder.string(&format!("{:10}", duration_ns / 2)));
            let (path, thread) = (StackId::EMPTY, ThreadId(0));
            list.spans.push(Span {
                path,
                thread,
                start_ns: 0,
                duration_ns,
                subject,
                unfinished: false,
            });
        }
        for (most_bytes, left) in [(320, 64), (320, 64), (319, 32), (0, 0)] {
            list.keep_text(most_bytes, builder.tables());
            assert_eq!(list.spans.len(), left);
        }
    }
}
