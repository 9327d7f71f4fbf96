//! Tables with a known header, as their tool wrote them or as a spreadsheet saved them again.

mod cells;
mod header;
mod thousands;

use std::marker::PhantomData;

pub(crate) use self::cells::cells;
use self::header::Header;
use self::thousands::{PointUse, ambiguous};
pub(crate) use self::thousands::{is_grouped, is_whole_unit, ungrouped};
use super::{Reader, log};
use crate::decimal::Decimal;
use crate::error::{Fault, Place, Result, quote};
use crate::input::{Input, Line, MAX_LINE_BYTES};
use crate::reader::Head;
use crate::reader::output::{ReaderOutput, RepeatedWarning};

/// How many lines a quoted cell may span.
const MAX_RECORD_LINES: u64 = 200;

/// A format that is a CSV file with a header. [`CsvReader`] makes a [`Reader`] of it.
pub(crate) trait CsvFormat: Default {
    /// As [`Reader::name`].
    const NAME: &str;
    /// Two columns that tell its header from any other line.
    const TELLING_COLUMNS: [&str; 2];

    /// Takes in the next row.
    fn row(&mut self, row: Row<'_>, output: &mut ReaderOutput<'_>) -> Result<()>;

    /// Stores what the rows held.
    fn finish(self, output: &mut ReaderOutput<'_>) -> Result<()>;
}

/// The reader of one [`CsvFormat`].
pub(crate) struct CsvReader<T>(PhantomData<fn() -> T>);

impl<T> CsvReader<T> {
    pub(crate) const NEW: Self = Self(PhantomData);
}

impl<T: CsvFormat> Reader for CsvReader<T> {
    fn name(&self) -> &'static str {
        T::NAME
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.lines().any(|line| Header::parse(line, T::TELLING_COLUMNS).is_some())
    }

    fn is_found_in_logs(&self) -> bool {
        true
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let mut format = T::default();
        each_row(input, T::TELLING_COLUMNS, output, &mut |row, output| format.row(row, output))?;
        format.finish(output)
    }
}

/// One row below a header.
pub(crate) struct Row<'a> {
    pub(crate) line: u64,
    /// How many headers stand above it. There are several where files were put together with `cat`.
    pub(crate) part: usize,
    header: &'a Header,
    cells: &'a [String],
    /// The numbers that a spreadsheet has cut down to a few digits.
    rounded: &'a mut RepeatedWarning,
    points: &'a mut PointUse,
}

impl<'a> Row<'a> {
    /// A cell by its column's name; empty if there is none.
    pub(crate) fn get(&self, column: &str) -> &'a str {
        self.header.position(column).and_then(|at| self.cells.get(at)).map_or("", String::as_str)
    }

    /// The cells that follow a column, up to the last that is not empty.
    pub(crate) fn after(&self, column: &str) -> &'a [String] {
        let first = self.header.position(column).map_or(0, |at| at + 1);
        let end = self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1);
        self.cells.get(first..end).unwrap_or_default()
    }

    /// Whether it has cells beyond its header's, so that they cannot be told apart.
    pub(crate) fn is_overlong(&self) -> bool {
        self.cells.iter().skip(self.header.names.len()).any(|cell| !cell.is_empty())
    }

    /// The number in one of its cells, which an error calls `what`.
    pub(crate) fn number(&mut self, cell: &str, what: &str) -> Result<Decimal> {
        self.points.observe(cell, self.line);
        let cell = &ungrouped(cell);
        if is_grouped(cell, ',') {
            return Err(ambiguous(what, cell));
        }
        if cell.contains("E+") {
            self.rounded.add(|| format!("line {}, {}", self.line, quote(cell)));
        }
        Decimal::parse(cell).ok_or_else(|| {
            Fault::malformed(format!("{what} is {}, which is not a plain number", quote(cell)))
        })
    }

    /// Like [`Row::number`], for a cell that its tool writes without a fraction.
    pub(crate) fn whole_number(&mut self, cell: &str, what: &str) -> Result<Decimal> {
        if is_grouped(&ungrouped(cell), '.') {
            return Err(ambiguous(what, cell));
        }
        self.number(cell, what)
    }
}

/// Hands `visit` the rows below the header, and warns of the lines there that are no rows.
fn each_row(
    input: &mut Input<'_>,
    telling_columns: [&str; 2],
    output: &mut ReaderOutput<'_>,
    visit: &mut dyn FnMut(Row<'_>, &mut ReaderOutput<'_>) -> Result<()>,
) -> Result<()> {
    let (mut header, mut part, mut record) = (None, 0, Record::default());
    let (mut skipped, mut rounded) = (RepeatedWarning::default(), RepeatedWarning::default());
    let mut points = PointUse::default();
    input.each_line(&mut |line| {
        let line = Line { text: &log::plain(line.text), ..line };
        if record.text.is_empty()
            && let Some(found) = Header::parse(line.text, telling_columns)
        {
            (header, part) = (Some(found), part + 1);
            return Ok(());
        }
        let Some(header) = &header else { return Ok(()) };
        let Some(cells) = &record.add(line, header)? else { return Ok(()) };
        match cells.iter().filter(|cell| !cell.is_empty()).count() {
            0 => {}
            1 if line.text.trim_start().starts_with('#') => {}
            1 => skipped.add_line(line),
            _ => {
                let (rounded, points) = (&mut rounded, &mut points);
                visit(Row { line: line.number, part, header, cells, rounded, points }, output)?;
            }
        }
        Ok(())
    })?;
    if !record.text.is_empty() {
        return Err(record.unclosed());
    }
    skipped.warn(&mut output.run, "Skipped", "line", "of other text below the header");
    rounded.warn(&mut output.run, "Read", "value", "that a spreadsheet has rounded");
    header.map_or(Ok(()), |header| points.conclude(header.delimiter, &mut output.run))
}

/// The text of a row so far. A row goes on over several lines while a quote is open.
#[derive(Default)]
struct Record {
    text: String,
    first_line: u64,
}

impl Record {
    /// The record's cells, if this line ends it.
    fn add(&mut self, line: Line<'_>, header: &Header) -> Result<Option<Vec<String>>> {
        if self.text.is_empty() {
            self.first_line = line.number;
            self.text.push_str(header.prefix.strip_keeping_blanks(line.text));
        } else {
            self.text.extend(["\n", line.text]);
        }
        let cells = cells(&self.text, header.delimiter);
        if cells.is_some() {
            self.text.clear();
        } else if line.number - self.first_line >= MAX_RECORD_LINES
            || self.text.len() >= MAX_LINE_BYTES
        {
            return Err(self.unclosed());
        }
        Ok(cells)
    }

    fn unclosed(&self) -> Fault {
        Fault::malformed("a quote is opened and never closed").at(Place::Line(self.first_line))
    }
}
