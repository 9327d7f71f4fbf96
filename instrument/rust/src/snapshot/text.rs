//! A snapshot as text.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use super::Snapshot;

/// Each table ends in a newline, or is empty when it has no data. They are for people, and their
/// columns may change. Cost: about linear in the snapshot's size.
impl Snapshot {
    /// The passes, with total time, self time and calls.
    pub fn pass_table(&self) -> String {
        let time = |time: Duration| format!("{:.3}", time.as_secs_f64() * 1e3);
        let passes = self.passes().into_iter();
        let rows = passes.map(|row| {
            [time(row.total_time), time(row.self_time), row.calls.to_string(), row.name]
        });
        table(["total ms", "self ms", "calls", "pass"], rows)
    }

    /// The global op histogram, and then that of each procedure, heaviest first.
    pub fn op_table(&self) -> String {
        let ops = self.ops();
        let global = sums(ops.iter().map(|row| (&*row.op, row.count)));
        let procedures = sums(ops.iter().map(|row| (&*row.procedure, row.count)));
        let all: f64 = global.iter().map(|(_, count)| *count as f64).sum();
        let row = |count: u64, name: String| {
            [count.to_string(), format!("{:.1}%", count as f64 * 100.0 / all), name]
        };
        let mut by_procedure = BTreeMap::<&str, Vec<_>>::new();
        for op in &ops {
            by_procedure
                .entry(&op.procedure)
                .or_default()
                .push(row(op.count, format!("  {}", op.op)));
        }
        let nested = procedures.into_iter().flat_map(|(name, count)| {
            [row(count, name.into())]
                .into_iter()
                .chain(by_procedure.remove(name).unwrap_or_default())
        });
        let global = global.into_iter().map(|(op, count)| row(count, op.into()));
        paragraphs([
            table(["count", "share", "op"], global),
            table(["count", "share", "procedure and op"], nested),
        ])
    }

    /// The callsites, with the calls that evaluated each argument and all its evaluations.
    fn callsite_table(&self) -> String {
        let list = |counts: &[u64]| counts.iter().map(u64::to_string).collect::<Vec<_>>().join(" ");
        let rows = self.callsites().into_iter().map(|site| {
            let name = format!("{} #{}", site.caller, site.id);
            [site.calls.to_string(), list(&site.unique_evals), list(&site.total_evals), name]
        });
        table(["calls", "evaluating calls", "evaluations", "callsite"], rows)
    }

    /// The counters, and the histograms with their buckets.
    fn metric_table(&self) -> String {
        let mut rows = Vec::new();
        for metric in self.metrics() {
            let values: u64 = metric.buckets.iter().map(|(_, count)| count).sum();
            let values = if values == 0 { String::new() } else { values.to_string() };
            rows.push([
                metric.sum.to_string(),
                values,
                format!("{} ({})", metric.name, metric.unit),
            ]);
            rows.extend(metric.buckets.into_iter().map(|(range, count)| {
                let range = match range.into_inner() {
                    (low, high) if low == high => format!("  {low}"),
                    (low, high) => format!("  {low} to {high}"),
                };
                [String::new(), count.to_string(), range]
            }));
        }
        table(["sum", "values", "metric"], rows.into_iter())
    }
}

impl fmt::Display for Snapshot {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let warning = |text: &String| format!("warning: {}\n", printable(text));
        let warnings = self.warnings().iter().map(warning).collect();
        let (passes, ops) = (self.pass_table(), self.op_table());
        out.write_str(&paragraphs([
            passes,
            ops,
            self.callsite_table(),
            self.metric_table(),
            warnings,
        ]))
    }
}

/// Heaviest first, ties by name.
fn sums<'a>(counts: impl Iterator<Item = (&'a str, u64)>) -> Vec<(&'a str, u64)> {
    let mut sums = BTreeMap::<&str, u64>::new();
    for (name, count) in counts {
        let sum = sums.entry(name).or_default();
        *sum = sum.saturating_add(count);
    }
    let mut sums = Vec::from_iter(sums);
    sums.sort_by_key(|(_, sum)| Reverse(*sum));
    sums
}

fn paragraphs<const N: usize>(parts: [String; N]) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// Numbers set to the right, and a name last.
fn table<const N: usize>(heads: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = [heads.map(String::from)].into_iter().chain(rows).collect();
    if rows.len() == 1 {
        return String::new();
    }
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let mut text = String::new();
    for row in &rows {
        for (cell, width) in row[..N - 1].iter().zip(widths) {
            text += &format!("{cell:>width$}  ");
        }
        text += &printable(&row[N - 1]);
        text.push('\n');
    }
    text
}

/// A name must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
