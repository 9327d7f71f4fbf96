//! CSV with exact values.

use std::fmt::{self, Display};

use perfolio_analysis::table::Value;
use perfolio_analysis::units;
use perfolio_bundle::Unit;

use super::printable::printable;
use super::printout::Printout;

impl Printout<'_, '_> {
    /// The header and rows as CSV. Not measured is an empty field, and shares are percentages.
    ///
    /// A column's unit stands in its header, or in a last column where it differs between rows.
    pub fn csv(&self) -> impl Display {
        fmt::from_fn(|out| {
            let (mut headers, mut has_mixed_units) = (Vec::new(), false);
            for &column in &self.columns {
                let name = self.heading(column);
                let mut units = self.values_in(column).filter_map(|value| unit_name(&value));
                let first = units.next();
                let is_mixed =
                    first.as_ref().is_some_and(|first| units.any(|other| other != *first));
                has_mixed_units |= is_mixed;
                headers.push(match first {
                    Some(unit) if !is_mixed && !name.ends_with(&unit) => {
                        text(&format!("{name} ({unit})"))
                    }
                    _ => text(name),
                });
            }
            if has_mixed_units {
                headers.push("unit".into());
            }
            writeln!(out, "{}", headers.join(","))?;
            for values in self.lines() {
                let mut fields: Vec<String> = values.iter().map(field).collect();
                if has_mixed_units {
                    fields.push(
                        values
                            .iter()
                            .find_map(unit_of)
                            .map(|unit| text(&unit.name))
                            .unwrap_or_default(),
                    );
                }
                writeln!(out, "{}", fields.join(","))?;
            }
            Ok(())
        })
    }

    /// The title as a CSV field, for where several tables share a file.
    pub fn csv_title(&self) -> String {
        text(&self.table.title)
    }
}

fn unit_of(value: &Value) -> Option<&Unit> {
    match value {
        Value::Amount(_, unit) | Value::AtLeast(_, unit) | Value::Mean(_, unit) => Some(unit),
        Value::Difference(difference) => difference.unit.as_ref(),
        _ => None,
    }
}

/// What a header calls the value's unit.
fn unit_name(value: &Value) -> Option<String> {
    match (value, unit_of(value)) {
        (_, Some(unit)) => Some(unit.name.clone()),
        (Value::Share(_) | Value::Relative(_) | Value::Difference(_), None) => Some("%".into()),
        _ => None,
    }
}

fn field(value: &Value) -> String {
    let real = |stored: f64, unit: &Unit| unit.real(stored).to_string();
    let percentage = |share: f64| format!("{:.3}", share * 100.0);
    match value {
        Value::Missing => String::new(),
        Value::Count(count) => count.to_string(),
        Value::Amount(value, unit) => units::exact(*value, unit),
        Value::AtLeast(value, unit) => units::at_least(true, units::exact(*value, unit)),
        Value::Mean(value, unit) => real(*value, unit),
        Value::Ratio(ratio) => ratio.to_string(),
        Value::Share(share) | Value::Relative(share) => percentage(*share),
        Value::Difference(difference) => match &difference.unit {
            Some(unit) => real(difference.amount, unit),
            None => percentage(difference.amount),
        },
        Value::Text(_) | Value::Interval(_) | Value::Verdict(..) | Value::Activity(_) => {
            text(&value.readable())
        }
    }
}

fn text(name: &str) -> String {
    csv_cell(&printable(name))
}

/// A line of text as one cell. An apostrophe keeps a spreadsheet from running it as a formula.
pub(crate) fn csv_cell(name: &str) -> String {
    let guard = if name.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    // Some locales split at semicolons, which would start a new cell inside a name.
    if name.contains([',', '"', ';']) {
        format!("\"{guard}{}\"", name.replace('"', "\"\""))
    } else {
        format!("{guard}{name}")
    }
}
