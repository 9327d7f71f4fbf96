//! What is particular to LLVM's traces, such as those of `clang -ftime-trace`.
//!
//! LLVM writes no span for a call shorter than its granularity, 500 µs unless told otherwise. For
//! most passes that is nearly every call. It does add every call to the pass's `Total` row, which is
//! an event at the end of the trace:
//!
//! ```text
//! {"ph": "X", "name": "Total InstCombinePass", "dur": 341000, "args": {"count": 11151}}
//! ```
//!
//! The difference between that row and the pass's spans is its *short calls*. They are added to the
//! pass totals, and get no spans. A `Total` row leaves out the calls inside another of the same pass.

mod nesting;
mod short_calls;

use hashbrown::HashMap;
use indexmap::IndexMap;
use perfolio_analysis::OrderByKey;
use perfolio_bundle::{FrameId, FrameKind};

use self::nesting::Role;
use self::short_calls::{PassTree, Total};
use crate::error::{Result, quote};
use crate::reader::output::{ReaderOutput, RepeatedWarning};

/// Spans whose detail is the name of the pass that ran, each with the name for its short calls,
/// which the trace does not tell apart.
const NAMED_BY_DETAIL: [(&str, &str); 2] =
    [("RunPass", "[short backend passes]"), ("RunLoopPass", "[short loop passes]")];
/// clang has some 200 for a process. Each takes a walk over all its passes.
const MOST_TOTALS: usize = 1000;

#[derive(Default)]
pub(super) struct Clang {
    /// By process, and then by the pass's name.
    totals: IndexMap<Option<i64>, IndexMap<String, Total>>,
    /// For each pass that was named by its detail, the name that the trace gave it.
    written_names: HashMap<FrameId, &'static str>,
    too_many: RepeatedWarning,
}

impl Clang {
    pub(super) fn add_total(&mut self, pid: Option<i64>, pass: &str, calls: u64, time_ns: u64) {
        let totals = self.totals.entry(pid).or_default();
        if totals.len() >= MOST_TOTALS && !totals.contains_key(pass) {
            return self.too_many.add(|| quote(pass));
        }
        let total = totals.entry(pass.to_owned()).or_default();
        total.calls = total.calls.saturating_add(calls);
        total.time_ns = total.time_ns.saturating_add(time_ns);
    }

    /// The time of the longest `Total` row, if there is one.
    pub(super) fn longest_total_ns(&self) -> Option<u64> {
        self.totals.values().flat_map(IndexMap::values).map(|total| total.time_ns).max()
    }

    /// The pass of a span, if that is named by its detail.
    pub(super) fn pass_in_detail(
        &mut self,
        name: &str,
        detail: &str,
        output: &mut ReaderOutput<'_>,
    ) -> Result<Option<FrameId>> {
        let found = NAMED_BY_DETAIL.iter().find(|(written, _)| *written == name);
        let Some((written, _)) = found.filter(|_| !detail.is_empty()) else { return Ok(None) };
        let frame = output.frame(detail, FrameKind::Pass)?;
        self.written_names.insert(frame, written);
        Ok(Some(frame))
    }

    /// Adds the short calls to the run's passes, which must hold all the spans.
    pub(super) fn add_short_calls(&self, output: &mut ReaderOutput<'_>) -> Result<()> {
        if self.totals.is_empty() {
            return Ok(());
        }
        let mut rows_by_process: HashMap<Option<i64>, Vec<usize>> = HashMap::new();
        for (row, pass) in output.run.passes.iter().enumerate() {
            let pid = pass.thread.and_then(|thread| output.run.threads[thread.index()].pid);
            rows_by_process.entry(pid).or_default().push(row);
        }
        let rows_of_spans = output.run.passes.len();
        for (pid, totals) in &self.totals {
            let rows = rows_by_process.remove(pid).unwrap_or_default();
            let mut tree = PassTree::new(rows, &self.written_names, output);
            let mut totals: Vec<_> = totals.iter().collect();
            // A pass's short calls may hold those of others, so the outer passes come first.
            totals.order_by_key(|(name, total)| (Role::of(name), std::cmp::Reverse(total.time_ns)));
            for (name, total) in totals {
                let renamed = NAMED_BY_DETAIL.iter().find(|(written, _)| written == name);
                tree.complete(name, renamed.map_or(name, |(_, shown)| shown), *total, output)?;
            }
        }
        let run = &mut output.run;
        if run.passes.len() > rows_of_spans {
            run.inform(
                "clang writes no spans for short calls, so pass totals come from its `Total` rows. \
                 `In spans` is the share of a pass that the timeline, subjects and CPU times cover. \
                 Where the rest lies among the passes is estimated, and so are self times. The short \
                 calls of all backend passes are together in `[short backend passes]`. \
                 `-ftime-trace-granularity=0` keeps every span.",
            );
        }
        self.too_many.warn(run, "Skipped", "`Total` row", "past the limit of 1,000 in a process");
        Ok(())
    }
}
