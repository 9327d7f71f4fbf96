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
use super::RUN_MARK;
use super::counts::{ELAPSED, Runs};
use super::record::Record;
use crate::error::{Fault, Place, Result};
use crate::import::{Head, Tally, Target};
use crate::input::{Input, Line};
use crate::readers::Reader;
use crate::readers::log::{self, Prefix};

const TITLE: &str = "Performance counter stats for ";

pub(in crate::readers) struct Table;

impl Reader for Table {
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

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()> {
        let mut file = File::default();
        log::each_line(input, target, &mut |line, target| file.line(line, target))?;
        file.flush(target)?;
        file.abandon();
        let why = "with no elapsed time, and so perhaps cut short";
        file.unclosed.warn(&mut target.run, "Read", "table", why);
        file.untitled.warn(&mut target.run, "Skipped", "table", "with no title");
        file.runs.finish(&file.skipped, target)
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

#[derive(Clone, Copy, Default, PartialEq)]
enum Part {
    #[default]
    Outside,
    Intervals,
    /// Below the title on this line.
    Totals(u64),
    /// Below the elapsed time.
    Footer,
}

#[derive(Default)]
struct File {
    runs: Runs,
    part: Part,
    prefix: Prefix,
    /// The last counter and its line. Its share of the time may follow, below a further metric.
    pending: Option<(u64, Record)>,
    skipped: Tally,
    unclosed: Tally,
    untitled: Tally,
}

impl File {
    fn line(&mut self, line: Line<'_>, target: &mut Target<'_>) -> Result<bool> {
        let row = row::parse(self.prefix.strip(line.text));
        if let (Row::Remark { running_percent }, Some((_, record))) = (&row, &mut self.pending)
            && record.running_percent.is_empty()
        {
            record.running_percent.push_str(running_percent);
        } else {
            self.flush(target)?;
        }
        if line.text.contains(RUN_MARK) {
            self.abandon();
            self.runs.is_over = true;
        } else if let Some((prefix, subject)) = line.text.split_once(TITLE) {
            // The totals that `--summary` prints below intervals are of the same run.
            self.runs.is_over |= self.part != Part::Intervals;
            self.begin(Part::Totals(line.number), prefix, target);
            describe(subject, target);
        } else if let Some(prefix) = before_interval_header(line.text) {
            // The header is repeated on every screenful.
            self.runs.is_over |= self.part != Part::Intervals;
            self.begin(Part::Intervals, prefix, target);
        } else {
            return self.row(row, line, target);
        }
        Ok(true)
    }

    fn begin(&mut self, part: Part, prefix: &str, target: &mut Target<'_>) {
        self.abandon();
        (self.part, self.prefix) = (part, Prefix::new(prefix));
        self.runs.move_on(target);
    }

    fn abandon(&mut self) {
        if let Part::Totals(title) = std::mem::take(&mut self.part) {
            self.unclosed.add(|| format!("line {title}"));
        }
    }

    fn row(&mut self, row: Row<'_>, line: Line<'_>, target: &mut Target<'_>) -> Result<bool> {
        match (self.part, row) {
            (Part::Totals(_), Row::Elapsed(seconds)) => {
                self.part = Part::Footer;
                if self.runs.is_empty() {
                    self.add_time(ELAPSED, seconds, target)?;
                }
                target.run.info.duration_ns = log::seconds(seconds);
            }
            (Part::Footer, Row::CpuTime { event, seconds }) => {
                if !self.runs.lists(event) {
                    self.add_time(event, seconds, target)?;
                }
            }
            // Intervals need no header, which `tail` may have cut off.
            (Part::Outside | Part::Footer, Row::Counter(record)) if record.end_ns.is_some() => {
                self.runs.is_over = true;
                (self.part, self.pending) = (Part::Intervals, Some((line.number, record)));
            }
            (Part::Outside | Part::Footer, Row::Elapsed(_)) => self.untitled.add_line(line),
            (Part::Outside | Part::Footer, _) => return Ok(false),
            // The program's own output comes between intervals, and may look like a counter.
            (part, Row::Counter(record))
                if record.end_ns.is_some() == (part == Part::Intervals) =>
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

    fn add_time(&mut self, event: &str, seconds: &str, target: &mut Target<'_>) -> Result<()> {
        let nanoseconds = log::seconds(seconds)
            .ok_or_else(|| Fault::malformed("the time is past 64 bits of nanoseconds"))?;
        let (event, value, unit) = (event.into(), nanoseconds.to_string(), "ns".into());
        self.runs.add(&Record { event, value, unit, ..Record::default() }, target)
    }

    fn flush(&mut self, target: &mut Target<'_>) -> Result<()> {
        let Some((line, record)) = self.pending.take() else { return Ok(()) };
        self.runs.add(&record, target).map_err(|fault| fault.at(Place::Line(line)))
    }
}

/// Takes what a title says, as in `'make -j4' (3 runs):` or `process id '12':`.
fn describe(subject: &str, target: &mut Target<'_>) {
    let (subject, after) = subject.rsplit_once('\'').unwrap_or((subject, ""));
    if let Some(command) = subject.strip_prefix('\'')
        && command != "system wide"
        && !command.starts_with("CPU(s) ")
    {
        target.run.info.command = command.split_whitespace().map(str::to_owned).collect();
    }
    if let Some(runs) = after.strip_prefix(" (").and_then(|rest| rest.strip_suffix(" runs):"))
        && let Ok(runs) = runs.parse::<u32>()
    {
        target.run.inform(format!("Each value is perf's mean of {runs} runs."));
    }
}
