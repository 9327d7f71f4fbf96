//! Completing the stacks that are deeper than their copies, from the running thread's own stack.

use std::io::ErrorKind;

use hashbrown::HashMap;

use super::Native;
use super::history::{History, Sighting, Slot};
use super::live::LiveMemory;
use super::maps::Maps;
use super::tables::Functions;
use super::walk::{Frame, Position, Walk, Walker};
use crate::stream::{Place, Reach, Stack, Task};

/// Readings closer in time than this would say the same, and be counted twice.
const READING_GAP_NS: u64 = 4_000_000;
/// The most frames that one look at a thread starts from.
const MAX_LEADS: usize = 8;

/// Where a copy ended, for [`Completer::complete`].
#[derive(Clone, Copy)]
pub(crate) struct LooseEnd {
    slot: Slot,
    /// How many of the stack's places precede those that were found along frame pointers.
    walked: usize,
}

/// Follows only the threads that have lately had a short copy, so that others cost nothing.
#[derive(Default)]
pub(super) struct Completer {
    threads: HashMap<Task, Followed>,
    functions: Functions,
}

#[derive(Default)]
struct Followed {
    history: History,
    /// The frames in which copies have ended since the last look.
    leads: Vec<(Slot, Position)>,
    looked_ns: u64,
    is_forbidden: bool,
}

impl Completer {
    /// Takes each sample in time order. `kernel_frames` precede the walk's in its stack.
    pub(super) fn note(
        &mut self,
        (task, time_ns): (Task, u64),
        walk: &Walk,
        kernel_frames: usize,
        maps: &Maps,
    ) -> Option<LooseEnd> {
        if walk.frames.is_empty() || walk.rest.is_none() && !self.threads.contains_key(&task) {
            return None;
        }
        let slots = slots(&mut self.functions, &walk.frames, maps);
        let (thread, slot) = (self.threads.entry(task).or_default(), *slots.last()?);
        thread.history.add_sighting(Sighting { time_ns, slots, is_short: walk.rest.is_some() });
        let rest = walk.rest?;
        if thread.leads.len() < MAX_LEADS && thread.leads.iter().all(|(lead, _)| *lead != slot) {
            thread.leads.push((slot, rest));
        }
        Some(LooseEnd { slot, walked: kernel_frames + walk.frames.len() })
    }

    /// Reads the stacks of the threads that have had short copies since their last look.
    pub(super) fn look<'m>(
        &mut self,
        walker: &mut Walker<Native>,
        maps_of: impl Fn(i32) -> Option<&'m Maps>,
    ) {
        for (task, thread) in self.threads.iter_mut().filter(|(_, thread)| !thread.leads.is_empty())
        {
            let time_ns = crate::kernel::now_ns();
            if time_ns < thread.looked_ns + READING_GAP_NS {
                continue;
            }
            thread.looked_ns = time_ns;
            let mut leads = std::mem::take(&mut thread.leads);
            let opened = LiveMemory::open(task.tid);
            thread.is_forbidden = opened.as_ref().is_err_and(|error| {
                // The files of a process that is ending belong to root.
                error.kind() == ErrorKind::PermissionDenied && crate::procfs::has_memory(task.tid)
            });
            let (Ok(mut memory), Some(maps)) = (opened, maps_of(task.pid)) else { continue };
            // The reading from the deepest lead usually passes through the others.
            leads.sort_unstable_by_key(|(slot, _)| slot.sp);
            for (slot, from) in leads {
                if !thread.history.has_read(slot, time_ns)
                    && is_in_place(&mut self.functions, (slot, from), &mut memory, maps)
                    && let Some(frames) = walker.resume(from, |at| memory.word(at), maps)
                {
                    let places = frames.iter().map(|frame| frame.place).collect();
                    let slots = slots(&mut self.functions, &frames, maps);
                    thread.history.add_reading(time_ns, slots, places);
                }
            }
        }
    }

    /// Gives a stack its outer frames if they are beyond doubt. The later, the more is known.
    pub(super) fn complete(&self, task: Task, time_ns: u64, stack: &mut Stack) {
        let (Some(end), Some(thread)) = (stack.loose_end.take(), self.threads.get(&task)) else {
            return;
        };
        match thread.history.callers(end.slot, time_ns) {
            Some(callers) if is_subsequence(&stack.places[end.walked..], callers) => {
                stack.places.truncate(end.walked);
                stack.places.extend(callers);
                stack.reach = Reach::Completed;
            }
            None if thread.is_forbidden => stack.reach = Reach::CutAndForbidden,
            _ => {}
        }
    }

    /// No sample before this time is left to complete.
    pub(super) fn forget_before(&mut self, time_ns: u64) {
        self.threads.retain(|_, thread| thread.history.forget_before(time_ns));
    }
}

fn slots(functions: &mut Functions, frames: &[Frame], maps: &Maps) -> Vec<Slot> {
    let slot =
        |frame: &Frame| Slot { sp: frame.sp, function: functions.start_of(frame.place, maps) };
    frames.iter().map(slot).collect()
}

/// Whether the live stack still returns into the lead's function where the copy did.
fn is_in_place(
    functions: &mut Functions,
    (slot, from): (Slot, Position),
    memory: &mut LiveMemory,
    maps: &Maps,
) -> bool {
    from.found_at.is_none_or(|at| {
        memory
            .word(at)
            .is_some_and(|word| functions.start_of(maps.locate_call(word).0, maps) == slot.function)
    })
}

/// Frame pointers are exact, but skip the functions that keep none.
fn is_subsequence(linked: &[Place], callers: &[Place]) -> bool {
    let mut callers = callers.iter();
    linked.iter().all(|place| callers.any(|caller| caller == place))
}
