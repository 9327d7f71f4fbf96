//! Which function, and which of its lines, made an exact count change.

use perfolio_bundle::{Frame, FrameId, FrameKind};

use super::comparison::Comparison;
use super::key::Measured;
use super::rows::Diff;
use crate::session::frame_ids;
use crate::sorting::OrderByKey;
use crate::{Selection, Session, units};

/// The *own* cost of each function in one exact profile: that of the stacks in which it is the
/// innermost function. An op on top of a stack is no function, and counts for the one that ran it.
pub(super) struct OwnChanges {
    pub(super) profile: usize,
    /// By frame, and so by line, the cost per run before and after.
    by_frame: Vec<[u64; 2]>,
    /// By the frame that stands for a function, after less before.
    by_function: Vec<i128>,
}

impl OwnChanges {
    pub(super) fn of_exact_profiles(
        comparison: &Comparison,
        diff: &Diff,
        groups: [usize; 2],
        selection: &Selection,
    ) -> Vec<Self> {
        let is_exact = |profile: &usize| {
            let total = diff.total(&Measured::ProfileTotal(*profile));
            total.is_some_and(|row| row.is_exact && row.change.is_some())
        };
        let profiles = (0..comparison.session().profiles().len()).filter(is_exact);
        profiles.map(|profile| Self::new(comparison, profile, groups, selection)).collect()
    }

    fn new(both: &Comparison, profile: usize, groups: [usize; 2], selection: &Selection) -> Self {
        let (session, tables) = (both.session(), both.session().tables());
        let runs = groups.map(|group| both.group(group));
        let mut by_frame = vec![[0; 2]; tables.frames().len()];
        session.samples(profile, selection, &mut |run, sample| {
            let function =
                tables.walk(sample.stack).find(|it| tables.frame(*it).kind != FrameKind::Op);
            if let (Some(frame), Some(side)) =
                (function, runs.iter().position(|it| it.contains(&run)))
            {
                by_frame[frame.index()][side] += sample.weight;
            }
        });
        let repeats = groups.map(|group| both.repeats(group) as u64);
        let mut by_function = vec![0; by_frame.len()];
        for (frame, costs) in frame_ids(tables).zip(&mut by_frame) {
            *costs = [0, 1].map(|side| costs[side] / repeats[side]);
            by_function[session.function(frame).index()] +=
                i128::from(costs[1]) - i128::from(costs[0]);
        }
        Self { profile, by_frame, by_function }
    }

    /// The functions whose own cost changed, each with its change.
    pub(super) fn changed(&self) -> impl Iterator<Item = (FrameId, i128)> {
        let all = self.by_function.iter().enumerate();
        all.filter(|(_, change)| **change != 0).map(|(at, change)| (FrameId(at as u32), *change))
    }

    /// The function whose own cost grew most, if `sign` is 1, or shrank most, if it is -1.
    pub(super) fn largest(&self, sign: i128) -> Option<(FrameId, i128)> {
        self.changed()
            .filter(|(_, change)| change * sign > 0)
            .max_by_key(|(_, change)| change * sign)
    }

    /// The line of a function that changed most in that direction, as `fib.c:12`.
    ///
    /// An edit moves the lines below it, and a hot line that has moved would look like a new one.
    /// So lines with equal costs are first taken to be the same line. The others are matched by
    /// their distance from the function's first line.
    pub(super) fn line(&self, session: &Session, function: FrameId, sign: i128) -> Option<String> {
        let [smaller, larger] = if sign > 0 { [0, 1] } else { [1, 0] };
        let (mut old, mut new) =
            (self.lines(session, function, smaller), self.lines(session, function, larger));
        let first = |lines: &[Line]| lines.first().map_or(0, |line| line.number);
        let shift = first(&new) - first(&old);
        for must_stay_in_place in [true, false] {
            new.retain(|line| {
                let is_twin = |other: &Line| {
                    other.cost == line.cost
                        && (!must_stay_in_place || other.number + shift == line.number)
                };
                old.iter().position(is_twin).map(|twin| old.remove(twin)).is_none()
            });
        }
        let growth = |line: &&Line| {
            let earlier = old.iter().find(|other| other.number + shift == line.number);
            i128::from(line.cost) - i128::from(earlier.map_or(0, |other| other.cost))
        };
        let line = new.iter().max_by_key(growth)?;
        Some(match line.file {
            Some(path) => format!("{}:{}", units::file_name(path), line.number),
            None => format!("line {}", line.number),
        })
    }

    /// The lines of a function that cost something on one side, ascending.
    fn lines<'a>(&self, session: &'a Session, function: FrameId, side: usize) -> Vec<Line<'a>> {
        /// Matching takes quadratic time, and so looks only at this many of the costliest lines.
        const MOST_LINES: usize = 5000;
        let tables = session.tables();
        let mut lines = Vec::new();
        for frame in frame_ids(tables).filter(|frame| session.function(*frame) == function) {
            let (&Frame { file, line, .. }, cost) =
                (tables.frame(frame), self.by_frame[frame.index()][side]);
            if let (Some(number), 1..) = (line, cost) {
                let file = file.map(|file| tables.string(file));
                lines.push(Line { number: number.into(), file, cost });
            }
        }
        lines.order_by_key(|line| u64::MAX - line.cost);
        lines.truncate(MOST_LINES);
        lines.order_by_key(|line| line.number);
        lines.dedup_by(|line, sum| {
            let is_same = (line.number, line.file) == (sum.number, sum.file);
            if is_same {
                sum.cost += line.cost;
            }
            is_same
        });
        lines
    }
}

struct Line<'a> {
    number: i64,
    file: Option<&'a str>,
    cost: u64,
}
