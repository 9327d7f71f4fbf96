//! Counters for each pass, such as instructions and CPU time.
//!
//! An *edge* is the beginning or the end of a pass. At each edge the counters are read twice, before
//! and after the library's own work, so that this work is in no pass. What was counted in the
//! *stretch* from one edge to the next goes to the pass that was innermost then.
//!
//! ```text
//! parse begins     lex begins       lex ends         parse ends
//!      ▒▒────parse────▒▒──────lex──────▒▒────parse────▒▒        ▒▒ is the library
//! ```
//!
//! The way out of the library and back into it is still within each stretch. So each thread first
//! *calibrates*: it runs some empty passes, and later takes their counts off every stretch.

use perfolio_instrument_layout::v1::{self, record};

use super::log::Log;
use super::meter::{Counts, Meter};
use super::pass_node::position;
use crate::storage::Word;

/// How many empty passes a thread calibrates with.
pub(crate) const CALIBRATION_PASSES: usize = 32;

#[derive(Clone, Copy)]
pub(super) enum Edge {
    Begin,
    End,
}

pub(super) struct PassCounters {
    meter: Meter,
    /// The reading at the start of the present stretch.
    start: Counts,
    /// The counts of an empty stretch, by the edge that ends it.
    overheads: [[u64; v1::PASS_COUNTERS]; 2],
    /// The empty stretches so far, likewise; `None` outside the calibration.
    calibration: Option<[Vec<Counts>; 2]>,
    /// Whether the thread has yet to begin its empty passes.
    pub(super) needs_calibration: bool,
    /// By the position of a pass's node.
    nodes: Vec<Sums>,
}

/// One node's counts. A sum can be below zero, since the overhead is a typical one.
struct Sums {
    counts: [i64; v1::PASS_COUNTERS],
    record: &'static [Word; v1::PASS_COUNTERS + 1],
}

impl PassCounters {
    pub(super) fn new() -> Self {
        let (start, overheads, nodes) = Default::default();
        Self {
            meter: Meter::open(),
            start,
            overheads,
            calibration: None,
            needs_calibration: true,
            nodes,
        }
    }

    /// The next [`CALIBRATION_PASSES`] passes must be empty. They are not recorded.
    pub(super) fn begin_calibration(&mut self) {
        (self.calibration, self.needs_calibration) = (Some(Default::default()), false);
    }

    /// Ends a stretch, which `innermost` had. Tells whether the edge is real, and no calibration.
    #[inline(never)]
    pub(super) fn stop(&mut self, edge: Edge, innermost: u32) -> bool {
        let now = self.meter.read_at_stop();
        let stretch: Counts =
            std::array::from_fn(|at| Some(now[at]?.saturating_sub(self.start[at]?)));
        if let Some(stretches) = &mut self.calibration {
            stretches[edge as usize].push(stretch);
            if stretches[Edge::End as usize].len() == CALIBRATION_PASSES {
                self.overheads = stretches.each_ref().map(|stretches| medians(stretches));
                self.calibration = None;
            }
            return false;
        }
        let Some(sums) = self.nodes.get_mut(position(innermost)) else { return true };
        for (at, count) in stretch.into_iter().enumerate() {
            sums.counts[at] += count.unwrap_or(0) as i64 - self.overheads[edge as usize][at] as i64;
            sums.record[at + 1].set(count.map_or(0, |_| sums.counts[at].max(0) as u64 + 1));
        }
        true
    }

    /// Begins a stretch.
    #[inline(never)]
    pub(super) fn start(&mut self) {
        self.start = self.meter.read_at_start();
    }

    /// Makes the record of the next node.
    pub(super) fn add_node(&mut self, log: &mut Log) {
        let mut fields = [self.nodes.len() as u64; v1::PASS_COUNTERS + 1];
        for (field, count) in fields[1..].iter_mut().zip(self.start) {
            *field = count.is_some().into();
        }
        let record = log.append(record::PASS_COUNTS, &fields);
        self.nodes.push(Sums { counts: Default::default(), record });
    }
}

fn medians(stretches: &[Counts]) -> [u64; v1::PASS_COUNTERS] {
    std::array::from_fn(|at| {
        let mut counts: Vec<u64> = stretches.iter().filter_map(|stretch| stretch[at]).collect();
        counts.sort_unstable();
        counts.get(counts.len() / 2).copied().unwrap_or(0)
    })
}
