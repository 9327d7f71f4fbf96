//! pprof's `profile.proto`. Its strings come last, so the file is held whole.

mod wire;

use std::borrow::Cow;

use hashbrown::HashMap;
use perfolio_bundle::{Frame, FrameId, FrameKind, Profile, ProfileKind, StackId, Unit};

use self::wire::{Message, Value};
use super::Reader;
use crate::error::{Cause, Fault, Result};
use crate::import::{Head, Measure, Numbering, Target, Weights};
use crate::input::Input;

/// Inlined frames multiply what a sample's few bytes stand for; no real profile comes near this.
const MAX_FRAMES_PER_BYTE: usize = 64;
const MAX_SAMPLE_TYPES: usize = 1000;

pub(super) struct Pprof;

impl Reader for Pprof {
    fn name(&self) -> &'static str {
        "pprof"
    }

    /// There is no magic: the first fields must be ones that a profile has, and not plain text.
    fn recognises(&self, head: &Head<'_>) -> bool {
        let (mut message, mut fields) = (Message::new(head.binary), 0);
        while fields < 16
            && let Ok(Some(field)) = message.field()
        {
            if !matches!(field, (1..=6 | 11 | 13, Value::Bytes(_)) | (7..=10 | 12..=15, Value::Number(_)))
            {
                return false;
            }
            fields += 1;
        }
        let read = &head.binary[..head.binary.len() - message.bytes.len()];
        fields >= 2 && read.iter().any(|byte| *byte < b'\t')
    }

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()> {
        let bytes = input.rest()?;
        let file = File::parse(Message::new(&bytes))?;
        let columns = file.weigh(bytes.len(), target)?;
        if columns.iter().flatten().all(Weights::is_zero) {
            return Err(Fault::no_data("it has no samples with any weight"));
        }
        file.store(columns, target)
    }
}

#[derive(Default)]
struct File<'a> {
    /// The strings of each one's type and unit.
    sample_types: Vec<[u64; 2]>,
    default_type: u64,
    whole: Message<'a>,
    /// Each one's file name.
    mappings: HashMap<u64, u64>,
    locations: HashMap<u64, Message<'a>>,
    /// The strings of each one's name, system name and file.
    functions: HashMap<u64, [u64; 3]>,
    strings: Vec<&'a [u8]>,
    time_ns: u64,
    duration_ns: u64,
}

impl<'a> File<'a> {
    fn parse(whole: Message<'a>) -> Result<Self> {
        let (mut file, mut rest) = (Self { whole, ..Self::default() }, whole);
        while let Some(field) = rest.field()? {
            match field {
                (1, Value::Bytes(sample_type)) if file.sample_types.len() == MAX_SAMPLE_TYPES => {
                    return Err(sample_type.fault("it is past the limit of 1,000 sample types"));
                }
                (1, Value::Bytes(sample_type)) => file.sample_types.push(sample_type.numbers()?),
                (3, Value::Bytes(mapping)) => {
                    let [id, _, _, _, name] = mapping.numbers()?;
                    file.mappings.insert(id, name);
                }
                (4, Value::Bytes(location)) => {
                    file.locations.insert(location.numbers::<1>()?[0], location);
                }
                (5, Value::Bytes(function)) => {
                    let [id, strings @ ..] = function.numbers::<4>()?;
                    file.functions.insert(id, strings);
                }
                (6, Value::Bytes(string)) => file.strings.push(string.bytes),
                (9, Value::Number(time)) => file.time_ns = time,
                (10, Value::Number(duration)) => file.duration_ns = duration,
                (14, Value::Number(string)) => file.default_type = string,
                _ => {}
            }
        }
        Ok(file)
    }

    fn string(&self, index: u64) -> Result<Cow<'a, str>> {
        match usize::try_from(index).ok().and_then(|index| self.strings.get(index)) {
            Some(bytes) => Ok(String::from_utf8_lossy(bytes)),
            None => Err(Fault::malformed(format!(
                "string {index} is used, but the file lists only {}; it may be cut short",
                self.strings.len()
            ))),
        }
    }

    /// For each sample type, the values above zero and those below.
    fn weigh(&self, file_length: usize, target: &mut Target<'_>) -> Result<Vec<[Weights; 2]>> {
        let mut columns: Vec<[Weights; 2]> =
            self.sample_types.iter().map(|_| Default::default()).collect();
        let mut budget = file_length.saturating_mul(MAX_FRAMES_PER_BYTE);
        let (mut rest, mut known) = (self.whole, HashMap::new());
        while let Some(field) = rest.field()? {
            let (2, Value::Bytes(sample)) = field else { continue };
            let (locations, values) = read_sample(sample)?;
            if values.len() != columns.len() {
                return Err(sample.fault(format!(
                    "a sample has {} values for {} sample types",
                    values.len(),
                    columns.len()
                )));
            }
            let mut stack = StackId::EMPTY;
            for id in locations.into_iter().rev() {
                if !known.contains_key(&id) {
                    let location = self.locations.get(&id).ok_or_else(|| {
                        sample.fault(format!("a sample uses location {id}, which is not listed"))
                    })?;
                    known.insert(id, self.frames(*location, target)?);
                }
                budget = budget.checked_sub(known[&id].len()).ok_or_else(|| {
                    Cause::Limit(format!("its stacks are past the limit of {MAX_FRAMES_PER_BYTE} frames for each byte of the file"))
                })?;
                stack =
                    known[&id].iter().try_fold(stack, |stack, frame| target.push(stack, *frame))?;
            }
            let stack = target.visible(stack)?;
            for ((column, value), [_, unit]) in
                columns.iter_mut().zip(values).zip(&self.sample_types)
            {
                let value = value.cast_signed();
                let weight =
                    Measure::of(&self.string(*unit)?).convert(value.unsigned_abs().into())?;
                column[usize::from(value < 0)].add(stack, weight)?;
            }
        }
        Ok(columns)
    }

    /// A location's frames, outermost first.
    fn frames(&self, location: Message<'_>, target: &mut Target<'_>) -> Result<Vec<FrameId>> {
        let [_, mapping, address] = location.numbers()?;
        let module_name = self.string(self.mappings.get(&mapping).copied().unwrap_or(0))?;
        let kind =
            if module_name.starts_with("[kernel") { FrameKind::Kernel } else { FrameKind::Native };
        let (module, mut rest, mut frames) = (target.optional(&module_name)?, location, Vec::new());
        while let Some(field) = rest.field()? {
            let (4, Value::Bytes(line)) = field else { continue };
            let [function, number] = line.numbers()?;
            let unlisted =
                || line.fault(format!("a location uses function {function}, which is not listed"));
            let [name, system_name, file] = if function == 0 {
                [0; 3]
            } else {
                *self.functions.get(&function).ok_or_else(unlisted)?
            };
            if let Some(name) =
                target.optional(&self.string(if name == 0 { system_name } else { name })?)?
            {
                let (file, line) = (
                    target.optional(&self.string(file)?)?,
                    number.try_into().ok().filter(|line| *line > 0),
                );
                frames.push(Frame { name, module, file, line, kind, inlined: true });
            }
        }
        match frames.last_mut() {
            Some(outermost) => outermost.inlined = false,
            None => frames.push(Frame {
                module,
                ..Frame::new(target.string(&format!("{address:#x}"))?, kind)
            }),
        }
        Ok(frames.into_iter().rev().map(|frame| target.builder.frame(frame)).collect())
    }

    fn store(&self, columns: Vec<[Weights; 2]>, target: &mut Target<'_>) -> Result<()> {
        let wanted = self.string(self.default_type)?;
        let is_default = |[name, _]: &[u64; 2]| {
            self.string(*name).is_ok_and(|name| !name.is_empty() && name == wanted)
        };
        let default = self.sample_types.iter().position(is_default).unwrap_or(columns.len() - 1);
        let mut columns: Vec<_> = self.sample_types.iter().zip(columns).collect();
        columns[..=default].rotate_right(1);
        let (run, mut names) = (&mut target.run, Numbering::default());
        for ([name, unit], [above, below]) in columns {
            let (name, unit) =
                (self.string(*name)?, Unit::new(Measure::of(&self.string(*unit)?).unit));
            let name = names.unique(if name.is_empty() { "samples" } else { &name });
            above.store(Profile::new(&name, unit.clone(), ProfileKind::Sampled), run);
            if !below.is_zero() {
                run.warn(format!("The negative values of {name}, as a difference of profiles has, are in a profile of their own."));
                below.store(
                    Profile::new(format!("{name} (negative)"), unit, ProfileKind::Sampled),
                    run,
                );
            }
        }
        run.inform(format!(
            "Each sample type is a profile; the default is {}. Labels were passed over.",
            run.profiles[0].name
        ));
        run.info.started_unix_ms =
            (self.time_ns.cast_signed() > 0).then_some(self.time_ns / 1_000_000);
        run.info.duration_ns = (self.duration_ns.cast_signed() > 0).then_some(self.duration_ns);
        Ok(())
    }
}

/// Its locations, innermost first, and its values.
fn read_sample(mut sample: Message<'_>) -> Result<(Vec<u64>, Vec<u64>)> {
    let (mut locations, mut values) = (Vec::new(), Vec::new());
    while let Some((field, value)) = sample.field()? {
        match field {
            1 => value.append_to(&mut locations)?,
            2 => value.append_to(&mut values)?,
            _ => {}
        }
    }
    Ok((locations, values))
}
