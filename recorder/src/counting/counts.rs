//! What is read from the counters.

/// What a counter has added up since it was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Count {
    pub(crate) value: u64,
    pub(crate) enabled_ns: u64,
    pub(crate) running_ns: u64,
}

impl Count {
    pub(crate) fn exact(value: u64) -> Self {
        Self { value, ..Self::default() }
    }
}

/// One thing that is read: an event on one CPU, or on the whole machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gauge {
    /// The event's position among the run's counters.
    pub(crate) counter: usize,
    pub(crate) cpu: Option<u32>,
    pub(crate) kind: GaugeKind,
    /// What one count is worth in the counter's unit, unless exactly one.
    pub(crate) factor: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GaugeKind {
    /// It counts all the time.
    Exact,
    /// It may be multiplexed, and should have run for as long as it was enabled.
    OfCpu,
    /// It may be multiplexed, and should have run for as long as the task's clock in this gauge.
    /// Its own enabled time is no guide: that goes on while the task runs on another CPU.
    OfTask { clock: usize },
    /// Worked out from switch records.
    Switches,
    /// Worked out from switch records.
    Migrations,
}

/// Every gauge at one moment; `None` where it could not be read.
#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    /// Since the run began.
    pub(crate) time_ns: u64,
    pub(crate) counts: Vec<Option<Count>>,
}
