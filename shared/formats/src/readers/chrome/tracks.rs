//! Pairing the beginnings and ends of one thread's spans.

use hashbrown::HashMap;
use perfolio_bundle::{FrameId, FrameKind, Run, StrId};

use crate::error::{Result, quote};
use crate::import::{Interval, Tally, Target};
use crate::readers::cpuprofile::since;

/// An event on the file's own clock.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub(super) time: i128,
    pub(super) frame: Option<FrameId>,
    pub(super) subject: Option<StrId>,
}

/// A beginning, and its end if it has one.
type Pair = (Mark, Option<i128>);

#[derive(Default)]
pub(super) struct Track {
    complete: Vec<Pair>,
    /// Beginnings (true) and ends, to be paired in time order.
    edges: Vec<(Mark, bool)>,
    /// Those of the time in each header, to be paired in the order of the file. clang's parser
    /// looks a token ahead, so the span of a declaration may reach into the next header's.
    header_edges: Vec<(Mark, bool)>,
}

#[derive(Default)]
pub(super) struct Repairs {
    pub(super) clipped: Tally,
    unopened: Tally,
    misnamed: Tally,
}

impl Repairs {
    pub(super) fn warn(&self, run: &mut Run) {
        self.clipped.warn(run, "Clipped", "span", "that only partly overlapped another");
        self.unopened.warn(run, "Skipped", "end event", "with no beginning");
        self.misnamed.warn(run, "Closed", "span", "at an end event of another name");
    }
}

impl Track {
    pub(super) fn complete(&mut self, mark: Mark, duration: Option<i128>) {
        self.complete.push((mark, duration.map(|duration| mark.time + duration)));
    }

    pub(super) fn edge(&mut self, mark: Mark, begins: bool) {
        self.edges.push((mark, begins));
    }

    pub(super) fn header_edge(&mut self, mark: Mark, begins: bool) {
        self.header_edges.push((mark, begins));
    }

    pub(super) fn edges(&self) -> usize {
        self.edges.len()
    }

    pub(super) fn into_intervals(
        mut self,
        origin: i128,
        end: i128,
        repairs: &mut Repairs,
        target: &mut Target<'_>,
    ) -> Result<Vec<Interval>> {
        // A writer lists whole spans either as they begin or as they end; in the second case some
        // span encloses the one before it, and the later of two equal ones is the parent.
        let encloses = |pair: &[Pair]| {
            let ((inner, inner_end), (outer, outer_end)) = (pair[0], pair[1]);
            inner_end > Some(inner.time)
                && outer.time <= inner.time
                && outer_end >= inner_end
                && (outer.time, outer_end) != (inner.time, inner_end)
        };
        if !self.complete.windows(2).any(encloses) {
            self.complete.reverse();
        }
        self.edges.sort_by_key(|(mark, _)| mark.time);
        let mut innermost_first = pair(&self.header_edges, repairs, target);
        let headers = innermost_first.len();
        innermost_first.append(&mut self.complete);
        innermost_first.append(&mut pair(&self.edges, repairs, target));
        let mut intervals = Vec::with_capacity(innermost_first.len());
        for (mark, ended) in innermost_first {
            intervals.push(Interval {
                frame: mark.frame.map_or_else(|| target.frame("[unnamed]", FrameKind::Pass), Ok)?,
                subject: mark.subject,
                start_ns: since(origin, mark.time)?,
                end_ns: since(origin, ended.unwrap_or(end).max(mark.time))?,
                unfinished: ended.is_none(),
                is_firm: intervals.len() < headers,
                rank: -(intervals.len() as i64),
            });
        }
        Ok(intervals)
    }
}

/// An end closes the innermost span of its name, and those inside it. Its name is optional.
fn pair(edges: &[(Mark, bool)], repairs: &mut Repairs, target: &Target<'_>) -> Vec<Pair> {
    let name = |mark: &Mark| {
        quote(mark.frame.map_or("", |frame| target.builder.tables().frame_name(frame)))
    };
    let (mut pairs, mut open) = (Vec::new(), Vec::new());
    let mut open_by_name: HashMap<_, usize> = HashMap::new();
    for (mark, begins) in edges {
        if *begins {
            open.push(*mark);
            *open_by_name.entry(mark.frame).or_default() += 1;
            continue;
        }
        if open.is_empty() {
            repairs.unopened.add(|| name(mark));
        }
        let is_open =
            mark.frame.is_some() && open_by_name.get(&mark.frame).is_some_and(|count| *count > 0);
        while let Some(begun) = open.pop() {
            open_by_name.entry(begun.frame).and_modify(|count| *count -= 1);
            pairs
                .push((Mark { subject: begun.subject.or(mark.subject), ..begun }, Some(mark.time)));
            if mark.frame.is_some() && begun.frame != mark.frame {
                repairs.misnamed.add(|| format!("{} at the end of {}", name(&begun), name(mark)));
            }
            if !is_open || begun.frame == mark.frame {
                break;
            }
        }
    }
    pairs.extend(open.into_iter().rev().map(|begun| (begun, None)));
    pairs
}
