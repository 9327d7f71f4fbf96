//! The shapes of format 1 as it was released. **Frozen: no edit here may change the bytes.**
//!
//! Postcard stores no names and no types, only values in order. A field or a variant that is added,
//! removed or moved would make every stored bundle unreadable, or misread. For the same reason
//! nothing here names a type of the model. `docs/bundle-format.md` says what each field means.

use std::borrow::Cow;

use serde::{Deserialize, Serialize, Serializer};

use crate::file::shape::List;

#[derive(Serialize, Deserialize)]
pub(super) struct Frame {
    pub(super) name: u32,
    pub(super) module: Option<u32>,
    pub(super) file: Option<u32>,
    pub(super) line: Option<u32>,
    pub(super) kind: FrameKind,
    pub(super) inlined: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) enum FrameKind {
    Native,
    Kernel,
    Jit,
    Guest,
    Op,
    Pass,
    Marker,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Stacks {
    pub(super) parent_distances: Vec<u32>,
    pub(super) frames: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SourceFile<'a> {
    pub(super) path: u32,
    pub(super) text: &'a str,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Unit<'a> {
    pub(super) name: &'a str,
    pub(super) decimals: u8,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Histogram<'a> {
    pub(super) sum: u64,
    pub(super) min: u64,
    pub(super) max: u64,
    #[serde(borrow)]
    pub(super) buckets: List<'a, Bucket>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Bucket {
    pub(super) low: u64,
    pub(super) high: u64,
    pub(super) count: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Column<'a, const DELTA: bool> {
    #[serde(serialize_with = "write_in_one_piece")]
    pub(super) bytes: &'a [u8],
    pub(super) last: u64,
}

pub(super) type Plain<'a> = Column<'a, false>;
pub(super) type Deltas<'a> = Column<'a, true>;

/// Postcard stores a byte string as it does a list of bytes, but copies it far faster.
fn write_in_one_piece<S: Serializer>(bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
    out.serialize_bytes(bytes)
}

#[derive(Serialize, Deserialize)]
pub(super) struct RunInfo<'a> {
    pub(super) label: &'a str,
    pub(super) origin: &'a str,
    pub(super) command: Cow<'a, [String]>,
    pub(super) host: Host<'a>,
    pub(super) started_unix_ms: Option<u64>,
    pub(super) duration_ns: Option<u64>,
    pub(super) exit: Option<Exit>,
    pub(super) usage: Option<Usage>,
    pub(super) repeat: Option<u32>,
    pub(super) abridged: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Host<'a> {
    pub(super) name: Option<&'a str>,
    pub(super) kernel: Option<&'a str>,
    pub(super) architecture: Option<&'a str>,
    pub(super) processor: Option<&'a str>,
    pub(super) cpus: Cow<'a, [u32]>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Exit {
    Code(i32),
    Signal(i32),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Usage {
    pub(super) user_ns: u64,
    pub(super) system_ns: u64,
    pub(super) max_rss_bytes: u64,
    pub(super) minor_faults: u64,
    pub(super) major_faults: u64,
    pub(super) voluntary_switches: u64,
    pub(super) involuntary_switches: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Thread<'a> {
    pub(super) pid: Option<i64>,
    pub(super) tid: Option<i64>,
    pub(super) name: &'a str,
    pub(super) process: &'a str,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Note<'a> {
    pub(super) severity: Severity,
    pub(super) text: &'a str,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Severity {
    Info,
    Warning,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Profile<'a> {
    pub(super) name: &'a str,
    pub(super) unit: Unit<'a>,
    pub(super) kind: ProfileKind,
    pub(super) quality: Quality,
    pub(super) samples: Samples<'a>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum ProfileKind {
    Sampled,
    Timed,
    Waiting,
    Exact,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Quality {
    pub(super) frequency_hz: Option<u32>,
    pub(super) lost: Option<u64>,
    pub(super) throttled: Option<u64>,
    pub(super) cut: Option<u64>,
    pub(super) unsampled_ns: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Samples<'a> {
    pub(super) rows: u64,
    #[serde(borrow)]
    pub(super) stack: Deltas<'a>,
    pub(super) weight: Plain<'a>,
    pub(super) time: Deltas<'a>,
    pub(super) thread: Plain<'a>,
    pub(super) cpu: Plain<'a>,
    pub(super) pass: Plain<'a>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PassTimes<'a> {
    pub(super) path: u32,
    pub(super) thread: Option<u32>,
    pub(super) calls: Option<u64>,
    pub(super) total_ns: u64,
    pub(super) self_ns: Option<u64>,
    pub(super) unfinished: u64,
    #[serde(borrow)]
    pub(super) durations: Option<Histogram<'a>>,
    pub(super) slowest: List<'a, Instance>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Instance {
    pub(super) subject: Option<u32>,
    pub(super) start_ns: Option<u64>,
    pub(super) duration_ns: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Spans<'a> {
    pub(super) dropped: u64,
    pub(super) rows: u64,
    #[serde(borrow)]
    pub(super) path: Plain<'a>,
    pub(super) thread: Plain<'a>,
    pub(super) start: Deltas<'a>,
    pub(super) duration: Plain<'a>,
    pub(super) subject: Deltas<'a>,
    pub(super) unfinished: Plain<'a>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct OpCount {
    pub(super) procedure: Option<u32>,
    pub(super) op: u32,
    pub(super) count: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Callsite<'a> {
    pub(super) caller: u32,
    pub(super) id: i64,
    pub(super) calls: u64,
    pub(super) unique_evals: Cow<'a, [u64]>,
    pub(super) total_evals: Cow<'a, [u64]>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Metric<'a> {
    pub(super) name: &'a str,
    pub(super) unit: Unit<'a>,
    pub(super) value: MetricValue<'a>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum MetricValue<'a> {
    Counter(u64),
    #[serde(borrow)]
    Histogram(Histogram<'a>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Counters<'a> {
    #[serde(borrow)]
    pub(super) events: List<'a, Counter<'a>>,
    pub(super) phases: List<'a, Phase<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Counter<'a> {
    pub(super) event: &'a str,
    pub(super) unit: Unit<'a>,
    pub(super) combine: Combine,
    pub(super) unavailable: Option<&'a str>,
    pub(super) series: List<'a, Series<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Combine {
    Sum,
    Max,
    Min,
    Mean,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Series<'a> {
    pub(super) cpu: Option<u32>,
    #[serde(borrow)]
    pub(super) points: List<'a, Point>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Point {
    pub(super) end_ns: u64,
    pub(super) value: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Phase<'a> {
    pub(super) name: &'a str,
    pub(super) start_ns: Option<u64>,
    pub(super) duration_ns: Option<u64>,
    pub(super) readings: List<'a, PhaseReading>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PhaseReading {
    pub(super) counter: u32,
    pub(super) cpu: Option<u32>,
    pub(super) value: Option<u64>,
    pub(super) coverage: Option<f32>,
}
