//! Which spans lie inside which.

use std::cmp::Reverse;

use perfolio_bundle::Span;

/// One end of a span.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edge {
    Start,
    End,
}

/// Goes through spans as they began and ended, thread by thread. `visit` also gets the spans around
/// each, outermost first.
pub(crate) fn replay(mut spans: Vec<Span>, mut visit: impl FnMut(Edge, &Span, &[Span])) {
    // A path's id is greater than that of any path around it.
    spans.sort_unstable_by_key(|span| {
        (span.thread, span.start_ns, Reverse(span.duration_ns), span.path)
    });
    let holds = |outer: &Span, inner: &Span| {
        outer.thread == inner.thread && inner.end_ns() <= outer.end_ns() && outer.path < inner.path
    };
    let mut open: Vec<Span> = Vec::new();
    for span in spans {
        while let Some(ended) = open.pop_if(|outer| !holds(outer, &span)) {
            visit(Edge::End, &ended, &open);
        }
        visit(Edge::Start, &span, &open);
        open.push(span);
    }
    while let Some(ended) = open.pop() {
        visit(Edge::End, &ended, &open);
    }
}
