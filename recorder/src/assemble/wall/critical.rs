//! The likely critical path of a build.
//!
//! Which step needs which is not recorded. But a build tool starts a step when another has ended, and
//! ends when its last step has. So the path is followed backwards: from a process to the child that
//! ended last, from that to the sibling that ended last before it began, and likewise inside each.

use perfolio_bundle::Process;

/// Takes processes in the order of their starts.
pub(super) fn mark(processes: &mut [Process]) {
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
        for child in children.into_iter().rev() {
            if processes[child].end_ns() <= limit_ns {
                processes[child].is_critical = true;
                limit_ns = processes[child].start_ns;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_takes_the_steps_that_ended_last_and_leaves_a_daemon_out() {
        let lives = [
            (None, 0, 100),
            (Some(0), 1, 20),
            (Some(0), 21, 60),
            (Some(0), 21, 90),
            (Some(2), 22, 59),
            (Some(3), 22, 89),
            (Some(0), 30, 200),
            (Some(0), 91, 99),
        ];
        let mut processes = lives.map(|(parent, start_ns, end_ns)| Process {
            parent,
            start_ns,
            duration_ns: end_ns - start_ns,
            ..Process::default()
        });
        mark(&mut processes);
        assert_eq!(
            processes.map(|process| u8::from(process.is_critical)),
            [1, 1, 0, 1, 0, 1, 0, 1]
        );
    }
}
