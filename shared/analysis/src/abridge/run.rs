//! Abridging one run, part by part.

use perfolio_bundle::{
    Bucket, Folding, Histogram, Host, Note, Quality, Run, RunInfo, Severity, Unit, Usage,
    assert_fields,
};

use super::copier::RunCopier;
use super::stacks::StackFolder;
use super::{counters, instruments, memory, passes, samples, wall};

// These hold no ids, and are either copied whole or left out.
assert_fields! {
    Usage {
        user_ns, system_ns, max_rss_bytes, minor_faults, major_faults, voluntary_switches,
        involuntary_switches,
    }
    Note { severity, text }
    Unit { name, decimals }
    Quality { frequency_hz, lost, throttled, cut, unsampled_ns, has_estimated_stacks }
    Histogram { sum, min, max, buckets }
    Bucket { low, high, count }
}

const ROOM_FOR_WHOLE_NOTES: usize = 128;

/// `label` is the name by which the sender's selection knows the run.
pub(super) fn abridge(
    mut copier: RunCopier,
    stacks: &mut StackFolder,
    label: &str,
    folding: Folding,
) -> Run {
    // The copier has the threads, and copies each when something first refers to it.
    let Run {
        info,
        threads: _,
        profiles,
        passes,
        spans,
        ops,
        callsites,
        metrics,
        counters,
        memory,
        wall,
        notes,
        // The caller has read what an earlier copy knew.
        folding: _,
    } = copier.old;
    let (room, only_stacks) = (copier.room, copier.only_stacks);
    // The last note of an earlier copy says how that was cut, which the new one says again.
    let notes = &notes[..notes.len().saturating_sub(info.abridged.into())];
    let live = memory::live(&copier);
    let profiles = profiles.iter().chain(&live);
    Run {
        info: abridge_info(info, label, only_stacks),
        profiles: profiles.map(|old| samples::profile(&mut copier, stacks, old)).collect(),
        passes: passes::totals(&mut copier, passes),
        spans: passes::spans(&mut copier, spans),
        ops: instruments::ops(&mut copier, ops),
        callsites: instruments::callsites(&mut copier, callsites),
        metrics: metrics.iter().map(|old| instruments::metric(old, room)).collect(),
        counters: counters::abridge(counters, copier.selection, copier.window, room),
        memory: memory::processes(&mut copier, memory),
        wall: wall::abridge(wall, room),
        notes: notes.iter().filter_map(|note| abridge_note(note, room, only_stacks)).collect(),
        folding: Some(Box::new(folding)),
        threads: copier.threads.finish(),
    }
}

/// The notes of a real build can fill a small link. Their first sentences say what is wrong or
/// estimated, and the later ones what the sender can do about it.
fn abridge_note(note: &Note, room: usize, only_stacks: bool) -> Option<Note> {
    if room >= ROOM_FOR_WHOLE_NOTES {
        return Some(note.clone());
    }
    let first = note.text.split_inclusive(". ").next()?.trim_end();
    let matters = note.severity == Severity::Warning || !only_stacks && first.contains("estimate");
    matters.then(|| Note { severity: note.severity, text: first.into() })
}

fn abridge_info(old: &RunInfo, label: &str, only_stacks: bool) -> RunInfo {
    let RunInfo {
        label: _,
        ref origin,
        ref command,
        ref host,
        started_unix_ms,
        duration_ns,
        exit,
        usage,
        repeat,
        abridged: _,
        ref labels,
        pairing,
    } = *old;
    let host = if only_stacks {
        Host {
            name: host.name.clone(),
            kernel: None,
            architecture: None,
            processor: None,
            cpus: Vec::new(),
        }
    } else {
        host.clone()
    };
    RunInfo {
        label: label.into(),
        origin: origin.clone(),
        command: command.clone(),
        host,
        started_unix_ms: started_unix_ms.filter(|_| !only_stacks),
        duration_ns,
        exit,
        usage,
        repeat,
        abridged: true,
        labels: labels.clone(),
        pairing,
    }
}
