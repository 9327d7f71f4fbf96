//! The flat tables.

use perfolio_analysis::diff::Topic;
use perfolio_analysis::{FunctionRow, OpRow, PhaseRow, units};
use perfolio_bundle::Unit;
use perfolio_viewer_protocol::{ColumnKind, Listing, Need, Table};

use super::{Field, Line, Sheet, Value, changes, processes, spread, trees};
use crate::document::Document;

pub(super) fn make(document: &Document, table: &Table) -> Sheet {
    let (scope, session) = (&table.scope, document.session(&table.scope));
    let neighbours = |name| document.top_down(scope).borrow().tree().neighbours(session, name);
    let all_ops = || session.ops(&scope.selection);
    match &table.listing {
        Listing::Functions => functions(document, table),
        Listing::Callers(name) => calls(document, table, "Called by", &neighbours(name).callers),
        Listing::Callees(name) => calls(document, table, "Calls", &neighbours(name).callees),
        Listing::CallTree { inverted } => trees::call_tree(document, table, *inverted),
        Listing::Passes { nested } => trees::passes(document, table, *nested),
        Listing::Ops(None) => counts(table, "Op", all_ops().ops),
        Listing::Ops(Some(name)) => {
            let procedure = all_ops().procedures.into_iter().find(|row| row.name == *name);
            counts(table, "Op", procedure.map(|row| row.ops).unwrap_or_default())
        }
        Listing::Procedures(Some(op)) => {
            counts(table, "Procedure", all_ops().procedures_running(op))
        }
        Listing::Procedures(None) => {
            let rows = all_ops().procedures.into_iter();
            counts(
                table,
                "Procedure",
                rows.map(|row| OpRow { name: row.name, count: row.total }).collect(),
            )
        }
        Listing::Diff { topic, normalised } => changes::sheet(document, table, topic, *normalised),
        Listing::Spread(topic) => spread::sheet(document, table, topic),
        Listing::Processes => processes::sheet(document, table),
        Listing::Phases => phases(document, table),
        Listing::SourceFiles => source_files(document, table),
    }
}

fn whole(document: &Document, table: &Table) -> Option<u64> {
    Some(document.top_down(&table.scope).borrow().tree().total().all)
}

fn functions(document: &Document, table: &Table) -> Sheet {
    let (unit, whole) = (document.unit(&table.scope), whole(document, table));
    let fields = vec![
        Field::name("Function"),
        Field::share("Self", &unit, whole).warm(),
        Field::share("Total", &unit, whole).need(Need::Lesser),
        Field::percent("Self ±").need(Need::Minor),
        Field::new("Library", ColumnKind::Text).need(Need::Minor),
    ];
    let noise =
        spread::noise(document, &table.scope, Topic::Functions(document.profile(&table.scope)));
    let line = |row: &FunctionRow| {
        Line::new(
            &row.name,
            [row.own.into(), row.total.into(), noise(&row.name), row.module.clone().into()],
        )
    };
    Sheet::flat(table, fields, document.functions(&table.scope).iter().map(line).collect(), Some(1))
}

fn calls(document: &Document, table: &Table, heading: &str, rows: &[FunctionRow]) -> Sheet {
    let total = Field::share("Total", &document.unit(&table.scope), whole(document, table));
    let lines = rows.iter().map(|row| Line::new(&row.name, [row.total.into()])).collect();
    Sheet::flat(table, vec![Field::name(heading), total], lines, Some(1))
}

fn counts(table: &Table, heading: &str, rows: Vec<OpRow>) -> Sheet {
    let count = Field::share("Count", &Unit::count(), Some(rows.iter().map(|row| row.count).sum()));
    let lines = rows.iter().map(|row| Line::new(&row.name, [row.count.into()])).collect();
    Sheet::flat(table, vec![Field::name(heading), count], lines, Some(1))
}

fn phases(document: &Document, table: &Table) -> Sheet {
    let counters = document.session(&table.scope).counters(&table.scope.selection);
    let whole = &counters.whole;
    let mut fields = vec![
        Field::name("Phase"),
        Field::share("Duration", &Unit::nanoseconds(), whole.duration_ns),
    ];
    fields.extend(whole.ratios.iter().map(|ratio| match ratio.is_share {
        true => Field::percent(&ratio.name),
        false => Field::number(&ratio.name, &Unit::count()),
    }));
    fields
        .extend(whole.counters.iter().map(|counter| Field::number(&counter.event, &counter.unit)));
    let line = |phase: &PhaseRow| {
        let ratios = whole.ratios.iter().map(|wanted| {
            let ratio = phase.ratios.iter().find(|ratio| ratio.name == wanted.name);
            ratio.map_or(Value::Missing, |ratio| Value::Ratio(ratio.value))
        });
        let totals = whole.counters.iter().map(|wanted| {
            let counter = phase
                .counters
                .iter()
                .find(|counter| (&counter.event, &counter.unit) == (&wanted.event, &wanted.unit));
            counter.and_then(|counter| counter.total).into()
        });
        Line::new(&phase.name, [phase.duration_ns.into()].into_iter().chain(ratios).chain(totals))
    };
    Sheet::flat(table, fields, counters.phases.iter().map(line).collect(), None)
}

fn source_files(document: &Document, table: &Table) -> Sheet {
    let scope = &table.scope;
    let files = document.session(scope).source_files(
        document.profile(scope),
        &scope.selection,
        &scope.transforms,
    );
    let own = Field::share("Self", &document.unit(scope), whole(document, table)).warm();
    let lines = files.into_iter().map(|file| {
        let line = Line::new(units::file_name(&file.path), [file.own.into()]);
        Line { key: Some(file.path), ..line }
    });
    Sheet::flat(table, vec![Field::name("File"), own], lines.collect(), Some(1))
}
