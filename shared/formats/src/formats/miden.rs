//! The Miden debugger's op histograms: the global one, and the one with `procedure:` lines.
//!
//! ```text
//! procedure: ::$exec::halve
//! total_cycles        100% 210
//! drop              33.33% 70
//! ```

use hashbrown::HashMap;
use perfolio_bundle::{
    Builder, Frame, FrameKind, Invalid, OpCount, Profile, ProfileKind, Run, Sample, StackId, StrId,
    Unit,
};

use crate::decimal::Decimal;
use crate::error::{Fault, Result};
use crate::input::{Input, Line};
use crate::join::Join;
use crate::reader::output::{ReaderOutput, RepeatedWarning};
use crate::reader::{Head, Reader, log};
use crate::runs::ImportedRun;

const ORIGIN: &str = "Miden op histogram";
const TOTAL: &str = "total_cycles";
const JOINED: &str = "The global histogram is the sum of the procedures', and was counted once.";

pub(super) struct Miden;

impl Reader for Miden {
    fn name(&self) -> &'static str {
        ORIGIN
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        log::any_line(head, |line| row(line).is_some_and(|(name, _)| name.ends_with(TOTAL)))
    }

    fn is_found_in_logs(&self) -> bool {
        true
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let mut report = Report::default();
        log::each_line(input, output, &mut |line, output| report.line(line, output))?;
        report.finish(output)
    }
}

/// The name and the count of a line such as `drop 33.33% 70`.
fn row(line: &str) -> Option<(&str, &str)> {
    let mut words = line.split_whitespace().rev();
    let (count, share, name) = (words.next()?, words.next()?, words.next()?);
    Decimal::is_number(share.strip_suffix('%')?).then_some((name, count))
}

/// One histogram: its `total_cycles` line, and the ops below it.
struct Section {
    procedure: Option<StrId>,
    line: u64,
    /// The cycles that its first line states.
    stated: u64,
    /// The sum of its ops so far.
    found: u64,
}

#[derive(Default)]
struct Report {
    /// Named by a `procedure:` line, for the next section.
    procedure: Option<StrId>,
    open: Option<Section>,
    ops: Vec<OpCount>,
    total: u64,
    unbalanced: RepeatedWarning,
    skipped: RepeatedWarning,
}

impl Report {
    fn line(&mut self, line: Line<'_>, output: &mut ReaderOutput<'_>) -> Result<bool> {
        if let Some((_, name)) = line.text.split_once("procedure:") {
            self.close();
            self.procedure = Some(output.string(name.trim())?);
            return Ok(true);
        }
        let is_awaited = self.open.as_ref().is_some_and(|section| section.found < section.stated);
        let Some((name, count)) =
            row(line.text).and_then(|(name, count)| Some((name, count.parse::<u64>().ok()?)))
        else {
            if is_awaited || row(line.text).is_some() {
                self.skipped.add_line(line);
            }
            return Ok(false);
        };
        if name.ends_with(TOTAL) {
            self.close();
            self.open = Some(Section {
                procedure: self.procedure.take(),
                line: line.number,
                stated: count,
                found: 0,
            });
        } else if let Some(section) = &mut self.open {
            self.total = self.total.checked_add(count).ok_or(Invalid::Overflow("op counts"))?;
            section.found += count;
            self.ops.push(OpCount {
                procedure: section.procedure,
                op: output.string(name)?,
                count,
            });
        } else {
            self.skipped.add_line(line);
        }
        Ok(true)
    }

    fn close(&mut self) {
        if let Some(Section { line, stated, found, .. }) =
            self.open.take().filter(|section| section.stated != section.found)
        {
            self.unbalanced
                .add(|| format!("line {line} says {stated} and its ops add up to {found}"));
        }
    }

    fn finish(mut self, output: &mut ReaderOutput<'_>) -> Result<()> {
        self.close();
        self.skipped.refuse_if(self.total == 0, "no line is an op with its count")?;
        if self.total == 0 {
            return Err(Fault::no_data("it counts no ops"));
        }
        let run = &mut output.run;
        run.inform("Ops are weighed by VM cycles. Miden's reports leave out control-flow cycles.");
        if sums(&self.ops, false) == sums(&self.ops, true) {
            self.ops.retain(|row| row.procedure.is_some());
            run.inform(JOINED);
        }
        if self.procedure.is_some() {
            run.warn("The last procedure has no histogram, so the report may be cut short.");
        }
        self.skipped.warn(run, "Skipped", "line", "that cannot be read as an op of a histogram");
        self.unbalanced.warn(run, "Read", "histogram", "whose ops do not add up to total_cycles");
        let mut profile = Profile::new("cycles", Unit::new("cycles"), ProfileKind::Exact);
        for row in &self.ops {
            let procedure = row.procedure.map(|name| Frame::new(name, FrameKind::Guest));
            let mut stack = StackId::EMPTY;
            for frame in procedure.into_iter().chain([Frame::new(row.op, FrameKind::Op)]) {
                let frame = output.builder.frame(frame);
                stack = output.push(stack, frame)?;
            }
            profile.samples.push(Sample::new(stack, row.count));
        }
        output.run.profiles.push(profile);
        output.run.ops = self.ops;
        Ok(())
    }
}

/// Each op's count over the rows with a procedure, or over those without.
fn sums(ops: &[OpCount], by_procedure: bool) -> HashMap<StrId, u64> {
    let mut sums = HashMap::new();
    for row in ops.iter().filter(|row| row.procedure.is_some() == by_procedure) {
        *sums.entry(row.op).or_insert(0) += row.count;
    }
    sums
}

/// A global histogram that is the sum of a per-procedure one describes the same execution. It is
/// dropped, or every cycle would count twice.
pub(super) struct HistogramJoin;

impl Join for HistogramJoin {
    fn is_supplement(&self, imported: &ImportedRun) -> bool {
        is_histogram(&imported.run, false)
    }

    fn find_base(&self, global: &ImportedRun, runs: &[ImportedRun]) -> Result<Option<usize>> {
        let wanted = sums(&global.run.ops, false);
        Ok(runs.iter().position(|other| {
            !other.has_supplement
                && is_histogram(&other.run, true)
                && sums(&other.run.ops, true) == wanted
        }))
    }

    fn join(&self, _: ImportedRun, base: &mut ImportedRun, _: &mut Builder) -> Result<()> {
        base.run.inform(JOINED);
        Ok(())
    }
}

/// Whether the run is one of Miden's per-procedure histograms, or else a global one.
fn is_histogram(run: &Run, by_procedure: bool) -> bool {
    run.info.origin == ORIGIN
        && !run.ops.is_empty()
        && run.ops.iter().all(|row| row.procedure.is_some() == by_procedure)
}
