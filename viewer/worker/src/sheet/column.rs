//! A table's columns, and how each turns a value into text.

use std::cmp::Ordering;

use perfolio_analysis::units;
use perfolio_analysis::view::short_name;
use perfolio_bundle::Unit;
use perfolio_formats::tables;
use perfolio_viewer_protocol::{Cell, Column, ColumnKind, Need, Tone};

pub(super) enum Value {
    Missing,
    Text(String),
    Stored(u64),
    Ratio(f64),
    /// A value whose text does not follow from its column.
    Ready(Box<Ready>),
}

pub(super) struct Ready {
    cell: Cell,
    order: f64,
    copied: Vec<tables::Cell>,
}

pub(super) fn text_cell(text: String) -> Cell {
    Cell { text, ..Cell::default() }
}

impl From<u64> for Value {
    fn from(value: u64) -> Self {
        Self::Stored(value)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

impl Value {
    pub(super) fn ready(cell: Cell, order: f64, copied: Vec<tables::Cell>) -> Self {
        Self::Ready(Box::new(Ready { cell, order, copied }))
    }

    pub(super) fn measure(value: f64, unit: &Unit) -> Self {
        let copied = vec![tables::Cell::Measure(value, unit.clone())];
        Self::ready(text_cell(units::measure(value, unit)), value, copied)
    }

    /// What was not measured comes last in both directions.
    pub(super) fn order(&self, other: &Self, ascending: bool) -> Ordering {
        let order = match (self, other) {
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Stored(a), Self::Stored(b)) => a.cmp(b),
            (Self::Ratio(a), Self::Ratio(b)) => a.total_cmp(b),
            (Self::Ready(a), Self::Ready(b)) => a.order.total_cmp(&b.order),
            _ => return matches!(self, Self::Missing).cmp(&matches!(other, Self::Missing)),
        };
        if ascending { order } else { order.reverse() }
    }
}

pub(super) struct Field {
    label: String,
    kind: ColumnKind,
    need: Need,
    unit: Unit,
    tone: Tone,
    /// What percentages are of.
    whole: Option<u64>,
    /// The value that fills a bar.
    largest: u64,
    pub(super) is_measured: bool,
}

impl Field {
    pub(super) fn new(label: &str, kind: ColumnKind) -> Self {
        let (label, unit, tone) = (label.into(), Unit::count(), Tone::Plain);
        Self {
            label,
            kind,
            need: Need::Always,
            unit,
            tone,
            whole: None,
            largest: 0,
            is_measured: true,
        }
    }

    pub(super) fn name(label: &str) -> Self {
        Self::new(label, ColumnKind::Name)
    }

    pub(super) fn number(label: &str, unit: &Unit) -> Self {
        Self { unit: unit.clone(), ..Self::new(label, ColumnKind::Number) }
    }

    pub(super) fn share(label: &str, unit: &Unit, whole: Option<u64>) -> Self {
        Self { kind: ColumnKind::Share, whole, ..Self::number(label, unit) }
    }

    /// A column of ratios that are shown as percentages.
    pub(super) fn percent(label: &str) -> Self {
        Self { whole: Some(1), ..Self::new(label, ColumnKind::Number) }
    }

    pub(super) fn warm(self) -> Self {
        Self { tone: Tone::Warm, ..self }
    }

    pub(super) fn need(self, need: Need) -> Self {
        Self { need, ..self }
    }

    pub(super) fn survey<'a>(&mut self, values: impl ExactSizeIterator<Item = &'a Value>) {
        self.is_measured = values.len() == 0;
        for value in values {
            self.is_measured |= !matches!(value, Value::Missing);
            if let Value::Stored(value) = value {
                self.largest = self.largest.max(*value);
            }
        }
    }

    /// What an address calls it: the words of its label, in lower case and joined by `-`.
    pub(super) fn id(&self) -> String {
        let label = if self.kind == ColumnKind::Name { "name" } else { &self.label };
        let label = label.to_lowercase().replace('±', "spread");
        let words = label.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join("-")
    }

    pub(super) fn column(&self) -> Column {
        let with_unit = self.kind == ColumnKind::Share
            && units::amount_with_unit(0, &self.unit) != units::amount(0, &self.unit);
        let label = if with_unit {
            format!("{} ({})", self.label, self.unit.name)
        } else {
            self.label.clone()
        };
        Column { id: self.id(), label, kind: self.kind, need: self.need }
    }

    pub(super) fn cell(&self, value: &Value) -> Cell {
        match value {
            Value::Missing if self.kind == ColumnKind::Text => Cell::default(),
            Value::Missing => text_cell(units::NOT_MEASURED.into()),
            Value::Text(text) => Cell { title: text.clone(), ..text_cell(short_name(text)) },
            Value::Ratio(share) if self.whole.is_some() => text_cell(units::percent(*share)),
            Value::Ratio(ratio) => text_cell(units::three_digits(*ratio)),
            Value::Ready(ready) => ready.cell.clone(),
            &Value::Stored(value) => Cell {
                text: units::amount(value, &self.unit),
                title: format!("{} {}", units::exact(value, &self.unit), self.unit.name),
                percent: self
                    .whole
                    .map(|whole| units::percent(units::share(value, whole)))
                    .unwrap_or_default(),
                bar: units::share(value, self.largest) as f32,
                stretches: Vec::new(),
                tone: self.tone,
            },
        }
    }

    fn has_two_parts(&self) -> bool {
        match self.kind {
            ColumnKind::Share => self.whole.is_some(),
            kind => matches!(kind, ColumnKind::Change | ColumnKind::Range | ColumnKind::Time),
        }
    }

    /// Its columns in a copy of the table.
    pub(super) fn headings(&self) -> Vec<String> {
        let label = &self.label;
        match self.kind {
            ColumnKind::Range => vec![format!("{label} low"), format!("{label} high")],
            ColumnKind::Time => vec!["From".into(), "To".into()],
            _ if self.has_two_parts() => vec![label.clone(), format!("{label} %")],
            _ => vec![label.clone()],
        }
    }

    /// One cell per heading.
    pub(super) fn copied(&self, value: &Value) -> Vec<tables::Cell> {
        let mut cells = match value {
            Value::Missing => Vec::new(),
            Value::Text(text) => vec![tables::Cell::text(text)],
            Value::Ratio(share) if self.whole.is_some() => vec![tables::Cell::Share(*share)],
            Value::Ratio(ratio) => vec![tables::Cell::Measure(*ratio, Unit::count())],
            Value::Ready(ready) => ready.copied.clone(),
            &Value::Stored(value) => {
                vec![
                    tables::Cell::amount(value, &self.unit),
                    tables::Cell::share(value, self.whole.unwrap_or(0)),
                ]
            }
        };
        cells.resize(1 + usize::from(self.has_two_parts()), tables::Cell::Missing);
        cells
    }
}
