//! What each ring asks the kernel for.

use perf_event::{Builder, Clock, ReadFormat, SampleFlag};

use super::open;
use crate::arch::{Architecture, Native};
use crate::catalog::{Encoding, EventSpec, Modes, generic};
use crate::options::LARGEST_COPY_BYTES;

/// A shallow stack takes as much of a ring as a deep one, so a small ring gets small copies.
const SMALL_COPY_BYTES: u32 = 32 << 10;
/// Copies are of the largest size if a ring holds this long a time of them.
const ROOMY_RING_MS: usize = 100;

#[derive(Clone, Copy)]
pub(crate) struct Sampling<'a> {
    pub(crate) event: &'a EventSpec,
    pub(crate) frequency_hz: u32,
    /// If set, one event in this many is sampled, and the frequency is only a guess at their rate.
    pub(crate) period: Option<u64>,
    pub(crate) stack_bytes: Option<u32>,
    /// Whether other rings are to follow, which need their share of the locked memory.
    pub(crate) leaves_room: bool,
}

impl Sampling<'_> {
    /// How much stack a sample copies into a ring of this size.
    pub(crate) fn copied_bytes(self, ring_bytes: usize) -> u32 {
        let is_roomy = ring_bytes / LARGEST_COPY_BYTES as usize * 1000
            >= ROOMY_RING_MS * self.frequency_hz as usize;
        self.stack_bytes.unwrap_or(if is_roomy { LARGEST_COPY_BYTES } else { SMALL_COPY_BYTES })
            & !7
    }
}

fn common(encoding: Encoding, modes: Modes) -> Builder<'static> {
    let mut builder = open::builder(encoding, modes);
    builder.sample(SampleFlag::TID | SampleFlag::TIME | SampleFlag::CPU).sample_id_all(true);
    builder.clockid(Clock::new(libc::CLOCK_MONOTONIC)).read_format(ReadFormat::LOST);
    builder
}

pub(super) fn tasks(with_mappings: bool) -> Builder<'static> {
    let mut builder = common(generic::DUMMY, Modes::User);
    builder.task(true).comm(true).comm_exec(true);
    builder.mmap(with_mappings).mmap2(with_mappings).build_id(with_mappings);
    builder
}

pub(super) fn switches() -> Builder<'static> {
    let mut builder = common(generic::DUMMY, Modes::User);
    builder.context_switch(true);
    builder
}

pub(super) fn samples(
    sampling: Sampling,
    encoding: Encoding,
    modes: Modes,
    ring_bytes: usize,
) -> Builder<'static> {
    let mut builder = common(encoding, modes);
    builder.sample(SampleFlag::IP | SampleFlag::CALLCHAIN);
    match sampling.period {
        // With the flag `PERIOD`, the kernel would sample every software event.
        Some(period) => builder.sample_period(period),
        None => builder.sample(SampleFlag::PERIOD).sample_frequency(sampling.frequency_hz.into()),
    };
    builder.exclude_callchain_kernel(modes == Modes::User || sampling.period.is_some());
    builder.exclude_idle(encoding.kind == generic::SOFTWARE);
    if Native::NAME == std::env::consts::ARCH {
        builder.sample(SampleFlag::REGS_USER | SampleFlag::STACK_USER);
        builder
            .sample_regs_user(Native::REGISTER_MASK)
            .sample_stack_user(sampling.copied_bytes(ring_bytes));
    }
    builder
}
