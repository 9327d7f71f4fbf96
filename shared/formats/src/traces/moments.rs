//! Finding the passes that were open at each of a process's samples.

use hashbrown::HashMap;
use perfolio_analysis::OrderByKey;
use perfolio_bundle::{Sample, Span, StackId, ThreadId};

use super::process::Process;

/// For each thread, the times of its samples and waits in order. A trace has many spans for each
/// sample, so the spans are looked up among the samples, and need be neither kept nor sorted.
pub(super) struct Moments(HashMap<ThreadId, Vec<Moment>>);

struct Moment {
    time_ns: u64,
    /// The innermost of the spans so far that hold this time.
    path: StackId,
    duration_ns: u64,
}

impl Moments {
    /// Takes the samples of the `traced` threads. Of the others, no pass is known.
    pub(super) fn of(process: &Process, traced: &[ThreadId]) -> Self {
        let mut threads: HashMap<_, Vec<_>> = traced.iter().map(|id| (*id, Vec::new())).collect();
        for sample in process.samples.iter().chain([&process.waits]).flat_map(|list| list.iter()) {
            if let (Some(thread), Some(time_ns)) = (sample.thread, sample.time_ns)
                && let Some(moments) = threads.get_mut(&thread)
            {
                moments.push(Moment { time_ns, path: StackId::EMPTY, duration_ns: u64::MAX });
            }
        }
        for moments in threads.values_mut() {
            moments.order_by_key(|moment| moment.time_ns);
        }
        Self(threads)
    }

    /// Takes a span, and tells whether it holds a sample or the start of a wait.
    pub(super) fn cover(&mut self, span: &Span) -> bool {
        let Some(moments) = self.0.get_mut(&span.thread) else { return false };
        let first = moments.partition_point(|moment| moment.time_ns < span.start_ns);
        let mut holds_any = false;
        for moment in moments[first..].iter_mut().take_while(|it| it.time_ns < span.end_ns()) {
            holds_any = true;
            // Of two equally long spans, the inner one's path was interned later.
            let is_as_long = span.duration_ns == moment.duration_ns;
            if span.duration_ns < moment.duration_ns || is_as_long && span.path > moment.path {
                (moment.path, moment.duration_ns) = (span.path, span.duration_ns);
            }
        }
        holds_any
    }

    /// Gives the process's samples and waits their passes.
    pub(super) fn tag(&self, process: &mut Process) {
        for list in process.samples.iter_mut().chain([&mut process.waits]) {
            let tagged = |sample| Sample { pass: self.path_of(&sample).or(sample.pass), ..sample };
            *list = list.iter().map(tagged).collect();
        }
    }

    fn path_of(&self, sample: &Sample) -> Option<StackId> {
        let (moments, time_ns) = (self.0.get(&sample.thread?)?, sample.time_ns?);
        let at = moments.binary_search_by_key(&time_ns, |moment| moment.time_ns).ok()?;
        Some(moments[at].path)
    }
}
