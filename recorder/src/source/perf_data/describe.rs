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
use perfolio_bundle::{CoreEvent, Host, Profile, ProfileKind, Quality, RunInfo};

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

/// Empty profiles in the order of the file's events, and each event's position among them. An event
/// that perf has opened on several kinds of core gets one profile.
pub(super) fn profiles(file: &PerfFile) -> (Vec<Profile>, Vec<usize>) {
    let events = file.event_attributes();
    let (mut profiles, mut positions) = (Vec::<Profile>::new(), Vec::new());
    // How many events have had each name on each kind of core. perf lets one be given twice.
    let mut uses = HashMap::<(Option<&str>, String), u32>::new();
    let mut by_name = HashMap::new();
    for (index, event) in events.iter().enumerate() {
        let name = name(event, events).unwrap_or_else(|| format!("event {index}"));
        let unit = unit_of(clock(event).unwrap_or(&name));
        let pmu = event.name().and_then(CoreEvent::parse).map(|of_core| of_core.pmu);
        let count = uses.entry((pmu, name.clone())).or_default();
        *count += 1;
        let name = if *count == 1 { name } else { format!("{name} #{count}") };
        let position = *by_name.entry(name.clone()).or_insert(profiles.len());
        if position == profiles.len() {
            let quality = quality(event);
            profiles.push(Profile { quality, ..Profile::new(name, unit, ProfileKind::Sampled) });
        }
        positions.push(position);
    }
    (profiles, positions)
}

fn quality(event: &AttributeDescription) -> Quality {
    let frequency_hz = match event.attr.sampling_policy {
        SamplingPolicy::Frequency(hz) => hz.try_into().ok(),
        _ => None,
    };
    let cut = event.attr.sample_format.contains(SampleFormat::STACK_USER).then_some(0);
    Quality { frequency_hz, cut, ..Quality::default() }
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
    let name = event.name()?;
    if let PerfEventType::Tracepoint(_) = event.attr.type_ {
        return Some(name.into());
    }
    let name = CoreEvent::parse(name).map_or(name.into(), |of_core| of_core.event);
    match name.rsplit_once(':') {
        // Modifiers of precision, of the host and of reading say nothing of what was counted.
        Some((plain, modifiers)) if modifiers.chars().all(|letter| "pPHS".contains(letter)) => {
            Some(plain.into())
        }
        _ => Some(name),
    }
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
