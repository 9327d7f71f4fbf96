//! The parts of pprof's `profile.proto` that are read or written.
//!
//! Every text is a position in [`Profile::strings`], whose first is empty. Protocol buffers that are
//! joined make one message, so a [`Profile`] may also stand for any run of a file's fields.

use prost::Message;

#[derive(Message)]
pub(crate) struct Profile {
    #[prost(message, repeated, tag = 1)]
    pub(crate) sample_types: Vec<ValueType>,
    #[prost(message, repeated, tag = 2)]
    pub(crate) samples: Vec<Sample>,
    #[prost(message, repeated, tag = 3)]
    pub(crate) mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = 4)]
    pub(crate) locations: Vec<Location>,
    #[prost(message, repeated, tag = 5)]
    pub(crate) functions: Vec<Function>,
    /// Bytes, since not every writer keeps to UTF-8.
    #[prost(bytes, repeated, tag = 6)]
    pub(crate) strings: Vec<Vec<u8>>,
    /// A pattern of frames that pprof hides, with all that they call.
    #[prost(uint64, tag = 7)]
    pub(crate) drop_frames: u64,
    #[prost(uint64, tag = 9)]
    pub(crate) time_ns: u64,
    #[prost(uint64, tag = 10)]
    pub(crate) duration_ns: u64,
    #[prost(uint64, tag = 14)]
    pub(crate) default_sample_type: u64,
}

#[derive(Message)]
pub(crate) struct ValueType {
    #[prost(uint64, tag = 1)]
    pub(crate) name: u64,
    #[prost(uint64, tag = 2)]
    pub(crate) unit: u64,
}

#[derive(Message)]
pub(crate) struct Sample {
    /// Innermost first.
    #[prost(uint64, repeated, tag = 1)]
    pub(crate) locations: Vec<u64>,
    /// One for each sample type.
    #[prost(int64, repeated, tag = 2)]
    pub(crate) values: Vec<i64>,
    #[prost(message, repeated, tag = 3)]
    pub(crate) labels: Vec<Label>,
}

#[derive(Message)]
pub(crate) struct Label {
    #[prost(uint64, tag = 1)]
    pub(crate) key: u64,
    #[prost(uint64, tag = 2)]
    pub(crate) text: u64,
    /// The value of a label that has no text.
    #[prost(int64, tag = 3)]
    pub(crate) number: i64,
}

#[derive(Message)]
pub(crate) struct Mapping {
    #[prost(uint64, tag = 1)]
    pub(crate) id: u64,
    #[prost(uint64, tag = 5)]
    pub(crate) file: u64,
    #[prost(bool, tag = 7)]
    pub(crate) has_functions: bool,
    #[prost(bool, tag = 8)]
    pub(crate) has_files: bool,
    #[prost(bool, tag = 9)]
    pub(crate) has_lines: bool,
}

#[derive(Message)]
pub(crate) struct Location {
    #[prost(uint64, tag = 1)]
    pub(crate) id: u64,
    #[prost(uint64, tag = 2)]
    pub(crate) mapping: u64,
    #[prost(uint64, tag = 3)]
    pub(crate) address: u64,
    /// Each but the last is inlined into the next.
    #[prost(message, repeated, tag = 4)]
    pub(crate) lines: Vec<Line>,
}

#[derive(Message)]
pub(crate) struct Line {
    #[prost(uint64, tag = 1)]
    pub(crate) function: u64,
    #[prost(uint64, tag = 2)]
    pub(crate) number: u64,
}

#[derive(Message)]
pub(crate) struct Function {
    #[prost(uint64, tag = 1)]
    pub(crate) id: u64,
    #[prost(uint64, tag = 2)]
    pub(crate) name: u64,
    #[prost(uint64, tag = 3)]
    pub(crate) system_name: u64,
    #[prost(uint64, tag = 4)]
    pub(crate) file: u64,
}
