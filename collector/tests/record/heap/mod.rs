//! `--heap`, on programs whose allocations are known and on real ones.

mod harmless;
mod known;
mod real;
mod reported;

use crate::harness::Stage;
use crate::report::{Report, named, number};

const MB: u64 = 1_000_000;

/// perf_event for root, and the tracer for a plain user.
fn sampler(stage: &Stage) -> &'static str {
    if stage.is_root { "--sampler perf" } else { "--sampler trace" }
}
