//! The lines of one function, with their text and cost.

use std::collections::BTreeMap;

use perfolio_bundle::FrameId;

use crate::{Selection, Session, Transform};

/// This many lines without a cost are shown before the first and after the last that has one.
const CONTEXT: u32 = 2;

/// The lines that a function has in one embedded file.
pub(super) struct FileLines {
    pub(super) path: String,
    /// Without gaps.
    pub(super) lines: Vec<Line>,
}

pub(super) struct Line {
    pub(super) number: u32,
    pub(super) text: String,
    /// The weight of the stacks that end on it.
    pub(super) own: u64,
    /// The weight of the stacks that pass through it, which includes what it calls or has inlined.
    pub(super) total: u64,
}

pub(super) fn of_function(
    session: &Session,
    function: FrameId,
    profile: usize,
    selection: &Selection,
    transforms: &[Transform],
) -> Vec<FileLines> {
    let tables = session.tables();
    let place = |id: FrameId| {
        let frame = tables.frame(id);
        frame.file.zip(frame.line).filter(|_| session.function(id) == function)
    };
    let mut costs = BTreeMap::new();
    for sums in session.costs_by(place, profile, selection, transforms).0 {
        costs.extend(place(sums.frame).map(|place| (place, (sums.own, sums.total))));
    }
    let mut files = Vec::new();
    for source in session.bundle().sources() {
        let in_file = || costs.range((source.path, 0)..=(source.path, u32::MAX));
        let numbers = || in_file().map(|((_, number), _)| *number);
        let Some((first, last)) = numbers().next().zip(numbers().next_back()) else { continue };
        let wanted = first.saturating_sub(CONTEXT)..=last.saturating_add(CONTEXT);
        let mut lines = Vec::new();
        for (number, text) in (1..).zip(source.text.lines()) {
            if wanted.contains(&number) {
                let (own, total) = costs.get(&(source.path, number)).copied().unwrap_or((0, 0));
                lines.push(Line { number, text: text.into(), own, total });
            }
        }
        if !lines.is_empty() {
            files.push(FileLines { path: tables.string(source.path).into(), lines });
        }
    }
    files
}
