//! The pipeline's second thread: it unwinds.
//!
//! A stack that is deeper than its copy is completed from what is seen after the sample too. So a
//! batch that holds one waits here for a moment, and holds up the batches behind it.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::message::{Message, Pace};
use super::queue::{Receiver, Sender};
use crate::stream::{Capture, Stack};
use crate::unwind::{Unwinder, Walked};

struct Held {
    message: Message<Walked>,
    /// It goes on once the events up to this time have been walked.
    due_ns: u64,
}

pub(super) fn run(
    mut unwinder: Unwinder,
    messages: &Receiver<Message<Capture>>,
    forward: &Sender<Message<Stack>>,
    pace: &Pace,
) {
    let mut held = VecDeque::new();
    loop {
        let received = if held.is_empty() {
            let Some(message) = messages.receive() else { return };
            Some(message)
        } else {
            messages.receive_within(Duration::from_nanos(Unwinder::PATIENCE_NS)).ok()
        };
        let walked_until_ns = match received {
            Some(message) => hold(message.map_events(|events| unwinder.walk(events)), &mut held),
            // The program is quiet, so waiting longer would teach nothing.
            None => u64::MAX,
        };
        while let Some(due) = held.pop_front_if(|first| first.due_ns <= walked_until_ns) {
            let message = due.message.map_events(|events| unwinder.complete(events));
            let bytes = message.bytes();
            if !forward.send(message, bytes) {
                return;
            }
        }
        pace.has_deep_stacks.store(!held.is_empty(), Ordering::Relaxed);
    }
}

/// Queues a message, and gives the time up to which it shows events to have been walked.
fn hold(message: Message<Walked>, held: &mut VecDeque<Held>) -> u64 {
    let (walked_until_ns, due_ns) = match &message {
        Message::Events(events) => {
            let last_ns = events.last().and_then(|last| last.time_ns).unwrap_or(0);
            let waits = events.iter().any(Walked::awaits_completion);
            (last_ns, if waits { last_ns + Unwinder::PATIENCE_NS } else { 0 })
        }
        Message::Checkpoint(_) | Message::Update(_) => (0, 0),
        Message::End(_) => (u64::MAX, 0),
    };
    held.push_back(Held { message, due_ns });
    walked_until_ns
}
