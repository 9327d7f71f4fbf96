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
//! The phases divide the whole time, and so do the plain rows; rows marked `|` overlap them.

use super::Reader;
use super::log::{self, Prefix};
use super::timing::Tables;
use crate::error::Result;
use crate::import::{Head, Target};
use crate::input::{Input, Line};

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

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()> {
        let mut tables = Tables::new();
        log::each_line(input, target, &mut |line, target| read_line(line, &mut tables, target))?;
        target.run.inform(
            "Passes are weighed by wall time. Phases and the timers marked | overlap the rest, so \
             they have no self time; rows marked `- repeat other rows' time and are passed over.",
        );
        tables.finish("its table is empty", target)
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

fn read_line(
    line: Line<'_>,
    tables: &mut Tables<Columns>,
    target: &mut Target<'_>,
) -> Result<bool> {
    if let Some(columns) = Columns::parse(line.text) {
        tables.begin(line, columns);
        return Ok(true);
    }
    let Some(columns) = tables.layout() else { return Ok(false) };
    match columns.row(line.text) {
        Some(("TOTAL", wall)) => {
            let duration = target.run.info.duration_ns.get_or_insert(0);
            *duration = duration.saturating_add(wall);
            tables.end();
        }
        Some((name, _)) if name.starts_with("`-") => {}
        Some((name, wall)) => {
            let overlaps = name.starts_with('|') || name.starts_with("phase ");
            tables.passes.add(
                name.trim_start_matches('|'),
                wall,
                (!overlaps).then_some(wall),
                target,
            )?;
        }
        None => tables.skipped.add_line(line),
    }
    Ok(true)
}
