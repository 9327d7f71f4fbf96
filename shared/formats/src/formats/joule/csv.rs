//! joule-profiler's CSV, which has one row for each metric of each phase.

use indexmap::IndexMap;
use perfolio_analysis::OrderByKey;

use super::results::{Metric, PhaseResult, Results};
use crate::decimal::Decimal;
use crate::error::{Fault, Result};
use crate::reader::csv::{self, CsvFormat, Row};
use crate::reader::output::ReaderOutput;

#[derive(Default)]
struct Execution {
    exit_code: Option<i32>,
    /// By `phase_id` and name.
    phases: IndexMap<(Option<Decimal>, String), PhaseResult>,
}

impl Execution {
    /// The rows may have been sorted by another column.
    fn finish(self) -> Results {
        let mut phases: Vec<_> = self.phases.into_iter().collect();
        phases.order_by_key(|((id, _), _)| *id);
        let phases = phases.into_iter().map(|(_, phase)| phase).collect();
        Results { exit_code: self.exit_code, phases, ..Results::default() }
    }
}

#[derive(Default)]
pub(crate) struct JouleCsv {
    command: String,
    /// By part of the file and `iteration_id`.
    executions: IndexMap<(usize, String), Execution>,
}

impl CsvFormat for JouleCsv {
    const NAME: &str = "joule-profiler CSV";
    const TELLING_COLUMNS: [&str; 2] = ["metric_name", "metric_value"];

    fn row(&mut self, mut row: Row<'_>, _: &mut ReaderOutput<'_>) -> Result<()> {
        if let Some(column) =
            ["metric_name", "metric_unit"].into_iter().find(|column| row.get(column).is_empty())
        {
            return Err(Fault::malformed(format!("the row has no {column}")));
        }
        let is_whole_metric = csv::is_whole_unit(row.get("metric_unit"));
        let mut number = |column| match row.get(column) {
            "" => Ok(None),
            cell if column != "metric_value" || is_whole_metric => {
                row.whole_number(cell, column).map(Some)
            }
            cell => row.number(cell, column).map(Some),
        };
        let (id, value, duration_ms) =
            (number("phase_id")?, number("metric_value")?, number("phase_duration_ms")?);
        // Old versions do not escape the command, but that comes after all the numbers.
        if row.is_overlong() && Decimal::is_number(row.get("metric_unit")) {
            return Err(Fault::malformed(
                "the row has more cells than the header, as when decimals are written with commas",
            ));
        }
        let name = row.get("phase_name");
        let (start, end) = match (row.get("start_token"), row.get("end_token")) {
            ("", _) | (_, "") => name.split_once(" -> ").unwrap_or(("START", "END")),
            tokens => tokens,
        };
        let execution =
            self.executions.entry((row.part, row.get("iteration_id").to_owned())).or_default();
        execution.exit_code = execution.exit_code.or(Decimal::whole(row.get("exit_code")));
        let phase = execution.phases.entry((id, name.to_owned())).or_insert_with(|| PhaseResult {
            start_token: start.to_owned(),
            end_token: end.to_owned(),
            // A spreadsheet cuts a timestamp down to `1.7982E+15`; the durations then place the phases.
            timestamp: Decimal::parse(&csv::ungrouped(row.get("timestamp")))
                .filter(|_| !row.get("timestamp").contains(['E', 'e'])),
            duration_ms,
            metrics: Vec::new(),
        });
        let [name, unit, source] = ["metric_name", "metric_unit", "metric_source"]
            .map(|column| row.get(column).to_owned());
        phase.metrics.push(Metric { name, value, unit, source });
        row.get("command").clone_into(&mut self.command);
        Ok(())
    }

    fn finish(self, output: &mut ReaderOutput<'_>) -> Result<()> {
        let iterations = self.executions.into_values().map(Execution::finish).collect();
        Results { command: self.command, iterations, ..Results::default() }.store(output)
    }
}
