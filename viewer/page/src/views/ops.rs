//! Op histograms, global and per procedure.

use leptos::prelude::*;
use perfolio_analysis::view::short_name;
use perfolio_bundle::GUEST_TIME;
use perfolio_viewer_protocol::{DataKind, Key, Listing, Row, Summary, TableId, ViewId};

use super::notices;
use crate::state::App;
use crate::widgets::{Binding, DataTable, act, chip};

/// Opens the flamegraph of the guest's time from a procedure or an op down.
fn show_host_code(app: App, outermost_first: [Option<String>; 2]) {
    let focus: Vec<String> =
        outermost_first.iter().flatten().map(|name| format!("focus:{name}")).collect();
    let mut keys = vec![(Key::Profile, GUEST_TIME), (Key::Inverted, "")];
    keys.extend(focus.iter().map(|focus| (Key::Transform, focus.as_str())));
    app.show(ViewId::Flame, &keys);
}

pub(super) fn view(app: App, summary: &Summary) -> AnyView {
    let (op, procedure) = (app.setting(Key::Item), app.setting(Key::Procedure));
    let chosen = |binding: Binding| Some(binding.value.get()).filter(|name| !name.is_empty());
    let choose = |binding: Binding| Callback::new(move |row: Row| binding.set.run(row.name));
    let heading = move |binding: Binding, kind: &'static str, all: &'static str| {
        let clear = act(move || binding.set.run(String::new()));
        move || match chosen(binding) {
            Some(name) => chip(kind, short_name(&name), clear),
            None => view! { <span class="muted">{all}</span> }.into_any(),
        }
    };
    let has_time = summary.has.guest_time;
    let class = if has_time { "table timed" } else { "table bars" };
    let with_host_code = move |table: DataTable, focus: Callback<Row, [Option<String>; 2]>| {
        let open = Callback::new(move |row| show_host_code(app, focus.run(row)));
        if has_time { table.opening(Some("Show its host code"), open) } else { table }
    };
    let ops = DataTable::main(
        app,
        "Ops",
        app.scope,
        Signal::derive(move || Listing::about(TableId::Ops, chosen(procedure))),
    )
    .selecting(op.value.into(), choose(op));
    let ops =
        with_host_code(ops, Callback::new(move |row: Row| [chosen(procedure), Some(row.name)]));
    let procedures = summary.has.procedures.then(|| {
        let table = DataTable::side(
            app,
            "Procedures",
            Signal::derive(move || Listing::about(TableId::Procedures, chosen(op))),
        )
        .selecting(procedure.value.into(), choose(procedure));
        let table =
            with_host_code(table, Callback::new(move |row: Row| [Some(row.name), chosen(op)]));
        view! {
            <aside class="side wide" aria-label="Procedures">
                <div class="toolbar">
                    <h2>"Procedures"</h2>
                    {heading(op, "that run", "Click a row for its own ops.")}
                    <span class="spacer" />
                    {table.side_tools()}
                </div>
                {table.view(class)}
            </aside>
        }
    });
    let advice =
        if summary.has.procedures { "Click a row to see which procedures run it." } else { "" };
    view! {
        {notices(app, DataKind::Ops)}
        <div class="split">
            <div class="pane">
                <div class="toolbar">
                    <h2>"Ops"</h2>{heading(procedure, "in", advice)}{ops.tools()}
                </div>
                {ops.view(class)}
            </div>
            {procedures}
        </div>
    }
    .into_any()
}
