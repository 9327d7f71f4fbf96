//! When the recurring work of a run is due. All times count from the run's start.

use std::time::Duration;

use crate::clock::MS;

/// The instruments' rings want polling at least this often.
const TURN: Duration = Duration::from_millis(8);
/// Each turn wakes three threads, which costs as much as a sample by tracing does.
const SPARSE_TURN: Duration = Duration::from_millis(40);
/// With only counters to read, waking up is the whole cost, so turns grow to this length.
const LONGEST_TURN: Duration = Duration::from_millis(200);
const PROGRESS_NS: u64 = 250 * MS;
const UPDATE_NS: u64 = 900 * MS;
/// The first checkpoint comes early, so that a recording killed young leaves something too.
const FIRST_CHECKPOINT_NS: u64 = 1000 * MS;
const CHECKPOINT_NS: u64 = 3000 * MS;
/// Reading the counters of many threads and CPUs is slow, so it waits this many times its cost.
const TICK_REST: u64 = 100;
/// Energy meters must be read before they wrap, however coarse the series has become.
const LONGEST_TICK_NS: u64 = 1000 * MS;

/// Each method that says "due" takes the work as done.
#[derive(Default)]
pub(super) struct Schedule {
    last_tick_ns: u64,
    last_batch_ns: u64,
    last_progress_ns: u64,
    last_update_ns: u64,
    last_checkpoint_ns: u64,
    /// The CPU time that the last tick took to read the counters.
    pub(super) tick_cost_ns: u64,
}

impl Schedule {
    /// A tick reads the counters for their time series.
    pub(super) fn is_tick_due(&mut self, elapsed_ns: u64, wanted_interval_ns: u64) -> bool {
        let interval_ns = wanted_interval_ns.max(self.tick_cost_ns * TICK_REST);
        is_due(&mut self.last_tick_ns, elapsed_ns, interval_ns.min(LONGEST_TICK_NS))
    }

    pub(super) fn is_batch_due(&mut self, elapsed_ns: u64, interval_ns: u64) -> bool {
        is_due(&mut self.last_batch_ns, elapsed_ns, interval_ns)
    }

    pub(super) fn is_progress_due(&mut self, elapsed_ns: u64) -> bool {
        is_due(&mut self.last_progress_ns, elapsed_ns, PROGRESS_NS)
    }

    pub(super) fn is_update_due(&mut self, elapsed_ns: u64) -> bool {
        is_due(&mut self.last_update_ns, elapsed_ns, UPDATE_NS)
    }

    pub(super) fn is_checkpoint_due(&mut self, elapsed_ns: u64) -> bool {
        let interval_ns =
            if self.last_checkpoint_ns == 0 { FIRST_CHECKPOINT_NS } else { CHECKPOINT_NS };
        is_due(&mut self.last_checkpoint_ns, elapsed_ns, interval_ns)
    }
}

/// What the next turn is expected to find.
#[derive(Clone, Copy)]
pub(super) enum Traffic {
    OnlyCounts,
    FewSamples,
    /// Many samples, or something that must be read soon.
    Urgent,
    /// Short waits, which must be caught while they last.
    Naps,
}

/// How long to sleep if nothing happens. `limit` is when the run must stop.
pub(super) fn turn(traffic: Traffic, elapsed: Duration, limit: Option<Duration>) -> Duration {
    let longest = match traffic {
        Traffic::OnlyCounts => LONGEST_TURN,
        Traffic::FewSamples => SPARSE_TURN,
        Traffic::Urgent => TURN,
        Traffic::Naps => return TURN / 2,
    };
    let left = limit.map_or(Duration::MAX, |limit| limit.saturating_sub(elapsed));
    (elapsed / 5).min(left).clamp(TURN, longest)
}

fn is_due(last_ns: &mut u64, elapsed_ns: u64, interval_ns: u64) -> bool {
    let due = elapsed_ns >= *last_ns + interval_ns;
    if due {
        *last_ns = elapsed_ns;
    }
    due
}
