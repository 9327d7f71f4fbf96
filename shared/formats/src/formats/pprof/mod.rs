//! pprof's `profile.proto`. Its strings come last, so the file is held whole.

mod definitions;
mod fields;
mod labels;

use hashbrown::HashMap;
use perfolio_analysis::Numbering;
use perfolio_bundle::{
    FrameId, Invalid, Profile, ProfileKind, Run, Sample, Samples, StackId, Unit,
};

use self::definitions::Definitions;
use self::fields::fields;
use self::labels::Labels;
use crate::error::{Cause, Fault, Result, quote};
use crate::input::Input;
use crate::pprof_schema::{self as schema, ValueType};
use crate::reader::output::{ReaderOutput, UnitConversion};
use crate::reader::{Head, Reader};

/// Inlined frames multiply what a sample's few bytes stand for; no real profile comes near this.
const MAX_FRAMES_PER_BYTE: usize = 64;

pub(super) struct Pprof;

impl Reader for Pprof {
    fn name(&self) -> &'static str {
        "pprof"
    }

    /// There is no magic: the first fields must be ones that a profile has, and not plain text.
    fn recognises(&self, head: &Head<'_>) -> bool {
        let first: Vec<_> = fields(head.binary).take(16).map_while(Result::ok).collect();
        first.len() >= 2
            && first.iter().all(|field| field.is_known())
            && first.iter().flat_map(|field| field.bytes).any(|byte| *byte < b'\t')
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let file = input.rest()?;
        let definitions = Definitions::read(&file)?;
        let sample_types =
            definitions.sample_types.iter().map(|kind| SampleType::new(kind, &definitions));
        let mut decoder = SampleDecoder {
            definitions: &definitions,
            sample_types: sample_types.collect::<Result<_>>()?,
            labels: Labels::default(),
            frames: HashMap::new(),
            frames_left: file.len().saturating_mul(MAX_FRAMES_PER_BYTE),
        };
        for field in fields(&file).map_while(Result::ok).filter(|field| field.is_sample()) {
            for sample in field.decode()?.samples {
                decoder.add(&sample, output).map_err(|fault| field.place(fault))?;
            }
        }
        decoder.finish(&mut output.run)
    }
}

/// Adds each of the file's samples to the profiles of all its sample types.
struct SampleDecoder<'a> {
    definitions: &'a Definitions<'a>,
    sample_types: Vec<SampleType<'a>>,
    labels: Labels<'a>,
    /// By location.
    frames: HashMap<u64, Vec<FrameId>>,
    /// How many more frames the samples may expand to, under [`MAX_FRAMES_PER_BYTE`].
    frames_left: usize,
}

impl SampleDecoder<'_> {
    fn add(&mut self, written: &schema::Sample, output: &mut ReaderOutput<'_>) -> Result<()> {
        let (values, types) = (written.values.len(), self.sample_types.len());
        if values != types {
            return Err(Fault::malformed(format!(
                "a sample has {values} values for {types} sample types"
            )));
        }
        let mut sample = Sample::new(self.stack(&written.locations, output)?, 0);
        self.labels.apply(&written.labels, &mut sample, self.definitions, output)?;
        let mut sample_types = self.sample_types.iter_mut().zip(&written.values);
        sample_types.try_for_each(|(sample_type, value)| sample_type.add(sample, *value))
    }

    fn stack(&mut self, locations: &[u64], output: &mut ReaderOutput<'_>) -> Result<StackId> {
        let mut stack = StackId::EMPTY;
        for id in locations.iter().rev() {
            if !self.frames.contains_key(id) {
                self.frames.insert(*id, self.definitions.frames(*id, output)?);
            }
            let frames = &self.frames[id];
            self.frames_left = self.frames_left.checked_sub(frames.len()).ok_or_else(|| {
                Cause::Limit(format!(
                    "its stacks are past the limit of {MAX_FRAMES_PER_BYTE} frames for each byte \
                     of the file"
                ))
            })?;
            stack = frames.iter().try_fold(stack, |stack, frame| output.push(stack, *frame))?;
        }
        output.visible(stack)
    }

    fn finish(self, run: &mut Run) -> Result<()> {
        let Self { definitions, mut sample_types, labels, .. } = self;
        if sample_types.iter().all(|sample_type| sample_type.magnitude == 0) {
            return Err(Fault::no_data("it has no samples with any weight"));
        }
        let wanted = definitions.string(definitions.default_sample_type)?;
        let default = sample_types
            .iter()
            .position(|sample_type| !wanted.is_empty() && sample_type.name == wanted);
        let default = default.unwrap_or(sample_types.len() - 1);
        sample_types[..=default].rotate_right(1);
        let mut names = Numbering::default();
        sample_types.into_iter().for_each(|sample_type| sample_type.store(&mut names, run));
        let default = &run.profiles[0].name;
        run.inform(format!("Each sample type is a profile; the default is {default}."));
        labels.explain(run);
        if let pattern = definitions.string(definitions.drop_frames)?
            && !pattern.is_empty()
        {
            run.inform(format!("Kept the frames that pprof would hide: {}.", quote(pattern)));
        }
        let positive = |time: u64| (time.cast_signed() > 0).then_some(time);
        run.info.started_unix_ms = positive(definitions.time_ns).map(|time| time / 1_000_000);
        run.info.duration_ns = positive(definitions.duration_ns);
        Ok(())
    }
}

/// The samples of one sample type, such as `alloc_space`, which becomes one profile.
struct SampleType<'a> {
    name: &'a str,
    conversion: UnitConversion<'a>,
    unit: Unit,
    above_zero: Samples,
    below_zero: Samples,
    /// The sum of the weights on both sides of zero.
    magnitude: u64,
}

impl<'a> SampleType<'a> {
    fn new(kind: &ValueType, definitions: &'a Definitions<'_>) -> Result<Self> {
        let conversion = UnitConversion::of(definitions.string(kind.unit)?);
        Ok(Self {
            name: definitions.string(kind.name)?,
            conversion,
            unit: Unit {
                decimals: conversion.convert(1.into())?.decimals(),
                ..Unit::new(conversion.unit)
            },
            above_zero: Samples::default(),
            below_zero: Samples::default(),
            magnitude: 0,
        })
    }

    fn add(&mut self, sample: Sample, value: i64) -> Result<()> {
        let weight =
            self.conversion.convert(value.unsigned_abs().into())?.scaled(self.unit.decimals);
        let sum = weight.and_then(|weight| self.magnitude.checked_add(weight));
        let (weight, sum) = weight.zip(sum).ok_or(Invalid::Overflow("weights"))?;
        self.magnitude = sum;
        match value {
            ..0 => self.below_zero.push(Sample { weight, ..sample }),
            0 => {}
            1.. => self.above_zero.push(Sample { weight, ..sample }),
        }
        Ok(())
    }

    fn store(self, names: &mut Numbering, run: &mut Run) {
        let name = names.unique(if self.name.is_empty() { "samples" } else { self.name });
        let profile = |name: &str, samples| Profile {
            samples,
            ..Profile::new(name, self.unit.clone(), ProfileKind::Sampled)
        };
        run.profiles.push(profile(&name, self.above_zero));
        if !self.below_zero.is_empty() {
            run.warn(format!(
                "The negative values of {name}, as a difference of profiles has, are in a profile \
                 of their own."
            ));
            run.profiles.push(profile(&format!("{name} (negative)"), self.below_zero));
        }
    }
}
