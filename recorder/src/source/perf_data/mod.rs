//! The events of a file that `perf record` wrote.

mod check;
mod counts;
mod describe;

use std::fs::File;
use std::io::BufReader;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hashbrown::HashMap;
use linux_perf_data::linux_perf_event_reader::{
    ClockId, PerfClock, RawData, RawEventRecord, RecordType, SampleFormat,
};
use linux_perf_data::{PerfFile, PerfFileReader, PerfFileRecord, PerfRecordIter};
use perfolio_bundle::{CoreEvent, Profile, Run, RunInfo};

pub use self::check::is_perf_data;
use self::check::{Fault, Layout};
use self::counts::{Count, Counters, take_counts};
use super::contract::{Flow, Losses, Receiver, Source};
use crate::Error;
use crate::arch::{Architecture, Native};
use crate::mapping::{Identity, Inode};
use crate::perf_event::{Record, decode};
use crate::stream::{Capture, Event, Kind, Sample};

/// A drain stops after this much of the file, which bounds the stack copies that wait in memory.
const DRAIN_BYTES: usize = 128 << 10;
/// Marks a count of samples that a filter dropped on purpose.
const FILTERED: u16 = 1 << 15;

/// Its events are in time order already, and their times count from the first.
pub(crate) struct PerfData {
    path: PathBuf,
    header: PerfFile,
    records: PerfRecordIter<BufReader<File>>,
    records_read: u64,
    /// By the path of their binary.
    build_ids: HashMap<Vec<u8>, Vec<u8>>,
    profiles: Vec<Profile>,
    /// For each of the file's events, the position of its profile.
    profile_of: Vec<usize>,
    /// For each profile.
    losses: Vec<Losses>,
    /// The lost samples again, as perf asks the kernel for them at the end. Those in `losses` are
    /// told on the way: the last may never be, and any event may tell of another's.
    lost_in_all: Vec<u64>,
    read_formats: Vec<u64>,
    counters: Counters,
    /// When the file was last written.
    written: SystemTime,
    /// The first time and the last.
    times: Option<(u64, u64)>,
    /// Whether the samples' registers are those of this machine's architecture.
    is_native: bool,
    /// Whether the file's kernel addresses mean the same now.
    is_same_kernel: bool,
    has_kernel_frames: bool,
}

impl PerfData {
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        Self::read_header(path).map_err(|reason| fault(path, reason))
    }

    /// What is known of the run. It is whole once the source has ended.
    pub(crate) fn info(&self) -> RunInfo {
        let duration_ns = self.times.map(|(first, last)| last - first);
        RunInfo { duration_ns, ..describe::info(&self.header, &self.path) }
    }

    /// What the monotonic clock showed at the first event, if that is the file's clock.
    pub(crate) fn time_zero_ns(&self) -> Option<u64> {
        let clock = self.header.event_attributes().first()?.attr.clock;
        let is_monotonic = matches!(clock, PerfClock::ClockId(ClockId::Monotonic));
        self.times.filter(|_| is_monotonic).map(|(first, _)| first)
    }

    /// Leaves out the profiles that got no sample, and says what could not be named.
    pub(crate) fn conclude(&self, run: &mut Run) -> Result<(), Error> {
        // An event without samples, such as perf's own `dummy`, may still have reported a loss.
        let unsampled = run.profiles.extract_if(.., |profile| profile.samples.is_empty());
        let lost =
            unsampled.filter_map(|profile| profile.quality.lost).fold(0, u64::saturating_add);
        let Some(first) = run.profiles.first_mut() else {
            return Err(fault(&self.path, "it holds no samples".into()));
        };
        first.quality.lost = first.quality.lost.map(|own| own.saturating_add(lost));
        if self.profiles.len() < self.profile_of.len() {
            run.inform(CoreEvent::MERGED);
        }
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

    fn read_header(path: &Path) -> Result<Self, Fault> {
        let file = File::open(path)?;
        let (layout, read_formats) = check::check(&file)?;
        let written = file.metadata()?.modified()?;
        let input = BufReader::with_capacity(1 << 18, file);
        let opened = match layout {
            Layout::File => PerfFileReader::parse_file(input),
            Layout::Pipe => PerfFileReader::parse_pipe(input),
        };
        let PerfFileReader { perf_file: header, record_iter: records } =
            opened.map_err(|error| format!("its header is damaged: {error}"))?;
        let binaries = header.build_ids().unwrap_or_default().into_values();
        let (profiles, profile_of) = describe::profiles(&header);
        Ok(Self {
            path: path.into(),
            records,
            records_read: 0,
            build_ids: binaries.map(|binary| (binary.path, binary.build_id)).collect(),
            losses: vec![Losses::default(); profiles.len()],
            lost_in_all: vec![0; profiles.len()],
            profiles,
            profile_of,
            read_formats,
            counters: Counters::new(header.event_attributes()),
            written,
            times: None,
            is_native: header.arch().ok().flatten().is_none_or(|name| name == Native::NAME),
            is_same_kernel: describe::is_of_running_kernel(&header),
            has_kernel_frames: false,
            header,
        })
    }

    /// Gives the size of the record, or `None` at the end of the file.
    fn read_record(&mut self, receive: Receiver) -> Result<Option<usize>, Fault> {
        self.records_read += 1;
        let (index, raw) = match self.records.next_record(&mut self.header)? {
            Some(PerfFileRecord::EventRecord { attr_index, record }) => (attr_index, record),
            Some(PerfFileRecord::UserRecord(_)) => return Ok(Some(0)),
            None => return Ok(None),
        };
        let size = raw.data.len();
        let Some(&profile) = self.profile_of.get(index) else { return Ok(Some(size)) };
        if raw.record_type == RecordType::LOST_SAMPLES && raw.misc & FILTERED == 0 {
            let count = *raw.data.as_slice().first_chunk().ok_or("it is too short")?;
            let lost = &mut self.lost_in_all[profile];
            *lost = lost.saturating_add(u64::from_le_bytes(count));
        }
        let (record, counts) = decode_with_counts(&raw, self.read_formats.get(index).copied())?;
        if matches!(raw.record_type, RecordType::MMAP | RecordType::MMAP2) {
            self.is_same_kernel &= !describe::shows_another_boot(&raw);
        }
        let losses = &mut self.losses[profile];
        match record {
            Record::Event(event) if counts.is_empty() => receive(self.adapt(event, index)),
            Record::Event(event) => self.share_out(event, &counts, receive),
            Record::Lost { count, event } => {
                losses.samples = losses.samples.saturating_add(count);
                receive(self.adapt(event, index));
            }
            Record::Throttle => losses.throttles += 1,
            Record::Other => {}
        }
        Ok(Some(size))
    }

    /// Makes a sample of each event in a group that has counted something since its last.
    fn share_out(&mut self, event: Event<Capture>, counts: &[Count], receive: Receiver) {
        let Kind::Sample(taken) = event.kind else { return };
        for count in counts {
            if let Some((index, weight)) = self.counters.advance(count, event.task.tid) {
                let sample = Sample::new(index, weight, taken.stack.clone());
                receive(self.adapt(Event { kind: Kind::Sample(Box::new(sample)), ..event }, index));
            }
        }
    }

    /// Adds what the header knows to an event of the file's event number `index`.
    fn adapt(&mut self, mut event: Event<Capture>, index: usize) -> Event<Capture> {
        // What perf makes up for processes that were running already has the time zero.
        event.time_ns = event.time_ns.filter(|time| *time > 0).map(|time| {
            let (first, last) = self.times.get_or_insert((time, time));
            *last = time.max(*last);
            time.saturating_sub(*first)
        });
        match &mut event.kind {
            Kind::Sample(sample) => {
                sample.profile = self.profile_of[index];
                if sample.weight == 0 {
                    sample.weight = describe::period(&self.header.event_attributes()[index]);
                }
                let capture = &mut sample.stack;
                capture.registers = capture.registers.filter(|_| self.is_native);
                self.has_kernel_frames |= !capture.kernel.is_empty();
                if !self.is_same_kernel {
                    // No kernel has a function there.
                    capture.kernel.fill(1);
                }
            }
            Kind::Map(mapped) if !matches!(mapped.mapping.identity, Identity::BuildId(_)) => {
                let id = self.build_ids.get(mapped.mapping.path.as_os_str().as_bytes());
                mapped.mapping.identity = match (id, &mapped.mapping.identity) {
                    (Some(id), _) => Identity::BuildId(id.clone()),
                    (None, Identity::Inode(inode)) if inode.number != 0 => {
                        Identity::Inode(Inode { recorded: Some(self.written), ..*inode })
                    }
                    _ => Identity::Unknown,
                };
            }
            _ => {}
        }
        event
    }
}

impl Source for PerfData {
    fn profiles(&self) -> Vec<Profile> {
        self.profiles.clone()
    }

    fn drain(&mut self, receive: Receiver) -> Result<Flow, Error> {
        let mut bytes = 0;
        while bytes < DRAIN_BYTES {
            match self.read_record(receive) {
                Ok(Some(size)) => bytes += size,
                Ok(None) => return Ok(Flow::Ended),
                Err(error) => {
                    let reason = format!("record {} is damaged: {error}", self.records_read);
                    return Err(fault(&self.path, reason.into()));
                }
            }
        }
        Ok(Flow::Continues)
    }

    fn losses(&mut self, _run: &mut Run) -> Vec<Losses> {
        let mut losses = self.losses.clone();
        let on_the_way = losses.iter().map(|losses| losses.samples).fold(0, u64::saturating_add);
        if self.lost_in_all.iter().copied().fold(0, u64::saturating_add) >= on_the_way {
            for (losses, lost) in losses.iter_mut().zip(&self.lost_in_all) {
                losses.samples = *lost;
            }
        }
        losses
    }
}

fn decode_with_counts(
    raw: &RawEventRecord,
    read_format: Option<u64>,
) -> Result<(Record, Vec<Count>), Fault> {
    let mut layout = raw.parse_info;
    if raw.record_type != RecordType::SAMPLE || !layout.sample_format.contains(SampleFormat::READ) {
        return Ok((decode(raw)?, Vec::new()));
    }
    let read_format = read_format.ok_or("its event has no attributes")?;
    let (counts, rest) = take_counts(&raw.data.as_slice(), layout.sample_format, read_format)?;
    layout.sample_format.remove(SampleFormat::READ);
    let sample = RawEventRecord::new(raw.record_type, raw.misc, RawData::Single(&rest), layout);
    Ok((decode(&sample)?, counts))
}

fn fault(path: &Path, reason: Fault) -> Error {
    Error::PerfData { path: path.into(), reason: reason.to_string() }
}
