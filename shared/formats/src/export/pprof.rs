//! pprof's `profile.proto`, gzipped. Each frame is a location; threads and passes are labels.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use indexmap::{IndexMap, IndexSet};
use perfolio_bundle::{FrameId, StackId, StrId, Tables};

use super::{ExportError, Request, step_name};

/// A stack, and the strings of its thread and its innermost pass.
type Key = (StackId, u64, u64);

pub(super) fn write(request: Request<'_>, out: &mut dyn Write) -> Result<(), ExportError> {
    let (session, mut file) = (request.session, File::new(request.session.tables()));
    if let Some(heavy) = session.profiles().iter().find(|info| i64::try_from(info.total).is_err()) {
        return Err(ExportError::TooHeavy(heavy.name.clone()));
    }
    let samples = file.gather(request);
    if samples.is_empty() {
        return Err(ExportError::NoStacks);
    }
    let mut out = GzEncoder::new(out, Compression::new(3));
    out.write_all(&file.header(request)?.0)?;
    let mut batch = Message::default();
    for (key, values) in &samples {
        batch.bytes(2, &file.sample(*key, values).0);
        if batch.0.len() > 64 << 10 {
            out.write_all(&std::mem::take(&mut batch).0)?;
        }
    }
    out.write_all(&batch.0)?;
    out.write_all(&file.into_tables().0)?;
    out.finish()?;
    Ok(())
}

#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    /// The numbers as fields 1, 2 and so on.
    fn of(numbers: &[u64]) -> Self {
        let mut message = Self::default();
        (1..).zip(numbers).for_each(|(field, number)| message.number(field, *number));
        message
    }

    fn packed(numbers: &mut dyn Iterator<Item = u64>) -> Self {
        let mut message = Self::default();
        numbers.for_each(|number| message.varint(number));
        message
    }

    fn varint(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    fn number(&mut self, field: u64, number: u64) {
        if number != 0 {
            self.varint(field << 3);
            self.varint(number);
        }
    }

    fn bytes(&mut self, field: u64, bytes: &[u8]) {
        self.varint(field << 3 | 2);
        self.varint(bytes.len() as u64);
        self.0.extend_from_slice(bytes);
    }
}

/// An id is a position in its set, plus one.
struct File<'a> {
    tables: &'a Tables,
    strings: IndexSet<String>,
    locations: IndexSet<FrameId>,
}

fn id((position, _): (usize, bool)) -> u64 {
    position as u64 + 1
}

impl<'a> File<'a> {
    fn new(tables: &'a Tables) -> Self {
        Self { tables, strings: IndexSet::from([String::new()]), locations: IndexSet::new() }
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
    ) -> IndexMap<Key, Vec<u64>> {
        let (mut samples, count) = (IndexMap::new(), session.profiles().len());
        for profile in 0..count {
            session.samples(profile, selection, &mut |run, sample| {
                if sample.weight > 0 {
                    let threads = &session.bundle().runs()[run].threads;
                    let thread = sample
                        .thread
                        .map_or(0, |thread| self.string(&threads[thread.index()].name));
                    let pass = sample.pass.and_then(|pass| self.tables.split(pass));
                    let pass = self.stored(pass.map(|(_, frame)| self.tables.frame(frame).name));
                    samples
                        .entry((sample.stack, thread, pass))
                        .or_insert_with(|| vec![0; count])[profile] += sample.weight;
                }
            });
        }
        samples
    }

    fn header(&mut self, request: Request<'_>) -> Result<Message, ExportError> {
        let mut header = Message::default();
        for info in request.session.profiles() {
            header.bytes(
                1,
                &Message::of(&[self.string(&info.name), self.string(&step_name(&info.unit))]).0,
            );
        }
        let runs = || request.session.runs(request.selection).map(|(_, run)| &run.info);
        let began = runs().filter_map(|info| info.started_unix_ms?.checked_mul(1_000_000)).min();
        header.number(9, began.unwrap_or(0));
        header.number(10, runs().filter_map(|info| info.duration_ns).fold(0, u64::saturating_add));
        header.number(14, self.string(&request.info()?.name));
        Ok(header)
    }

    fn sample(&mut self, (stack, thread, pass): Key, values: &[u64]) -> Message {
        let mut sample = Message::default();
        let mut locations =
            self.tables.walk(stack).map(|frame| id(self.locations.insert_full(frame)));
        sample.bytes(1, &Message::packed(&mut locations).0);
        sample.bytes(2, &Message::packed(&mut values.iter().copied()).0);
        drop(locations);
        for (label, text) in
            [("thread", thread), ("pass", pass)].into_iter().filter(|(_, text)| *text != 0)
        {
            sample.bytes(3, &Message::of(&[self.string(label), text]).0);
        }
        sample
    }

    fn into_tables(mut self) -> Message {
        let (mut out, mut mappings, mut functions) =
            (Message::default(), IndexSet::new(), IndexSet::new());
        for (location, frame) in (1..).zip(std::mem::take(&mut self.locations)) {
            let frame = self.tables.frame(frame);
            let mapping = id(mappings.insert_full(self.stored(frame.module)));
            let function =
                id(functions.insert_full((self.stored(Some(frame.name)), self.stored(frame.file))));
            let mut location = Message::of(&[location, mapping]);
            location.bytes(4, &Message::of(&[function, frame.line.map_or(0, u64::from)]).0);
            out.bytes(4, &location.0);
        }
        for (mapping, file) in (1..).zip(mappings) {
            // Saying that it has its functions, files and lines keeps pprof from looking for the binary.
            out.bytes(3, &Message::of(&[mapping, 0, 0, 0, file, 0, 1, 1, 1]).0);
        }
        for (function, (name, file)) in (1..).zip(functions) {
            // With no system name, pprof leaves the name as it is.
            out.bytes(5, &Message::of(&[function, name, 0, file]).0);
        }
        self.strings.iter().for_each(|string| out.bytes(6, string.as_bytes()));
        out
    }
}
