//! The stretches and the waits of a run, in words.

use perfolio_bundle::{
    Demand, FrameId, FrameKind, PREEMPTED, Process, Run, StackId, Stretch, Tables, ThreadTime,
    WALL_SHARE, WallClock,
};

use crate::sorting::OrderByKey;
use crate::units::{self, share};
use crate::{Selection, Session, TimeRange};

/// Other programs are mentioned where they have cost this share of the time.
pub(crate) const NOTABLE_LOSS: f64 = 0.15;
/// A chain of parents is shortened to its last few.
const CHAINED_PARENTS: usize = 3;

impl Session {
    /// The position of the profile `wall-share`.
    pub(crate) fn wall_share(&self) -> Option<usize> {
        self.profile_named(WALL_SHARE)
    }

    /// Whether the selection sleeps for longer than it runs. Having no free CPU is not sleep: that says
    /// how busy the machine was, and nothing of the code.
    pub fn mostly_sleeps(&self, selection: &Selection) -> bool {
        let tables = self.tables();
        let is_preempted =
            |stack| tables.walk(stack).next().is_some_and(|it| tables.frame_name(it) == PREEMPTED);
        let [running_ns, sleeping_ns] = [ThreadTime::OnCpu, ThreadTime::OffCpu].map(|time| {
            let profile = self.profiles().iter().position(|profile| profile.measures(time))?;
            let mut sum_ns = 0;
            self.samples(profile, selection, &mut |_, sample| {
                sum_ns += if is_preempted(sample.stack) { 0 } else { sample.weight };
            });
            Some(sum_ns)
        });
        sleeping_ns > running_ns
    }

    /// The selected run whose wall clock is told of: of several, the one of median length.
    pub fn typical_run(&self, selection: &Selection) -> Option<(usize, &Run)> {
        let runs = || self.runs(selection).filter(|(_, run)| !run.wall.processes.is_empty());
        let lengths: Vec<_> = runs().map(|(_, run)| run.info.duration_ns).collect();
        let shorter = |run: &Run| lengths.iter().filter(|it| **it < run.info.duration_ns).count();
        runs().min_by_key(|(_, run)| shorter(run).abs_diff(lengths.len() / 2))
    }
}

/// The stretches that left CPUs idle or lost them to other programs, within the selected time.
pub(crate) fn idle_stretches<'a>(wall: &'a WallClock, selection: &Selection) -> Vec<&'a Stretch> {
    let is_idle = |it: &Stretch| it.demand(wall.cpus) != Demand::AllCpus || is_crowded(it);
    let is_selected = |it: &Stretch| {
        selection.time.is_none_or(|time| time.intersect(range(it)).duration_ns() > 0)
    };
    wall.stretches.iter().filter(|it| is_idle(it) && is_selected(it)).collect()
}

/// Leaves out the shortest of many processes, as long as they have a tenth of the elapsed time together.
pub fn notable_processes(mut processes: Vec<&Process>) -> Vec<&Process> {
    /// This many can be taken in at a glance.
    const FEW: usize = 16;
    let mut durations: Vec<u64> = processes.iter().map(|process| process.duration_ns).collect();
    durations.order_by(Ord::cmp);
    let mut spare_ns = durations.iter().map(|ns| ns / 10).fold(0, u64::saturating_add);
    let mut least_ns = 0;
    for pair in durations.windows(2).take(durations.len().saturating_sub(FEW)) {
        let Some(rest_ns) = spare_ns.checked_sub(pair[0]) else { break };
        (spare_ns, least_ns) = (rest_ns, pair[1]);
    }
    processes.retain(|process| process.duration_ns >= least_ns);
    processes
}

/// The frame that says why a thread waited. A recorded wait's last marker says only `[sleeping]` or
/// `[preempted]`, and the one before it says more.
pub(crate) fn reason(stack: StackId, tables: &Tables) -> Option<FrameId> {
    let is_marker = |frame: &FrameId| tables.frame(*frame).kind == FrameKind::Marker;
    tables.walk(stack).take(2).take_while(is_marker).last().or(tables.walk(stack).next())
}

fn is_crowded(stretch: &Stretch) -> bool {
    share(stretch.lost_ns, stretch.duration_ns) >= NOTABLE_LOSS
}

pub(crate) fn range(stretch: &Stretch) -> TimeRange {
    TimeRange::lasting(stretch.start_ns, stretch.duration_ns)
}

/// `2.0–3.2 s`, with as many decimals as the run's length calls for.
pub(crate) fn when(wall: &WallClock, stretch: &Stretch) -> String {
    let decimals = match wall.stretches.last().map_or(0, |last| range(last).end_ns / 1_000_000_000)
    {
        ..4 => 2,
        4..100 => 1,
        _ => 0,
    };
    let TimeRange { start_ns, end_ns } = range(stretch);
    format!("{:.decimals$}–{:.decimals$} s", start_ns as f64 / 1e9, end_ns as f64 / 1e9)
}

/// `2.0–3.2 s, one CPU: python3 gen.py`.
pub(crate) fn in_words(wall: &WallClock, stretch: &Stretch) -> String {
    let cpus = match stretch.demand(wall.cpus) {
        Demand::Nothing => "nothing running".into(),
        Demand::OneCpu if stretch.wanted_cpus() < 0.75 => "part of a CPU".into(),
        Demand::OneCpu => "one CPU".into(),
        Demand::SomeCpus => format!("{:.1} of {} CPUs", stretch.wanted_cpus(), wall.cpus),
        Demand::AllCpus => "all CPUs".into(),
    };
    let mut text = format!("{}, {cpus}: {}", when(wall, stretch), who(wall, stretch));
    if is_crowded(stretch) {
        text += &format!("; other programs cost about {}", units::duration(stretch.lost_ns));
    }
    text
}

/// `make > sh > sleep, waiting for a timer`.
pub(crate) fn who(wall: &WallClock, stretch: &Stretch) -> String {
    let process = |position: u32| &wall.processes[position as usize];
    let Some(holder) = stretch.process.map(process) else { return "no known process".into() };
    let mut text = holder.name.clone();
    if stretch.demand(wall.cpus) == Demand::Nothing {
        let parents =
            std::iter::successors(holder.parent.map(process), |it| it.parent.map(process));
        for parent in parents.take(CHAINED_PARENTS) {
            text = format!("{} > {text}", parent.name);
        }
    }
    if share(stretch.process_ns, stretch.duration_ns) < 0.75 && wall.processes.len() > 1 {
        text += " and others";
    }
    let sleeps_much = stretch.slept_ns >= stretch.duration_ns / 4;
    match stretch.wait.as_ref().filter(|_| sleeps_much) {
        Some(wait) => format!("{text}, waiting for {wait}"),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn notable_of(groups: &[(usize, u64)]) -> usize {
        let lasting = |duration_ns| Process { duration_ns, ..Process::default() };
        let all: Vec<_> = groups.iter().flat_map(|&(count, ns)| vec![lasting(ns); count]).collect();
        notable_processes(all.iter().collect()).len()
    }

    #[test]
    fn short_processes_are_left_out_only_if_they_are_many_and_add_up_to_little() {
        assert_eq!(notable_of(&[(20, 1000), (100, 10)]), 20);
        assert_eq!(notable_of(&[(2, 1000), (10, 10)]), 12);
        assert_eq!(notable_of(&[(2, 1000), (1000, 10)]), 1002);
    }
}
