//! Less about the wall clock: every stretch, and the processes that matter most.

use perfolio_bundle::{Process, Stretch, WallClock, assert_fields};

use crate::sorting::OrderByKey;

const ROOM_PER_PROCESS: usize = 24;
const ROOM_PER_STEP: usize = 8;

// These hold no ids of the tables, and are copied with new positions.
assert_fields! {
    Process {
        name, pid, parent, start_ns, duration_ns, cpu_ns, wall_share_ns, max_rss_bytes, is_critical,
    }
    Stretch { start_ns, duration_ns, wanted_ns, slept_ns, lost_ns, process, process_ns, wait }
}

pub(super) fn abridge(old: &WallClock, room: usize) -> WallClock {
    let WallClock { processes, cpus, busy, stretches } = old;
    if room == 0 {
        return WallClock::default();
    }
    let mut ranks: Vec<u64> = processes.iter().map(|it| u64::MAX - it.duration_ns).collect();
    ranks.order_by(Ord::cmp);
    let shortest_ns =
        ranks.get(room / ROOM_PER_PROCESS).map_or(0, |rank| (u64::MAX - rank).saturating_add(1));
    let mut is_kept: Vec<bool> = processes.iter().map(|it| it.duration_ns >= shortest_ns).collect();
    for position in stretches.iter().filter_map(|stretch| stretch.process) {
        is_kept[position as usize] = true;
    }
    for (position, process) in processes.iter().enumerate().rev() {
        if let Some(parent) = process.parent.filter(|_| is_kept[position]) {
            is_kept[parent as usize] = true;
        }
    }
    let (mut kept, mut new_positions) = (Vec::new(), Vec::new());
    for (process, is_kept) in processes.iter().zip(is_kept) {
        new_positions.push(kept.len() as u32);
        if is_kept {
            let parent = process.parent.map(|parent| new_positions[parent as usize]);
            kept.push(Process { parent, ..process.clone() });
        }
    }
    let moved = |old: &Stretch| Stretch {
        process: old.process.map(|at| new_positions[at as usize]),
        ..old.clone()
    };
    let steps = busy.chunks(busy.len().div_ceil(1 + room / ROOM_PER_STEP).max(1));
    let mean = |steps: &[u32]| {
        (steps.iter().map(|it| u64::from(*it)).sum::<u64>() / steps.len() as u64) as u32
    };
    WallClock {
        processes: kept,
        cpus: *cpus,
        busy: steps.map(mean).collect(),
        stretches: stretches.iter().map(moved).collect(),
    }
}
