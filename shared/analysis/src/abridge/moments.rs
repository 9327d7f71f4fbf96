//! A picture of the timeline on screen. The samples of a copy have no times to draw one from.

use perfolio_bundle::{Moment, StackId};

use super::copier::RunCopier;
use super::stacks::StackFolder;
use crate::TimeRange;
use crate::view::Timeline;

/// A page draws no more slices than this across its width.
const MOST_SLICES: usize = 700;

/// Cuts the visible time into slices, and keeps the stack in the middle of each, for each thread
/// that stays apart.
pub(super) fn in_window(
    copier: &mut RunCopier,
    stacks: &mut StackFolder,
    timeline: &Timeline,
    window: TimeRange,
) -> Vec<Moment> {
    let mut tracks: Vec<_> = timeline.tracks().collect();
    tracks.retain(|track| track.thread.is_none_or(|thread| copier.threads.is_apart(thread)));
    let slices = (2 * copier.room / tracks.len().max(1)).clamp(8, MOST_SLICES);
    let slice_ns = window.duration_ns().div_ceil(slices as u64).max(1);
    let mut moments: Vec<Moment> = Vec::new();
    for track in tracks {
        for (is_wait, list) in [(false, &track.samples), (true, &track.waits)] {
            for (range, stack) in in_slices(list, window, slice_ns) {
                let thread = copier.threads.copy(track.thread);
                let stack = stacks.fold(copier.rewriter, stack);
                let (start_ns, duration_ns) = (range.start_ns, range.duration_ns());
                match moments.last_mut() {
                    Some(last)
                        if (last.thread, last.stack, last.is_wait) == (thread, stack, is_wait)
                            && last.start_ns + last.duration_ns == start_ns =>
                    {
                        last.duration_ns += duration_ns;
                    }
                    _ => moments.push(Moment { thread, start_ns, duration_ns, stack, is_wait }),
                }
            }
        }
    }
    moments
}

/// Each slice whose middle lies in an entry of a list in time order, with that entry's stack.
fn in_slices(
    list: &[(TimeRange, StackId)],
    window: TimeRange,
    slice_ns: u64,
) -> impl Iterator<Item = (TimeRange, StackId)> {
    let starts = std::iter::successors(Some(window.start_ns), move |at| at.checked_add(slice_ns));
    starts.take_while(move |start_ns| *start_ns < window.end_ns).filter_map(move |start_ns| {
        let slice = TimeRange::lasting(start_ns, slice_ns).intersect(window);
        let middle_ns = slice.start_ns.midpoint(slice.end_ns);
        let begun = list.partition_point(|(range, _)| range.start_ns <= middle_ns);
        let (range, stack) = list[..begun].last()?;
        (middle_ns < range.end_ns).then_some((slice, *stack))
    })
}
