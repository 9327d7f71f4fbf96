//! How much each value varies over repeated runs.

use leptos::prelude::*;
use perfolio_viewer_protocol::{DataKind, GetSpread, Key, Listing, Summary, TableId};

use crate::state::App;
use crate::widgets::{Binding, DataTable, select};

pub(super) fn view(app: App, summary: &Summary) -> AnyView {
    let tables = app.watch(move || Some(GetSpread(app.scope.get())));
    let mode = app.choice(Key::Mode, &[]);
    let topic = Memo::new(move |_| {
        let (tables, wanted) = (tables.get().unwrap_or_default(), mode.value.get());
        let found = tables.iter().find(|table| table.0 == wanted).or(tables.first());
        found.map(|table| table.0.clone()).unwrap_or_default()
    });
    let picker =
        move || Some(select("Table", tables.get()?.to_vec(), Binding { value: topic, ..mode }));
    let listing = Signal::derive(move || Listing::about(TableId::Spread, Some(topic.get())));
    let table = DataTable::main(app, "Spread", app.scope, listing);
    let about = format!(
        "One run’s value, over {} runs. The other views add the runs up.",
        summary.run_count
    );
    view! {
        <div class="toolbar">{picker}<span class="muted wide-only">{about}</span>{table.tools()}</div>
        {super::note_when(app, |scope| scope.selection.run.is_some(), "A spread always takes all runs.")}
        {super::notices(app, DataKind::Repeats)}
        {table.view("table")}
    }
    .into_any()
}
