//! One node of a thread's tree of passes.
//!
//! A `pass: u32` is a node's position plus one, or 0 for none, as in the layout. Recursion makes new
//! nodes, so a node is open at most once and the open passes are a path through the tree.

use std::fmt::{Display, Write};

use perfolio_instrument_layout::v1::{self, event};

use super::slowest::Slowest;
use super::values::Values;
use crate::storage::{Word, cut};

// Fields of a `PASS` record.
pub(super) const CALLS: usize = 3;
pub(super) const LAST_START: usize = 4;
pub(super) const TIMER: usize = 5;
pub(super) const EARLY_ENDS: usize = 6;

/// A pass under one particular chain of outer passes.
pub(super) struct Node {
    pub(super) name: Box<str>,
    pub(super) parent: u32,
    pub(super) depth: u32,
    pub(super) record: &'static [Word; 7],
    pub(super) durations: Values,
    pub(super) slowest: Slowest,
    /// The number that ends its latest call.
    pub(super) token: u64,
    /// The subject of its latest call.
    pub(super) subject: String,
}

impl Node {
    #[inline(always)]
    pub(super) fn start(&self) -> u64 {
        self.record[LAST_START].get()
    }

    /// Gives the events for the start of its latest call: the subject in pieces, then `ENTER`.
    #[inline(always)]
    pub(super) fn events(&self, pass: u32, mut push: impl FnMut(u64)) {
        let (whole, rest) = self.subject.as_bytes().as_chunks::<7>();
        whole.iter().for_each(|bytes| push(event::subject(bytes)));
        if !rest.is_empty() {
            push(event::subject(rest));
        }
        push(event::new(event::ENTER, pass, self.start()));
    }

    #[inline(always)]
    pub(super) fn set_subject(&mut self, subject: Option<&dyn Display>) {
        self.subject.clear();
        let Some(subject) = subject else { return };
        // What a failing `Display` wrote is still the best subject there is.
        let _ = write!(self.subject, "{subject}");
        if self.subject.len() > v1::MAX_SUBJECT_BYTES {
            self.subject = cut(&self.subject, v1::MAX_SUBJECT_BYTES).to_owned();
        }
    }
}

/// The position of a pass's node; out of range for none.
#[inline(always)]
pub(super) fn position(pass: u32) -> usize {
    (pass as usize).wrapping_sub(1)
}
