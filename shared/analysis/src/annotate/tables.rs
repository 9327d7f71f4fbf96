//! An annotation as tables: one for each source file and one for each listing.

use perfolio_bundle::Unit;

use super::brackets;
use super::excerpt::{Shown, excerpt};
use super::lines::FileLines;
use super::listing::Listing;
use super::report::Annotation;
use crate::table::{Column, ColumnType, Table, TableBuilder, Value};
use crate::units;
use crate::view::short_name;

/// Stands for the same inline chain as in the row above.
const DITTO: &str = "\"";
/// Marks the rows of the hottest loop.
const IN_LOOP: &str = "*";
/// A small function may be inlined into hundreds of others.
const MOST_LISTINGS: usize = 5;
/// Rust and C++ libraries inline a dozen calls deep, which no line of text has room for.
const MOST_INLINED_CALLS: usize = 4;
/// A minified file's only line is cut to this many characters.
const LONGEST_LINE: usize = 200;

/// Who reads the tables.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// A person, in a font of fixed width. Jumps are drawn.
    Terminal,
    /// A person, in any font. Jumps have arrows.
    Document,
    /// A program. Every column is there, and no row stands for others.
    Data,
}

/// A table, and the sentences that go above it.
pub struct AnnotationTable {
    /// Its rows.
    pub table: Table<'static>,
    /// What it costs and where to look.
    pub remarks: Vec<String>,
}

impl Annotation {
    /// Each table has about `most_rows` rows around its samples, or all for 0. Unless that is 0,
    /// only the heaviest few listings get a table.
    pub fn tables(&self, layout: Layout, most_rows: usize) -> Vec<AnnotationTable> {
        let files = self.files.iter().map(|file| self.lines_table(file, layout, most_rows));
        let code = self
            .split_listings(most_rows)
            .0
            .iter()
            .map(|listing| self.code_table(listing, layout, most_rows));
        files.chain(code).collect()
    }

    /// All rows of the heaviest listing.
    pub(crate) fn first_code_table(&self) -> Option<Table<'static>> {
        Some(self.code_table(self.listings.first()?, Layout::Data, 0).table)
    }

    /// Tells of the listings that [`Annotation::tables`] leaves out.
    pub fn omission(&self, most_rows: usize) -> Option<String> {
        let omitted = self.split_listings(most_rows).1;
        let weight = omitted.iter().map(|listing| listing.own).reduce(|a, b| a + b)?;
        let listings = units::counted(omitted.len() as u64, "more listing");
        Some(format!("… and {listings} with {}", self.of_whole(weight)))
    }

    fn split_listings(&self, most_rows: usize) -> (&[Listing], &[Listing]) {
        let most = if most_rows == 0 { usize::MAX } else { MOST_LISTINGS };
        self.listings.split_at(self.listings.len().min(most))
    }

    fn lines_table(&self, file: &FileLines, layout: Layout, most_rows: usize) -> AnnotationTable {
        let lines = &file.lines;
        let totals: Vec<u64> = lines.iter().map(|line| line.total).collect();
        let mut grid = Grid::new(excerpt(&totals, None, most_rows), layout, &self.unit);
        let owns: Vec<u64> = lines.iter().map(|line| line.own).collect();
        grid.weights("self", &owns, self.total);
        grid.weights("total", &totals, self.total);
        let width = lines.last().map_or(0, |last| last.number.to_string().len());
        grid.texts("line", |row| match layout {
            Layout::Terminal => Some(format!("{:width$}", lines[row].number)),
            Layout::Document | Layout::Data => Some(lines[row].number.to_string()),
        });
        grid.main_texts("source", "line", |row| match layout {
            Layout::Data => lines[row].text.clone(),
            _ => lines[row].text.replace('\t', "    ").chars().take(LONGEST_LINE).collect(),
        });
        let title = format!("Lines of {} in {}", self.function, file.path);
        AnnotationTable { table: grid.finish(title), remarks: Vec::new() }
    }

    fn code_table(&self, listing: &Listing, layout: Layout, most_rows: usize) -> AnnotationTable {
        let rows = &listing.instructions;
        let weights: Vec<u64> = rows.iter().map(|row| row.own).collect();
        let hottest = listing.hottest_loop.map(|found| found.first..=found.last);
        let favoured = hottest.clone().filter(|rows| rows.contains(&listing.hottest_row));
        let favoured = favoured.unwrap_or(listing.hottest_row..=listing.hottest_row);
        let mut grid = Grid::new(excerpt(&weights, Some(favoured), most_rows), layout, &self.unit);
        let address = |row: usize| format!("{:#x}", rows[row].address);
        let origin = |row: usize| listing.origin(row);

        grid.weights("self", &weights, listing.own);
        grid.texts("loop", |row| hottest.as_ref()?.contains(&row).then(|| IN_LOOP.into()));
        grid.texts("address", |row| Some(address(row)));
        if layout == Layout::Data {
            grid.main_texts("instruction", "instruction", |row| rows[row].text.clone());
            grid.texts("target", |row| rows[row].target.clone());
            grid.texts("jumps to", |row| rows[row].jumps_to.map(address));
            grid.texts("file", |row| origin(row).places[0].file.clone());
            grid.texts("line", |row| origin(row).places[0].line.map(|line| line.to_string()));
            grid.texts("inlined", |row| origin(row).inline_chain(usize::MAX));
        } else {
            let mut jumps = drawn_jumps(listing, layout);
            grid.texts("jumps", |row| Some(std::mem::take(&mut jumps[row])));
            grid.main_texts("instruction", "instruction", |row| match &rows[row].target {
                Some(target) => format!("{} <{}>", rows[row].text, short_name(target)),
                None => rows[row].text.clone(),
            });
            grid.texts("line", |row| origin(row).line());
            let mut above = None;
            grid.texts("inlined", |row| {
                let chain = origin(row).inline_chain(MOST_INLINED_CALLS);
                let is_repeat =
                    above.replace((row + 1, chain.clone())) == Some((row, chain.clone()));
                chain.map(|chain| if is_repeat { DITTO.into() } else { chain })
            });
        }

        let mut title = format!("Instructions of {}", listing.function);
        if listing.function != self.function {
            title += &format!(", into which {} is inlined", self.function);
        }
        let facts = listing.facts(self.whole, &self.unit);
        let remarks = [Some(facts), listing.loop_summary()].into_iter().flatten().collect();
        AnnotationTable { table: grid.finish(title), remarks }
    }
}

fn drawn_jumps(listing: &Listing, layout: Layout) -> Vec<String> {
    let jumps: Vec<_> = listing.instructions.iter().map(|row| row.jumps_to).collect();
    let mut brackets = listing.brackets.clone();
    if layout != Layout::Terminal {
        brackets.iter_mut().for_each(|bracket| bracket.lane = None);
    }
    brackets::as_text(&brackets, &jumps)
}

/// A table that is filled column by column. For a person, a cell with nothing to say stays blank,
/// and a column of such cells is left out.
struct Grid<'a> {
    shown: Vec<Shown>,
    layout: Layout,
    unit: &'a Unit,
    columns: Vec<(String, ColumnType, Vec<Value>)>,
}

impl<'a> Grid<'a> {
    fn new(mut shown: Vec<Shown>, layout: Layout, unit: &'a Unit) -> Self {
        shown.retain(|line| layout != Layout::Data || matches!(line, Shown::Row(_)));
        Self { shown, layout, unit, columns: Vec::new() }
    }

    /// Two columns: a weight, and its share of `whole`.
    fn weights(&mut self, name: &str, weights: &[u64], whole: u64) {
        let (mut amounts, mut shares) = (Vec::new(), Vec::new());
        for line in &self.shown {
            let weight = match line {
                Shown::Row(row) => weights[*row],
                Shown::Gap(rows) => {
                    weights[rows.clone()].iter().copied().fold(0, u64::saturating_add)
                }
            };
            let weight = Some(weight).filter(|weight| *weight > 0 || self.layout == Layout::Data);
            amounts.push(weight.map(|weight| Value::amount(Some(weight), self.unit)));
            shares.push(weight.map(|weight| Value::Share(units::share(weight, whole))));
        }
        self.add(name, ColumnType::Amount(self.unit.clone()), amounts);
        self.add(&format!("{name} %"), ColumnType::Share, shares);
    }

    fn texts(&mut self, name: &str, mut text: impl FnMut(usize) -> Option<String>) {
        let cell = |line: &Shown| match line {
            Shown::Row(row) => text(*row).filter(|text| !text.trim().is_empty()).map(Value::Text),
            Shown::Gap(_) => None,
        };
        self.add(name, ColumnType::Text, self.shown.iter().map(cell).collect());
    }

    /// The column that also tells how many rows are left out. `noun` is what a row is.
    fn main_texts(&mut self, name: &str, noun: &str, text: impl Fn(usize) -> String) {
        let cell = |line: &Shown| match line {
            Shown::Row(row) => Some(Value::Text(text(*row))),
            Shown::Gap(rows) => {
                Some(Value::Text(format!("… {}", units::counted(rows.len() as u64, noun))))
            }
        };
        self.add(name, ColumnType::Text, self.shown.iter().map(cell).collect());
    }

    fn add(&mut self, name: &str, holds: ColumnType, cells: Vec<Option<Value>>) {
        let blank = match self.layout {
            Layout::Data => Value::Missing,
            _ if cells.iter().all(Option::is_none) => return,
            _ => Value::Text(String::new()),
        };
        let cells = cells.into_iter().map(|cell| cell.unwrap_or_else(|| blank.clone()));
        self.columns.push((name.into(), holds, cells.collect()));
    }

    fn finish(self, title: String) -> Table<'static> {
        let mut table = TableBuilder::new(title, self.shown.len(), ().into()).unranked().finish();
        for (name, holds, cells) in self.columns {
            table.add_column(Column::new(&name, &name), holds, move |row| cells[row].clone());
        }
        table
    }
}
