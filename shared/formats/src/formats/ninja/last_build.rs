//! Finding the lines of the last build in a log that holds many.
//!
//! Nothing marks where a build begins. There are three signs:
//!
//! - Lines are written as steps end, so an end that is earlier than the one above starts a build.
//! - A build makes each output once.
//! - An output is modified while its step runs, which tells roughly when its build began.
//!
//! From time to time, and whenever CMake runs, ninja rewrites the log with one line for each output,
//! in no order. Then only the third sign is left.

use std::ops::RangeInclusive;

use hashbrown::HashSet;

/// How far the clock of file times may lag behind ninja's.
const CLOCK_SLACK_MS: i64 = 10;
/// The year 2001 in nanoseconds since 1970. On Windows and before ninja 1.9, times are smaller.
const LEAST_UNIX_NS: i64 = 1_000_000_000_000_000_000;

/// One line of the log.
pub(super) struct Step {
    pub(super) start_ms: u32,
    pub(super) end_ms: u32,
    pub(super) modified: i64,
    pub(super) output: String,
    pub(super) command: String,
}

impl Step {
    /// When its build began, in milliseconds since 1970, if its file's time is exact enough.
    fn build_began(&self) -> Option<RangeInclusive<i64>> {
        let is_exact = self.modified >= LEAST_UNIX_NS && self.modified % 1_000_000_000 != 0;
        let modified_ms = self.modified / 1_000_000;
        is_exact
            .then(|| modified_ms - i64::from(self.end_ms)..=modified_ms - i64::from(self.start_ms))
    }
}

/// The steps of the last build, of which there is at least one.
pub(super) fn last_build(mut steps: Vec<Step>) -> Vec<Step> {
    let start = start_by_order(&steps);
    let rewritten = is_rewritten(&steps, start);
    if !rewritten {
        steps.drain(..start);
    }
    let latest = latest_beginning(&steps);
    let is_earlier = |step: &Step| {
        let both = step.build_began().zip(latest);
        both.is_some_and(|(began, latest)| began.end() + CLOCK_SLACK_MS < latest)
    };
    if rewritten {
        steps.retain(|step| !is_earlier(step));
    } else {
        // A later step may have left its output as it was, and still belongs to this build.
        steps.drain(..steps.iter().take_while(|step| is_earlier(step)).count());
    }
    steps
}

/// The last of these steps' builds began no earlier than this.
fn latest_beginning(steps: &[Step]) -> Option<i64> {
    steps.iter().filter_map(Step::build_began).map(|began| *began.start()).max()
}

/// The position of the first step after which no end goes back and no output comes twice.
fn start_by_order(steps: &[Step]) -> usize {
    let (mut outputs, mut next_end_ms) = (HashSet::new(), u32::MAX);
    let earlier = steps.iter().rposition(|step| {
        let ends_later = step.end_ms > std::mem::replace(&mut next_end_ms, step.end_ms);
        ends_later || !outputs.insert(&step.output)
    });
    earlier.map_or(0, |position| position + 1)
}

/// Whether ninja has rewritten the log: no output comes twice, and a step of the last build stands
/// above the place where, by the order of the lines, that build starts.
fn is_rewritten(steps: &[Step], start: usize) -> bool {
    let mut outputs = HashSet::new();
    let both = latest_beginning(&steps[..start]).zip(latest_beginning(steps));
    both.is_some_and(|(above, latest)| above + CLOCK_SLACK_MS >= latest)
        && steps.iter().all(|step| outputs.insert(&step.output))
}
