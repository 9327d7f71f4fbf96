//! What holds up the wall clock: the processes' lives, the profile `wall-share`, and the idle stretches.

mod critical;
mod processes;
mod ranking;
mod share;
mod stretches;

use hashbrown::HashSet;
use perfolio_bundle::{FrameKind, Profile, ProfileKind, Run, Thread, Unit, WALL_SHARE};

use self::processes::Owners;
pub(super) use self::processes::Processes;
use self::share::Shares;
use crate::clock::MS;
use crate::shared::SharedBuilder;

/// A bin holds a few samples of each running thread, so that their jitter is no idle time.
const PERIODS_PER_BIN: u64 = 4;
const MOST_BINS: u64 = 200_000;

/// Adds `wall-share` to a run that has its processes, and all that follows from it. The profile of CPU
/// time is at position `cpu`, and its samples may have been merged within slices of `slice_ns`.
pub(super) fn share_out(
    run: &mut Run,
    cpu: usize,
    slice_ns: u64,
    threads: &[Thread],
    builder: &SharedBuilder,
) {
    let Some(duration_ns) = run.info.duration_ns.filter(|duration_ns| *duration_ns > 0) else {
        return;
    };
    let running = &run.profiles[cpu];
    let period_ns = running.quality.frequency_hz.map_or(MS, |hz| 1000 * MS / u64::from(hz.max(1)));
    let bin_ns =
        (PERIODS_PER_BIN * period_ns).max(duration_ns / MOST_BINS).max(slice_ns).min(duration_ns);
    let mut builder = builder.lock();
    let unknown = builder.named_stack(["[nothing recorded]"], FrameKind::Marker);
    let waits = run.profiles.iter().filter(|profile| profile.kind == ProfileKind::Waiting);
    let waits = ranking::rank(
        waits.flat_map(|profile| profile.samples.iter()),
        period_ns,
        builder.tables(),
    );
    let bins = share::Bins { bin_ns, duration_ns, are_merged: slice_ns > 0 };
    let Shares { samples, usage } = share::divide(bins, &running.samples, &waits, unknown);

    let owners = Owners::new(&run.wall.processes, threads);
    let cpu_ns = owners.sums(&running.samples);
    let wall_share_ns = owners.sums(&samples);
    let used: HashSet<u32> = running.samples.iter().filter_map(|sample| sample.cpu).collect();
    let used_cpus =
        if used.is_empty() { run.wall.cpus } else { run.wall.cpus.min(used.len() as u32) };
    let load = stretches::Load { bins, usage: &usage, cpus: run.wall.cpus, used_cpus };
    (run.wall.busy, run.wall.stretches) =
        stretches::find(&load, &samples, &owners, builder.tables());
    for (at, process) in run.wall.processes.iter_mut().enumerate() {
        (process.cpu_ns, process.wall_share_ns) = (Some(cpu_ns[at]), Some(wall_share_ns[at]));
    }
    let empty = Profile::new(WALL_SHARE, Unit::nanoseconds(), ProfileKind::WallShare);
    run.profiles.push(Profile { samples, ..empty });
}
