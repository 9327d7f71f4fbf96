//! The table that `perf stat` prints by default.
//!
//! ```text
//!  Performance counter stats for './toy' (3 runs):
//!
//!           2,574.29 msec task-clock     #    1.000 CPUs utilized     ( +-  0.05% )
//!      8,985,622,182      cycles         #    3.491 GHz               ( +-  0.11% )  (83.33%)
//!
//!             2.5753 +- 0.0028 seconds time elapsed  ( +-  0.11% )
//! ```
//!
//! With `-I` it has a header such as `#  time CPU  counts unit events` instead, and no last lines.

mod number;
mod row;

use self::row::Row;
use super::counts::{ELAPSED, Runs};
use super::record::{RUN_MARK, Record};
use crate::error::{Fault, Place, Result};
use crate::input::{Input, Line};
use crate::reader::log::{self, Prefix};
use crate::reader::output::{ReaderOutput, RepeatedWarning};
use crate::reader::{Head, Reader};

const TITLE: &str = "Performance counter stats for ";

pub(crate) struct PerfStatTable;

impl Reader for PerfStatTable {
    fn name(&self) -> &'static str {
        "perf stat table"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        log::any_line(head, |line| {
            line.contains(TITLE) || before_interval_header(line).is_some() || is_interval_row(line)
        })
    }

    fn is_found_in_logs(&self) -> bool {
        true
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let mut parser = TableParser::default();
        log::each_line(input, output, &mut |line, output| parser.line(line, output))?;
        parser.flush(output)?;
        parser.abandon();
        let why = "with no elapsed time, and so perhaps cut short";
        parser.unclosed.warn(&mut output.run, "Read", "table", why);
        parser.untitled.warn(&mut output.run, "Skipped", "table", "with no title");
        parser.runs.finish(&parser.skipped, output)
    }
}

fn before_interval_header(line: &str) -> Option<&str> {
    let (prefix, columns) = line.strip_suffix(" events")?.rsplit_once('#')?;
    let mut columns = columns.split_whitespace();
    (columns.next() == Some("time") && columns.any(|column| column == "counts")).then_some(prefix)
}

/// The padding of its columns tells it from a log's line that starts with a time and a number.
fn is_interval_row(line: &str) -> bool {
    matches!(row::split_interval(line), (Some(_), rest) if rest.contains("    "))
        && matches!(row::parse(line), Row::Counter(_))
}

/// Where the last line was, relative to a table.
#[derive(Clone, Copy, Default, PartialEq)]
enum Position {
    #[default]
    Outside,
    Intervals,
    /// Below the title on this line.
    Totals(u64),
    /// Below the elapsed time.
    Footer,
}

#[derive(Default)]
struct TableParser {
    runs: Runs,
    position: Position,
    prefix: Prefix,
    /// The last counter and its line. Its share of the time may follow, below a further metric.
    pending: Option<(u64, Record)>,
    skipped: RepeatedWarning,
    unclosed: RepeatedWarning,
    untitled: RepeatedWarning,
}

impl TableParser {
    fn line(&mut self, line: Line<'_>, output: &mut ReaderOutput<'_>) -> Result<bool> {
        let row = row::parse(self.prefix.strip(line.text));
        if let (Row::Remark { running_percent }, Some((_, record))) = (&row, &mut self.pending)
            && record.running_percent.is_empty()
        {
            record.running_percent.push_str(running_percent);
        } else {
            self.flush(output)?;
        }
        if line.text.contains(RUN_MARK) {
            self.abandon();
            self.runs.is_over = true;
        } else if let Some((prefix, title)) = line.text.split_once(TITLE) {
            // The totals that `--summary` prints below intervals are of the same run.
            self.runs.is_over |= self.position != Position::Intervals;
            self.begin(Position::Totals(line.number), prefix, output)?;
            if title.starts_with("'system wide'") || title.starts_with("'CPU(s) ") {
                self.runs.watches_cpus();
            }
            describe(title, output);
        } else if let Some(prefix) = before_interval_header(line.text) {
            // The header is repeated on every screenful.
            self.runs.is_over |= self.position != Position::Intervals;
            self.begin(Position::Intervals, prefix, output)?;
        } else {
            return self.row(row, line, output);
        }
        Ok(true)
    }

    fn begin(
        &mut self,
        position: Position,
        prefix: &str,
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        self.abandon();
        (self.position, self.prefix) = (position, Prefix::new(prefix));
        self.runs.move_on(output)
    }

    /// Leaves the table, with a warning if its elapsed time has not come.
    fn abandon(&mut self) {
        if let Position::Totals(title) = std::mem::take(&mut self.position) {
            self.unclosed.add(|| format!("line {title}"));
        }
    }

    fn row(&mut self, row: Row<'_>, line: Line<'_>, output: &mut ReaderOutput<'_>) -> Result<bool> {
        match (self.position, row) {
            (Position::Totals(_), Row::Elapsed(seconds)) => {
                self.position = Position::Footer;
                if self.runs.is_empty() {
                    self.add_time(ELAPSED, seconds, output)?;
                }
                output.run.info.duration_ns = log::seconds(seconds);
            }
            (Position::Footer, Row::CpuTime { event, seconds }) => {
                if !self.runs.lists(event) {
                    self.add_time(event, seconds, output)?;
                }
            }
            // Intervals need no header, which `tail` may have cut off.
            (Position::Outside | Position::Footer, Row::Counter(record))
                if record.end_ns.is_some() =>
            {
                self.runs.is_over = true;
                (self.position, self.pending) = (Position::Intervals, Some((line.number, record)));
            }
            (Position::Outside | Position::Footer, Row::Elapsed(_)) => self.untitled.add_line(line),
            (Position::Outside | Position::Footer, _) => return Ok(false),
            // The program's own output comes between intervals, and may look like a counter.
            (position, Row::Counter(record))
                if record.end_ns.is_some() == (position == Position::Intervals) =>
            {
                self.pending = Some((line.number, record));
            }
            (_, Row::Remark { .. }) => {}
            _ => {
                self.skipped.add_line(line);
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn add_time(
        &mut self,
        event: &str,
        seconds: &str,
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        let nanoseconds = log::seconds(seconds)
            .ok_or_else(|| Fault::malformed("the time is past 64 bits of nanoseconds"))?;
        let (event, value, unit) = (event.into(), nanoseconds.to_string(), "ns".into());
        self.runs.add(&Record { event, value, unit, ..Record::default() }, output)
    }

    fn flush(&mut self, output: &mut ReaderOutput<'_>) -> Result<()> {
        let Some((line, record)) = self.pending.take() else { return Ok(()) };
        self.runs.add(&record, output).map_err(|fault| fault.at(Place::Line(line)))
    }
}

/// Takes what a title says, as in `'make -j4' (3 runs):` or `process id '12':`.
fn describe(title: &str, output: &mut ReaderOutput<'_>) {
    let (title, after) = title.rsplit_once('\'').unwrap_or((title, ""));
    if let Some(command) = title.strip_prefix('\'')
        && command != "system wide"
        && !command.starts_with("CPU(s) ")
    {
        output.run.info.command = command.split_whitespace().map(str::to_owned).collect();
    }
    if let Some(runs) = after.strip_prefix(" (").and_then(|rest| rest.strip_suffix(" runs):"))
        && let Ok(runs) = runs.parse::<u32>()
    {
        output.run.inform(format!("Each value is perf's mean of {runs} runs."));
    }
}
