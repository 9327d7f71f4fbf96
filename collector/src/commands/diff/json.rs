//! A comparison for programs. The keys are promised, so they are spelled out here.

use perfolio_analysis::diff::{Diff, DiffRow, DiffTable, Gate, Verdict};
use serde_json::{Value, json};

/// A row that fails the gate, with its table.
type Regression<'a> = (&'a DiffTable, &'a DiffRow);

pub(super) fn document(diff: &Diff, gate: Option<&Gate>, regressions: &[Regression]) -> Value {
    json!({
        "summary": diff.summary,
        "gate": gate.map(|gate| gate.outcome.key()),
        "runs_before": diff.repeats[0],
        "runs_after": diff.repeats[1],
        "regressions": regressions.iter().map(regression).collect::<Value>(),
        "tables": diff.tables.iter().map(table).collect::<Value>(),
        "warnings": diff.warnings,
        "notes": diff.advice.as_slice(),
    })
}

fn regression((table, failed): &Regression) -> Value {
    let mut entry = row(failed);
    entry["table"] = table.topic.key().into();
    entry["profile"] = table.profile.as_deref().into();
    entry
}

fn table(table: &DiffTable) -> Value {
    json!({
        "table": table.topic.key(),
        "profile": table.profile,
        "rows": table.rows.iter().map(row).collect::<Value>(),
    })
}

fn row(row: &DiffRow) -> Value {
    let real = |stored| row.unit.real(stored);
    json!({
        "name": row.name,
        "unit": row.unit.name,
        "before": row.before.map(real),
        "after": row.after.map(real),
        "change": row.change.map(real),
        "relative_change": row.relative,
        "share_before": row.shares[0],
        "share_after": row.shares[1],
        "deviation_before": row.spreads[0].map(|spread| real(spread.deviation)),
        "deviation_after": row.spreads[1].map(|spread| real(spread.deviation)),
        "min_before": row.spreads[0].map(|spread| real(spread.least as f64)),
        "min_after": row.spreads[1].map(|spread| real(spread.least as f64)),
        "interval": row.interval.map(|(low, high)| [real(low), real(high)]),
        "verdict": row.verdict.map(Verdict::key),
    })
}
