//! A profile as the times at which frames open and close.

use perfolio_bundle::{FrameId, Invalid, StackId};
use serde::Deserialize;

use super::{ProfileJson, frame_at};
use crate::decimal::Decimal;
use crate::error::{Fault, Result, quote};
use crate::reader::output::ReaderOutput;

#[derive(Deserialize)]
pub(super) struct Event {
    r#type: char,
    frame: u32,
    pub(super) at: Decimal,
}

/// A time in which one stack was running, in Perfolio's unit and from the given origin.
pub(super) struct StackInterval {
    pub(super) stack: StackId,
    pub(super) from: Decimal,
    pub(super) length: Decimal,
}

/// Replays the events, and returns the time between each and the next.
pub(super) fn stack_intervals(
    profile: &ProfileJson,
    frames: &[FrameId],
    origin: Decimal,
    output: &mut ReaderOutput<'_>,
) -> Result<Vec<StackInterval>> {
    let (events, conversion) = (&profile.events, profile.conversion());
    if let Some(index) = events.windows(2).position(|pair| pair[1].at < pair[0].at) {
        return Err(Fault::malformed(format!(
            "event {} is earlier than the one before it",
            index + 1
        )));
    }
    let since =
        |at: Decimal| conversion.convert(at.checked_sub(origin).ok_or(Invalid::Overflow("times"))?);
    let (mut stack, mut stack_intervals) = (StackId::EMPTY, Vec::new());
    for (index, event) in events.iter().enumerate() {
        stack = apply(event, index, stack, frames, output)?;
        let next =
            events.get(index + 1).map(|next| next.at).or(profile.end_value).unwrap_or(event.at);
        if stack != StackId::EMPTY && next > event.at {
            let from = since(event.at)?;
            stack_intervals.extend(since(next)?.checked_sub(from).map(|length| StackInterval {
                stack,
                from,
                length,
            }));
        }
    }
    if stack != StackId::EMPTY {
        let open = output.builder.tables().walk(stack).count();
        output
            .run
            .warn(format!("Frames left open ({open}) were closed at the end of their profile."));
    }
    Ok(stack_intervals)
}

/// The stack after an event.
fn apply(
    event: &Event,
    index: usize,
    stack: StackId,
    frames: &[FrameId],
    output: &mut ReaderOutput<'_>,
) -> Result<StackId> {
    let (frame, tables) = (frame_at(frames, event.frame)?, output.builder.tables());
    let name = |frame| quote(tables.frame_name(frame));
    let what = match (event.r#type, tables.split(stack)) {
        ('O', _) => return output.push(stack, frame),
        ('C', Some((caller, top))) if top == frame => return Ok(caller),
        ('C', Some((_, top))) => {
            format!("closes {} while {} is the innermost open frame", name(frame), name(top))
        }
        ('C', None) => format!("closes {}, which is not open", name(frame)),
        _ => "neither opens (O) nor closes (C) a frame".into(),
    };
    Err(Fault::malformed(format!("event {index} {what}")))
}
