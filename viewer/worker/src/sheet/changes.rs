//! The tables of a comparison.

use perfolio_analysis::diff::{DiffRow, Topic, Verdict};
use perfolio_analysis::units;
use perfolio_analysis::view::Change;
use perfolio_bundle::Unit;
use perfolio_formats::tables::Cell as Copied;
use perfolio_viewer_protocol::{Cell, ColumnKind, DiffPage, GetDiff, Need, Table, Tone};

use super::column::text_cell;
use super::{Field, Line, Sheet, Value};
use crate::Answer;
use crate::document::Document;

const HEADLINES: usize = 4;

/// Whether a table is shown beside this profile. Each profile has function tables of its own.
pub(super) fn fits(topic: &Topic, profile: usize) -> bool {
    !matches!(topic, Topic::Functions(at) | Topic::FunctionTotals(at) if *at != profile)
}

fn signed(change: f64, unit: &Unit) -> String {
    format!("{}{}", if change > 0.0 { "+" } else { "" }, units::measure(change, unit))
}

pub(crate) fn change_cell(change: Change, unit: &Unit) -> Cell {
    Cell {
        text: match change.amount {
            None => units::NOT_MEASURED.into(),
            Some(amount) if change.is_shares => format!("{:+.1} pt", amount * 100.0),
            Some(amount) => signed(amount, unit),
        },
        percent: match change.sides {
            [None, Some(_)] => "new".into(),
            [Some(_), None] => "gone".into(),
            _ => change.relative().map(units::change).unwrap_or_default(),
        },
        tone: match change.amount {
            Some(amount) if amount > 0.0 => Tone::Worse,
            Some(amount) if amount < 0.0 => Tone::Better,
            _ => Tone::Plain,
        },
        ..Cell::default()
    }
}

/// A row's change, in no colour when noise explains it.
fn judged_cell(row: &DiffRow, change: Change) -> Cell {
    let cell = change_cell(change, &row.unit);
    let is_noise = row.verdict == Some(Verdict::NoEvidence) && !change.is_shares;
    Cell { tone: if is_noise { Tone::Plain } else { cell.tone }, ..cell }
}

fn line(row: &DiffRow, change: Change, bar: f64) -> Line {
    let [before, after] = change.sides.map(|side| match side {
        Some(share) if change.is_shares => {
            Value::ready(text_cell(units::percent(share)), share, vec![Copied::Share(share)])
        }
        value => value.map_or(Value::Missing, |value| Value::measure(value, &row.unit)),
    });
    let amount = |amount| match change.is_shares {
        true => Copied::Change(amount),
        false => Copied::Measure(amount, row.unit.clone()),
    };
    let copied = vec![
        change.amount.map_or(Copied::Missing, amount),
        change.relative().map_or(Copied::Missing, Copied::Change),
    ];
    let cell = Cell { bar: bar as f32, ..judged_cell(row, change) };
    let change = Value::ready(cell, change.amount.unwrap_or(0.0), copied);
    let verdict = row.verdict.map_or(Value::Missing, verdict);
    Line::new(&row.name, [before, after, change, interval(row), verdict])
}

fn interval(row: &DiffRow) -> Value {
    let Some((low, high)) = row.interval else { return Value::Missing };
    let [from, to] = match row.relative_interval() {
        Some((low, high)) => [low, high].map(units::change),
        None => [low, high].map(|bound| signed(bound, &row.unit)),
    };
    let copied = [low, high].map(|bound| Copied::Measure(bound, row.unit.clone()));
    Value::ready(text_cell(format!("{from} to {to}")), low, copied.into())
}

fn verdict(verdict: Verdict) -> Value {
    let (tone, order) = match verdict {
        Verdict::Slower => (Tone::Worse, 2.0),
        Verdict::Faster => (Tone::Better, 1.0),
        Verdict::NoEvidence | Verdict::Unchanged => (Tone::Plain, 0.0),
    };
    let cell = Cell { tone, ..text_cell(verdict.label().into()) };
    Value::ready(cell, order, vec![Copied::text(verdict.label())])
}

pub(super) fn sheet(document: &Document, table: &Table, topic: &str, normalised: bool) -> Sheet {
    let (diff, profile) = (document.diff(&table.scope.selection), document.profile(&table.scope));
    let mut tables = diff.iter().flat_map(|diff| &diff.tables);
    let found = tables.find(|table| table.topic.key() == topic && fits(&table.topic, profile));
    let rows = found.map_or(&[][..], |table| &table.rows);
    // Changes in different units can share a scale only as ratios.
    let one_unit = rows.windows(2).all(|pair| pair[0].unit == pair[1].unit);
    let size = |row: &DiffRow| {
        let change = row.reading(normalised);
        if one_unit { change.amount } else { change.relative() }.unwrap_or(0.0).abs()
    };
    let largest = rows.iter().map(size).fold(f64::MIN_POSITIVE, f64::max);
    let lines = rows.iter().map(|row| line(row, row.reading(normalised), size(row) / largest));
    let fields = vec![
        Field::name("Name"),
        Field::new("Before", ColumnKind::Number).need(Need::Lesser),
        Field::new("After", ColumnKind::Number).need(Need::Lesser),
        Field::new("Change", ColumnKind::Change),
        Field::new("95% interval", ColumnKind::Range).need(Need::Minor),
        Field::new("Verdict", ColumnKind::Verdict),
    ];
    Sheet::flat(table, fields, lines.collect(), None)
}

fn headline(row: &DiffRow) -> (String, String, Cell) {
    let [before, after] = [row.before, row.after].map(|side| {
        side.map_or(units::NOT_MEASURED.into(), |side| units::measure(side, &row.unit))
    });
    let title = row.verdict.map(Verdict::label).unwrap_or_default().into();
    let change = Cell { title, ..judged_cell(row, row.reading(false)) };
    (row.name.clone(), format!("{before} → {after}"), change)
}

impl Answer for GetDiff {
    fn answer(self, document: &Document) -> DiffPage {
        let diff = document.diff(&self.0.selection);
        let (session, profile) = (document.session(&self.0), document.profile(&self.0));
        let tables = diff.iter().flat_map(|diff| &diff.tables);
        let shown = tables.filter(|table| fits(&table.topic, profile));
        let headlines = diff.iter().flat_map(|diff| diff.headlines(session));
        DiffPage {
            tables: shown.map(|table| (table.topic.key().into(), table.title.clone())).collect(),
            has_flamegraph: !session.profiles().is_empty(),
            headlines: headlines.take(HEADLINES).map(headline).collect(),
            warnings: diff.iter().flat_map(|diff| diff.warnings.clone()).collect(),
            advice: diff.iter().find_map(|diff| diff.advice.clone()),
        }
    }
}
