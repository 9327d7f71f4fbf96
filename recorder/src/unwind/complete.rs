//! Completing the stacks that are deeper than their copies.
//!
//! # The problem
//!
//! The kernel copies at most 64 kB of stack with a sample, and compilers go deeper: one frame of
//! rustc is 540 kB. The outer frames are missing, so the sample cannot be put under `main`.
//!
//! ```text
//!                 the sample, at 10 ms          the running thread, at 14 ms
//!   outermost     ?                             main      ┐
//!                 ?                             compile   │ a live stack: read from the
//!               ┌ optimise   <- the copy ends   optimise  ┘ process's memory
//!   the copy    │ fold                          (has changed since)
//!   innermost   └ hash
//! ```
//!
//! # The approach
//!
//! Outer frames change far more slowly than inner ones. So when a copy ends in some frame, we read
//! the thread's memory shortly afterwards, and walk on from that frame to the outermost. The result
//! is a *live stack*. Stopping the thread for each sample would be exact, but would slow it down and
//! interrupt its system calls; reading its memory does neither.
//!
//! The price is that a live stack is from another moment than the sample. This file gathers live
//! stacks, and [`super::evidence`] decides when they are good enough to lend a sample its callers.

use std::io::ErrorKind;

use hashbrown::HashMap;

use super::evidence::{Activation, Evidence, SampledStack};
use super::live::LiveMemory;
use super::maps::Maps;
use super::processes::{Code, Processes};
use super::step::Position;
use super::tables::FunctionStarts;
use super::walk::{Frame, Walk, Walker};
use crate::arch::Native;
use crate::clock::{MS, now_ns};
use crate::procfs;
use crate::stream::{Place, Reach, Stack};
use crate::task::Task;

/// Live stacks closer in time than this would say the same, and be counted twice.
const LIVE_STACK_GAP_NS: u64 = 4 * MS;
/// The most frames that one reading of a thread's memory starts from.
const MAX_STARTS: usize = 8;

/// Where and when a sample's copy ended.
#[derive(Clone, Copy)]
pub(super) struct CopyEnd {
    time_ns: u64,
    /// The outermost frame that the copy holds.
    last_frame: Activation,
    /// How many of the stack's places are certain. The others were found along frame pointers.
    certain_places: usize,
}

/// Follows only the threads that have lately had a short copy, so that others cost nothing.
#[derive(Default)]
pub(super) struct Completer {
    threads: HashMap<Task, DeepThread>,
    functions: FunctionStarts,
}

#[derive(Default)]
struct DeepThread {
    evidence: Evidence,
    /// The frames in which copies have ended since its memory was last read.
    starts: Vec<(Activation, Position)>,
    last_read_ns: u64,
    /// Whether this user may not read its memory.
    is_forbidden: bool,
}

impl Completer {
    /// Takes each sample in time order, and gives the end of its copy if that came too soon.
    pub(super) fn note_sample(
        &mut self,
        task: Task,
        time_ns: u64,
        walk: &Walk,
        certain_places: usize,
        maps: &Maps,
    ) -> Option<CopyEnd> {
        let is_short = walk.rest.is_some();
        if !is_short && !self.threads.contains_key(&task) {
            return None;
        }
        let frames = activations(&mut self.functions, by_stack(&walk.frames).next_back()?, maps);
        let last_frame = *frames.last()?;
        let thread = self.threads.entry(task).or_default();
        thread.evidence.add_sample(SampledStack { time_ns, frames, is_short });
        let rest = walk.rest?;
        let is_new = thread.starts.iter().all(|(start, _)| *start != last_frame);
        if is_new && thread.starts.len() < MAX_STARTS {
            thread.starts.push((last_frame, rest));
        }
        Some(CopyEnd { time_ns, last_frame, certain_places })
    }

    /// Reads the threads that have had short copies since they were last read.
    pub(super) fn read_live_stacks(&mut self, walker: &mut Walker<Native>, processes: &Processes) {
        for (task, thread) in &mut self.threads {
            if !thread.starts.is_empty() && now_ns() >= thread.last_read_ns + LIVE_STACK_GAP_NS {
                thread.read(task.tid, walker, &mut self.functions, processes.code(task.pid));
            }
        }
    }

    /// Gives a stack its outer frames if they are beyond doubt. The later, the more is known.
    pub(super) fn complete(&self, task: Task, end: CopyEnd, stack: &mut Stack) {
        let Some(thread) = self.threads.get(&task) else { return };
        let linked = &stack.places[end.certain_places..];
        match thread.evidence.callers(end.last_frame, end.time_ns) {
            Some(callers) if is_subsequence(linked, callers) => {
                stack.places.truncate(end.certain_places);
                stack.places.extend(callers);
                stack.reach = Reach::Completed;
            }
            None if thread.is_forbidden => stack.reach = Reach::CutAndForbidden,
            _ => {}
        }
    }

    /// No sample before this time is left to complete.
    pub(super) fn forget_before(&mut self, time_ns: u64) {
        self.threads.retain(|_, thread| thread.evidence.forget_before(time_ns));
    }
}

impl DeepThread {
    fn read(
        &mut self,
        tid: i32,
        walker: &mut Walker<Native>,
        functions: &mut FunctionStarts,
        code: &Code,
    ) {
        let (time_ns, maps) = (now_ns(), &code.maps);
        self.last_read_ns = time_ns;
        let mut starts = std::mem::take(&mut self.starts);
        let opened = LiveMemory::open(tid);
        self.is_forbidden = opened.as_ref().is_err_and(|error| {
            // The files of a process that is ending belong to root.
            error.kind() == ErrorKind::PermissionDenied && procfs::has_memory(tid)
        });
        let Ok(mut memory) = opened else { return };
        // The live stack from the innermost start usually passes through the others.
        starts.sort_unstable_by_key(|(frame, _)| frame.sp);
        for (start, position) in starts {
            if !self.evidence.has_live_stack(start, time_ns)
                && is_still_there(start, position, &mut memory, functions, maps)
                && let Some(frames) = walker.resume(
                    position,
                    |at| memory.word(at),
                    maps,
                    Some((&code.generated, time_ns)),
                )
            {
                let places = frames.iter().map(|frame| frame.place).collect();
                let innermost = by_stack(&frames).next().unwrap_or_default();
                let frames = activations(functions, innermost, maps);
                self.evidence.add_live_stack(time_ns, frames, places);
            }
        }
    }
}

/// Splits frames where a caller lies below its callee: a signal's handler or a coroutine has a stack
/// of its own. Evidence looks frames up by address, so it gets those of one stack only.
fn by_stack(frames: &[Frame]) -> impl DoubleEndedIterator<Item = &[Frame]> {
    frames.chunk_by(|callee, caller| callee.sp <= caller.sp)
}

fn activations(functions: &mut FunctionStarts, frames: &[Frame], maps: &Maps) -> Vec<Activation> {
    let activation =
        |frame: &Frame| Activation { sp: frame.sp, function: functions.of(frame.place, maps) };
    frames.iter().map(activation).collect()
}

/// Whether the memory still holds a return address into the frame's function where the copy did.
fn is_still_there(
    frame: Activation,
    position: Position,
    memory: &mut LiveMemory,
    functions: &mut FunctionStarts,
    maps: &Maps,
) -> bool {
    let Some(address) = position.found_at else { return true };
    let Some(return_address) = memory.word(address) else { return false };
    functions.of(maps.locate_call(return_address).0, maps) == frame.function
}

/// Frame pointers are exact, but skip the functions that keep none. So the frames that were found
/// along them must all be among the callers, in order.
fn is_subsequence(linked: &[Place], callers: &[Place]) -> bool {
    let mut callers = callers.iter();
    linked.iter().all(|place| callers.any(|caller| caller == place))
}
