//! The stack that a sample has in `guest-time`.
//!
//! ```text
//! native stack   main > load > dispatch > do_match > memchr
//! guest          script > find_word, and the op `match`
//! guest-time     script > find_word > match > do_match > memchr
//! ```
//!
//! The dispatch function and all its callers are the same for every op, so they are left out.

use perfolio_bundle::{FrameId, FrameKind, GUEST_OUT_OF_REACH, StackId};

use super::Namer;
use crate::stream::{Guest, Stack};

impl Namer<'_> {
    /// `None` unless a guest was running.
    pub(super) fn guest_time_stack(&mut self, time_ns: u64, stack: &Stack) -> Option<StackId> {
        let Guest::Stack(guest, _) = stack.guest? else {
            let root = self.builder.lock().named_stack([GUEST_OUT_OF_REACH], FrameKind::Marker);
            self.name_places(&stack.places[..stack.places.len().min(1)], stack, time_ns);
            return Some(self.add_frames(root, false));
        };
        let dispatch = stack.dispatch?;
        self.name_places(&[dispatch.site], stack, time_ns);
        let site = std::mem::take(&mut self.frames);
        self.name_places(&stack.places[..stack.places.len().min(dispatch.places)], stack, time_ns);
        // One frame of the machine can hold the dispatch function, callers that it was inlined in,
        // and callees that were inlined in it. The site shows where the callees begin.
        let outer = self.shared_functions(&site);
        self.frames.drain(..outer);
        if guest == StackId::EMPTY && self.frames.is_empty() {
            // Before its first procedure or op, a guest has nothing to show the time under.
            return None;
        }
        Some(self.add_frames(guest, outer == 0 && stack.reach.is_cut()))
    }

    /// How many of the outermost of `self.frames` are in the same functions as those of `other`.
    fn shared_functions(&self, other: &[FrameId]) -> usize {
        let builder = self.builder.lock();
        let name = |frame: &FrameId| builder.tables().frame(*frame).name;
        self.frames.iter().zip(other).take_while(|(own, other)| name(own) == name(other)).count()
    }
}
