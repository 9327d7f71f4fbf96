//! The numbers by which the kernel knows an event.

/// The `type` and `config` fields of `perf_event_attr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Encoding {
    pub(crate) kind: u32,
    pub(crate) config: [u64; 3],
}

impl Encoding {
    pub(super) const fn new(kind: u32, config: u64) -> Self {
        Self { kind, config: [config, 0, 0] }
    }
}
