//! Turning files into one bundle.

mod detect;
mod head;
mod merge;
mod target;
mod weights;

use std::io::Read;

use perfolio_bundle::{Builder, Bundle, Run};

pub(crate) use head::Head;
pub(crate) use target::{Tally, Target};
pub(crate) use weights::Weights;

use self::detect::Content;
use crate::error::{Error, Fault, Result};
use crate::input::Input;
use crate::readers::Reader;

/// Reads files of any supported kinds into one bundle, each as a run of its own.
#[derive(Default)]
pub struct Importer {
    builder: Builder,
    runs: Vec<Run>,
    /// A bundle that came first, kept whole for as long as nothing else comes.
    lone: Option<Bundle>,
    names: Vec<String>,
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
            Content::Foreign(reader) => self
                .read(name, reader, &mut input)
                .map_err(|fault| fault.in_file(name, Some(reader.name())))?,
        }
        Ok(())
    }

    fn read(&mut self, name: &str, reader: &dyn Reader, input: &mut Input<'_>) -> Result<()> {
        self.absorb_lone();
        let mut target = Target { builder: &mut self.builder, run: Run::default() };
        target.run.info.label = name.to_owned();
        target.run.info.origin = reader.name().to_owned();
        reader.read(input, &mut target)?;
        if let Some(line) = input.first_repaired_line() {
            target.run.warn(format!(
                "Text that is not UTF-8, first on line {line}, was read as Latin-1."
            ));
        }
        self.runs.push(target.run);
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
