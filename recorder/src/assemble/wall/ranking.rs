//! Which of several waits holds things up, while nothing runs.
//!
//! # The problem
//!
//! Most sleeping threads wait only for each other: `make` for `sh`, `sh` for `sleep`, a pool's workers
//! for work. Who waits for whom is not recorded.
//!
//! ```text
//!   make     |------ a child ------------------------|
//!   worker   |------ a lock ------------------------------------------|
//!   poller   |-- timer --|-- timer --|-- timer --|-- timer --|-- timer --|
//!   sleep      |---- a timer ---------------------|
//! ```
//!
//! # The approach
//!
//! The wait that holds the others up must end before they can. So the one that ends first wins. A
//! thread that only wakes up to wait in the same place again has not stopped waiting, so its waits
//! count as one *episode*, and it is the end of that which counts.

use hashbrown::HashMap;
use perfolio_bundle::{Sample, StackId, Tables};

use crate::assemble::wait_stacks::{self, Reason};
use crate::clock::MS;
use crate::stream::Cause;

pub(super) struct RankedWait {
    pub(super) sample: Sample,
    pub(super) start_ns: u64,
    pub(super) end_ns: u64,
    pub(super) is_preempted: bool,
    /// The lowest holds things up.
    pub(super) rank: u64,
}

/// The waits in the order of their starts. Their times may be off by `period_ns`.
pub(super) fn rank(
    waits: impl Iterator<Item = Sample>,
    period_ns: u64,
    tables: &Tables,
) -> Vec<RankedWait> {
    let mut waits: Vec<Sample> = waits.filter(|wait| wait.time_ns.is_some()).collect();
    waits.sort_unstable_by_key(|wait| std::cmp::Reverse(wait.time_ns));
    let mut reasons: HashMap<StackId, Reason> = HashMap::new();
    // Going backwards in time: each thread's next episode, as its start, its end and its stack if known.
    let mut episodes: HashMap<_, (u64, u64, Option<StackId>)> = HashMap::new();
    let mut ranked = Vec::with_capacity(waits.len());
    for sample in waits {
        let reason = *reasons
            .entry(sample.stack)
            .or_insert_with(|| wait_stacks::reason(sample.stack, tables));
        let start_ns = sample.time_ns.unwrap_or(0);
        let end_ns = start_ns.saturating_add(sample.weight);
        let episode = episodes.entry(sample.thread).or_insert((start_ns, end_ns, None));
        let stack = Some(sample.stack).filter(|_| matches!(reason, Reason::Caught(_)));
        let is_same = stack.zip(episode.2).is_none_or(|(one, other)| one == other);
        *episode = match is_same && episode.0 <= end_ns + period_ns {
            true => (start_ns, episode.1, stack.or(episode.2)),
            false => (start_ns, end_ns, stack),
        };
        // Of waits that end at about the same time, the likelier cause wins.
        let rank = match reason {
            Reason::Preempted => 0,
            Reason::Caught(Cause::Timer | Cause::Disk) => episode.1,
            Reason::Unknown | Reason::Caught(Cause::Socket | Cause::Terminal | Cause::Kernel) => {
                episode.1 + 10 * MS
            }
            Reason::Caught(Cause::Pipe | Cause::Input) => episode.1 + 20 * MS,
            Reason::Caught(Cause::Lock) => episode.1 + 30 * MS,
            Reason::Caught(Cause::Child | Cause::Signal) => episode.1 + 40 * MS,
        };
        ranked.push(RankedWait {
            sample,
            start_ns,
            end_ns,
            is_preempted: reason == Reason::Preempted,
            rank,
        });
    }
    ranked.reverse();
    ranked
}
