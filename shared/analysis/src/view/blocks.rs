//! The blocks of one lane of the timeline, at the resolution of the screen.

use std::ops::Range;

use hashbrown::HashMap;
use perfolio_bundle::{FrameId, StackId};
use serde::{Deserialize, Serialize};

use super::timeline::{Timeline, Track};
use crate::{Session, TimeRange};

/// A gap between samples is not drawn when it is this few columns wide.
const BRIDGED_COLUMNS: u64 = 6;

/// What to draw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// The visible time.
    pub range: TimeRange,
    /// How many columns it is drawn in.
    pub columns: u32,
    /// The position of the lane.
    pub lane: usize,
    /// The visible depths of spans, from 0.
    pub span_rows: Range<u32>,
    /// The visible depths of sampled stacks, from 0.
    pub stack_rows: Range<u32>,
}

/// A span, a stretch of samples in one function, or a wait.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// When. It may be thinner than a column, and then stands for all that are in that column.
    pub range: TimeRange,
    /// Its depth, from 0.
    pub row: u32,
    /// The pass, the function, or the reason for the wait.
    pub frame: FrameId,
    /// What a span worked on.
    pub subject: Option<String>,
    /// Whether a span was still open at the end.
    pub unfinished: bool,
}

impl Block {
    fn new(range: TimeRange, row: u32, frame: FrameId) -> Self {
        Self { range, row, frame, subject: None, unfinished: false }
    }
}

/// One thread's blocks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lane {
    /// Its passes.
    pub spans: Vec<Block>,
    /// Its sampled stacks.
    pub stacks: Vec<Block>,
    /// Its time off the CPU.
    pub waits: Vec<Block>,
}

impl Timeline {
    /// The blocks in a window: at most one per column and row.
    pub fn view(&self, session: &Session, window: &Window) -> Lane {
        let painter = Painter { session, window };
        self.tracks.get(window.lane).map(|track| painter.lane(track)).unwrap_or_default()
    }
}

struct Painter<'a> {
    session: &'a Session,
    window: &'a Window,
}

impl Painter<'_> {
    fn lane(&self, track: &Track) -> Lane {
        let tables = self.session.tables();
        let leaf = |stack| tables.split(stack).map(|(_, frame)| frame);
        let mut lane = Lane { stacks: self.stacks(&track.samples), ..Lane::default() };
        let rows = self.window.span_rows.clone();
        for (spans, row) in track.spans.iter().skip(rows.start as usize).zip(rows) {
            for (span, range) in
                self.visible(spans, |span| TimeRange::lasting(span.start_ns, span.duration_ns))
            {
                let subject = span.subject.map(|subject| tables.string(subject).into());
                let block = leaf(span.path).map(|frame| Block::new(range, row, frame));
                lane.spans.extend(block.map(|block| Block {
                    subject,
                    unfinished: span.unfinished,
                    ..block
                }));
            }
        }
        for ((_, stack), range) in self.visible(&track.waits, |(range, _)| *range) {
            let reason = crate::wall::reason(*stack, self.session.tables());
            lane.waits.extend(reason.map(|frame| Block::new(range, 0, frame)));
        }
        lane
    }

    fn column_ns(&self) -> u64 {
        self.window.range.duration_ns().div_ceil(self.window.columns.max(1).into()).max(1)
    }

    /// The items in the window, skipping those that end in the column of the one before.
    fn visible<'a, T>(
        &self,
        mut items: &'a [T],
        range_of: impl Fn(&T) -> TimeRange,
    ) -> Vec<(&'a T, TimeRange)> {
        let mut shown = Vec::new();
        let mut drawn_until = self.window.range.start_ns;
        loop {
            items = &items[items.partition_point(|item| range_of(item).end_ns <= drawn_until)..];
            let Some((item, rest)) = items.split_first() else { return shown };
            let range = range_of(item);
            if range.start_ns >= self.window.range.end_ns {
                return shown;
            }
            shown.push((item, range));
            drawn_until =
                range.end_ns.max(range.start_ns.max(drawn_until).saturating_add(self.column_ns()));
            items = rest;
        }
    }

    /// Joins neighbouring samples where they share their callers.
    fn stacks(&self, samples: &[(TimeRange, StackId)]) -> Vec<Block> {
        let (session, rows) = (self.session, self.window.stack_rows.clone());
        let mut blocks: Vec<Block> = Vec::new();
        let mut open: Vec<(FrameId, usize)> = Vec::new();
        let mut frames_of = HashMap::new();
        let mut previous_end = 0u64;
        for ((_, stack), range) in self.visible(samples, |(range, _)| *range) {
            let frames = frames_of.entry(*stack).or_insert_with(|| {
                let all: Vec<FrameId> = session.tables().walk(*stack).collect();
                all.into_iter()
                    .rev()
                    .take(rows.end as usize)
                    .skip(rows.start as usize)
                    .collect::<Vec<_>>()
            });
            let touches = range.start_ns
                <= previous_end.saturating_add(self.column_ns().saturating_mul(BRIDGED_COLUMNS));
            let shared = open
                .iter()
                .zip(frames.iter())
                .take_while(|((open, _), frame)| touches && *open == session.function(**frame));
            open.truncate(shared.count());
            open.iter().for_each(|(_, block)| blocks[*block].range.end_ns = range.end_ns);
            for (frame, row) in frames.iter().zip(rows.clone()).skip(open.len()) {
                open.push((session.function(*frame), blocks.len()));
                blocks.push(Block::new(range, row, *frame));
            }
            previous_end = range.end_ns;
        }
        blocks
    }
}
