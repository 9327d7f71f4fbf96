//! The thousands separators that a spreadsheet may put into a number.

use perfolio_bundle::Run;

use crate::error::{Fault, Result, quote};
use crate::reader::output::{RepeatedWarning, UnitConversion};

/// Whether `mark` parts the digits as it would thousands.
pub(crate) fn is_grouped(cell: &str, mark: char) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    cell.split_once(mark).is_some_and(|(first, rest)| {
        (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && is_digits(first)
            && rest.split(mark).all(|group| group.len() == 3 && is_digits(group))
    })
}

/// The cell without its thousands separators, where they can be nothing else.
pub(crate) fn ungrouped(cell: &str) -> String {
    let is_separator = |mark: &char| {
        is_grouped(cell, *mark) && (!matches!(mark, ',' | '.') || cell.matches(*mark).count() > 1)
    };
    match [',', '.', ' ', '\u{a0}', '\u{202f}', '\''].into_iter().find(is_separator) {
        Some(mark) => cell.replace(mark, ""),
        None => cell.to_owned(),
    }
}

/// Whether values in this unit are always whole, so that `800.581` is no fraction.
pub(crate) fn is_whole_unit(unit: &str) -> bool {
    let conversion = UnitConversion::of(unit);
    conversion.keeps_value()
        && matches!(conversion.unit, "count" | "bytes" | "nanoseconds" | "microjoules")
}

/// The error for a number that is ambiguous because of one mark, as `800.581` and `800,581` are.
pub(super) fn ambiguous(what: &str, cell: &str) -> Fault {
    let mark = if cell.contains(',') { "comma" } else { "point" };
    Fault::malformed(format!(
        "the {mark} in {what} {} may mark thousands or decimals; save it with no thousands \
         separator and a decimal point",
        quote(cell)
    ))
}

/// What a table's numbers show of the meaning of the point in one such as `800.581`.
#[derive(Default)]
pub(super) struct PointUse {
    /// Whether a number has a point that can only mark decimals, as in `12.5`.
    marks_decimals: bool,
    /// Whether a number has a decimal comma, or points that can only mark thousands.
    marks_thousands: bool,
    /// The numbers that were read as fractions, but might be thousands.
    doubtful: RepeatedWarning,
}

impl PointUse {
    pub(super) fn observe(&mut self, cell: &str, line: u64) {
        if !is_grouped(cell, '.') {
            self.marks_decimals |= cell.contains('.');
            self.marks_thousands |= cell.contains(',') && !is_grouped(cell, ',');
        } else if cell.matches('.').count() > 1 {
            self.marks_thousands = true;
        } else {
            self.doubtful.add(|| format!("line {line}, {}", quote(cell)));
        }
    }

    /// Where points mark thousands, spreadsheets do not part the cells with commas.
    pub(super) fn conclude(&self, delimiter: char, run: &mut Run) -> Result<()> {
        self.doubtful.refuse_if(
            self.marks_thousands,
            "a point may mark thousands or decimals; save the file with no thousands separator",
        )?;
        if delimiter != ',' && !self.marks_decimals {
            let why = "with the point as a decimal mark, though it may mark thousands";
            self.doubtful.warn(run, "Read", "value", why);
        }
        Ok(())
    }
}
