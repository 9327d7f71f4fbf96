//! How much each value varies over repeated runs.

use leptos::prelude::*;
use perfolio_viewer_protocol::{GetSpread, Key, Listing, Summary};

use crate::state::App;
use crate::widgets::{Binding, DataTable, select};

pub(super) fn view(app: App, summary: &Summary) -> AnyView {
    let (titles, mode) =
        (app.watch(move || Some(GetSpread(app.scope.get()))), app.choice(Key::Mode, &[]));
    let title = Memo::new(move |_| {
        let (titles, wanted) = (titles.get().unwrap_or_default(), mode.value.get());
        titles
            .iter()
            .find(|title| **title == wanted)
            .or(titles.first())
            .cloned()
            .unwrap_or_default()
    });
    let picker = move || {
        let options = titles.get()?.iter().map(|title| (title.clone(), title.clone())).collect();
        Some(select("Table", options, Binding { value: title, ..mode }))
    };
    let table = DataTable::main(
        app,
        "Spread",
        app.scope,
        Signal::derive(move || Listing::Spread(title.get())),
    );
    let about = format!(
        "One run’s value, over {} runs. The other views add the runs up.",
        summary.runs.len()
    );
    view! {
        <div class="toolbar">{picker}<span class="muted wide-only">{about}</span>{table.tools()}</div>
        {table.view("table")}
    }
    .into_any()
}
