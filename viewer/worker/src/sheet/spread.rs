//! The tables of the spread of repeated runs.

use perfolio_analysis::diff::{Spread, Topic};
use perfolio_analysis::view::Order;
use perfolio_viewer_protocol::{ColumnKind, GetSpread, Need, Scope, Table};

use super::changes::fits;
use super::{Field, Line, Sheet, Value};
use crate::Answer;
use crate::document::Document;

fn variation(row: &Spread) -> Value {
    row.variation().map_or(Value::Missing, Value::Ratio)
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

pub(super) fn sheet(document: &Document, table: &Table, topic: &str) -> Sheet {
    let (tables, profile) = (document.spread(&table.scope), document.profile(&table.scope));
    let found =
        tables.iter().find(|table| table.topic.key() == topic && fits(&table.topic, profile));
    let mut rows: Vec<_> = found.iter().flat_map(|table| &table.rows).collect();
    rows.order_by(|a, b| b.mean.total_cmp(&a.mean));
    let line = |row: &Spread| {
        let measure = |value| Value::measure(value, &row.unit);
        let [least, most] = [row.values.iter().min(), row.values.iter().max()]
            .map(|value| value.map_or(Value::Missing, |value| measure(*value as f64)));
        Line::new(
            &row.name,
            [measure(row.mean), measure(row.deviation), variation(row), least, most],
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
    fn answer(self, document: &Document) -> Vec<(String, String)> {
        let (tables, profile) = (document.spread(&self.0), document.profile(&self.0));
        let shown = tables.iter().filter(|table| fits(&table.topic, profile));
        shown.map(|table| (table.topic.key().into(), table.title.clone())).collect()
    }
}
