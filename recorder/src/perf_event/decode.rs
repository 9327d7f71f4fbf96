//! From the kernel's records, live or in a file, to our events.

use std::ffi::OsStr;
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;

use linux_perf_data::linux_perf_event_reader::constants::{
    PERF_CONTEXT_KERNEL, PERF_CONTEXT_MAX, PERF_CONTEXT_USER, PERF_RECORD_MISC_MMAP_BUILD_ID,
};
use linux_perf_data::linux_perf_event_reader::{
    ContextSwitchRecord, CpuMode, EventRecord, Mmap2FileId, RawData, RawEventRecord, RecordType,
    SampleRecord, TaskWasPreempted,
};

use crate::arch::{Architecture, Native};
use crate::mapping::{Identity, Mapping};
use crate::stream::{Capture, Event, Kind, Sample};
use crate::task::Task;

/// What one of the kernel's records says.
pub(crate) enum Record {
    Event(Event<Capture>),
    /// The kernel dropped records. If switches were among them, pass `event` on.
    Lost {
        count: u64,
        event: Event<Capture>,
    },
    /// The kernel paused sampling.
    Throttle,
    /// Nothing of interest.
    Other,
}

pub(crate) fn decode(raw: &RawEventRecord) -> io::Result<Record> {
    if has_impossible_build_id(raw) {
        return Err(io::Error::other("its build id is too long"));
    }
    let common = raw.common_data().unwrap_or_default();
    let current = Task { pid: common.pid.unwrap_or(-1), tid: common.tid.unwrap_or(-1) };
    let event =
        |task, kind| Event { time_ns: common.timestamp, task, cpu: common.cpu, pass: None, kind };
    let (task, kind) = match raw.parse()? {
        EventRecord::Sample(record) => (current, sample(&record)),
        EventRecord::Comm(comm) => {
            let name = String::from_utf8_lossy(&comm.name.as_slice()).into_owned();
            (Task { pid: comm.pid, tid: comm.tid }, Kind::Name { name, exec: comm.is_execve })
        }
        EventRecord::Fork(fork) => {
            let parent = Task { pid: fork.ppid, tid: fork.ptid };
            (Task { pid: fork.pid, tid: fork.tid }, Kind::Fork { parent })
        }
        EventRecord::Exit(exit) => (Task { pid: exit.pid, tid: exit.tid }, Kind::Exit),
        EventRecord::Mmap(map) if map.is_executable && map.cpu_mode == CpuMode::User => {
            let addresses = map.address..map.address.saturating_add(map.length);
            let kind = mapping(addresses, map.page_offset, map.path, Identity::Unknown);
            (Task { pid: map.pid, tid: map.tid }, kind)
        }
        EventRecord::Mmap2(map)
            if map.protection & libc::PROT_EXEC as u32 != 0 && map.cpu_mode == CpuMode::User =>
        {
            let identity = match map.file_id {
                Mmap2FileId::BuildId(id) => Identity::BuildId(id),
                Mmap2FileId::InodeAndVersion(file) => {
                    Identity::inode(file.inode, file.inode_generation as u32)
                }
            };
            let addresses = map.address..map.address.saturating_add(map.length);
            let kind = mapping(addresses, map.page_offset, map.path, identity);
            (Task { pid: map.pid, tid: map.tid }, kind)
        }
        EventRecord::ContextSwitch(ContextSwitchRecord::In { .. }) => (current, Kind::SwitchIn),
        EventRecord::ContextSwitch(ContextSwitchRecord::Out { preempted, .. }) => {
            (current, Kind::SwitchOut { preempted: preempted == TaskWasPreempted::Yes })
        }
        EventRecord::Lost(lost) => {
            return Ok(Record::Lost {
                count: lost.count,
                event: event(current, Kind::LostSwitches),
            });
        }
        EventRecord::Throttle(_) => return Ok(Record::Throttle),
        _ => return Ok(Record::Other),
    };
    Ok(Record::Event(event(task, kind)))
}

/// The parser would panic on one.
fn has_impossible_build_id(raw: &RawEventRecord) -> bool {
    const LENGTH_AT: usize = 32;
    raw.record_type == RecordType::MMAP2
        && raw.misc & PERF_RECORD_MISC_MMAP_BUILD_ID != 0
        && raw.data.as_slice().get(LENGTH_AT).is_some_and(|length| *length > 20)
}

fn mapping(
    addresses: Range<u64>,
    file_offset: u64,
    path: RawData,
    identity: Identity,
) -> Kind<Capture> {
    let path = OsStr::from_bytes(&path.as_slice()).into();
    Kind::map(Mapping { addresses, file_offset, path, identity })
}

fn sample(record: &SampleRecord) -> Kind<Capture> {
    let mut capture = Capture::default();
    let mut context = PERF_CONTEXT_USER;
    let chain = record.callchain.iter();
    for address in chain.flat_map(|chain| (0..chain.len()).filter_map(|index| chain.get(index))) {
        match context {
            _ if address >= PERF_CONTEXT_MAX => context = address,
            PERF_CONTEXT_KERNEL => capture.kernel.push(address),
            PERF_CONTEXT_USER => capture.chain.push(address),
            _ => {}
        }
    }
    let innermost =
        if record.cpu_mode == CpuMode::Kernel { &mut capture.kernel } else { &mut capture.chain };
    if innermost.is_empty() {
        innermost.extend(record.ip);
    }
    if let (Some(registers), Some((memory, filled))) = (&record.user_regs, &record.user_stack) {
        capture.registers = Native::registers(|number| registers.get(number));
        let filled = memory.get(0..memory.len().min(*filled as usize));
        capture.memory = filled.map(|filled| filled.as_slice().into_owned()).unwrap_or_default();
    }
    let weight = record.period.unwrap_or(0);
    Kind::Sample(Box::new(Sample::new(0, weight, capture)))
}

#[cfg(test)]
mod tests {
    use linux_perf_data::linux_perf_event_reader::{
        Endianness, PerfEventAttr, RecordParseInfo, SampleFormat,
    };

    use super::*;

    fn decoded(kind: RecordType, misc: u16, words: &[u64]) -> io::Result<Record> {
        let mut blank = [0; 64];
        blank[4] = 64;
        let (mut event, _) = PerfEventAttr::parse::<_, byteorder::LittleEndian>(&blank[..])?;
        event.sample_format = SampleFormat::IP | SampleFormat::REGS_USER | SampleFormat::STACK_USER;
        event.sample_regs_user = Native::REGISTER_MASK;
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let layout = RecordParseInfo::new(&event, Endianness::LittleEndian);
        decode(&RawEventRecord::new(kind, misc, RawData::Single(&bytes), layout))
    }

    #[test]
    fn a_kernel_threads_sample_has_no_user_registers() {
        const IN_KERNEL: u16 = 1;
        let Ok(Record::Event(Event { kind: Kind::Sample(sample), .. })) =
            decoded(RecordType::SAMPLE, IN_KERNEL, &[0xff00, 0, 0])
        else {
            panic!("not a sample")
        };
        assert_eq!(sample.stack.kernel, [0xff00]);
        assert!(sample.stack.registers.is_none() && sample.stack.chain.is_empty());
    }

    #[test]
    fn throttles_and_losses_are_told() {
        assert!(matches!(decoded(RecordType::THROTTLE, 0, &[1, 2, 3]), Ok(Record::Throttle)));
        assert!(matches!(
            decoded(RecordType::LOST, 0, &[1, 77]),
            Ok(Record::Lost { count: 77, .. })
        ));
    }

    #[test]
    fn an_impossible_build_id_is_an_error() {
        let words = [0, 0, 0, 0, 21, 0, 0, 0, 0];
        assert!(decoded(RecordType::MMAP2, PERF_RECORD_MISC_MMAP_BUILD_ID, &words).is_err());
    }
}
