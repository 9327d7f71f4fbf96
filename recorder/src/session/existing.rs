//! The events that running processes would have sent, had they been recorded from their start.

use super::subject::{Subject, watchable_family};
use crate::procfs;
use crate::stream::{Event, Kind, Task};

pub(super) fn events(
    subject: &Subject,
    time_ns: u64,
    is_sampled: bool,
    mut receive: impl FnMut(Event),
) {
    // Most of a whole system sleeps all the time, which would bury every wait of interest.
    let (processes, with_sleepers) = match subject {
        Subject::Command(_) => return,
        Subject::Process(pid) => (watchable_family(*pid), is_sampled),
        Subject::System => (procfs::processes(), false),
    };
    for pid in processes {
        for task in procfs::threads(pid) {
            let Some((name, state)) = procfs::name_and_state(task) else { continue };
            receive(Event::new(time_ns, task, Kind::Name { name, exec: false }));
            if with_sleepers && !matches!(state, 'R' | 'Z' | 'X') {
                receive(Event::new(time_ns, task, Kind::SwitchOut { preempted: false }));
            }
        }
        for mapping in if is_sampled { procfs::mappings(pid) } else { Vec::new() } {
            receive(Event::new(time_ns, Task::leader(pid), Kind::Map(Box::new(mapping))));
        }
    }
}
