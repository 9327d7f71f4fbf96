//! `perf.data` files, through the same unwinding and symbols as a live recording.

mod check;
mod describe;

use std::fs::File;
use std::io::BufReader;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use hashbrown::HashMap;
use linux_perf_data::linux_perf_event_reader::{RecordType, SamplingPolicy};
use linux_perf_data::{PerfFile, PerfFileReader, PerfFileRecord};
use perfolio_bundle::{Bundle, Run};

use self::check::Layout;
use crate::Error;
use crate::assemble::Assembler;
use crate::binary::{Binaries, Origin};
use crate::shared::SharedBuilder;
use crate::stream::{Event, Identity, Kind, decode};
use crate::symbols::Symbols;
use crate::unwind::{Architecture, Native, Unwinder};

/// Whether a file that starts with these bytes is a `perf.data` file. Eight bytes are enough.
pub fn is_perf_data(start: &[u8]) -> bool {
    start.starts_with(b"PERFILE2") || start.starts_with(b"2ELIFREP")
}

/// Reads a file that `perf record` wrote. Stacks are unwound and named with this machine's binaries.
pub fn import_perf_data(path: &Path) -> Result<Bundle, Error> {
    read(path).map_err(|reason| Error::PerfData { path: path.into(), reason: reason.to_string() })
}

type Fault = Box<dyn std::error::Error>;

fn read(path: &Path) -> Result<Bundle, Fault> {
    let file = File::open(path)?;
    let layout = check::check(&file)?;
    let input = BufReader::with_capacity(1 << 18, file);
    let opened = match layout {
        Layout::File => PerfFileReader::parse_file(input),
        Layout::Pipe => PerfFileReader::parse_pipe(input),
    };
    let PerfFileReader { mut perf_file, mut record_iter } =
        opened.map_err(|error| format!("its header is damaged: {error}"))?;

    let mut run = Run { info: describe::info(&perf_file, path), ..Run::default() };
    let mut import = Import::new(&perf_file);
    let (builder, profiles) = (SharedBuilder::default(), describe::profiles(&perf_file));
    let mut symbols = Symbols::default();
    let mut assembler = Assembler::new(&builder, &mut symbols, profiles, 0);
    for number in 1u64.. {
        let damaged =
            |error: &dyn std::fmt::Display| format!("record {number} is damaged: {error}");
        match record_iter.next_record(&mut perf_file).map_err(|error| damaged(&error))? {
            Some(PerfFileRecord::EventRecord { attr_index, record }) => {
                let decoded = decode(&record).map_err(|error| damaged(&error))?;
                if matches!(record.record_type, RecordType::MMAP | RecordType::MMAP2) {
                    import.is_same_kernel &= !describe::shows_another_boot(&record);
                }
                if let Some(event) = decoded.and_then(|event| import.prepare(event, attr_index)) {
                    assembler.handle(&event);
                }
            }
            Some(PerfFileRecord::UserRecord(_)) => {}
            None => break,
        }
    }
    run.info.duration_ns = import.times.map(|(first, last)| last - first);
    run.threads = assembler.fill(&mut run).into_list();
    import.conclude(&mut run)?;
    Ok(builder.into_inner().finish(vec![run])?)
}

struct Import {
    binaries: Binaries,
    unwinder: Unwinder,
    build_ids: HashMap<Vec<u8>, Vec<u8>>,
    /// Whether the samples' registers are those of this machine's architecture.
    is_native: bool,
    events: Vec<Tally>,
    /// The first time and the last.
    times: Option<(u64, u64)>,
    has_kernel_frames: bool,
    /// Whether the file's kernel addresses mean the same now.
    is_same_kernel: bool,
}

struct Tally {
    /// The weight of a sample that states none.
    period: u64,
    lost: u64,
    throttled: u64,
}

impl Import {
    fn new(file: &PerfFile) -> Self {
        let build_ids = file.build_ids().unwrap_or_default().into_values();
        let tally = |event: &linux_perf_data::AttributeDescription| {
            let period = match event.attr.sampling_policy {
                SamplingPolicy::Period(period) => period.get(),
                _ => 1,
            };
            Tally { period, lost: 0, throttled: 0 }
        };
        Self {
            binaries: Binaries::new(Origin::Imported),
            unwinder: Unwinder::new(Origin::Imported),
            build_ids: build_ids.map(|binary| (binary.path, binary.build_id)).collect(),
            is_native: file.arch().ok().flatten().is_none_or(|name| name == Native::NAME),
            events: file.event_attributes().iter().map(tally).collect(),
            times: None,
            has_kernel_frames: false,
            is_same_kernel: describe::is_of_running_kernel(file),
        }
    }

    /// Makes an event ready for the assembler, unless it is only to be counted.
    fn prepare(&mut self, mut event: Event, index: usize) -> Option<Event> {
        // What perf makes up for processes that were running already has the time zero.
        event.time_ns = event.time_ns.filter(|time| *time > 0).map(|time| {
            let (first, last) = self.times.get_or_insert((time, time));
            *last = time.max(*last);
            time.saturating_sub(*first)
        });
        let tally = self.events.get_mut(index)?;
        match &mut event.kind {
            Kind::Sample(sample) => {
                sample.profile = index;
                sample.weight = if sample.weight == 0 { tally.period } else { sample.weight };
                sample.capture.registers = sample.capture.registers.filter(|_| self.is_native);
                self.has_kernel_frames |= !sample.capture.kernel.is_empty();
                if !self.is_same_kernel {
                    // No kernel has a function there.
                    sample.capture.kernel.fill(1);
                }
            }
            Kind::Map(mapping) => {
                match (self.build_ids.get(mapping.path.as_os_str().as_bytes()), &mapping.identity) {
                    (_, Identity::BuildId(_)) => {}
                    (Some(id), _) => mapping.identity = Identity::BuildId(id.clone()),
                    (None, _) => mapping.identity = Identity::Unknown,
                }
                self.binaries.open(event.task.pid, mapping);
            }
            Kind::Lost(count) => tally.lost = tally.lost.saturating_add(*count),
            Kind::Throttle => tally.throttled += 1,
            _ => {}
        }
        self.unwinder.handle(&mut event);
        Some(event)
    }

    fn conclude(self, run: &mut Run) -> Result<(), Fault> {
        for (profile, tally) in run.profiles.iter_mut().zip(&self.events) {
            (profile.quality.lost, profile.quality.throttled) =
                (Some(tally.lost), Some(tally.throttled));
        }
        // An event without samples, such as perf's own `dummy`, may still have reported a loss.
        let unsampled = run.profiles.extract_if(.., |profile| profile.samples.is_empty());
        let lost =
            unsampled.filter_map(|profile| profile.quality.lost).fold(0, u64::saturating_add);
        let first = run.profiles.first_mut().ok_or("it holds no samples")?;
        first.quality.lost = first.quality.lost.map(|own| own.saturating_add(lost));
        if self.has_kernel_frames && !self.is_same_kernel {
            run.inform("Kernel functions have no names: the file was recorded under another kernel or boot.");
        }
        if !self.is_native {
            run.warn(
                "The file is from another architecture, so its stack copies were not unwound.",
            );
        }
        Ok(())
    }
}
