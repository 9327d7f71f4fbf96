//! pprof's `profile.proto`. Its strings come last, so the file is held whole.

mod fields;
mod labels;
mod tables;

use hashbrown::HashMap;
use perfolio_bundle::{
    FrameId, Invalid, Profile, ProfileKind, Run, Sample, Samples, StackId, Unit,
};

use self::fields::fields;
use self::labels::Labels;
use self::tables::Tables;
use super::Reader;
use crate::error::{Cause, Fault, Result, quote};
use crate::import::{Head, Measure, Numbering, Target};
use crate::input::Input;
use crate::pprof_schema::{self as schema, ValueType};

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

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()> {
        let file = input.rest()?;
        let tables = Tables::read(&file)?;
        let columns = tables.sample_types.iter().map(|kind| Column::new(kind, &tables));
        let mut reading = Reading {
            tables: &tables,
            columns: columns.collect::<Result<_>>()?,
            labels: Labels::default(),
            frames: HashMap::new(),
            frames_left: file.len().saturating_mul(MAX_FRAMES_PER_BYTE),
        };
        for field in fields(&file).map_while(Result::ok).filter(|field| field.is_sample()) {
            for sample in field.decode()?.samples {
                reading.add(&sample, target).map_err(|fault| field.place(fault))?;
            }
        }
        reading.finish(&mut target.run)
    }
}

struct Reading<'a> {
    tables: &'a Tables<'a>,
    columns: Vec<Column<'a>>,
    labels: Labels<'a>,
    /// By location.
    frames: HashMap<u64, Vec<FrameId>>,
    frames_left: usize,
}

impl Reading<'_> {
    fn add(&mut self, written: &schema::Sample, target: &mut Target<'_>) -> Result<()> {
        let (values, types) = (written.values.len(), self.columns.len());
        if values != types {
            return Err(Fault::malformed(format!(
                "a sample has {values} values for {types} sample types"
            )));
        }
        let mut sample = Sample::new(self.stack(&written.locations, target)?, 0);
        self.labels.apply(&written.labels, &mut sample, self.tables, target)?;
        let mut columns = self.columns.iter_mut().zip(&written.values);
        columns.try_for_each(|(column, value)| column.add(sample, *value))
    }

    fn stack(&mut self, locations: &[u64], target: &mut Target<'_>) -> Result<StackId> {
        let mut stack = StackId::EMPTY;
        for id in locations.iter().rev() {
            if !self.frames.contains_key(id) {
                self.frames.insert(*id, self.tables.frames(*id, target)?);
            }
            let frames = &self.frames[id];
            self.frames_left = self.frames_left.checked_sub(frames.len()).ok_or_else(|| {
                Cause::Limit(format!(
                    "its stacks are past the limit of {MAX_FRAMES_PER_BYTE} frames for each byte \
                     of the file"
                ))
            })?;
            stack = frames.iter().try_fold(stack, |stack, frame| target.push(stack, *frame))?;
        }
        target.visible(stack)
    }

    fn finish(self, run: &mut Run) -> Result<()> {
        let Self { tables, mut columns, labels, .. } = self;
        if columns.iter().all(|column| column.magnitude == 0) {
            return Err(Fault::no_data("it has no samples with any weight"));
        }
        let wanted = tables.string(tables.default_sample_type)?;
        let default = columns.iter().position(|column| !wanted.is_empty() && column.name == wanted);
        let default = default.unwrap_or(columns.len() - 1);
        columns[..=default].rotate_right(1);
        let mut names = Numbering::default();
        columns.into_iter().for_each(|column| column.store(&mut names, run));
        let default = &run.profiles[0].name;
        run.inform(format!("Each sample type is a profile; the default is {default}."));
        labels.explain(run);
        if let pattern = tables.string(tables.drop_frames)?
            && !pattern.is_empty()
        {
            run.inform(format!("Kept the frames that pprof would hide: {}.", quote(pattern)));
        }
        let positive = |time: u64| (time.cast_signed() > 0).then_some(time);
        run.info.started_unix_ms = positive(tables.time_ns).map(|time| time / 1_000_000);
        run.info.duration_ns = positive(tables.duration_ns);
        Ok(())
    }
}

/// The values of one sample type.
struct Column<'a> {
    name: &'a str,
    measure: Measure<'a>,
    unit: Unit,
    above_zero: Samples,
    below_zero: Samples,
    /// The sum of the weights on both sides of zero.
    magnitude: u64,
}

impl<'a> Column<'a> {
    fn new(kind: &ValueType, tables: &'a Tables<'_>) -> Result<Self> {
        let measure = Measure::of(tables.string(kind.unit)?);
        Ok(Self {
            name: tables.string(kind.name)?,
            measure,
            unit: Unit {
                decimals: measure.convert(1.into())?.decimals(),
                ..Unit::new(measure.unit)
            },
            above_zero: Samples::default(),
            below_zero: Samples::default(),
            magnitude: 0,
        })
    }

    fn add(&mut self, sample: Sample, value: i64) -> Result<()> {
        let weight = self.measure.convert(value.unsigned_abs().into())?.scaled(self.unit.decimals);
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
