//! Which run, program, process or thread took how much, and when.

use leptos::prelude::*;
use perfolio_viewer_protocol::{DataKind, Key, Listing, Route, Row, Summary, TableId, ViewId};

use super::{notices, untransformed, waterfall};
use crate::state::App;
use crate::widgets::{DataTable, segments};

pub(super) fn view(app: App, summary: &Summary) -> AnyView {
    let (has_waterfall, mode) = (summary.has.waterfall, app.choice(Key::Mode, &[Key::Sort]));
    let body = move || {
        let options = [("", "Table"), ("waterfall", "Waterfall")];
        let layouts = has_waterfall.then(|| segments("Layout", &options, mode));
        if !has_waterfall || mode.value.get() != "waterfall" {
            return table(app, layouts);
        }
        view! {
            <div class="toolbar">
                {layouts}
                <span class="muted wide-only">"Click a process for its part of the wall clock."</span>
            </div>
            {notices(app, DataKind::Waterfall)}
            {waterfall::view(app)}
        }
        .into_any()
    };
    body.into_any()
}

fn table(app: App, layouts: Option<AnyView>) -> AnyView {
    let open = move |row: Row| {
        let chosen = Route::parse(&row.key);
        let keys = [Key::Run, Key::Process, Key::Thread].map(|key| (key, chosen.get(key)));
        app.show(ViewId::Flame, &keys);
    };
    let selected =
        Signal::derive(move || Route::of_threads(&app.scope.read().selection).fragment());
    let table = DataTable::main(
        app,
        "Processes",
        app.scope,
        Signal::stored(Listing::of(TableId::ProcessTree)),
    )
    .marking(selected)
    .opening(Some("Show its flamegraph"), Callback::new(open));
    view! {
        <div class="toolbar">
            {layouts}
            <span class="muted wide-only">"Click a row for its flamegraph."</span>
            {table.tools()}
        </div>
        {notices(app, DataKind::Profile)}
        {untransformed(app)}
        {table.view("table")}
    }
    .into_any()
}
