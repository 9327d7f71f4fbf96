//! Turning files into one bundle.

mod counters;
mod detect;
mod head;
mod measure;
mod merge;
mod passes;
mod tally;
mod target;
mod threads;
mod timeline;
mod weights;

use std::io::Read;

use perfolio_bundle::{Builder, Bundle, Run};

pub(crate) use counters::{CounterTable, Value};
pub(crate) use head::Head;
pub(crate) use measure::Measure;
pub(crate) use merge::{Numbering, shortest_distinct};
pub(crate) use passes::PassTable;
pub(crate) use tally::Tally;
pub(crate) use target::Target;
pub(crate) use threads::Threads;
pub(crate) use timeline::{Interval, Timeline};
pub(crate) use weights::Weights;

use self::detect::Content;
use crate::error::{Error, Fault, Result};
use crate::input::Input;
use crate::readers::{NoirSteps, Reader, miden, noir};

/// Reads files of any supported kinds into one bundle, each as a run of its own.
#[derive(Default)]
pub struct Importer {
    builder: Builder,
    runs: Vec<Run>,
    /// A bundle that came first, kept whole for as long as nothing else comes.
    lone: Option<Bundle>,
    names: Vec<String>,
    noir: noir::Parts,
}

impl Importer {
    /// An importer that holds nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads one file, which may be gzipped or UTF-16. `name` is its path, for its label and for
    /// errors; it plays no part in telling the format. `input` needs no buffer of its own.
    ///
    /// After an error the importer holds the same runs as before, and can go on.
    pub fn add(&mut self, name: &str, mut input: impl Read) -> Result<(), Error> {
        self.add_file(name, &mut input)
    }

    /// Reads a Noir artifact as [`Importer::add`] does, and adds a profile of the Brillig opcodes
    /// that one execution of it ran.
    pub fn add_noir_execution(
        &mut self,
        name: &str,
        mut artifact: impl Read,
        steps: &[NoirSteps],
    ) -> Result<(), Error> {
        let mut input = Input::open(&mut artifact).map_err(|fault| fault.in_file(name, None))?;
        self.read(name, &noir::Artifact { steps }, &mut input)
    }

    /// Takes in a bundle that is already in memory.
    pub fn add_bundle(&mut self, name: &str, bundle: Bundle) {
        if self.names.is_empty() {
            self.lone = Some(bundle);
        } else {
            self.absorb_lone();
            self.runs.extend(self.builder.absorb(&bundle));
        }
        self.names.push(name.to_owned());
    }

    /// Joins the files that belong together and makes the bundle.
    pub fn finish(mut self) -> Result<Bundle, Error> {
        if let Some(bundle) = self.lone {
            return Ok(bundle);
        }
        self.noir.join(&mut self.runs, &mut self.builder)?;
        miden::join(&mut self.runs);
        merge::shorten_labels(&mut self.runs, &self.names);
        merge::align_decimals(&mut self.runs);
        let names = self.names.join(", ");
        self.builder.finish(self.runs).map_err(|invalid| Fault::from(invalid).in_file(&names, None))
    }

    fn add_file(&mut self, name: &str, source: &mut dyn Read) -> Result<(), Error> {
        let unread = |fault: Fault| fault.in_file(name, None);
        let mut input = Input::open(source).map_err(unread)?;
        match detect::content(&mut input).map_err(unread)? {
            Content::Bundle => self.add_bundle(name, read_bundle(&mut input).map_err(unread)?),
            Content::Foreign(reader) => self.read(name, reader, &mut input)?,
        }
        Ok(())
    }

    fn read(
        &mut self,
        name: &str,
        reader: &dyn Reader,
        input: &mut Input<'_>,
    ) -> Result<(), Error> {
        self.absorb_lone();
        let mut target = Target::new(&mut self.builder, name, reader.name());
        reader
            .read(input, &mut target)
            .map_err(|fault| fault.in_file(name, Some(reader.name())))?;
        if let Some(line) = input.first_repaired_line() {
            target.run.warn(format!(
                "Text that is not UTF-8, first on line {line}, was read as Latin-1."
            ));
        }
        if let Some(part) = target.noir.take() {
            self.noir.add(self.runs.len(), part);
        }
        self.runs.extend(target.into_runs());
        self.names.push(name.to_owned());
        Ok(())
    }

    fn absorb_lone(&mut self) {
        if let Some(bundle) = self.lone.take() {
            self.runs.extend(self.builder.absorb(&bundle));
        }
    }
}

fn read_bundle(input: &mut Input<'_>) -> Result<Bundle> {
    Ok(Bundle::from_bytes(&input.rest()?)?)
}
