//! Tables with a known header, as their tool wrote them or as a spreadsheet saved them again.

mod cells;
mod header;
mod thousands;

use std::marker::PhantomData;

pub(super) use self::cells::cells;
use self::header::Header;
pub(super) use self::thousands::{is_grouped, ungrouped};
use super::{Reader, log};
use crate::decimal::Decimal;
use crate::error::{Fault, Place, Result, quote};
use crate::import::{Head, Tally, Target};
use crate::input::{Input, Line, MAX_LINE_BYTES};

/// How many lines a quoted cell may span.
const MAX_RECORD_LINES: u64 = 200;

/// What one format makes of its rows.
pub(super) trait Table: Default {
    /// As [`Reader::name`].
    const NAME: &str;
    /// Two columns that tell its header from any other line.
    const MARKS: [&str; 2];

    fn row(&mut self, row: Row<'_>, target: &mut Target<'_>) -> Result<()>;

    fn finish(self, target: &mut Target<'_>) -> Result<()>;
}

/// The reader of one kind of [`Table`].
pub(super) struct Csv<T>(PhantomData<fn() -> T>);

impl<T> Csv<T> {
    pub(super) const READER: Self = Self(PhantomData);
}

impl<T: Table> Reader for Csv<T> {
    fn name(&self) -> &'static str {
        T::NAME
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.lines().any(|line| Header::parse(line, T::MARKS).is_some())
    }

    fn is_found_in_logs(&self) -> bool {
        true
    }

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()> {
        let mut table = T::default();
        each_row(input, T::MARKS, target, &mut |row, target| table.row(row, target))?;
        table.finish(target)
    }
}

pub(super) struct Row<'a> {
    pub(super) line: u64,
    /// How many headers stand above it, which is more than one where files were joined.
    pub(super) part: usize,
    header: &'a Header,
    cells: &'a [String],
    /// The numbers that a spreadsheet has cut down to a few digits.
    rounded: &'a mut Tally,
}

impl<'a> Row<'a> {
    /// A cell by its column's name; empty if there is none.
    pub(super) fn get(&self, column: &str) -> &'a str {
        self.header.position(column).and_then(|at| self.cells.get(at)).map_or("", String::as_str)
    }

    /// The cells that follow a column, up to the last that is not empty.
    pub(super) fn after(&self, column: &str) -> &'a [String] {
        let first = self.header.position(column).map_or(0, |at| at + 1);
        let end = self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1);
        self.cells.get(first..end).unwrap_or_default()
    }

    /// Whether it has cells beyond its header's, so that they cannot be told apart.
    pub(super) fn is_overlong(&self) -> bool {
        self.cells.iter().skip(self.header.names.len()).any(|cell| !cell.is_empty())
    }

    /// The number in one of its cells, which an error calls `what`.
    pub(super) fn number(&mut self, cell: &str, what: &str) -> Result<Decimal> {
        let cell = &ungrouped(cell);
        if is_grouped(cell, ',') {
            return Err(Fault::malformed(format!(
                "the comma in {what} {} may mark thousands or decimals; save it with no thousands \
                 separator and a decimal point",
                quote(cell)
            )));
        }
        if cell.contains("E+") {
            self.rounded.add(|| format!("line {}, {}", self.line, quote(cell)));
        }
        Decimal::parse(cell).ok_or_else(|| {
            Fault::malformed(format!("{what} is {}, which is not a plain number", quote(cell)))
        })
    }
}

/// Hands `visit` the rows below the header, and warns of the lines there that are no rows.
fn each_row(
    input: &mut Input<'_>,
    marks: [&str; 2],
    target: &mut Target<'_>,
    visit: &mut dyn FnMut(Row<'_>, &mut Target<'_>) -> Result<()>,
) -> Result<()> {
    let (mut header, mut part, mut record) = (None, 0, Record::default());
    let (mut skipped, mut rounded) = (Tally::default(), Tally::default());
    input.each_line(&mut |line| {
        let line = Line { text: &log::plain(line.text), ..line };
        if record.text.is_empty()
            && let Some(found) = Header::parse(line.text, marks)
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
            _ => visit(
                Row { line: line.number, part, header, cells, rounded: &mut rounded },
                target,
            )?,
        }
        Ok(())
    })?;
    if !record.text.is_empty() {
        return Err(record.unclosed());
    }
    skipped.warn(&mut target.run, "Skipped", "line", "of other text below the header");
    rounded.warn(&mut target.run, "Read", "value", "that a spreadsheet has rounded");
    Ok(())
}

/// The lines of a record whose quote is still open.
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
