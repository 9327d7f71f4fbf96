//! Converting other tools' units to Perfolio's.

use crate::decimal::Decimal;
use crate::error::{Fault, Result};

/// How a file's unit becomes one of Perfolio's: `ms` becomes `nanoseconds`, times 10^6.
#[derive(Clone, Copy)]
pub(crate) struct UnitConversion<'a> {
    /// The unit to convert to.
    pub(crate) unit: &'a str,
    exponent: i8,
}

impl<'a> UnitConversion<'a> {
    /// The conversion for a unit as a file spells it. An unknown unit is kept as it is.
    pub(crate) fn of(symbol: &'a str) -> Self {
        let symbol = symbol.trim();
        // A spreadsheet that misreads the encoding turns the micro sign into other characters.
        let ascii =
            symbol.trim_start_matches(|character: char| !character.is_ascii() || character == '?');
        let (unit, exponent) = match (ascii.len() < symbol.len(), ascii) {
            (true, "s") | (false, "us" | "usec" | "microseconds") => ("nanoseconds", 3),
            (true, "J") | (false, "uJ") => ("microjoules", 0),
            (true, _) => (symbol, 0),
            (_, "ns" | "nsec" | "nanoseconds") => ("nanoseconds", 0),
            (_, "ms" | "msec" | "milliseconds") => ("nanoseconds", 6),
            (_, "s" | "sec" | "seconds") => ("nanoseconds", 9),
            (_, "nJ") => ("microjoules", -3),
            (_, "mJ") => ("microjoules", 3),
            (_, "J" | "Joules") => ("microjoules", 6),
            (_, "kJ") => ("microjoules", 9),
            (_, "B" | "bytes") => ("bytes", 0),
            (_, "kB") => ("bytes", 3),
            (_, "MB") => ("bytes", 6),
            (_, "GB") => ("bytes", 9),
            (_, "" | "none") => ("count", 0),
            _ => (symbol, 0),
        };
        Self { unit, exponent }
    }

    /// Whether the file's unit is the one to convert to.
    pub(crate) fn keeps_value(self) -> bool {
        self.exponent == 0
    }

    /// Converts a value. Times become whole nanoseconds. A negative value is an error.
    pub(crate) fn convert(self, value: Decimal) -> Result<Decimal> {
        if value.is_negative() {
            return Err(Fault::malformed("a value is negative"));
        }
        let converted = value.shifted(self.exponent).and_then(|value| {
            let whole = value.scaled(0)?;
            Some(if self.unit == "nanoseconds" { whole.into() } else { value })
        });
        converted
            .ok_or_else(|| Fault::malformed(format!("a value in {} is past 64 bits", self.unit)))
    }
}
