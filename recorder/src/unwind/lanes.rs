//! Sharing a batch out among several threads, and putting it together again.
//!
//! A *lane* is the state that one such thread works with. All events of a recorded thread go to
//! the same lane, because its deep stacks are completed from its own earlier and later samples.

use std::thread;

use crate::stream::Event;
use crate::task::Task;

/// The position of a thread's lane. Ids often rise in even steps, so they are scrambled first.
pub(super) fn lane_of(task: Task, lane_count: usize) -> usize {
    let scrambled = (task.tid as u32).wrapping_mul(0x9e37_79b9);
    ((u64::from(scrambled) * lane_count as u64) >> 32) as usize
}

/// One lane's part of a batch.
struct Part<'a, L, A, B> {
    lane: &'a mut L,
    /// `None` once it has been worked on.
    input: Option<Vec<Event<A>>>,
    output: Vec<Event<B>>,
}

/// Has `work` convert each lane's events on a thread of its own, one for one. Gives them back in
/// their order.
pub(super) fn in_parallel<L: Send, A: Send, B: Send>(
    lanes: &mut [L],
    events: Vec<Event<A>>,
    work: impl Fn(&mut L, Vec<Event<A>>) -> Vec<Event<B>> + Sync,
) -> Vec<Event<B>> {
    let order: Vec<usize> = events.iter().map(|event| lane_of(event.task, lanes.len())).collect();
    let mut parts: Vec<Part<L, A, B>> =
        lanes.iter_mut().map(|lane| Part { lane, input: None, output: Vec::new() }).collect();
    for (event, lane) in events.into_iter().zip(&order) {
        parts[*lane].input.get_or_insert_default().push(event);
    }
    let run = |part: &mut Part<L, A, B>| {
        if let Some(input) = part.input.take() {
            part.output = work(part.lane, input);
        }
    };
    thread::scope(|scope| {
        let mut busy = parts.iter_mut().filter(|part| part.input.is_some());
        let own = busy.next();
        for part in busy {
            let _ =
                thread::Builder::new().name("unwinder".into()).spawn_scoped(scope, || run(part));
        }
        if let Some(part) = own {
            run(part);
        }
    });
    // This does the parts for which no thread could be started.
    parts.iter_mut().for_each(run);
    let mut outputs: Vec<_> = parts.into_iter().map(|part| part.output.into_iter()).collect();
    order.into_iter().filter_map(|lane| outputs[lane].next()).collect()
}
