//! The last layer: files in, one bundle out.

use std::io::Read;

use hashbrown::HashMap;
use perfolio_analysis::{align_decimals, shortest_distinct};
use perfolio_bundle::{Bundle, Invalid, Note, Run, Severity};

use crate::error::{Error, Fault, Result};
use crate::formats::{CATALOGUE, JOINS};
use crate::input::Input;
use crate::join;
use crate::reader::Reader;
use crate::reader::detect::Content;
use crate::runs::ImportedRuns;

/// Reads files of any supported kinds into one bundle, each as a run of its own.
#[derive(Default)]
pub struct Importer {
    imported: ImportedRuns,
    /// The first file, if it is a bundle and no other has come. It is returned as it is, which
    /// saves copying and checking it again.
    lone_bundle: Option<Bundle>,
    /// The names of the files added so far.
    files: Vec<String>,
    /// The files that are no profile at all, each as the error that it would be on its own.
    skipped: Vec<Error>,
}

impl Importer {
    /// An importer that holds nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads one file, which may be gzipped or UTF-16. `name` is its path, for its label and for
    /// errors; it plays no part in telling the format. `input` needs no buffer of its own.
    ///
    /// A file that is no profile at all is skipped, since a pattern such as `build/*.json` catches
    /// such files. [`Importer::finish`] warns of it, or fails if no file was a profile.
    ///
    /// After an error the importer holds the same runs as before, and can go on.
    pub fn add(&mut self, name: &str, mut input: impl Read) -> Result<(), Error> {
        match self.detect_and_read(name, &mut input) {
            Err(error) if error.is_no_profile() => self.skipped.push(error),
            outcome => outcome?,
        }
        Ok(())
    }

    /// Takes in a bundle that is already in memory.
    pub fn add_bundle(&mut self, name: &str, bundle: Bundle) {
        if self.files.is_empty() {
            self.lone_bundle = Some(bundle);
        } else {
            self.unpack_lone_bundle();
            self.imported.add_bundle(name, &bundle);
        }
        self.files.push(name.to_owned());
    }

    /// Joins the files that belong together and makes the bundle.
    pub fn finish(mut self) -> Result<Bundle, Error> {
        if !self.skipped.is_empty() {
            if self.files.is_empty() {
                return Err(self.skipped.swap_remove(0));
            }
            self.unpack_lone_bundle();
        }
        if let Some(bundle) = self.lone_bundle {
            return Ok(bundle);
        }
        for join in JOINS {
            join::apply(*join, &mut self.imported)?;
        }
        let ImportedRuns { builder, runs } = self.imported;
        let mut runs: Vec<Run> = runs.into_iter().map(|imported| imported.run).collect();
        shorten_labels(&mut runs, &self.files);
        warn_of_skipped(&mut runs, &self.skipped);
        let in_files =
            |invalid: Invalid| Fault::from(invalid).in_file(&self.files.join(", "), None);
        align_decimals(&mut runs).map_err(in_files)?;
        builder.finish(runs).map_err(in_files)
    }

    /// Reads a file with the given reader.
    pub(crate) fn read(
        &mut self,
        name: &str,
        input: &mut Input<'_>,
        reader: &dyn Reader,
    ) -> Result<(), Error> {
        self.unpack_lone_bundle();
        self.imported.read(name, input, reader, &CATALOGUE)?;
        self.files.push(name.to_owned());
        Ok(())
    }

    fn detect_and_read(&mut self, name: &str, source: &mut dyn Read) -> Result<(), Error> {
        let in_file = |fault: Fault| fault.in_file(name, None);
        let mut input = Input::open(source).map_err(in_file)?;
        match CATALOGUE.detect(&mut input).map_err(in_file)? {
            Content::Bundle => self.add_bundle(name, read_bundle(&mut input).map_err(in_file)?),
            Content::Foreign(reader) => self.read(name, &mut input, reader)?,
        }
        Ok(())
    }

    fn unpack_lone_bundle(&mut self) {
        if let Some(bundle) = self.lone_bundle.take() {
            self.imported.add_bundle(&self.files[0], &bundle);
        }
    }
}

fn read_bundle(input: &mut Input<'_>) -> Result<Bundle> {
    Ok(Bundle::from_bytes(&input.rest()?)?)
}

/// The warning goes to every run, since it is about none in particular. It is stored and shared,
/// so it does not quote the files.
fn warn_of_skipped(runs: &mut [Run], skipped: &[Error]) {
    const NAMED: usize = 5;
    let paths: Vec<&str> = skipped.iter().map(|error| error.file.as_str()).collect();
    let names = shortest_distinct(&paths);
    let text = match &names[..] {
        [] => return,
        [name] => format!("Skipped {name}, which is no profile that Perfolio reads."),
        _ => format!(
            "Skipped {} files that are no profiles that Perfolio reads: {}{}.",
            names.len(),
            names[..names.len().min(NAMED)].join(", "),
            if names.len() > NAMED { " and others" } else { "" }
        ),
    };
    for run in runs {
        run.notes.insert(0, Note { severity: Severity::Warning, text: text.clone() });
    }
}

/// Cuts the labels that are paths down to file names. A session numbers those that still clash.
fn shorten_labels(runs: &mut [Run], paths: &[String]) {
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    let short: HashMap<&str, &str> = paths.iter().copied().zip(shortest_distinct(&paths)).collect();
    for info in runs.iter_mut().map(|run| &mut run.info) {
        if let Some(name) = short.get(info.label.as_str()) {
            info.label = (*name).into();
        }
    }
}
