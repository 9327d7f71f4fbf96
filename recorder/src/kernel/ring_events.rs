//! What each ring asks the kernel for.

use perf_event::{Builder, Clock, ReadFormat, SampleFlag};

use super::open;
use crate::events::{Encoding, EventSpec, Modes, generic};
use crate::unwind::{Architecture, Native};

#[derive(Clone, Copy)]
pub(crate) struct Sampling<'a> {
    pub(crate) event: &'a EventSpec,
    pub(crate) frequency_hz: u32,
    pub(crate) stack_bytes: u32,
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

pub(super) fn samples(sampling: Sampling, encoding: Encoding, modes: Modes) -> Builder<'static> {
    let mut builder = common(encoding, modes);
    builder.sample(SampleFlag::IP | SampleFlag::PERIOD | SampleFlag::CALLCHAIN);
    builder.sample_frequency(sampling.frequency_hz.into());
    builder.exclude_callchain_kernel(modes == Modes::User);
    builder.exclude_idle(encoding.kind == generic::SOFTWARE);
    if Native::NAME == std::env::consts::ARCH {
        builder.sample(SampleFlag::REGS_USER | SampleFlag::STACK_USER);
        builder
            .sample_regs_user(Native::REGISTER_MASK)
            .sample_stack_user(sampling.stack_bytes & !7);
    }
    builder
}
