//! Tables: made once, then sorted, filtered, and formatted a screenful at a time.

mod changes;
mod column;
mod listings;
mod nesting;
mod processes;
mod spread;
mod trees;

use std::rc::Rc;

use perfolio_analysis::view::{Order, Pattern};
use perfolio_formats::tables;
use perfolio_viewer_protocol::*;

pub(crate) use self::changes::change_cell;
use self::column::{Field, Value};
pub(crate) use self::trees::pass_key;
use crate::Answer;
use crate::document::Document;

pub(crate) struct Sheet {
    fields: Vec<Field>,
    lines: Vec<Line>,
    /// The order that the lines are in.
    sort: Option<Sort>,
}

/// One row, with its name as its first value.
struct Line {
    /// Needed only where names repeat.
    key: Option<String>,
    colour: Option<u8>,
    branch: Option<Branch>,
    /// In a tree, what its children are asked for by.
    node: u32,
    values: Vec<Value>,
}

impl Line {
    fn new(name: &str, values: impl IntoIterator<Item = Value>) -> Self {
        let values = std::iter::once(Value::Text(name.into())).chain(values).collect();
        Self { key: None, colour: None, branch: None, node: 0, values }
    }

    fn name(&self) -> &str {
        if let Value::Text(name) = &self.values[0] { name } else { "" }
    }

    fn key(&self) -> &str {
        self.key.as_deref().unwrap_or(self.name())
    }
}

/// The position of the field that a table asks to be sorted by, and whether it ascends.
fn wanted_order(table: &Table, fields: &[Field]) -> Option<(usize, bool)> {
    let sort = table.sort.as_ref()?;
    Some((fields.iter().position(|field| field.id() == sort.column)?, sort.ascending))
}

fn sort_lines(lines: &mut [Line], order: Option<(usize, bool)>) {
    if let Some((at, ascending)) = order {
        lines.order_by(|a, b| a.values[at].order(&b.values[at], ascending));
    }
}

impl Sheet {
    /// A sheet whose lines come heaviest first by `sorted_by`, unless the table asks otherwise.
    fn flat(table: &Table, fields: Vec<Field>, lines: Vec<Line>, sorted_by: Option<usize>) -> Self {
        let mut sheet = Self::arranged(table, fields, lines, sorted_by);
        let pattern = Pattern::plain(&table.filter);
        sheet.lines.retain(|line| pattern.matches(line.name()));
        sort_lines(&mut sheet.lines, wanted_order(table, &sheet.fields));
        sheet
    }

    /// A sheet of lines that are already filtered and in order.
    fn arranged(
        table: &Table,
        mut fields: Vec<Field>,
        lines: Vec<Line>,
        sorted_by: Option<usize>,
    ) -> Self {
        for (at, field) in fields.iter_mut().enumerate() {
            field.survey(lines.iter().map(|line| &line.values[at]));
        }
        let order = wanted_order(table, &fields).or(sorted_by.map(|at| (at, false)));
        let sort = order.map(|(at, ascending)| Sort { column: fields[at].id(), ascending });
        Self { fields, lines, sort }
    }

    /// The fields in which something was measured, with their positions.
    fn shown(&self) -> impl Iterator<Item = (usize, &Field)> {
        self.fields.iter().enumerate().filter(|(at, field)| *at == 0 || field.is_measured)
    }

    fn row(&self, line: &Line) -> Row {
        Row {
            key: line.key().into(),
            name: line.name().into(),
            colour: line.colour,
            branch: line.branch,
            cells: self.shown().map(|(at, field)| field.cell(&line.values[at])).collect(),
        }
    }
}

impl Document {
    fn sheet(&self, table: &Table) -> Rc<Sheet> {
        self.caches.sheets.get(table, || listings::make(self, table))
    }
}

impl Answer for GetRows {
    fn answer(self, document: &Document) -> Rows {
        let Self(table, range) = self;
        let sheet = document.sheet(&table);
        let count = sheet.lines.len() as u32;
        // A table that has shrunk beneath the screen still fills it.
        let first = range.start.min(count.saturating_sub(range.len() as u32));
        let lines = sheet.lines.iter().skip(first as usize).take(range.len());
        Rows {
            columns: sheet.shown().map(|(_, field)| field.column()).collect(),
            sort: sheet.sort.clone(),
            count,
            first,
            rows: lines.map(|line| sheet.row(line)).collect(),
        }
    }
}

impl Answer for FindRow {
    fn answer(self, document: &Document) -> Option<u32> {
        document
            .sheet(&self.0)
            .lines
            .iter()
            .position(|line| line.key() == self.1)
            .map(|at| at as u32)
    }
}

impl Answer for CopyTable {
    fn answer(self, document: &Document) -> String {
        let sheet = document.sheet(&self.table);
        let cells = |line: &Line| {
            let mut cells: Vec<_> =
                sheet.shown().flat_map(|(at, field)| field.copied(&line.values[at])).collect();
            cells.extend(line.branch.map(|branch| tables::Cell::Count(branch.depth.into())));
            cells
        };
        let mut columns: Vec<String> =
            sheet.shown().flat_map(|(_, field)| field.headings()).collect();
        columns.extend(sheet.lines.first().and_then(|line| line.branch).map(|_| "Depth".into()));
        let table = tables::Table {
            columns,
            rows: sheet.lines.iter().map(cells).collect(),
            ..Default::default()
        };
        if self.as_markdown { table.markdown() } else { table.csv() }
    }
}
