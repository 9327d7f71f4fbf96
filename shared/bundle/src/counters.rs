//! Counters per phase and CPU, and over time.

use crate::Unit;

/// A run's phases and what was counted in them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counters {
    /// The events, counted or not.
    pub events: Vec<Counter>,
    /// The phases in time order. A run with counters and no marks has one, named `START -> END`.
    pub phases: Vec<Phase>,
}

/// How the values of several CPUs, phases or runs make one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Combine {
    /// They add up, as event counts do.
    #[default]
    Sum,
    /// The greatest stands, as for peak memory.
    Max,
    /// The least stands.
    Min,
    /// Their mean stands, as for a utilisation.
    Mean,
}

/// One counted event.
#[derive(Clone, Debug, PartialEq)]
pub struct Counter {
    /// Its name: perf's, where perf has one.
    pub event: String,
    /// The unit of its values.
    pub unit: Unit,
    /// How its values make one.
    pub combine: Combine,
    /// Why it could not be counted.
    pub unavailable: Option<String>,
    /// Its values over time.
    pub series: Vec<Series>,
}

impl Counter {
    /// An available event whose values add up, with no series yet.
    pub fn new(event: impl Into<String>, unit: Unit) -> Self {
        Self {
            event: event.into(),
            unit,
            combine: Combine::Sum,
            unavailable: None,
            series: Vec::new(),
        }
    }
}

/// One event on one CPU over time.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// `None` when the source has no split by CPU.
    pub cpu: Option<u32>,
    /// Consecutive intervals, the first of which starts with the run.
    pub points: Vec<Point>,
}

/// What was counted in one interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    /// The interval's end, in nanoseconds since the run began.
    pub end_ns: u64,
    /// The count in this interval alone.
    pub value: Option<u64>,
}

/// The stretch between two marks.
#[derive(Clone, Debug, PartialEq)]
pub struct Phase {
    /// `A -> B`, after its two marks.
    pub name: String,
    /// Nanoseconds since the run began.
    pub start_ns: Option<u64>,
    /// How long it lasted.
    pub duration_ns: Option<u64>,
    /// What was counted. An event has either one reading per CPU or one with no CPU.
    pub readings: Vec<Reading>,
}

impl Phase {
    /// The name of the only phase of a run without marks.
    pub const WHOLE_RUN: &str = "START -> END";
}

/// One event on one CPU in one phase.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// The event's position in [`Counters::events`].
    pub counter: u32,
    /// `None` when the value is for all CPUs.
    pub cpu: Option<u32>,
    /// The count, already scaled for multiplexing; `None` when not counted.
    pub value: Option<u64>,
    /// For a scaled value, the share of the time in which it was really counted, from 0 to 1.
    pub coverage: Option<f32>,
}
