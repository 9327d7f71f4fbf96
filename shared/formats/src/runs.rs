//! The third layer: the runs of all the files of an import, each with where it came from.

use std::any::Any;

use perfolio_bundle::{Builder, Bundle, Run};

use crate::error::Error;
use crate::input::{Input, Line};
use crate::reader::detect::Catalogue;
use crate::reader::output::ReaderOutput;
use crate::reader::{Head, Reader};

/// A run that has been read, and may still be joined with another.
pub(crate) struct ImportedRun {
    pub(crate) run: Run,
    /// The name of its file.
    pub(crate) file: String,
    /// The name of its file's format, or `None` for a bundle.
    pub(crate) format: Option<&'static str>,
    /// Whether another file's run has been joined to it in this import.
    pub(crate) has_supplement: bool,
    /// The supplements that a join has taken, and will add when it finishes.
    pub(crate) put_off: Vec<Run>,
    kept_for_join: Option<Box<dyn Any + Send>>,
}

impl ImportedRun {
    fn new(run: Run, file: &str, format: Option<&'static str>) -> Self {
        Self {
            run,
            file: file.to_owned(),
            format,
            has_supplement: false,
            put_off: Vec::new(),
            kept_for_join: None,
        }
    }

    /// What its reader gave to [`ReaderOutput::keep_for_join`], if that was a `T`.
    pub(crate) fn kept<T: Any>(&self) -> Option<&T> {
        self.kept_for_join.as_ref()?.downcast_ref()
    }

    /// Like [`ImportedRun::kept`], together with the run to change.
    pub(crate) fn kept_and_run<T: Any>(&mut self) -> Option<(&T, &mut Run)> {
        Some((self.kept_for_join.as_ref()?.downcast_ref()?, &mut self.run))
    }
}

/// The runs read so far, in the order of their files.
#[derive(Default)]
pub(crate) struct ImportedRuns {
    /// The tables of strings, frames and stacks that all the runs refer to.
    pub(crate) builder: Builder,
    pub(crate) runs: Vec<ImportedRun>,
}

impl ImportedRuns {
    /// Adds a bundle's runs.
    pub(crate) fn add_bundle(&mut self, file: &str, bundle: &Bundle) {
        for run in self.builder.absorb(bundle) {
            self.runs.push(ImportedRun::new(run, file, None));
        }
    }

    /// Adds the runs that `reader` makes of a file, or none if it fails.
    pub(crate) fn read(
        &mut self,
        file: &str,
        input: &mut Input<'_>,
        reader: &dyn Reader,
        catalogue: &Catalogue,
    ) -> Result<(), Error> {
        let format = reader.name();
        let mut others = catalogue.log_readers().filter(|other| other.name() != format).collect();
        let mut check =
            |line: Line<'_>, run: &mut Run| warn_of_other_format(line, &mut others, run);
        let mut output = ReaderOutput::new(&mut self.builder, file, format, &mut check);
        reader.read(input, &mut output).map_err(|fault| fault.in_file(file, Some(format)))?;
        if let Some(line) = input.first_repaired_line() {
            output.run.warn(format!(
                "Text that is not UTF-8, first on line {line}, was read as Latin-1."
            ));
        }
        let (runs, kept_for_join) = output.finish();
        for run in runs {
            self.runs.push(ImportedRun::new(run, file, Some(format)));
        }
        if let Some(last) = self.runs.last_mut() {
            last.kept_for_join = kept_for_join;
        }
        Ok(())
    }
}

/// Warns if one of the `others` recognises a line that the file's own reader had no use for. That
/// reader is then taken off the list, so that each format is warned of once.
fn warn_of_other_format(line: Line<'_>, others: &mut Vec<&dyn Reader>, run: &mut Run) {
    let head = Head::of_text(line.text.as_bytes());
    for other in others.extract_if(.., |other| other.recognises(&head)) {
        run.warn(format!(
            "Skipped the {} from line {} on: a file is read as one format, so save that part on \
             its own.",
            other.name(),
            line.number
        ));
    }
}
