//! `perf stat`: whole, per CPU, core or thread, and per interval. `-x` and `-j` make one format,
//! and the table that it prints by default another.

mod counts;
mod json;
mod record;
mod separated;
mod table;

use self::counts::Runs;
use self::separated::Parsed;
pub(super) use self::table::Table;
use super::{Reader, log};
use crate::error::{Fault, Result};
use crate::import::{Head, Tally, Target};
use crate::input::{Input, Line, MAX_LINE_BYTES};

/// What `-o` writes above each run.
const RUN_MARK: &str = "# started on";

pub(super) struct PerfStat;

impl Reader for PerfStat {
    fn name(&self) -> &'static str {
        "perf stat"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.has_key(json::MARK)
            || log::any_line(head, |line| {
                line.contains(json::MARK) && line.contains('"')
                    || matches!(separated::parse(line), Parsed::Record(_) | Parsed::CommaClash)
            })
    }

    fn is_found_in_logs(&self) -> bool {
        true
    }

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()> {
        let mut file = File::default();
        log::each_line(input, target, &mut |line, target| file.line(line, target))?;
        file.end_object(target)?;
        file.runs.finish(&file.skipped, target)
    }
}

#[derive(Default)]
struct File {
    runs: Runs,
    /// The JSON object being read, which may have been spread over lines.
    object: Option<String>,
    skipped: Tally,
}

impl File {
    fn line(&mut self, line: Line<'_>, target: &mut Target<'_>) -> Result<bool> {
        let text = line.text.trim_start();
        if text.starts_with('#') {
            self.runs.is_over |= text.starts_with(RUN_MARK);
        } else if self.object.is_some()
            || text.contains("{\"")
            || matches!(text, "{" | "[" | "[{" | "]")
        {
            self.json(text, target)?;
        } else {
            match separated::parse(line.text) {
                Parsed::Record(record) => self.runs.add(&record, target)?,
                Parsed::Metric => {}
                Parsed::CommaClash => {
                    return Err(Fault::malformed(
                        "the comma is both the decimal mark and the separator; run perf stat \
                         again with LC_ALL=C, or with `-x';'`",
                    ));
                }
                Parsed::Other => {
                    self.skipped.add_line(line);
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// The objects are flat, so any brace ends one.
    fn json(&mut self, text: &str, target: &mut Target<'_>) -> Result<()> {
        for piece in text.split_inclusive(['{', '}']) {
            if let Some(object) =
                self.object.as_mut().filter(|object| object.len() < MAX_LINE_BYTES)
            {
                object.extend([piece, "\n"]);
            }
            if piece.ends_with(['{', '}']) {
                self.end_object(target)?;
                self.object = piece.ends_with('{').then(String::new);
            }
        }
        Ok(())
    }

    fn end_object(&mut self, target: &mut Target<'_>) -> Result<()> {
        match self.object.take().filter(|object| object.contains(json::MARK)) {
            Some(object) => self.runs.add(&json::parse(&object)?, target),
            None => Ok(()),
        }
    }
}
