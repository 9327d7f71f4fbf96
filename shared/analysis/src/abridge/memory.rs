//! Less about memory: the largest processes, and what was live at the sender's moment.

use std::cmp::Reverse;

use perfolio_bundle::{HeapPeak, MemoryProfile, ProcessMemory, Profile, thin_levels};

use super::copier::RunCopier;
use crate::memory::live_samples;
use crate::selection::RunFilter;
use crate::sorting::OrderByKey;

const ROOM_PER_PROCESS: usize = 64;
const ROOM_PER_LEVEL: usize = 8;
/// A curve of fewer levels would show no shape, and is left out.
const LEAST_LEVELS: usize = 8;

pub(super) fn processes(copier: &mut RunCopier, old: &[ProcessMemory]) -> Vec<ProcessMemory> {
    let filter = RunFilter::new(copier.old, copier.selection);
    let mut ranked: Vec<&ProcessMemory> = old.iter().collect();
    ranked.order_by_key(|it| {
        Reverse((filter.has_thread(Some(it.thread)), it.heap_bytes().max(it.private_bytes())))
    });
    ranked.truncate(1 + copier.room / ROOM_PER_PROCESS);
    // The timeline adds the curves up, so it gets those of all processes or of none.
    let levels = copier.room / ROOM_PER_LEVEL / old.len().max(1);
    let has_curves = ranked.len() == old.len() && levels >= LEAST_LEVELS;
    let curve = |old| if has_curves { thin_levels(old, levels) } else { Vec::new() };
    let mut kept = Vec::new();
    for process in ranked {
        let ProcessMemory { thread, max_resident_bytes, file_bytes, peak, ref heap, ref resident } =
            *process;
        let Some(thread) = copier.threads.copy_if_named(thread) else { continue };
        let peak = peak.map(|HeapPeak { bytes, error_bytes, time_ns, pass }| {
            // The sentence about the peak names this pass, so it is not folded.
            let innermost = pass.and_then(|path| copier.tables.split(path));
            let pass = innermost.map(|(_, frame)| {
                let frame = copier.rewriter.frame(frame);
                copier.rewriter.builder().stack([frame])
            });
            HeapPeak { bytes, error_bytes, time_ns, pass }
        });
        let (heap, resident) = (curve(heap), curve(resident));
        kept.push(ProcessMemory { thread, max_resident_bytes, file_bytes, peak, heap, resident });
    }
    kept
}

/// A copy has too few times to work `heap-live` out, so it stores the sender's.
pub(super) fn live(copier: &RunCopier) -> Option<Profile> {
    let has = |sort: MemoryProfile| copier.old.profiles.iter().any(|profile| sort.is(profile));
    (has(MemoryProfile::Freed) && !has(MemoryProfile::HeapLive)).then(|| Profile {
        samples: live_samples(copier.old, copier.selection).into_iter().collect(),
        ..MemoryProfile::HeapLive.empty()
    })
}
