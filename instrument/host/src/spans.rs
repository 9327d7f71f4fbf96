//! The timeline of passes, kept within a cap.

use std::cmp::Reverse;

use perfolio_bundle::StackId;

/// The most spans in a run.
const MAX_SPANS: usize = 100_000;

/// One call of a pass, in the instruments' clock.
#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) slot: u64,
    pub(crate) path: StackId,
    pub(crate) start: u64,
    pub(crate) duration_ns: u64,
    pub(crate) subject: Box<[u8]>,
    pub(crate) unfinished: bool,
}

/// The longest calls. A call lasts at least as long as any inside it, so the parent of a kept call
/// is kept too.
#[derive(Clone, Default)]
pub(crate) struct LongestCalls {
    calls: Vec<Call>,
    shortest_wanted: u64,
}

impl LongestCalls {
    #[inline]
    pub(crate) fn wants(&self, duration_ns: u64) -> bool {
        duration_ns >= self.shortest_wanted
    }

    pub(crate) fn push(&mut self, call: Call) {
        self.calls.push(call);
        if self.calls.len() == 2 * MAX_SPANS {
            self.thin();
        }
    }

    /// In the order of their starts, outer ones first.
    pub(crate) fn into_calls(mut self) -> Vec<Call> {
        self.thin();
        self.calls.sort_unstable_by_key(|call| (call.start, Reverse(call.duration_ns), call.path));
        self.calls
    }

    fn thin(&mut self) {
        if self.calls.len() > MAX_SPANS {
            self.calls.select_nth_unstable_by_key(MAX_SPANS, |call| Reverse(call.duration_ns));
            self.shortest_wanted = self.calls[MAX_SPANS].duration_ns.saturating_add(1);
            self.calls.truncate(MAX_SPANS);
        }
    }
}
