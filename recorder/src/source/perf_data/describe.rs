//! What a `perf.data` file's header says of its run.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use hashbrown::HashMap;
use linux_perf_data::linux_perf_event_reader::{
    AttrFlags, EventRecord, PerfEventType, RawEventRecord, SampleFormat, SamplingPolicy,
    SoftwareCounterType,
};
use linux_perf_data::{AttributeDescription, PerfFile};
use perfolio_bundle::{Host, Profile, ProfileKind, RunInfo};

use crate::catalog::unit_of;

pub(super) fn info(file: &PerfFile, path: &Path) -> RunInfo {
    let text = |feature: Result<Option<&str>, _>| feature.ok().flatten().map(String::from);
    let words = file.cmdline().ok().flatten().unwrap_or_default();
    // perf stores its own command line, in which the recorded one follows `--` if that was typed.
    let command = words.splitn(2, |word| *word == "--").last().unwrap_or_default();
    RunInfo {
        label: path.file_name().unwrap_or_default().to_string_lossy().into(),
        origin: "perf.data".into(),
        command: command.iter().map(|word| word.to_string()).collect(),
        host: Host {
            name: text(file.hostname()),
            kernel: text(file.os_release()),
            architecture: text(file.arch()),
            processor: text(file.cpu_desc()),
            cpus: Vec::new(),
        },
        ..RunInfo::default()
    }
}

/// An empty profile for each event, in the file's order.
pub(super) fn profiles(file: &PerfFile) -> Vec<Profile> {
    let events = file.event_attributes();
    // How many events have had each name. perf lets one event be given twice.
    let mut uses = HashMap::<String, u32>::new();
    let profile = |(index, event): (usize, &AttributeDescription)| {
        let name = name(event, events).unwrap_or_else(|| format!("event {index}"));
        let unit = unit_of(clock(event).unwrap_or(&name));
        let name = match *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name,
            count => format!("{name} #{count}"),
        };
        let mut profile = Profile::new(&name, unit, ProfileKind::Sampled);
        if let SamplingPolicy::Frequency(hz) = event.attr.sampling_policy {
            profile.quality.frequency_hz = hz.try_into().ok();
        }
        profile.quality.cut =
            event.attr.sample_format.contains(SampleFormat::STACK_USER).then_some(0);
        profile
    };
    events.iter().enumerate().map(profile).collect()
}

/// The weight of a sample that states none.
pub(super) fn period(event: &AttributeDescription) -> u64 {
    match event.attr.sampling_policy {
        SamplingPolicy::Period(period) => period.get(),
        _ => 1,
    }
}

/// The name that `perfolio record` gives the same event, so that the two can be compared.
fn name(event: &AttributeDescription, all: &[AttributeDescription]) -> Option<String> {
    if let Some(name) = clock(event) {
        // For a user who may not see the kernel, perf itself turns `cpu-clock` into `cpu-clock:u`.
        let is_alone = || all.iter().filter(|other| clock(other) == Some(name)).nth(1).is_none();
        let modes = match event.attr.flags {
            flags if flags.contains(AttrFlags::EXCLUDE_USER) => ":k",
            flags if flags.contains(AttrFlags::EXCLUDE_KERNEL) && !is_alone() => ":u",
            _ => "",
        };
        return Some(format!("{name}{modes}"));
    }
    let name = match event.attr.type_ {
        PerfEventType::Tracepoint(_) => event.name()?,
        _ => match event.name()?.rsplit_once(':') {
            // Modifiers of precision, of the host and of reading say nothing of what was counted.
            Some((name, modifiers)) if modifiers.chars().all(|letter| "pPHS".contains(letter)) => {
                name
            }
            _ => event.name()?,
        },
    };
    Some(name.into())
}

fn clock(event: &AttributeDescription) -> Option<&'static str> {
    match event.attr.type_ {
        PerfEventType::Software(SoftwareCounterType::CpuClock) => Some("cpu-clock"),
        PerfEventType::Software(SoftwareCounterType::TaskClock) => Some("task-clock"),
        _ => None,
    }
}

/// Whether a record says that the kernel was loaded elsewhere than the running one is.
pub(super) fn shows_another_boot(record: &RawEventRecord) -> bool {
    let (path, address) = match record.parse() {
        Ok(EventRecord::Mmap(map)) => (map.path.as_slice(), map.page_offset),
        Ok(EventRecord::Mmap2(map)) => (map.path.as_slice(), map.page_offset),
        _ => return false,
    };
    let Some(symbol) = path.strip_prefix(b"[kernel.kallsyms]") else { return false };
    let wanted = format!("{address:016x} T {}", String::from_utf8_lossy(symbol));
    File::open("/proc/kallsyms").is_ok_and(|file| {
        !BufReader::new(file).lines().map_while(Result::ok).any(|line| line == wanted)
    })
}

pub(super) fn is_of_running_kernel(file: &PerfFile) -> bool {
    let system = rustix::system::uname();
    let same = |feature: Result<Option<&str>, _>, own: &std::ffi::CStr| {
        feature.ok().flatten().map(str::as_bytes) == Some(own.to_bytes())
    };
    same(file.hostname(), system.nodename()) && same(file.os_release(), system.release())
}
