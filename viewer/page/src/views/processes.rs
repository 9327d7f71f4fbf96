//! Which run, program, process or thread took how much, and when.

use leptos::prelude::*;
use perfolio_viewer_protocol::{DataKind, Key, Listing, Route, Row, Summary, TableId, ViewId};

use super::{notices, untransformed};
use crate::state::App;
use crate::widgets::DataTable;

pub(super) fn view(app: App, _: &Summary) -> AnyView {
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
            <span class="muted wide-only">"Click a row for its flamegraph."</span>
            {table.tools()}
        </div>
        {notices(app, DataKind::Profile)}
        {untransformed(app)}
        {table.view("table")}
    }
    .into_any()
}
