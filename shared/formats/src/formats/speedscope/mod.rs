//! speedscope's own JSON: sampled and evented profiles over one list of frames.

mod evented;

use std::cell::Cell;

use hashbrown::HashMap;
use perfolio_analysis::{Numbering, shortest_distinct};
use perfolio_bundle::{
    Builder, Frame, FrameId, FrameKind, Invalid, MAX_STACK_DEPTH, Profile, ProfileKind, Sample,
    StackId, Unit,
};
use serde::de::DeserializeSeed;
use serde::{Deserialize, Deserializer};

use self::evented::{Event, StackInterval};
use crate::decimal::Decimal;
use crate::error::{Fault, Result, quote};
use crate::input::Input;
use crate::reader::json::{self, Each};
use crate::reader::output::{ReaderOutput, UnitConversion, Weights};
use crate::reader::{Head, Reader};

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

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let file: File = json::document(input, &mut output.run)?;
        let frames = file.shared.intern(output)?;
        let (mut names, mut has_weight) = (Numbering::default(), false);
        for profile in &file.profiles {
            let name = names.unique(
                profile.name.as_deref().filter(|name| !name.is_empty()).unwrap_or("profile"),
            );
            let within = |fault: Fault| fault.within(&format!("profile {}", quote(&name)));
            has_weight |= profile.store(&name, &frames, output).map_err(within)?;
        }
        if !has_weight {
            return Err(Fault::no_data("no profile in it has any weight"));
        }
        if let Some(through_active) =
            output.run.profiles.get_mut(..=file.active_profile_index.unwrap_or(0) as usize)
        {
            through_active.rotate_right(1);
        }
        output.run.inform(
            "Each profile is weighed in its own unit: by its weights, or by the time between its \
             events.",
        );
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    shared: Shared,
    profiles: Vec<ProfileJson>,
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

impl Shared {
    /// Functions of one name in different files get the file added, so that they stay apart.
    fn intern(&self, output: &mut ReaderOutput<'_>) -> Result<Vec<FrameId>> {
        let paths: Vec<&str> =
            self.frames.iter().map(|frame| frame.file.as_deref().unwrap_or("")).collect();
        let mut only_path = HashMap::new();
        for (frame, path) in self.frames.iter().zip(&paths).filter(|(_, path)| !path.is_empty()) {
            only_path.entry(&frame.name).or_insert(Some(path)).take_if(|first| *first != path);
        }
        let mut frames = Vec::new();
        for ((frame, path), short) in self.frames.iter().zip(&paths).zip(shortest_distinct(&paths))
        {
            let name = if frame.name.is_empty() { "(anonymous)" } else { &frame.name };
            let is_shared = !path.is_empty() && only_path[&frame.name].is_none();
            let name = if is_shared {
                output.string(&format!("{name} {short}"))
            } else {
                output.string(name)
            }?;
            let line = frame.line.and_then(|line| line.try_into().ok()).filter(|line| *line > 0);
            let file = output.optional(path)?;
            let frame =
                Frame { defined_in: file, file, line, ..Frame::new(name, FrameKind::Native) };
            frames.push(output.builder.frame(frame));
        }
        Ok(frames)
    }
}

/// One profile as the file has it. A sampled one has `samples` and `weights`, and an evented one
/// `events`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProfileJson {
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

impl ProfileJson {
    /// Returns whether it has any weight.
    fn store(&self, name: &str, frames: &[FrameId], output: &mut ReaderOutput<'_>) -> Result<bool> {
        let conversion = UnitConversion::of(self.unit.as_deref().unwrap_or(""));
        let mut profile = Profile::new(name, Unit::new(conversion.unit), ProfileKind::Sampled);
        let mut weights = Weights::default();
        match self.r#type.as_str() {
            "sampled" => self.sampled(frames, conversion, &mut weights, output)?,
            "evented" => {
                profile.kind = ProfileKind::Timed;
                for StackInterval { stack, from, length } in
                    evented::stack_intervals(self, frames, conversion, output)?
                {
                    weights.add(stack, length)?;
                    if let Some(weight) = length.scaled(0).filter(|_| profile.unit.is_time()) {
                        profile
                            .samples
                            .push(Sample { time_ns: from.scaled(0), ..Sample::new(stack, weight) });
                    }
                }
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
            weights.store(profile, &mut output.run);
        } else {
            let end = profile
                .samples
                .iter()
                .filter_map(|sample| sample.time_ns?.checked_add(sample.weight))
                .max();
            output.run.info.duration_ns = output.run.info.duration_ns.max(end);
            output.run.profiles.push(profile);
        }
        Ok(has_weight)
    }

    fn sampled(
        &self,
        frames: &[FrameId],
        conversion: UnitConversion<'_>,
        weights: &mut Weights,
        output: &mut ReaderOutput<'_>,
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
        let ids = (1..tree.tables().stack_count() as u32).map(StackId);
        for (parent, frame) in ids.filter_map(|stack| tree.tables().split(stack)) {
            stacks.push(output.push(stacks[parent.index()], frame_at(frames, frame.0)?)?);
        }
        for (sample, weight) in samples.iter().zip(&self.weights) {
            weights.add(output.visible(stacks[sample.index()])?, conversion.convert(*weight)?)?;
        }
        Ok(())
    }
}
