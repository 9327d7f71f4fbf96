//! Joins a gates report to the artifact that it counts the gates of.

use perfolio_bundle::Builder;

use super::gates::{Circuit, GatesReport};
use crate::error::{Fault, Result};
use crate::join::Join;
use crate::runs::ImportedRun;

/// A report does not name its artifact, so it goes to the first one of its shape that has none yet.
pub(crate) struct GatesJoin;

impl Join for GatesJoin {
    fn is_supplement(&self, run: &ImportedRun) -> bool {
        run.kept::<GatesReport>().is_some()
    }

    fn find_base(&self, supplement: &ImportedRun, runs: &[ImportedRun]) -> Result<Option<usize>> {
        let Some(report) = supplement.kept::<GatesReport>() else { return Ok(None) };
        let mut has_artifact = false;
        let mut first_misfit = None;
        for (position, run) in runs.iter().enumerate() {
            let Some(circuits) = run.kept::<Vec<Circuit>>() else { continue };
            has_artifact = true;
            if run.has_supplement {
                continue;
            }
            if report.fits(circuits) {
                return Ok(Some(position));
            }
            first_misfit.get_or_insert(circuits);
        }
        match first_misfit {
            Some(circuits) => Err(mismatch(report, circuits)),
            None if has_artifact => {
                Err(Fault::malformed("every artifact has its gates report already"))
            }
            None => Ok(None),
        }
    }

    fn join(
        &self,
        mut supplement: ImportedRun,
        base: &mut ImportedRun,
        builder: &mut Builder,
    ) -> Result<()> {
        base.run.notes.append(&mut supplement.run.notes);
        if let Some(report) = supplement.kept::<GatesReport>()
            && let Some((circuits, run)) = base.kept_and_run::<Vec<Circuit>>()
        {
            report.store(circuits, run, builder)?;
        }
        Ok(())
    }

    fn keep_apart(&self, supplement: &mut ImportedRun, builder: &mut Builder) -> Result<()> {
        let Some((report, run)) = supplement.kept_and_run::<GatesReport>() else { return Ok(()) };
        run.warn(
            "Opcodes are known only by position. Import the report together with its artifact to \
             see source locations.",
        );
        report.store(&report.bare_circuits(builder), run, builder)
    }
}

fn mismatch(report: &GatesReport, circuits: &[Circuit]) -> Fault {
    let counts = report.opcode_counts();
    let opcodes: Vec<usize> = circuits.iter().map(Circuit::least_opcodes).collect();
    Fault::malformed(format!(
        "it has gates for {counts:?} opcodes, but the artifact's functions have {opcodes:?}; it is \
         the report of another program"
    ))
}
