//! `perf stat`: whole, per CPU, core or thread, and per interval. `-x` and `-j` make one format,
//! and the table that it prints by default another.

mod core_kinds;
mod counts;
mod json;
mod record;
mod separated;
mod table;

use self::counts::Runs;
use self::record::RUN_MARK;
use self::separated::Parsed;
pub(super) use self::table::PerfStatTable;
use crate::error::{Fault, Result};
use crate::input::{Input, Line, MAX_LINE_BYTES};
use crate::reader::output::{ReaderOutput, RepeatedWarning};
use crate::reader::{Head, Reader, log};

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

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let mut parser = RecordParser::default();
        log::each_line(input, output, &mut |line, output| parser.line(line, output))?;
        parser.end_object(output)?;
        parser.runs.finish(&parser.skipped, output)
    }
}

#[derive(Default)]
struct RecordParser {
    runs: Runs,
    /// The JSON object being read, which may have been spread over lines.
    object: Option<String>,
    skipped: RepeatedWarning,
}

impl RecordParser {
    fn line(&mut self, line: Line<'_>, output: &mut ReaderOutput<'_>) -> Result<bool> {
        let text = line.text.trim_start();
        if text.starts_with('#') {
            self.runs.is_over |= text.starts_with(RUN_MARK);
        } else if self.object.is_some()
            || text.contains("{\"")
            || matches!(text, "{" | "[" | "[{" | "]")
        {
            self.json(text, output)?;
        } else {
            match separated::parse(line.text) {
                Parsed::Record(record) => self.runs.add(&record, output)?,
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
    fn json(&mut self, text: &str, output: &mut ReaderOutput<'_>) -> Result<()> {
        for piece in text.split_inclusive(['{', '}']) {
            if let Some(object) =
                self.object.as_mut().filter(|object| object.len() < MAX_LINE_BYTES)
            {
                object.extend([piece, "\n"]);
            }
            if piece.ends_with(['{', '}']) {
                self.end_object(output)?;
                self.object = piece.ends_with('{').then(String::new);
            }
        }
        Ok(())
    }

    fn end_object(&mut self, output: &mut ReaderOutput<'_>) -> Result<()> {
        match self.object.take().filter(|object| object.contains(json::MARK)) {
            Some(object) => self.runs.add(&json::parse(&object)?, output),
            None => Ok(()),
        }
    }
}
