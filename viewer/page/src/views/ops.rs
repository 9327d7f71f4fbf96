//! Op histograms, global and per procedure.

use leptos::prelude::*;
use perfolio_analysis::view::short_name;
use perfolio_viewer_protocol::{DataKind, Key, Listing, Row, Summary, TableId};

use super::notices;
use crate::state::App;
use crate::widgets::{Binding, DataTable, act, chip};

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
    let ops = DataTable::main(
        app,
        "Ops",
        app.scope,
        Signal::derive(move || Listing::about(TableId::Ops, chosen(procedure))),
    )
    .selecting(op.value.into(), choose(op));
    let procedures = summary.has.procedures.then(|| {
        let table = DataTable::side(
            app,
            "Procedures",
            Signal::derive(move || Listing::about(TableId::Procedures, chosen(op))),
        )
        .selecting(procedure.value.into(), choose(procedure));
        view! {
            <aside class="side wide" aria-label="Procedures">
                <div class="toolbar">
                    <h2>"Procedures"</h2>
                    {heading(op, "that run", "Click one for its own histogram.")}
                    <span class="spacer" />
                    {table.copy_menu()}
                </div>
                {table.view("table bars")}
            </aside>
        }
    });
    let advice =
        if summary.has.procedures { "Click one to see which procedures run it." } else { "" };
    view! {
        {notices(app, DataKind::Ops)}
        <div class="split">
            <div class="pane">
                <div class="toolbar">
                    <h2>"Ops"</h2>{heading(procedure, "in", advice)}{ops.tools()}
                </div>
                {ops.view("table bars")}
            </div>
            {procedures}
        </div>
    }
    .into_any()
}
