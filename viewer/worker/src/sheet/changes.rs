//! The tables of a comparison, and of the spread of repeated runs.

use perfolio_analysis::diff::{DiffRow, Spread, Topic, Verdict};
use perfolio_analysis::units;
use perfolio_bundle::Unit;
use perfolio_formats::tables::Cell as Copied;
use perfolio_viewer_protocol::*;

use super::column::Ready;
use super::{Field, Line, Sheet, Value};
use crate::Answer;
use crate::document::Document;

const HEADLINES: usize = 4;

pub(crate) fn signed(change: f64, unit: &Unit) -> String {
    format!("{}{}", if change > 0.0 { "+" } else { "" }, units::measure(change, unit))
}

fn ready(text: String, order: f64, copied: Vec<Copied>) -> Value {
    Value::Ready(Box::new(Ready { cell: Cell { text, ..Cell::default() }, order, copied }))
}

fn measure(value: f64, unit: &Unit) -> Value {
    ready(units::measure(value, unit), value, vec![Copied::Measure(value, unit.clone())])
}

/// A row as amounts, or as shares of its table's whole.
struct Reading<'a> {
    row: &'a DiffRow,
    as_shares: bool,
    sides: [Option<f64>; 2],
    change: Option<f64>,
}

impl<'a> Reading<'a> {
    fn new(row: &'a DiffRow, normalised: bool) -> Self {
        let amounts =
            Self { row, as_shares: false, sides: [row.before, row.after], change: row.change };
        match row.shares {
            [Some(before), Some(after)] if normalised => Self {
                as_shares: true,
                sides: [row.before.map(|_| before), row.after.map(|_| after)],
                change: Some(after - before),
                ..amounts
            },
            _ => amounts,
        }
    }

    fn relative(&self) -> Option<f64> {
        Some(self.change? / self.sides[0].filter(|before| *before > 0.0)?)
    }

    fn side(&self, side: usize) -> Value {
        match self.sides[side] {
            Some(share) if self.as_shares => {
                ready(units::percent(share), share, vec![Copied::Share(share)])
            }
            value => value.map_or(Value::Missing, |value| measure(value, &self.row.unit)),
        }
    }

    fn cell(&self) -> Cell {
        let change = self.change.unwrap_or(0.0);
        Cell {
            text: match self.change {
                None => units::NOT_MEASURED.into(),
                Some(change) if self.as_shares => format!("{:+.1} pt", change * 100.0),
                Some(change) => signed(change, &self.row.unit),
            },
            percent: match self.sides {
                [None, Some(_)] => "new".into(),
                [Some(_), None] => "gone".into(),
                _ => self.relative().map(units::change).unwrap_or_default(),
            },
            tone: match self.row.verdict {
                Some(Verdict::NoEvidence) if !self.as_shares => Tone::Plain,
                _ if change > 0.0 => Tone::Worse,
                _ if change < 0.0 => Tone::Better,
                _ => Tone::Plain,
            },
            ..Cell::default()
        }
    }

    fn change(&self, bar: f64) -> Value {
        let amount = |change| {
            if self.as_shares {
                Copied::Change(change)
            } else {
                Copied::Measure(change, self.row.unit.clone())
            }
        };
        let copied = vec![
            self.change.map_or(Copied::Missing, amount),
            self.relative().map_or(Copied::Missing, Copied::Change),
        ];
        let cell = Cell { bar: bar as f32, ..self.cell() };
        Value::Ready(Box::new(Ready { cell, order: self.change.unwrap_or(0.0), copied }))
    }
}

fn interval(row: &DiffRow) -> Value {
    let Some((low, high)) = row.interval else { return Value::Missing };
    let bound = |change: f64| match row.before.filter(|before| *before > 0.0) {
        Some(before) => units::change(change / before),
        None => signed(change, &row.unit),
    };
    let copied = [low, high].map(|bound| Copied::Measure(bound, row.unit.clone()));
    ready(format!("{} to {}", bound(low), bound(high)), low, copied.into())
}

fn verdict(verdict: Verdict) -> Value {
    let (tone, order) = match verdict {
        Verdict::Slower => (Tone::Worse, 2.0),
        Verdict::Faster => (Tone::Better, 1.0),
        Verdict::NoEvidence | Verdict::Unchanged => (Tone::Plain, 0.0),
    };
    let cell = Cell { text: verdict.label().into(), tone, ..Cell::default() };
    Value::Ready(Box::new(Ready { cell, order, copied: vec![Copied::text(verdict.label())] }))
}

pub(super) fn diff(document: &Document, table: &Table, title: &str, normalised: bool) -> Sheet {
    let diff = document.diff(&table.scope.selection);
    let found = diff.iter().flat_map(|diff| &diff.tables).find(|table| table.title == title);
    let rows: Vec<_> = found
        .iter()
        .flat_map(|table| &table.rows)
        .map(|row| Reading::new(row, normalised))
        .collect();
    // Changes in different units can share a scale only as ratios.
    let one_unit = rows.windows(2).all(|pair| pair[0].row.unit == pair[1].row.unit);
    let size =
        |row: &Reading| if one_unit { row.change } else { row.relative() }.unwrap_or(0.0).abs();
    let largest = rows.iter().map(size).fold(f64::MIN_POSITIVE, f64::max);
    let line = |reading: &Reading| {
        let (row, change) = (reading.row, reading.change(size(reading) / largest));
        let verdict = row.verdict.map_or(Value::Missing, verdict);
        Line::new(&row.name, [reading.side(0), reading.side(1), change, interval(row), verdict])
    };
    let fields = vec![
        Field::name("Name"),
        Field::new("Before", ColumnKind::Number).need(Need::Lesser),
        Field::new("After", ColumnKind::Number).need(Need::Lesser),
        Field::new("Change", ColumnKind::Change),
        Field::new("95% interval", ColumnKind::Range).need(Need::Minor),
        Field::new("Verdict", ColumnKind::Verdict),
    ];
    Sheet::flat(table, fields, rows.iter().map(line).collect(), None)
}

impl Answer for GetDiff {
    fn answer(self, document: &Document) -> DiffPage {
        let diff = document.diff(&self.0.selection);
        let tables = || diff.iter().flat_map(|diff| &diff.tables);
        let headline = |row: &DiffRow| {
            let side = |value: Option<f64>| {
                value.map_or(units::NOT_MEASURED.into(), |value| units::measure(value, &row.unit))
            };
            let title = row.verdict.map(Verdict::label).unwrap_or_default().into();
            (
                row.name.clone(),
                format!("{} → {}", side(row.before), side(row.after)),
                Cell { title, ..Reading::new(row, false).cell() },
            )
        };
        let totals =
            tables().filter(|table| table.topic == Topic::Totals).flat_map(|table| &table.rows);
        let (session, profile) = (document.session(&self.0), document.profile(&self.0));
        let mut totals: Vec<&DiffRow> = totals.collect();
        // The rows that are not profiles are the wall time, whose name is shortest, and its phases.
        let is_profile = |row: &DiffRow| session.profile_named(&row.name);
        let wall = totals
            .iter()
            .copied()
            .filter(|row| is_profile(row).is_none())
            .min_by_key(|row| row.name.len());
        totals = (0..session.profiles().len())
            .filter_map(|at| totals.iter().copied().find(|row| is_profile(row) == Some(at)))
            .collect();
        let is_shown = |topic: &Topic| !matches!(topic, Topic::Functions(at) | Topic::FunctionTotals(at) if *at != profile);
        DiffPage {
            tables: tables()
                .filter(|table| is_shown(&table.topic))
                .map(|table| table.title.clone())
                .collect(),
            has_flamegraph: !document.session(&self.0).profiles().is_empty(),
            headlines: wall.into_iter().chain(totals).take(HEADLINES).map(headline).collect(),
            warnings: diff.iter().flat_map(|diff| diff.warnings.clone()).collect(),
            advice: diff.iter().find_map(|diff| diff.advice.clone()),
        }
    }
}

fn variation(row: &Spread) -> Value {
    if row.mean > 0.0 { Value::Ratio(row.deviation / row.mean) } else { Value::Missing }
}

/// By name, the standard deviation over repeats as a share of the mean, where the scope has repeats.
pub(super) fn noise(
    document: &Document,
    scope: &Scope,
    topic: Topic,
) -> impl Fn(&str) -> Value + use<> {
    let applies = scope.selection.run.is_none() && scope.transforms.is_empty();
    let tables = if applies { document.spread(scope) } else { Default::default() };
    move |name| {
        let rows =
            tables.iter().find(|table| table.topic == topic).map_or(&[][..], |table| &table.rows);
        rows.binary_search_by(|row| row.name.as_str().cmp(name))
            .map_or(Value::Missing, |at| variation(&rows[at]))
    }
}

pub(super) fn spread(document: &Document, table: &Table, title: &str) -> Sheet {
    let tables = document.spread(&table.scope);
    let mut rows: Vec<_> =
        tables.iter().filter(|table| table.title == title).flat_map(|table| &table.rows).collect();
    rows.sort_by(|a, b| b.mean.total_cmp(&a.mean));
    let line = |row: &Spread| {
        let stored = |value: Option<&u64>| {
            value.map_or(Value::Missing, |value| measure(*value as f64, &row.unit))
        };
        let (least, most) = (stored(row.values.iter().min()), stored(row.values.iter().max()));
        Line::new(
            &row.name,
            [
                measure(row.mean, &row.unit),
                measure(row.deviation, &row.unit),
                variation(row),
                least,
                most,
            ],
        )
    };
    let fields = vec![
        Field::name("Name"),
        Field::new("Mean", ColumnKind::Number),
        Field::new("Deviation", ColumnKind::Number).need(Need::Lesser),
        Field::percent("± of mean"),
        Field::new("Least", ColumnKind::Number).need(Need::Lesser),
        Field::new("Most", ColumnKind::Number).need(Need::Lesser),
    ];
    Sheet::flat(table, fields, rows.into_iter().map(line).collect(), Some(1))
}

impl Answer for GetSpread {
    fn answer(self, document: &Document) -> Vec<String> {
        document.spread(&self.0).iter().map(|table| table.title.clone()).collect()
    }
}
