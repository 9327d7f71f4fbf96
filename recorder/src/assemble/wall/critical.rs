//! The likely critical path of a build.
//!
//! Which step needs which is not recorded. But a build tool starts a step when another has ended, and
//! ends when its last step has. So the path is followed backwards: from a process to the child that
//! ended last, from that to the sibling that ended last before it began, and likewise inside each.

use perfolio_bundle::Process;

use crate::clock::MS;

/// The tracer may notice an exit this much later than what followed from it.
const LATEST_NOTICE_NS: u64 = 25 * MS;

/// Takes processes in the order of their starts. Those that outlived the run end at `end_ns`.
pub(super) fn mark(processes: &mut [Process], end_ns: u64) {
    let mut children = vec![Vec::new(); processes.len()];
    for (position, process) in processes.iter().enumerate() {
        if let Some(parent) = process.parent {
            children[parent as usize].push(position);
        }
    }
    if let Some(root) = processes.first_mut() {
        root.is_critical = true;
    }
    for (parent, mut children) in children.into_iter().enumerate() {
        if !processes[parent].is_critical {
            continue;
        }
        children.sort_by_key(|child| processes[*child].end_ns());
        let mut limit_ns = processes[parent].end_ns();
        while let Some(child) = children.pop() {
            let distance_ns = |child: usize| processes[child].end_ns().abs_diff(limit_ns);
            let was_noticed_late = processes[child].end_ns() != end_ns
                && distance_ns(child) <= LATEST_NOTICE_NS.min(processes[child].duration_ns / 2)
                && children.last().is_none_or(|next| distance_ns(child) < distance_ns(*next));
            if processes[child].end_ns() <= limit_ns || was_noticed_late {
                processes[child].is_critical = true;
                limit_ns = processes[child].start_ns;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each life is a parent, a start and an end, in milliseconds.
    fn marks<const N: usize>(lives: [(Option<u32>, u64, u64); N], end_ms: u64) -> [u8; N] {
        let mut processes = lives.map(|(parent, start_ms, end_ms)| Process {
            parent,
            start_ns: start_ms * MS,
            duration_ns: (end_ms - start_ms) * MS,
            ..Process::default()
        });
        mark(&mut processes, end_ms * MS);
        processes.map(|process| u8::from(process.is_critical))
    }

    #[test]
    fn the_path_takes_the_steps_that_ended_last_and_leaves_a_daemon_out() {
        let lives = [
            (None, 0, 100),
            (Some(0), 1, 20),
            (Some(0), 21, 60),
            (Some(0), 21, 90),
            (Some(2), 22, 59),
            (Some(3), 22, 89),
            (Some(0), 30, 101),
            (Some(0), 91, 99),
        ];
        assert_eq!(marks(lives, 101), [1, 1, 0, 1, 0, 1, 0, 1]);
    }

    #[test]
    fn a_step_whose_exit_was_noticed_late_is_on_the_path() {
        let lives = [(None, 0, 900), (Some(0), 1, 504), (Some(1), 2, 505), (Some(0), 503, 899)];
        assert_eq!(marks(lives, 901), [1, 1, 1, 1]);
    }
}
