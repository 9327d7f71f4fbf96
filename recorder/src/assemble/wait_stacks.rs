//! The stacks of waits. Each ends in `[sleeping]` or `[preempted]`, so that those two add up to all.
//!
//! | wait | stack |
//! | --- | --- |
//! | caught | its native stack, `[futex]`, `[waiting for a lock]`, `[sleeping]` |
//! | not caught | its passes, `[too short to catch]` or `[stack not caught]`, `[sleeping]` |
//! | preempted | its thread's last sample or else its passes, `[no free CPU]`, `[preempted]` |
//! | where none is caught, as in an imported file | its passes, and the last marker alone |

use hashbrown::HashMap;
use perfolio_bundle::{Builder, FrameKind, PREEMPTED, StackId, Tables};

use crate::stream::{CaughtWait, Cause};

const SLEEPING: &str = "[sleeping]";

/// Why a wait has no stack of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Bare {
    TooShort,
    NotCaught,
    Preempted,
}

#[derive(Default)]
pub(super) struct WaitStacks {
    /// Whether the source catches the stacks of waits.
    pub(super) are_caught: bool,
    /// Switches are many, and their stacks few.
    known: HashMap<(StackId, Bare), StackId>,
}

impl WaitStacks {
    /// The markers of a wait, beneath its passes or a sample.
    pub(super) fn bare(&mut self, above: StackId, why: Bare, builder: &mut Builder) -> StackId {
        let markers = match why {
            Bare::TooShort => ["[too short to catch]", SLEEPING],
            Bare::NotCaught => ["[stack not caught]", SLEEPING],
            Bare::Preempted => ["[no free CPU]", PREEMPTED],
        };
        let markers = &markers[usize::from(!self.are_caught)..];
        *self.known.entry((above, why)).or_insert_with(|| push(above, markers, builder))
    }
}

pub(super) fn caught(native: StackId, wait: &CaughtWait, builder: &mut Builder) -> StackId {
    push(native, &[&format!("[{}]", wait.call), &marker(wait.cause), SLEEPING], builder)
}

/// What the last markers of a wait's stack say.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reason {
    Caught(Cause),
    Unknown,
    Preempted,
}

pub(super) fn reason(stack: StackId, tables: &Tables) -> Reason {
    let mut names = tables.walk(stack).map(|frame| tables.frame_name(frame));
    if names.next() == Some(PREEMPTED) {
        return Reason::Preempted;
    }
    let name = names.next().unwrap_or_default();
    Cause::ALL
        .into_iter()
        .find(|cause| marker(*cause) == name)
        .map_or(Reason::Unknown, Reason::Caught)
}

/// `None` for any stack but that of a sleeping thread.
pub(super) fn reason_of_sleep(stack: StackId, tables: &Tables) -> Option<Reason> {
    let leaf = tables.walk(stack).next()?;
    (tables.frame_name(leaf) == SLEEPING).then(|| reason(stack, tables))
}

fn marker(cause: Cause) -> String {
    format!("[waiting for {}]", cause.in_words())
}

fn push(mut stack: StackId, markers: &[&str], builder: &mut Builder) -> StackId {
    for name in markers {
        let frame = builder.named_frame(name, FrameKind::Marker);
        stack = builder.push(stack, frame);
    }
    stack
}
