//! Replaying one thread's events into transitions, spans and totals by subject.

use perfolio_bundle::{FrameId, OpenSubjects, StackId};
use perfolio_instrument_layout::Damaged;
use perfolio_instrument_layout::v1::{self, event};

use crate::join::Transitions;
use crate::spans::{Call, LongestCalls};
use crate::subjects::SubjectTotals;

/// How far an event may lie after the start of the poll that reads it.
const POLL_MARGIN_NS: u64 = 600_000_000_000;

struct Open {
    pass: usize,
    start: u64,
    /// Where its subject lies in `Replay::subjects`.
    subject: std::ops::Range<usize>,
    /// The time of the calls directly inside it that have ended.
    children_ns: u64,
}

/// The passes open on one thread, as far as its events tell.
#[derive(Default)]
pub(crate) struct Replay {
    /// The path of each node of the pass tree.
    pub(crate) paths: Vec<StackId>,
    /// The innermost pass of each of those paths.
    pub(crate) frames: Vec<Option<FrameId>>,
    pub(crate) had_gap: bool,
    pub(crate) in_gap: bool,
    open: Vec<Open>,
    /// The subjects of the open passes, then what has come of the next one's.
    subjects: Vec<u8>,
    open_subjects: OpenSubjects,
    /// The time of the last `ENTER` or `LEAVE`.
    pub(crate) last: u64,
}

/// Where one poll of one thread puts what it learns.
pub(crate) struct PollOutput<'a> {
    pub(crate) slot: u64,
    pub(crate) now: u64,
    pub(crate) transitions: &'a mut Transitions,
    pub(crate) longest_calls: &'a mut LongestCalls,
    pub(crate) subject_totals: &'a mut SubjectTotals,
}

impl PollOutput<'_> {
    #[inline]
    fn time(&self, event: u64) -> u64 {
        event::time(event, self.now.saturating_add(POLL_MARGIN_NS))
    }
}

impl Replay {
    /// Whether the event names a pass whose path is not known yet.
    #[inline]
    pub(crate) fn needs_paths(&self, event: u64) -> bool {
        event::kind(event) != event::SUBJECT && event::pass(event) > self.paths.len()
    }

    #[inline]
    pub(crate) fn apply(&mut self, event: u64, output: &mut PollOutput<'_>) -> Result<(), Damaged> {
        match event::kind(event) {
            event::ENTER => self.enter(event, output)?,
            event::LEAVE => self.leave(event, output)?,
            event::SUBJECT => {
                self.subjects.extend(event::subject_bytes(event));
                if self.subjects.len() - self.subjects_end() > v1::MAX_SUBJECT_BYTES {
                    return Err(Damaged);
                }
            }
            event::GAP => {
                (self.in_gap, self.had_gap) = (true, true);
                output.transitions.set(output.time(event), None);
            }
            event::RESUME => {
                self.in_gap = false;
                self.learn_innermost(event, output)?;
            }
            _ => return Err(Damaged),
        }
        Ok(())
    }

    /// Takes in what a `RESUME` event says, which a slot also shows during a gap.
    pub(crate) fn learn_innermost(
        &self,
        event: u64,
        output: &mut PollOutput<'_>,
    ) -> Result<(), Damaged> {
        let path = self.path(event::pass(event))?;
        output.transitions.set(output.time(event), Some(path));
        Ok(())
    }

    /// The subject of a node's call that began at `start`, if that is open.
    pub(crate) fn subject_of(&self, node: usize, start: u64) -> Option<&[u8]> {
        let first = self.open.partition_point(|open| open.start < start);
        let mut candidates = self.open[first..].iter().take_while(|open| open.start == start);
        let open = candidates.find(|open| open.pass == node + 1)?;
        Some(&self.subjects[open.subject.clone()])
    }

    /// Adds the calls that are still open to the totals by subject, as if they ended at `end`.
    pub(crate) fn add_open_subjects(&self, slot: u64, end: u64, totals: &mut SubjectTotals) {
        let (mut open_subjects, mut inner_ns) = (self.open_subjects.clone(), 0);
        for Open { pass, start, subject, children_ns } in self.open.iter().rev() {
            let duration_ns = end.saturating_sub(*start);
            let self_ns = duration_ns.saturating_sub(*children_ns).saturating_sub(inner_ns);
            inner_ns = duration_ns;
            if !subject.is_empty() {
                let call = open_subjects.leave(duration_ns, self_ns);
                totals.add(slot, self.paths[pass - 1], &self.subjects[subject.clone()], &call);
            }
        }
    }

    #[inline]
    fn path(&self, pass: usize) -> Result<StackId, Damaged> {
        let Some(node) = pass.checked_sub(1) else { return Ok(StackId::EMPTY) };
        self.paths.get(node).copied().ok_or(Damaged)
    }

    #[inline]
    fn subjects_end(&self) -> usize {
        self.open.last().map_or(0, |open| open.subject.end)
    }

    #[inline]
    fn enter(&mut self, event: u64, output: &mut PollOutput<'_>) -> Result<(), Damaged> {
        let pass = event::pass(event);
        let path = self.path(pass)?;
        if pass == 0 || self.open.len() == v1::MAX_DEPTH as usize {
            return Err(Damaged);
        }
        self.last = self.last.max(output.time(event));
        let subject = self.subjects_end()..self.subjects.len();
        if !subject.is_empty() {
            let text = String::from_utf8_lossy(&self.subjects[subject.clone()]);
            self.open_subjects.enter(self.frames[pass - 1], &text);
        }
        self.open.push(Open { pass, start: self.last, subject, children_ns: 0 });
        if !self.in_gap {
            output.transitions.set(self.last, Some(path));
        }
        Ok(())
    }

    #[inline]
    fn leave(&mut self, event: u64, output: &mut PollOutput<'_>) -> Result<(), Damaged> {
        let Open { pass, start, subject, children_ns } = self.open.pop().ok_or(Damaged)?;
        self.last = self.last.max(output.time(event));
        let duration_ns = self.last - start;
        if let Some(parent) = self.open.last_mut() {
            parent.children_ns += duration_ns;
        }
        if !subject.is_empty() {
            let call = self.open_subjects.leave(duration_ns, duration_ns - children_ns);
            let text = &self.subjects[subject.clone()];
            output.subject_totals.add(output.slot, self.path(pass)?, text, &call);
        }
        if output.longest_calls.wants(duration_ns) {
            let (slot, path) = (output.slot, self.path(pass)?);
            let subject = self.subjects[subject.clone()].into();
            output.longest_calls.push(Call {
                slot,
                path,
                start,
                duration_ns,
                subject,
                unfinished: false,
            });
        }
        self.subjects.truncate(subject.start);
        if !self.in_gap {
            let outer = self.path(self.open.last().map_or(0, |open| open.pass))?;
            output.transitions.set(self.last, Some(outer));
        }
        Ok(())
    }
}
