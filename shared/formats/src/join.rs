//! The fourth layer: making one run of files that describe the same execution.
//!
//! Each file is read on its own, into runs of its own. Some files only add to another: they hold
//! more figures about the same execution, and as separate runs the two would count it twice. The
//! run of such a file is a *supplement*, and the run that it adds to is its *base*.
//!
//! Joins happen after every file has been read, so the order of the files does not matter.

use perfolio_bundle::Builder;

use crate::error::{Error, Fault, Result};
use crate::runs::{ImportedRun, ImportedRuns};

/// One way in which two runs become one.
///
/// Either run may come from a reader or from a stored bundle. A base may take any number of
/// supplements; a join that allows only one looks at [`ImportedRun::has_supplement`]. An error is
/// reported against the supplement's file.
pub(crate) trait Join: Sync {
    /// Whether the run is of the kind that this join adds to another.
    fn is_supplement(&self, run: &ImportedRun) -> bool;

    /// The position in `runs` of the supplement's base, or `None` if it stays a run of its own.
    fn find_base(&self, supplement: &ImportedRun, runs: &[ImportedRun]) -> Result<Option<usize>>;

    /// Adds the supplement to its base. Both refer to the tables in `builder`.
    fn join(
        &self,
        supplement: ImportedRun,
        base: &mut ImportedRun,
        builder: &mut Builder,
    ) -> Result<()>;

    /// Gets the runs that remain once all the supplements have been joined.
    fn finish(&self, _runs: &mut [ImportedRun], _builder: &mut Builder) {}

    /// Completes a supplement that has no base, so that it is of use on its own.
    fn keep_apart(&self, _supplement: &mut ImportedRun, _builder: &mut Builder) -> Result<()> {
        Ok(())
    }
}

/// Joins each supplement to its base. The runs that remain keep their order.
pub(crate) fn apply(join: &dyn Join, imported: &mut ImportedRuns) -> Result<(), Error> {
    let ImportedRuns { builder, runs } = imported;
    let mut position = 0;
    while position < runs.len() {
        if !join.is_supplement(&runs[position]) {
            position += 1;
            continue;
        }
        let mut supplement = runs.remove(position);
        let (file, format) = (supplement.file.clone(), supplement.format);
        let in_file = |fault: Fault| fault.in_file(&file, format);
        if let Some(base) = join.find_base(&supplement, runs).map_err(in_file)? {
            join.join(supplement, &mut runs[base], builder).map_err(in_file)?;
            runs[base].has_supplement = true;
        } else {
            join.keep_apart(&mut supplement, builder).map_err(in_file)?;
            runs.insert(position, supplement);
            position += 1;
        }
    }
    join.finish(runs, builder);
    Ok(())
}
