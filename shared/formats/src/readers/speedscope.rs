//! speedscope's own JSON: sampled and evented profiles over one list of frames.

use std::cell::Cell;

use perfolio_bundle::{
    Builder, Frame, FrameId, FrameKind, Invalid, MAX_STACK_DEPTH, Profile, ProfileKind, Sample,
    StackId, Unit,
};
use serde::de::DeserializeSeed;
use serde::{Deserialize, Deserializer};

use super::Reader;
use crate::decimal::Decimal;
use crate::error::{Fault, Result, quote};
use crate::import::{Head, Measure, Numbering, Target, Weights};
use crate::input::Input;
use crate::json::{self, Each};

pub(super) struct Speedscope;

impl Reader for Speedscope {
    fn name(&self) -> &'static str {
        "speedscope JSON"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.has_key("$schema") && head.mentions("speedscope")
            || head.has_key("shared") && head.mentions("\"frames\"")
            || head.has_key("profiles")
                && (head.mentions("\"sampled\"") || head.mentions("\"evented\""))
    }

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()> {
        let file: File = json::document(input, &mut target.run)?;
        let frames = file
            .shared
            .frames
            .iter()
            .map(|frame| frame.intern(target))
            .collect::<Result<Vec<_>>>()?;
        let (mut names, mut has_weight) = (Numbering::default(), false);
        for written in &file.profiles {
            let name = names.unique(
                written.name.as_deref().filter(|name| !name.is_empty()).unwrap_or("profile"),
            );
            let within = |fault: Fault| fault.within(&format!("profile {}", quote(&name)));
            has_weight |= written.store(&name, &frames, target).map_err(within)?;
        }
        if !has_weight {
            return Err(Fault::no_data("no profile in it has any weight"));
        }
        if let Some(through_active) =
            target.run.profiles.get_mut(..=file.active_profile_index.unwrap_or(0) as usize)
        {
            through_active.rotate_right(1);
        }
        target.run.inform("Each profile is weighed in its own unit: by its weights, or by the time between its events.");
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    shared: Shared,
    profiles: Vec<Written>,
    active_profile_index: Option<u16>,
}

#[derive(Deserialize)]
struct Shared {
    frames: Vec<SharedFrame>,
}

#[derive(Deserialize)]
struct SharedFrame {
    name: String,
    file: Option<String>,
    line: Option<i64>,
}

impl SharedFrame {
    fn intern(&self, target: &mut Target<'_>) -> Result<FrameId> {
        let name = target.string(if self.name.is_empty() { "(anonymous)" } else { &self.name })?;
        let file = target.optional(self.file.as_deref().unwrap_or(""))?;
        let line = self.line.and_then(|line| line.try_into().ok()).filter(|line| *line > 0);
        Ok(target.builder.frame(Frame { file, line, ..Frame::new(name, FrameKind::Native) }))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    r#type: String,
    name: Option<String>,
    unit: Option<String>,
    start_value: Option<Decimal>,
    end_value: Option<Decimal>,
    #[serde(default)]
    samples: Stacks,
    #[serde(default)]
    weights: Vec<Decimal>,
    #[serde(default)]
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    r#type: char,
    frame: u32,
    at: Decimal,
}

/// Samples as a tree over the file's own frame numbers, whose names may not have come yet.
#[derive(Default)]
struct Stacks {
    tree: Builder,
    samples: Vec<StackId>,
}

impl<'de> Deserialize<'de> for Stacks {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut stacks = Self::default();
        let mut add = |frames: Vec<u32>| {
            if frames.len() > MAX_STACK_DEPTH {
                return Err(Invalid::StackTooDeep.into());
            }
            stacks.samples.push(stacks.tree.stack(frames.into_iter().map(FrameId)));
            Ok(())
        };
        Each::new(&mut add, &Cell::default()).deserialize(deserializer)?;
        Ok(stacks)
    }
}

fn frame_at(frames: &[FrameId], index: u32) -> Result<FrameId> {
    let unlisted = || {
        Fault::malformed(format!("frame {index} is used, but the file lists only {}", frames.len()))
    };
    frames.get(index as usize).copied().ok_or_else(unlisted)
}

impl Written {
    /// Returns whether it has any weight.
    fn store(&self, name: &str, frames: &[FrameId], target: &mut Target<'_>) -> Result<bool> {
        let measure = Measure::of(self.unit.as_deref().unwrap_or(""));
        let mut profile = Profile::new(name, Unit::new(measure.unit), ProfileKind::Sampled);
        let mut weights = Weights::default();
        match self.r#type.as_str() {
            "sampled" => self.sampled(frames, measure, &mut weights, target)?,
            "evented" => {
                profile.kind = ProfileKind::Timed;
                self.evented(frames, measure, target, &mut |stack, from, length| {
                    if profile.unit.is_time() {
                        let sample = Sample::new(stack, length.scaled(0).unwrap_or(0));
                        profile.samples.push(Sample { time_ns: from.scaled(0), ..sample });
                    }
                    weights.add(stack, length)
                })?;
            }
            other => {
                return Err(Fault::malformed(format!(
                    "the type {} is neither sampled nor evented",
                    quote(other)
                )));
            }
        }
        let has_weight = !weights.is_zero();
        if profile.samples.is_empty() {
            weights.store(profile, &mut target.run);
        } else {
            let end = profile
                .samples
                .iter()
                .filter_map(|sample| sample.time_ns?.checked_add(sample.weight))
                .max();
            target.run.info.duration_ns = target.run.info.duration_ns.max(end);
            target.run.profiles.push(profile);
        }
        Ok(has_weight)
    }

    fn sampled(
        &self,
        frames: &[FrameId],
        measure: Measure<'_>,
        weights: &mut Weights,
        target: &mut Target<'_>,
    ) -> Result<()> {
        let Stacks { tree, samples } = &self.samples;
        if samples.len() != self.weights.len() {
            return Err(Fault::malformed(format!(
                "there are {} samples but {} weights",
                samples.len(),
                self.weights.len()
            )));
        }
        let mut stacks = vec![StackId::EMPTY];
        while let Some((parent, frame)) = (stacks.len() < tree.tables().stack_count())
            .then(|| tree.tables().split(StackId(stacks.len() as u32)))
            .flatten()
        {
            stacks.push(target.push(stacks[parent.index()], frame_at(frames, frame.0)?)?);
        }
        for (sample, weight) in samples.iter().zip(&self.weights) {
            weights.add(target.visible(stacks[sample.index()])?, measure.convert(*weight)?)?;
        }
        Ok(())
    }

    /// Calls `spend` with each stack, when it came to be on top and for how long.
    fn evented(
        &self,
        frames: &[FrameId],
        measure: Measure<'_>,
        target: &mut Target<'_>,
        spend: &mut dyn FnMut(StackId, Decimal, Decimal) -> Result<()>,
    ) -> Result<()> {
        let Some(first) = self.events.first() else { return Ok(()) };
        let origin = self.start_value.unwrap_or(first.at).min(first.at);
        let (mut open, mut last): (Vec<(StackId, u32)>, _) = (Vec::new(), first.at);
        let mut advance = |top: Option<&(StackId, u32)>, to: Decimal| {
            let since = |at: Decimal| {
                measure.convert(at.checked_sub(origin).ok_or(Invalid::Overflow("times"))?)
            };
            let (from, to) = (since(std::mem::replace(&mut last, to))?, since(to)?);
            match top.zip(to.checked_sub(from)) {
                Some(((stack, _), length)) if length > Decimal::ZERO => spend(*stack, from, length),
                _ => Ok(()),
            }
        };
        if let Some(index) = self.events.windows(2).position(|pair| pair[1].at < pair[0].at) {
            return Err(Fault::malformed(format!(
                "event {} is earlier than the one before it",
                index + 1
            )));
        }
        for (index, event) in self.events.iter().enumerate() {
            advance(open.last(), event.at)?;
            let frame = frame_at(frames, event.frame)?;
            let name =
                |number: u32| quote(target.builder.tables().frame_name(frames[number as usize]));
            let what = match (event.r#type, open.last().copied()) {
                ('O', top) => {
                    open.push((
                        target.push(top.map_or(StackId::EMPTY, |(stack, _)| stack), frame)?,
                        event.frame,
                    ));
                    continue;
                }
                ('C', Some((_, top))) if top == event.frame => {
                    open.pop();
                    continue;
                }
                ('C', Some((_, top))) => format!(
                    "closes {} while {} is the innermost open frame",
                    name(event.frame),
                    name(top)
                ),
                ('C', None) => format!("closes {}, which is not open", name(event.frame)),
                _ => "neither opens (O) nor closes (C) a frame".into(),
            };
            return Err(Fault::malformed(format!("event {index} {what}")));
        }
        if !open.is_empty() {
            advance(
                open.last(),
                self.events.last().map(|event| event.at).max(self.end_value).unwrap_or(origin),
            )?;
            target.run.warn(format!(
                "Frames left open ({}) were closed at the end of their profile.",
                open.len()
            ));
        }
        Ok(())
    }
}
