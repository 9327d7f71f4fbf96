//! CSV with exact values.

use perfolio_analysis::units;
use perfolio_bundle::Unit;

use super::{Cell, Table};

impl Table {
    /// The header and rows as CSV. Not measured is an empty field, and shares are percentages.
    ///
    /// A column's unit stands in its header, or in a last column where it differs between rows.
    pub fn csv(&self) -> String {
        let suffixes: Vec<Vec<&str>> =
            (0..self.columns.len()).map(|at| self.units_in(at)).collect();
        let mixed = suffixes.iter().any(|units| units.len() > 1);
        let header = |(name, units): (&String, &Vec<&str>)| match units[..] {
            [unit] if !name.ends_with(unit) => format!("{name} ({unit})"),
            _ => name.clone(),
        };
        let headers =
            self.columns.iter().zip(&suffixes).map(header).chain(mixed.then(|| "unit".into()));
        let mut out = line(headers.map(|name| text(&name)));
        for row in &self.rows {
            let unit = mixed.then(|| {
                row.iter().find_map(unit_of).map(|unit| text(&unit.name)).unwrap_or_default()
            });
            out += &line(row.iter().map(field).chain(unit));
        }
        out
    }

    /// The title as a CSV line, for where several tables share a file.
    pub fn csv_title(&self) -> String {
        line(std::iter::once(text(&self.title)))
    }

    fn units_in<'a>(&'a self, column: usize) -> Vec<&'a str> {
        let name = |cell: &'a Cell| match cell {
            Cell::Share(_) | Cell::Change(_) => Some("%"),
            _ => unit_of(cell).map(|unit| unit.name.as_str()),
        };
        let mut names: Vec<&str> = self.column(column).filter_map(name).collect();
        names.dedup();
        names
    }
}

fn unit_of(cell: &Cell) -> Option<&Unit> {
    match cell {
        Cell::Amount(_, unit) | Cell::Measure(_, unit) | Cell::Difference(_, unit) => Some(unit),
        _ => None,
    }
}

fn line(fields: impl Iterator<Item = String>) -> String {
    fields.collect::<Vec<_>>().join(",") + "\n"
}

fn field(cell: &Cell) -> String {
    match cell {
        Cell::Text(name) => text(name),
        Cell::Count(count) => count.to_string(),
        Cell::Amount(value, unit) => units::exact(*value, unit),
        Cell::Measure(value, unit) | Cell::Difference(value, unit) => {
            (value / 10f64.powi(unit.decimals.into())).to_string()
        }
        Cell::Share(share) | Cell::Change(share) => format!("{:.3}", share * 100.0),
        Cell::Missing => String::new(),
    }
}

/// An apostrophe keeps a spreadsheet from running a name as a formula.
fn text(name: &str) -> String {
    let name = super::printable(name);
    let guard = if name.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    // Some locales split at semicolons, which would start a new cell inside a name.
    if name.contains([',', '"', ';']) {
        format!("\"{guard}{}\"", name.replace('"', "\"\""))
    } else {
        format!("{guard}{name}")
    }
}
