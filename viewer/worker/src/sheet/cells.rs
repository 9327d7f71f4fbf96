//! Columns and values in the form that the page draws.

use perfolio_analysis::diff::Verdict;
use perfolio_analysis::table::{self, ColumnType, Difference, Value};
use perfolio_analysis::view::short_name;
use perfolio_analysis::{TimeRange, short_subject, units};
use perfolio_bundle::Unit;
use perfolio_viewer_protocol::{Cell, Column, ColumnKind, Tone};

/// A gap with less than this share of the axis is too thin to see.
const LEAST_GAP: f32 = 0.005;

pub(super) fn heading(column: &table::Column) -> Column {
    let kind = match column.holds {
        ColumnType::Name => ColumnKind::Name,
        ColumnType::Text => ColumnKind::Text,
        ColumnType::Count
        | ColumnType::Amount(_)
        | ColumnType::Share
        | ColumnType::Ratio
        | ColumnType::Mixed => ColumnKind::Number,
        ColumnType::Part(_) => ColumnKind::Share,
        ColumnType::Difference => ColumnKind::Change,
        ColumnType::Interval => ColumnKind::Range,
        ColumnType::Verdict => ColumnKind::Verdict,
        ColumnType::Activity(_) => ColumnKind::Time,
    };
    let label = match &column.holds {
        // The cells show no unit, so the heading must.
        ColumnType::Part(unit) if units::amount_with_unit(0, unit) != units::amount(0, unit) => {
            format!("{} ({})", column.label, unit.name)
        }
        _ => column.label.clone(),
    };
    Column { id: column.id.clone(), label, kind, importance: column.importance }
}

/// `largest` is the amount that fills the column's bars.
pub(super) fn cell(column: &table::Column, value: &Value, largest: u64) -> Cell {
    let plain = Cell { text: value.readable(), ..Cell::default() };
    let exact = |value: u64, unit: &Unit| format!("{} {}", units::exact(value, unit), unit.name);
    match (value, &column.holds) {
        (Value::Missing, ColumnType::Text) => Cell::default(),
        (Value::Text(text), _) if column.holds_subjects => {
            Cell { text: short_subject(text), title: text.clone(), ..plain }
        }
        (Value::Text(text), _) => Cell { text: short_name(text), title: text.clone(), ..plain },
        (Value::Count(count), _) => Cell { title: exact(*count, &Unit::count()), ..plain },
        (Value::Amount(amount, unit) | Value::AtLeast(amount, unit), _) => Cell {
            title: match value {
                Value::AtLeast(..) => {
                    format!("At least {}. The rest is in [other].", exact(*amount, unit))
                }
                _ => exact(*amount, unit),
            },
            bar: units::share(*amount, largest) as f32,
            tone: if column.is_self_weight { Tone::Warm } else { Tone::Plain },
            ..plain
        },
        (Value::Difference(difference), _) => difference_cell(difference),
        (Value::Verdict(Verdict::Slower, _), _) => Cell { tone: Tone::Worse, ..plain },
        (Value::Verdict(Verdict::Faster, _), _) => Cell { tone: Tone::Better, ..plain },
        (Value::Activity(active), ColumnType::Activity(axis)) => {
            Cell { title: plain.text, stretches: stretches(active, *axis), ..Cell::default() }
        }
        _ => plain,
    }
}

/// A difference, in no colour when noise explains it.
pub(crate) fn difference_cell(difference: &Difference) -> Cell {
    let tone = if difference.is_noise || difference.amount == 0.0 {
        Tone::Plain
    } else if difference.amount > 0.0 {
        Tone::Worse
    } else {
        Tone::Better
    };
    let text = match &difference.unit {
        Some(unit) => units::difference(difference.amount, unit),
        None => format!("{:+.1} pt", difference.amount * 100.0),
    };
    Cell { text, bar: difference.size as f32, tone, ..Cell::default() }
}

/// The parts of the axis that some times cover, within 0 to 1.
fn stretches(active: &[TimeRange], axis: TimeRange) -> Vec<std::ops::Range<f32>> {
    let mut stretches: Vec<std::ops::Range<f32>> = Vec::new();
    for range in active {
        let [start, end] =
            [range.start_ns, range.end_ns].map(|time| units::share(time, axis.end_ns) as f32);
        match stretches.last_mut() {
            Some(last) if start - last.end < LEAST_GAP => last.end = end,
            _ => stretches.push(start..end),
        }
    }
    stretches
}
