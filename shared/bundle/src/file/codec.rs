//! Writing and reading a bundle by a list of sections, whichever they are.

use hashbrown::HashSet;
use serde::{Deserialize, Serialize, Serializer};

use super::budget::Budget;
use super::container::{self, Section, Tag, Writer};
use super::dropped;
use super::shape::{List, Shape};
use crate::{Bundle, Error, Run, SourceFile, Tables};

/// How one section is made from the model, and how it is put back into it.
pub(super) struct Codec {
    pub(super) tag: Tag,
    /// Encodes the section, or leaves it out by doing nothing.
    pub(super) write: fn(&Bundle, Encoder<'_, '_>) -> Result<(), Error>,
    /// Adds the section to what the sections before it in the file have given.
    pub(super) read: fn(Decoder<'_>, &mut UncheckedBundle) -> Result<(), Error>,
}

/// The parts of a bundle while it is read. Their ids are checked after the last section.
#[derive(Default)]
pub(super) struct UncheckedBundle {
    pub(super) tables: Tables,
    pub(super) runs: Vec<Run>,
    pub(super) sources: Vec<SourceFile>,
}

pub(super) fn write(bundle: &Bundle, codecs: &[Codec], mut writer: Writer) -> Result<(), Error> {
    for codec in codecs {
        (codec.write)(bundle, Encoder { tag: codec.tag, writer: &mut writer })?;
    }
    writer.end()
}

pub(super) fn read(file: &[u8], codecs: &[Codec]) -> Result<Bundle, Error> {
    let mut bundle = UncheckedBundle::default();
    let mut budget = Budget::default();
    let mut seen = HashSet::new();
    let mut unknown = Vec::new();
    for section in &container::sections(file)? {
        if !seen.insert(section.tag) {
            return Err(section.damaged("the bundle has two sections with this tag"));
        }
        let Some(codec) = codecs.iter().find(|codec| codec.tag == section.tag) else {
            unknown.push(section.tag);
            continue;
        };
        let content = section.content()?;
        (codec.read)(Decoder { section, content, budget: &mut budget }, &mut bundle)?;
    }
    let UncheckedBundle { tables, mut runs, sources } = bundle;
    if !unknown.is_empty() {
        let warning = dropped::warning(&unknown);
        runs.iter_mut().for_each(|run| run.warn(&warning));
    }
    Ok(Bundle::new(tables, runs, sources)?)
}

/// Takes the content of one section.
pub(super) struct Encoder<'a, 'out> {
    tag: Tag,
    writer: &'a mut Writer<'out>,
}

impl Encoder<'_, '_> {
    pub(super) fn value(self, content: &impl Serialize) -> Result<(), Error> {
        self.writer.section(self.tag, content)
    }

    /// Stores one part of each run in the shape `S`, unless that part is empty in all of them.
    pub(super) fn per_run<'a, S>(
        self,
        bundle: &'a Bundle,
        part: fn(&'a Run) -> &'a S::Model,
    ) -> Result<(), Error>
    where
        S: Shape<'a, Model: Default + PartialEq> + Serialize,
    {
        let empty = S::Model::default();
        if bundle.runs().iter().all(|run| *part(run) == empty) {
            return Ok(());
        }
        let parts = bundle.runs().iter().map(part);
        self.value(&PerRun::<S>(parts.collect()))
    }
}

/// One part of each run, as a stored list of the shape `S`.
struct PerRun<'a, S: Shape<'a>>(Vec<&'a S::Model>);

impl<'a, S: Shape<'a> + Serialize> Serialize for PerRun<'a, S> {
    fn serialize<W: Serializer>(&self, out: W) -> Result<W::Ok, W::Error> {
        out.collect_seq(self.0.iter().copied().map(S::from_model))
    }
}

/// Gives the content of one section.
pub(super) struct Decoder<'file> {
    section: &'file Section<'file>,
    content: Vec<u8>,
    budget: &'file mut Budget,
}

impl Decoder<'_> {
    pub(super) fn damaged(&self, cause: &str) -> Error {
        self.section.damaged(cause)
    }

    /// Decodes the whole content, within the bundle's budget of memory.
    pub(super) fn value<'a, T: Deserialize<'a>>(&'a mut self) -> Result<T, Error> {
        match self.budget.take(&self.content) {
            Ok((value, [])) => Ok(value),
            Ok(_) => Err(self.damaged("bytes are left over after its content")),
            Err(_) if self.budget.is_exceeded() => Err(Error::TooManyRows),
            Err(cause) => Err(self.section.damaged(cause)),
        }
    }

    /// Decodes a list of strings into one text, and the end of each in it. The text takes the
    /// place of the content, since the two may each be a gigabyte long.
    pub(super) fn joined_strings(mut self) -> Result<(String, Vec<usize>), Error> {
        let base = self.content.as_ptr().addr();
        let place =
            |text: &str| text.as_ptr().addr() - base..text.as_ptr().addr() - base + text.len();
        let places: Vec<_> = self.value::<Vec<&str>>()?.into_iter().map(place).collect();
        let (mut ends, mut end) = (Vec::with_capacity(places.len()), 0);
        for place in places {
            self.content.copy_within(place.clone(), end);
            end += place.len();
            ends.push(end);
        }
        self.content.truncate(end);
        let text = String::from_utf8(self.content).map_err(|cause| self.section.damaged(cause))?;
        Ok((text, ends))
    }

    /// Decodes a list of the shape `S` into the model's rows.
    pub(super) fn list<'a, S>(&'a mut self) -> Result<Vec<S::Model>, Error>
    where
        S: Shape<'a> + Deserialize<'a>,
    {
        Ok(self.value::<List<S>>()?.into_model())
    }

    /// Decodes what [`Encoder::per_run`] stored, and gives each run its part.
    pub(super) fn per_run<'a, S>(
        &'a mut self,
        bundle: &mut UncheckedBundle,
        part: fn(&mut Run) -> &mut S::Model,
    ) -> Result<(), Error>
    where
        S: Shape<'a> + Deserialize<'a>,
    {
        let section = self.section;
        let values = self.list::<S>()?;
        if values.len() != bundle.runs.len() {
            let cause = format!("it has data for {} runs of {}", values.len(), bundle.runs.len());
            return Err(section.damaged(cause));
        }
        for (run, value) in bundle.runs.iter_mut().zip(values) {
            *part(run) = value;
        }
        Ok(())
    }
}
