//! speedscope's own JSON: sampled and evented profiles over one list of frames.

mod evented;
mod frames;
mod threads;

use std::cell::Cell;

use indexmap::IndexMap;
use perfolio_analysis::{Numbering, OrderByKey};
use perfolio_bundle::{
    Builder, FrameId, Invalid, MAX_STACK_DEPTH, Profile, ProfileKind, Run, Sample, StackId,
    ThreadId, Unit,
};
use serde::de::DeserializeSeed;
use serde::{Deserialize, Deserializer};

use self::evented::{Event, StackInterval};
use self::frames::Shared;
use crate::decimal::Decimal;
use crate::error::{Fault, Result, quote};
use crate::input::Input;
use crate::reader::json::{self, Each};
use crate::reader::output::{ReaderOutput, UnitConversion, Weights};
use crate::reader::{Head, Reader};

const EVENTED: &str = "evented";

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
        let mut profiles = file.gather(&frames, output)?;
        if profiles.iter().all(|gathered| gathered.weights.is_zero()) {
            return Err(Fault::no_data("no profile in it has any weight"));
        }
        // The sort is stable, so the others keep their order.
        profiles.order_by_key(|gathered| !gathered.is_active);
        profiles.into_iter().for_each(|gathered| gathered.store(&mut output.run));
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
    active_profile_index: Option<usize>,
    exporter: Option<String>,
}

/// One of the run's profiles, made of one of the file's or of one for each thread.
struct Gathered {
    /// Its samples are those that have a time.
    profile: Profile,
    weights: Weights,
    is_active: bool,
}

impl Gathered {
    fn store(self, run: &mut Run) {
        if self.profile.samples.is_empty() {
            return self.weights.store(self.profile, run);
        }
        let ends = self.profile.samples.iter();
        let end = ends.filter_map(|sample| sample.time_ns?.checked_add(sample.weight)).max();
        run.info.duration_ns = run.info.duration_ns.max(end);
        run.profiles.push(self.profile);
    }
}

impl File {
    fn gather(&self, frames: &[FrameId], output: &mut ReaderOutput<'_>) -> Result<Vec<Gathered>> {
        let names: Vec<&str> = self.profiles.iter().map(ProfileJson::name).collect();
        let threads = threads::of_profiles(&names, self.exporter.as_deref().unwrap_or(""));
        // The events of threads are on one clock.
        let first_start = self.profiles.iter().filter_map(ProfileJson::start).min();
        if threads.is_some() && names.len() > 1 {
            output.run.inform("The file has a profile for each thread, and they were added up.");
        }
        let (mut numbering, mut all) = (Numbering::default(), IndexMap::new());
        for (index, part) in self.profiles.iter().enumerate() {
            let within = |fault: Fault| fault.within(&format!("profile {}", quote(part.name())));
            let (unit, kind) = (part.conversion().unit, part.kind().map_err(within)?);
            let (thread, name, origin) = match &threads {
                Some(threads) => (
                    Some(output.run.add_thread(threads[index].clone())),
                    measure(unit),
                    first_start,
                ),
                None => (None, part.name(), part.start()),
            };
            let kept_apart = thread.is_none().then_some(index);
            let gathered = all.entry((kept_apart, unit, kind)).or_insert_with(|| Gathered {
                profile: Profile::new(numbering.unique(name), Unit::new(unit), kind),
                weights: Weights::default(),
                is_active: false,
            });
            gathered.is_active |= self.active_profile_index == Some(index);
            let added = match part.r#type.as_str() {
                EVENTED => part.add_events(frames, thread, origin, gathered, output),
                _ => part.add_samples(frames, thread, &mut gathered.weights, output),
            };
            added.map_err(within)?;
        }
        Ok(all.into_values().collect())
    }
}

/// The name of a profile of threads. It has no thread's id in it, so that two runs can be compared.
fn measure(unit: &str) -> &str {
    match unit {
        "nanoseconds" => "time",
        "count" => "samples",
        other => other,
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
    fn name(&self) -> &str {
        self.name.as_deref().filter(|name| !name.is_empty()).unwrap_or("profile")
    }

    fn conversion(&self) -> UnitConversion<'_> {
        UnitConversion::of(self.unit.as_deref().unwrap_or(""))
    }

    fn kind(&self) -> Result<ProfileKind> {
        match self.r#type.as_str() {
            "sampled" => Ok(ProfileKind::Sampled),
            EVENTED => Ok(ProfileKind::Timed),
            other => Err(Fault::malformed(format!(
                "the type {} is neither sampled nor evented",
                quote(other)
            ))),
        }
    }

    /// When it begins, if it has events.
    fn start(&self) -> Option<Decimal> {
        let first = self.events.first()?.at;
        Some(self.start_value.map_or(first, |start| start.min(first)))
    }

    fn add_events(
        &self,
        frames: &[FrameId],
        thread: Option<ThreadId>,
        origin: Option<Decimal>,
        gathered: &mut Gathered,
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        let Gathered { profile, weights, .. } = gathered;
        let intervals = evented::stack_intervals(self, frames, origin.unwrap_or_default(), output)?;
        for StackInterval { stack, from, length } in intervals {
            weights.add_on_thread(thread, stack, length)?;
            if let Some(weight) = length.scaled(0).filter(|_| profile.unit.is_time()) {
                let time_ns = from.scaled(0);
                profile.samples.push(Sample { time_ns, thread, ..Sample::new(stack, weight) });
            }
        }
        Ok(())
    }

    fn add_samples(
        &self,
        frames: &[FrameId],
        thread: Option<ThreadId>,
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
        for (_, parent, frame) in tree.tables().stacks() {
            stacks.push(output.push(stacks[parent.index()], frame_at(frames, frame.0)?)?);
        }
        let conversion = self.conversion();
        for (sample, weight) in samples.iter().zip(&self.weights) {
            let stack = output.visible(stacks[sample.index()])?;
            weights.add_on_thread(thread, stack, conversion.convert(*weight)?)?;
        }
        Ok(())
    }
}
