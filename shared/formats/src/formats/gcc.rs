//! GCC's `-ftime-report`, one table for each translation unit.
//!
//! ```text
//! Time variable                                   usr           sys          wall           GGC
//!  phase parsing                      :   0.07 ( 88%)   0.10 ( 83%)   0.16 ( 70%)  3975k ( 70%)
//!  |name lookup                       :   0.00 (  0%)   0.02 ( 17%)   0.04 ( 17%)   436k (  8%)
//!  parser (global)                    :   0.04 ( 50%)   0.04 ( 33%)   0.10 ( 43%)  1436k ( 25%)
//!  TOTAL                              :   0.08          0.12          0.23         5712k
//! ```
//!
//! The phases divide the whole time, and so do the plain rows. Rows marked `|` overlap them, as do
//! a few with no mark.

use crate::error::Result;
use crate::input::{Input, Line};
use crate::reader::log::{self, Prefix};
use crate::reader::output::{ReaderOutput, RepeatedWarning};
use crate::reader::timing::TimingTables;
use crate::reader::{Head, Reader};

/// Timers that run beside the others, though GCC does not mark them.
const UNMARKED_OVERLAPS: [&str; 5] = [
    "callgraph functions expansion",
    "callgraph ipa passes",
    "module import",
    "module export",
    "module mapper",
];
/// The most that rounding adds to a row.
const ROUNDING_NS: u64 = 5_000_000;

pub(super) struct Gcc;

impl Reader for Gcc {
    fn name(&self) -> &'static str {
        "GCC time report"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        log::any_line(head, |line| Columns::parse(line).is_some())
    }

    fn is_found_in_logs(&self) -> bool {
        true
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let mut report = Report::default();
        log::each_line(input, output, &mut |line, output| report.line(line, output))?;
        output.run.inform(
            "Passes are weighed by wall time. Phases and the other timers that overlap the rest \
             have no self time; rows marked `- repeat other rows' time and are passed over.",
        );
        let why = "whose rows add up to more than its TOTAL, so that some of them overlap";
        report.overfull.warn(&mut output.run, "Read", "table", why);
        report.tables.finish("its table is empty", output)
    }
}

struct Columns {
    prefix: Prefix,
    /// The position of wall time among a row's numbers.
    wall: usize,
}

impl Columns {
    fn parse(line: &str) -> Option<Self> {
        // Before GCC 8 the header names no columns; from GCC 15 wall time is the only time.
        let (prefix, wall) = match line.split_once("Time variable") {
            Some((prefix, columns)) => {
                (prefix, columns.split_whitespace().position(|column| column == "wall")?)
            }
            None => (line.strip_suffix("Execution times (seconds)")?, 2),
        };
        Some(Self { prefix: Prefix::new(prefix), wall })
    }

    fn row<'a>(&self, line: &'a str) -> Option<(&'a str, u64)> {
        let (name, cells) = self.prefix.strip(line).rsplit_once(':')?;
        let mut times = cells
            .split([' ', '\t', '('])
            .filter(|cell| cell.contains(['.', ',']))
            .filter_map(log::seconds);
        let (name, wall) = (name.trim(), times.nth(self.wall)?);
        (name == "TOTAL" || !name.is_empty() && cells.contains("%)")).then_some((name, wall))
    }
}

#[derive(Default)]
struct Report {
    tables: TimingTables<Columns>,
    /// The least that the open table's self times add up to, before they were rounded.
    least_ns: u64,
    overfull: RepeatedWarning,
}

impl Report {
    fn line(&mut self, line: Line<'_>, output: &mut ReaderOutput<'_>) -> Result<bool> {
        if let Some(columns) = Columns::parse(line.text) {
            self.tables.begin(line, columns);
            self.least_ns = 0;
            return Ok(true);
        }
        let Some(columns) = self.tables.layout() else { return Ok(false) };
        match columns.row(line.text) {
            Some(("TOTAL", wall)) => {
                if self.least_ns.saturating_sub(ROUNDING_NS) > wall {
                    self.overfull.add(|| format!("line {}", line.number));
                }
                let duration = output.run.info.duration_ns.get_or_insert(0);
                *duration = duration.saturating_add(wall);
                self.tables.end();
            }
            Some((name, _)) if name.starts_with("`-") => {}
            Some((name, wall)) => {
                let own = (!overlaps(name)).then_some(wall);
                let least = own.unwrap_or(0).saturating_sub(ROUNDING_NS);
                self.least_ns = self.least_ns.saturating_add(least);
                self.tables.passes.add(name.trim_start_matches('|'), wall, own, output)?;
            }
            None => self.tables.skipped.add_line(line),
        }
        Ok(true)
    }
}

fn overlaps(name: &str) -> bool {
    name.starts_with('|') || name.starts_with("phase ") || UNMARKED_OVERLAPS.contains(&name)
}
