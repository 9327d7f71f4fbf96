//! pprof's `profile.proto`, gzipped. Each frame is a location; threads and passes are labels.

use std::io::{BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use indexmap::{IndexMap, IndexSet};
use perfolio_analysis::units::file_name;
use perfolio_analysis::{Session, Shape};
use perfolio_bundle::{FrameId, StackId, StrId, Tables};
use prost::Message;

use super::error::{ExportError, check_size};
use super::request::Request;
use super::text::step_name;
use crate::pprof_schema::{Function, Label, Line, Location, Mapping, Profile, Sample, ValueType};

/// A stack, and the strings of its thread and its innermost pass.
type Key = (StackId, u64, u64);

/// The profiles in which a sample has weight, by their positions, each with that weight.
type Weights = Vec<(usize, i64)>;

pub(super) fn write(request: Request<'_>, out: &mut dyn Write) -> Result<(), ExportError> {
    let (session, mut file) = (request.session, File::new(request));
    if let Some(heavy) = session.profiles().iter().find(|info| i64::try_from(info.total).is_err()) {
        return Err(ExportError::TooHeavy(heavy.name.clone()));
    }
    let samples = file.gather(request);
    if samples.is_empty() {
        return Err(ExportError::NoStacks);
    }
    let stacks = samples.keys().map(|(stack, ..)| *stack);
    let values = samples.len() as u128 * session.profiles().len() as u128;
    check_size(values + file.shape.size(session.tables(), stacks, &|_| 2))?;
    let mut out = BufWriter::new(GzEncoder::new(out, Compression::new(3)));
    out.write_all(&file.header(request)?.encode_to_vec())?;
    // Messages that follow each other are read as one, so only one sample is whole at a time.
    for (key, weights) in samples {
        let samples = vec![file.sample(key, &weights)];
        out.write_all(&Profile { samples, ..Profile::default() }.encode_to_vec())?;
    }
    out.write_all(&file.into_tables().encode_to_vec())?;
    out.into_inner().map_err(|failure| failure.into_error())?.finish()?;
    Ok(())
}

/// An id is a position in its set, plus one.
struct File<'a> {
    session: &'a Session,
    shape: Shape,
    tables: &'a Tables,
    strings: IndexSet<String>,
    locations: IndexSet<FrameId>,
}

fn id((position, _): (usize, bool)) -> u64 {
    position as u64 + 1
}

impl<'a> File<'a> {
    fn new(request: Request<'a>) -> Self {
        let session = request.session;
        Self {
            session,
            shape: request.shape(),
            tables: session.tables(),
            strings: IndexSet::from([String::new()]),
            locations: IndexSet::new(),
        }
    }

    fn string(&mut self, text: &str) -> u64 {
        self.strings
            .get_index_of(text)
            .unwrap_or_else(|| self.strings.insert_full(text.to_owned()).0) as u64
    }

    fn stored(&mut self, text: Option<StrId>) -> u64 {
        text.map_or(0, |text| self.string(self.tables.string(text)))
    }

    /// Each sample's value in each profile.
    fn gather(
        &mut self,
        Request { session, selection, .. }: Request<'_>,
    ) -> IndexMap<Key, Weights> {
        let mut samples = IndexMap::<Key, Weights>::new();
        for profile in 0..session.profiles().len() {
            session.samples(profile, selection, &mut |run, sample| {
                if let Some(stack) = self.shape.target(sample.stack).filter(|_| sample.weight > 0) {
                    let threads = &session.bundle().runs()[run].threads;
                    let thread = sample
                        .thread
                        .map_or(0, |thread| self.string(&threads[thread.index()].name));
                    let pass = sample.pass.and_then(|pass| self.tables.split(pass));
                    let pass = self.stored(pass.map(|(_, frame)| self.tables.frame(frame).name));
                    let weights = samples.entry((stack, thread, pass)).or_default();
                    match weights.last_mut() {
                        Some((last, sum)) if *last == profile => {
                            *sum += sample.weight.cast_signed()
                        }
                        _ => weights.push((profile, sample.weight.cast_signed())),
                    }
                }
            });
        }
        samples
    }

    fn header(&mut self, request: Request<'_>) -> Result<Profile, ExportError> {
        let sample_types = request.session.profiles().iter().map(|info| ValueType {
            name: self.string(&info.name),
            unit: self.string(&step_name(&info.unit)),
        });
        let runs = || request.session.runs(request.selection).map(|(_, run)| &run.info);
        let began = runs().filter_map(|info| info.started_unix_ms?.checked_mul(1_000_000)).min();
        Ok(Profile {
            sample_types: sample_types.collect(),
            time_ns: began.unwrap_or(0),
            duration_ns: runs().filter_map(|info| info.duration_ns).fold(0, u64::saturating_add),
            default_sample_type: self.string(&request.info()?.name),
            ..Profile::default()
        })
    }

    fn sample(&mut self, (stack, thread, pass): Key, weights: &Weights) -> Sample {
        let mut values = vec![0; self.session.profiles().len()];
        weights.iter().for_each(|(profile, weight)| values[*profile] = *weight);
        let frames = self.shape.frames(self.tables, stack).into_iter().flatten();
        let locations = frames.map(|frame| id(self.locations.insert_full(frame))).collect();
        let labels = [("thread", thread), ("pass", pass)]
            .into_iter()
            .filter(|(_, text)| *text != 0)
            .map(|(key, text)| Label { key: self.string(key), text, number: 0 });
        Sample { locations, values, labels: labels.collect() }
    }

    fn into_tables(mut self) -> Profile {
        let (mut out, mut mappings, mut functions) =
            (Profile::default(), IndexSet::new(), IndexSet::new());
        // pprof takes the first mapping for the program, and heads its reports with that name.
        let program = self.session.bundle().runs().first().and_then(|run| run.info.command.first());
        mappings.extend(program.map(|path| self.string(file_name(path))));
        for (location, frame) in (1..).zip(std::mem::take(&mut self.locations)) {
            // pprof adds up the functions of one name, so namesakes need their labels.
            let name = self.string(self.session.label(frame));
            let frame = self.tables.frame(frame);
            let mapping = id(mappings.insert_full(self.stored(frame.module)));
            let function = id(functions.insert_full((name, self.stored(frame.file))));
            let lines = vec![Line { function, number: frame.line.map_or(0, u64::from) }];
            out.locations.push(Location { id: location, mapping, address: 0, lines });
        }
        for (id, file) in (1..).zip(mappings) {
            // Saying that it has its symbols keeps pprof from looking for the binary.
            let (has_functions, has_files, has_lines) = (true, true, true);
            out.mappings.push(Mapping { id, file, has_functions, has_files, has_lines });
        }
        for (id, (name, file)) in (1..).zip(functions) {
            // With no system name, pprof leaves the name as it is.
            out.functions.push(Function { id, name, system_name: 0, file });
        }
        out.strings = self.strings.into_iter().map(String::into_bytes).collect();
        out
    }
}
