//! The queries of the tables, and of the views that choose among several.

use std::cell::RefCell;
use std::rc::Rc;

use perfolio_analysis::diff::{Diff, DiffRow, SpreadTable};
use perfolio_analysis::table::Table;
use perfolio_analysis::tables::{Input, Results, difference};
use perfolio_analysis::view::{Colours, Outline};
use perfolio_analysis::{ESTIMATED_STACKS, FunctionRow, PassTable, units};
use perfolio_viewer_protocol::*;

use crate::context::Answer;
use crate::document::Document;
use crate::sheet::{Sheet, copy, difference_cell};

const HEADLINES: usize = 4;

/// The document's remembered results for one scope.
struct Remembered<'a> {
    document: &'a Document,
    scope: &'a Scope,
}

impl Results for Remembered<'_> {
    fn outline(&self, _: &Input, inverted: bool) -> Rc<RefCell<Outline>> {
        self.document.outline(&Graph { scope: self.scope.clone(), inverted })
    }

    fn functions(&self, _: &Input, _: &Outline) -> Rc<Vec<FunctionRow>> {
        self.document.functions(self.scope)
    }

    fn passes(&self, _: &Input, _: bool) -> Rc<PassTable> {
        self.document.passes(self.scope)
    }

    fn spread(&self, _: &Input) -> Rc<Vec<SpreadTable>> {
        self.document.spread(self.scope)
    }

    fn colours(&self, input: &Input) -> Rc<Colours> {
        self.document.colours(self.scope, input.colour_by)
    }

    fn diff(&self, input: &Input) -> Rc<Option<Diff>> {
        self.document.diff(&input.selection)
    }
}

fn with_table<T>(document: &Document, query: &TableQuery, work: impl FnOnce(Table) -> T) -> T {
    let TableQuery { listing, scope, .. } = query;
    let input = Input {
        profile: document.profile(scope),
        transforms: &scope.transforms,
        item: listing.item.as_deref(),
        filter: &query.filter,
        normalised: listing.normalised,
        lazy_threshold: listing.lazy_threshold,
        colour_by: query.colour_by,
        results: &Remembered { document, scope },
        ..Input::new(document.session(scope), scope.selection.clone())
    };
    work(listing.table.make(&input))
}

fn sheet(document: &Document, query: &TableQuery) -> Rc<Sheet> {
    document
        .caches
        .sheets
        .get(query, || with_table(document, query, |table| Sheet::new(&table, query)))
}

impl Answer for GetRows {
    fn answer(self, document: &Document) -> Rows {
        sheet(document, &self.0).page(self.1)
    }
}

impl Answer for FindRow {
    fn answer(self, document: &Document) -> Option<u32> {
        sheet(document, &self.0).find(&self.1)
    }
}

impl Answer for ChooseRow {
    fn answer(self, document: &Document) -> String {
        let (Self(query, wanted), sheet) = (&self, sheet(document, &self.0));
        let is_hidden = !query.filter.is_empty() && sheet.find(wanted).is_none();
        if wanted.is_empty() || is_hidden {
            sheet.first_match(&query.filter).into()
        } else {
            self.1
        }
    }
}

impl Answer for CopyTable {
    fn answer(self, document: &Document) -> Result<String, String> {
        with_table(document, &self.table, |table| copy(table, &self.table, self.as_markdown))
    }
}

impl Answer for GetSpread {
    fn answer(self, document: &Document) -> Vec<(String, String)> {
        let (tables, profile) = (document.spread(&self.0), document.profile(&self.0));
        let shown = tables.iter().filter(|table| table.topic.goes_with(profile));
        shown.map(|table| (table.topic.key().into(), table.title.clone())).collect()
    }
}

impl Answer for GetDiff {
    fn answer(self, document: &Document) -> DiffPage {
        let diff = document.diff(&self.0.selection);
        let (session, profile) = (document.session(&self.0), document.profile(&self.0));
        let tables = diff.iter().flat_map(|diff| &diff.tables);
        let shown = tables.filter(|table| table.topic.goes_with(profile));
        DiffPage {
            summary: diff.iter().map(|diff| diff.summary.as_str()).collect(),
            method: diff.iter().map(|diff| diff.method.as_str()).collect(),
            tables: shown.map(|table| (table.topic.key().into(), table.title.clone())).collect(),
            has_flamegraph: !session.profiles().is_empty(),
            headlines: diff
                .iter()
                .flat_map(Diff::headlines)
                .take(HEADLINES)
                .map(headline)
                .collect(),
            // Every view of a profile has a notice of estimated stacks.
            warnings: (diff.iter().flat_map(|diff| diff.warnings.clone()))
                .filter(|warning| warning != ESTIMATED_STACKS)
                .collect(),
            advice: diff.iter().find_map(|diff| diff.advice.clone()),
        }
    }
}

fn headline(row: &DiffRow) -> (String, String, Cell) {
    let [before, after] = [row.before, row.after].map(|side| {
        side.map_or(units::NOT_MEASURED.into(), |side| units::measure(side, &row.unit))
    });
    let change = Cell {
        title: row.verdict_in_words().unwrap_or_default().into(),
        percent: row.as_change(false).relative_in_words(),
        ..difference(row, false).as_ref().map(difference_cell).unwrap_or_default()
    };
    (row.name.clone(), format!("{before} → {after}"), change)
}
