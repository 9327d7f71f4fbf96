//! Which source text a copy keeps.

use perfolio_bundle::{SourceFile, StrId};

use super::View;
use crate::Session;

/// Text compresses to about a third, so that this much takes about a third of a link.
const BYTES_PER_DETAIL: usize = 24;
/// The file on screen keeps this much more, whatever the detail.
const LEAST_BYTES: usize = 600;
/// What stands for a line that is left out.
const LEFT_OUT: &str = "⋯";

/// The file on screen, around its marked line, and the other files that fit whole.
pub(super) fn kept(session: &Session, view: &View, detail: usize) -> Vec<(StrId, String)> {
    let mut room = detail.saturating_mul(BYTES_PER_DETAIL);
    let marked_line = |source: &SourceFile| {
        let (path, line) = view.source_place()?;
        (session.tables().string(source.path) == path).then_some(*line)
    };
    let sources = session.bundle().sources();
    let mut kept = Vec::new();
    if let Some((source, line)) = sources.iter().find_map(|it| Some((it, marked_line(it)?))) {
        kept.push((source.path, excerpt(&source.text, line, room.saturating_add(LEAST_BYTES))));
        room = room.saturating_sub(source.text.len());
    }
    for source in sources.iter().filter(|source| marked_line(source).is_none()) {
        if let Some(left) = room.checked_sub(source.text.len()) {
            kept.push((source.path, source.text.clone()));
            room = left;
        }
    }
    kept
}

/// The lines nearest to the one with this number that fit in `room` bytes.
fn excerpt(text: &str, number: u32, mut room: usize) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let mut kept = vec![LEFT_OUT; lines.len()];
    let marked = (number as usize).min(lines.len()).saturating_sub(1);
    let around = (0..lines.len()).flat_map(|far| [marked.checked_sub(far), Some(marked + far + 1)]);
    for at in around.flatten().filter(|at| *at < lines.len()) {
        let Some(left) = room.checked_sub(lines[at].len()) else { return kept.join("\n") };
        (kept[at], room) = (lines[at], left);
    }
    text.into()
}
