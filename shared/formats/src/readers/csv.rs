//! Tables with a known header, as their tool wrote them or as a spreadsheet saved them again.

use super::log::Prefix;
use crate::decimal::Decimal;
use crate::error::{Fault, Place, Result, quote};
use crate::import::{Head, Tally};
use crate::input::{Input, Line, MAX_LINE_BYTES};

const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];

/// The trimmed cells of a record; `None` while a quote is open.
pub(super) fn cells(record: &str, delimiter: char) -> Option<Vec<String>> {
    let (mut cells, mut cell, mut quoted, mut was_quoted) =
        (Vec::new(), String::new(), false, false);
    let mut characters = record.chars().chain([delimiter]).peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' if quoted && characters.next_if_eq(&'"').is_some() => cell.push('"'),
            // Writers that quote without escaping leave lone quotes inside a cell.
            '"' if quoted
                && characters.peek().is_some_and(|next| *next != delimiter && *next != ' ') =>
            {
                cell.push('"')
            }
            '"' if quoted => quoted = false,
            '"' if !was_quoted && cell.trim().is_empty() => (quoted, was_quoted) = (true, true),
            _ if character == delimiter && !quoted => {
                cells.push(cell.trim().to_owned());
                cell.clear();
                was_quoted = false;
            }
            _ => cell.push(character),
        }
    }
    (!quoted).then_some(cells)
}

/// A header's spelling, whatever its case and whether spaces or underscores join its words.
fn normal(name: &str) -> String {
    name.to_ascii_lowercase().replace([' ', '-'], "_")
}

pub(super) struct Header {
    delimiter: char,
    names: Vec<String>,
    prefix: Prefix,
}

impl Header {
    /// Finds a header that has both of the `marks` among its columns.
    fn parse(line: &str, marks: [&str; 2]) -> Option<Self> {
        let spelled = normal(line.get(..line.len().min(4096))?);
        if !marks.iter().all(|mark| spelled.contains(mark)) {
            return None;
        }
        let delimiter =
            DELIMITERS.into_iter().max_by_key(|delimiter| line.matches(*delimiter).count())?;
        let first = line.split(delimiter).next()?.trim_end();
        let prefix = first
            .rsplit_once(' ')
            .filter(|(_, name)| name.contains('_'))
            .map_or("", |(prefix, _)| prefix);
        let names: Vec<String> =
            cells(&line[prefix.len()..], delimiter)?.iter().map(|name| normal(name)).collect();
        let is_whole = marks.iter().all(|mark| names.iter().any(|name| name == mark));
        is_whole.then(|| Self { delimiter, names, prefix: Prefix::new(prefix) })
    }

    pub(super) fn position(&self, column: &str) -> Option<usize> {
        self.names.iter().position(|name| name == column)
    }
}

pub(super) fn has_header(head: &Head<'_>, marks: [&str; 2]) -> bool {
    head.lines().any(|line| Header::parse(line, marks).is_some())
}

pub(super) struct Row<'a> {
    pub(super) line: Line<'a>,
    pub(super) header: &'a Header,
    /// How many headers stand above it, which is more than one where files were joined.
    pub(super) part: usize,
    pub(super) cells: Vec<String>,
}

impl Row<'_> {
    /// A cell by its column's name; empty if there is none.
    pub(super) fn get(&self, column: &str) -> &str {
        self.header.position(column).and_then(|at| self.cells.get(at)).map_or("", String::as_str)
    }

    /// Whether it has cells beyond its header's, so that they cannot be told apart.
    pub(super) fn is_overlong(&self) -> bool {
        self.cells.iter().skip(self.header.names.len()).any(|cell| !cell.is_empty())
    }
}

/// Hands `visit` the rows below the header, and returns the lines there that are no rows.
pub(super) fn each_row(
    input: &mut Input<'_>,
    marks: [&str; 2],
    visit: &mut dyn FnMut(Row<'_>) -> Result<()>,
) -> Result<Tally> {
    let (mut header, mut part, mut skipped) = (None, 0, Tally::default());
    let (mut record, mut first_line) = (String::new(), 0);
    input.each_line(&mut |line| {
        if record.is_empty()
            && let Some(found) = Header::parse(line.text, marks)
        {
            (header, part) = (Some(found), part + 1);
            return Ok(());
        }
        let Some(header) = &header else { return Ok(()) };
        if record.is_empty() {
            first_line = line.number;
            record.push_str(header.prefix.strip_keeping_blanks(line.text));
        } else {
            record.extend(["\n", line.text]);
        }
        match cells(&record, header.delimiter) {
            None if line.number - first_line < MAX_RECORD_LINES
                && record.len() < MAX_LINE_BYTES =>
            {
                return Ok(());
            }
            None => return Err(unclosed(first_line)),
            Some(cells) => match cells.iter().filter(|cell| !cell.is_empty()).count() {
                0 => {}
                1 if line.text.trim_start().starts_with('#') => {}
                1 => skipped.add_line(line),
                _ => visit(Row { line, header, part, cells })?,
            },
        }
        record.clear();
        Ok(())
    })?;
    if record.is_empty() { Ok(skipped) } else { Err(unclosed(first_line)) }
}

/// How many lines a quoted cell may span.
const MAX_RECORD_LINES: u64 = 200;

fn unclosed(line: u64) -> Fault {
    Fault::malformed("a quote is opened and never closed").at(Place::Line(line))
}

/// A cell's number. One that a spreadsheet has cut down to a few digits is counted in `rounded`.
pub(super) fn number(
    cell: &str,
    column: &str,
    line: Line<'_>,
    rounded: &mut Tally,
) -> Result<Decimal> {
    let cell = &ungrouped(cell);
    if is_grouped(cell, ',') {
        return Err(Fault::malformed(format!(
            "the comma in {column} {} may mark thousands or decimals; save it with no thousands separator and a decimal point",
            quote(cell)
        )));
    }
    if cell.contains("E+") {
        rounded.add(|| format!("line {}, {}", line.number, quote(cell)));
    }
    Decimal::parse(cell).ok_or_else(|| {
        Fault::malformed(format!("{column} is {}, which is not a plain number", quote(cell)))
    })
}

/// Whether `mark` parts the digits as it would thousands.
pub(super) fn is_grouped(cell: &str, mark: char) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    cell.split_once(mark).is_some_and(|(first, rest)| {
        (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && is_digits(first)
            && rest.split(mark).all(|group| group.len() == 3 && is_digits(group))
    })
}

/// The cell without its thousands separators, where they can be nothing else.
pub(super) fn ungrouped(cell: &str) -> String {
    let is_separator = |mark: &char| {
        is_grouped(cell, *mark) && (!matches!(mark, ',' | '.') || cell.matches(*mark).count() > 1)
    };
    match [',', '.', ' ', '\u{a0}', '\u{202f}', '\''].into_iter().find(is_separator) {
        Some(mark) => cell.replace(mark, ""),
        None => cell.to_owned(),
    }
}
