//! The ring buffers through which the kernel sends samples and other records.
//!
//! An inherited event cannot be mapped for all CPUs at once, so each CPU has its own rings. It has
//! one for each [`Stream`], so that a flood of one kind of record never costs another, and each
//! loss is counted for what it is.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

use linux_perf_data::linux_perf_event_reader::{
    Endianness, PerfEventAttr, RawData, RawEventRecord, RecordParseInfo, RecordType,
};
use perf_event::{Builder, Counter, ReadFormat, Sampler};

use super::decode::{Record, decode};
use super::open::{self, Scope};
use super::ring_events::{self, Sampling};
use crate::stream::{Capture, Event};

/// `PERF_EVENT_IOC_SET_OUTPUT`.
const SET_OUTPUT: libc::Ioctl = 0x2405;
const SAMPLE_RING_BYTES: usize = 16 << 20;
const SMALLEST_RING_BYTES: usize = 16 << 10;
/// The most that all CPUs' sample rings take together.
const SAMPLE_BUDGET_BYTES: usize = 128 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stream {
    Samples,
    /// Forks, names, mappings and exits.
    Tasks,
    Switches,
}

/// Records that the kernel dropped, by stream, and the times that it paused sampling.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Dropped {
    pub(crate) samples: u64,
    pub(crate) tasks: u64,
    pub(crate) switches: u64,
    pub(crate) throttles: u64,
}

struct Ring {
    stream: Stream,
    sampler: Sampler,
    /// The other attached threads' events, which write here too.
    others: Vec<Counter>,
    layout: RecordParseInfo,
    lost: u64,
    throttles: u64,
}

#[derive(Default)]
pub(crate) struct Rings {
    rings: Vec<Ring>,
    /// Whether they start when the command calls exec.
    start_themselves: bool,
    /// The size of each CPU's ring for samples.
    pub(crate) sample_bytes: usize,
}

/// Why rings could not be opened.
enum Failure {
    Event(io::Error),
    LockedMemory,
}

impl Rings {
    /// Opens rings for records of tasks, for those of switches if wanted, and for samples if wanted.
    /// Samples with a fixed period are an addition to other rings, and get none but their own.
    pub(crate) fn open(
        scope: &Scope,
        cpus: &[u32],
        kernel_allowed: bool,
        switches: bool,
        sampling: Option<Sampling>,
    ) -> Result<Self, String> {
        let share = SAMPLE_BUDGET_BYTES / cpus.len().next_power_of_two();
        let wanted_bytes = SAMPLE_RING_BYTES.min(share.max(1 << 20));
        let mut sample_bytes = wanted_bytes;
        let mut must_leave_room = sampling.is_some_and(|sampling| sampling.leaves_room);
        loop {
            let open = |(stream, cpu, builder)| {
                Ring::open(scope, stream, cpu, builder, sample_bytes).transpose()
            };
            let mut plan = match sampling {
                Some(sampling) => sample_plan(sampling, kernel_allowed, sample_bytes)?,
                None => Vec::new(),
            };
            for cpu in cpus.iter().filter(|_| sampling.is_none_or(|it| it.period.is_none())) {
                plan.push((Stream::Tasks, *cpu, ring_events::tasks(sampling.is_some())));
                plan.extend(switches.then(|| (Stream::Switches, *cpu, ring_events::switches())));
            }
            match plan.into_iter().filter_map(open).collect() {
                Ok(_) if must_leave_room && (128 << 10..wanted_bytes).contains(&sample_bytes) => {
                    (sample_bytes, must_leave_room) = (sample_bytes / 2, false);
                }
                Ok(rings) => {
                    return Ok(Self {
                        rings,
                        start_themselves: scope.starts_itself(),
                        sample_bytes,
                    });
                }
                Err(Failure::Event(error)) => return Err(open::explain(&error)),
                Err(Failure::LockedMemory) if sample_bytes > 64 << 10 => sample_bytes /= 2,
                Err(Failure::LockedMemory) => {
                    return Err("the limit on locked memory is too low (ulimit -l)".into());
                }
            }
        }
    }

    pub(crate) fn has(&self, stream: Stream) -> bool {
        self.rings.iter().any(|ring| ring.stream == stream)
    }

    /// Starts what does not start with the command.
    pub(crate) fn start(&mut self) -> io::Result<()> {
        if self.start_themselves {
            return Ok(());
        }
        self.rings.iter_mut().flat_map(Ring::events).try_for_each(Counter::enable)
    }

    pub(crate) fn stop(&mut self) {
        for event in self.rings.iter_mut().flat_map(Ring::events) {
            // Whatever still arrives is later than the run's end, and ignored.
            let _ = event.disable();
        }
    }

    /// These become readable when a ring wants draining.
    pub(crate) fn descriptors(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        // SAFETY: each sampler owns its descriptor and lives as long as the borrow of `self`.
        self.rings.iter().map(|ring| unsafe { BorrowedFd::borrow_raw(ring.sampler.as_raw_fd()) })
    }

    /// Hands over each ring's events in turn, up to about `until_ns`.
    pub(crate) fn drain(&mut self, until_ns: u64, mut receive: impl FnMut(Event<Capture>)) {
        self.rings.iter_mut().for_each(|ring| ring.drain(until_ns, &mut receive));
    }

    pub(crate) fn dropped(&mut self) -> Dropped {
        let mut dropped = Dropped::default();
        for ring in &mut self.rings {
            // A loss that no later record follows is reported only by reading the event.
            let read = ring.events().filter_map(|event| event.read_full().ok()?.lost()).sum();
            dropped.throttles += ring.throttles;
            *match ring.stream {
                Stream::Samples => &mut dropped.samples,
                Stream::Tasks => &mut dropped.tasks,
                Stream::Switches => &mut dropped.switches,
            } += ring.lost.max(read);
        }
        dropped
    }
}

/// The sampled event on each CPU that has it.
fn sample_plan(
    sampling: Sampling,
    kernel_allowed: bool,
    ring_bytes: usize,
) -> Result<Vec<(Stream, u32, Builder<'static>)>, String> {
    let modes = open::modes(sampling.event, kernel_allowed)?;
    if sampling.event.is_system_wide {
        return Err("it belongs to the whole package, not to a thread".into());
    }
    let on_cpu = |&(cpu, encoding)| {
        (Stream::Samples, cpu, ring_events::samples(sampling, encoding, modes, ring_bytes))
    };
    Ok(sampling.event.cpus.iter().map(on_cpu).collect())
}

impl Ring {
    /// `None` if all the threads have ended.
    fn open(
        scope: &Scope,
        stream: Stream,
        cpu: u32,
        mut builder: Builder,
        sample_bytes: usize,
    ) -> Result<Option<Self>, Failure> {
        let bytes = match stream {
            Stream::Samples => sample_bytes,
            Stream::Switches => (sample_bytes / 16).max(SMALLEST_RING_BYTES),
            Stream::Tasks => (sample_bytes / 32).max(SMALLEST_RING_BYTES),
        };
        // A new mapping wakes us at once, to open its file before anyone deletes it.
        builder.wakeup_watermark(if builder.attrs().mmap() != 0 { 1 } else { bytes / 4 });
        let opened = scope.open(&mut builder, cpu, &mut []).or_else(|error| {
            if error.raw_os_error() != Some(libc::EINVAL) {
                return Err(error);
            }
            // Linux has counted lost records since 6.0, and has sent build ids since 5.12.
            builder.read_format(ReadFormat::empty());
            let without_lost = scope.open(&mut builder, cpu, &mut []);
            without_lost.or_else(|_| scope.open(builder.build_id(false), cpu, &mut []))
        });
        let mut events = opened.map_err(Failure::Event)?.into_iter().flatten();
        let Some(first) = events.next() else { return Ok(None) };
        let sampler = first.sampled(bytes).map_err(|_| Failure::LockedMemory)?;
        let others: Vec<_> = events.collect();
        for other in &others {
            // SAFETY: both descriptors are open perf events, and this request takes no pointer.
            if unsafe { libc::ioctl(other.as_raw_fd(), SET_OUTPUT, sampler.as_raw_fd()) } != 0 {
                return Err(Failure::Event(io::Error::last_os_error()));
            }
        }
        let layout = layout(&builder).map_err(Failure::Event)?;
        Ok(Some(Self { stream, sampler, others, layout, lost: 0, throttles: 0 }))
    }

    fn events(&mut self) -> impl Iterator<Item = &mut Counter> {
        self.others.iter_mut().chain([self.sampler.as_counter_mut()])
    }

    fn drain(&mut self, until_ns: u64, receive: &mut impl FnMut(Event<Capture>)) {
        while let Some(record) = self.sampler.next_record() {
            let data = match *record.data() {
                [first, second] => RawData::Split(first, second),
                [whole] => RawData::Single(whole),
                _ => RawData::empty(),
            };
            let raw =
                RawEventRecord::new(RecordType(record.ty()), record.misc(), data, self.layout);
            let event = match decode(&raw) {
                Ok(Record::Event(event)) => event,
                Ok(Record::Lost { count, event }) => {
                    self.lost += count;
                    // Only lost switches matter further on: they leave waits without an end.
                    if self.stream != Stream::Switches {
                        continue;
                    }
                    event
                }
                Ok(Record::Throttle) => {
                    self.throttles += 1;
                    continue;
                }
                Ok(Record::Other) => continue,
                Err(_) => {
                    self.lost += 1;
                    continue;
                }
            };
            let is_recent = event.time_ns > Some(until_ns);
            receive(event);
            // A ring that fills as fast as it is drained must not starve the others.
            if is_recent {
                return;
            }
        }
    }
}

/// Tells the record parser what the kernel was asked for.
fn layout(builder: &Builder) -> io::Result<RecordParseInfo> {
    let attributes = builder.attrs();
    // SAFETY: `perf_event_attr` is plain integers without padding, which the kernel reads as bytes too.
    let bytes: &[u8] = unsafe {
        std::slice::from_raw_parts(std::ptr::from_ref(attributes).cast(), size_of_val(attributes))
    };
    let (parsed, _) = PerfEventAttr::parse::<_, byteorder::NativeEndian>(bytes)?;
    Ok(RecordParseInfo::new(&parsed, Endianness::NATIVE))
}
