//! Functions as a table or a call tree, with the callers and callees of the chosen one.

use leptos::prelude::*;
use perfolio_viewer_protocol::{
    DataKind, FunctionDetail, GetFunction, Key, Listing, PATH_SEPARATOR, Row, Summary, TableId,
    ViewId,
};

use super::{function_menu, not_here, notices};
use crate::state::App;
use crate::widgets::{DataTable, Icon, act, button, figures, menu_button, on_shortcut, segments};

pub(super) fn view(app: App, summary: &Summary) -> AnyView {
    let (mode, item) = (app.choice(Key::Mode, &[Key::Sort, Key::Open]), app.setting(Key::Item));
    let listing = Memo::new(move |_| match mode.value.get().as_str() {
        "tree" => Listing::of(TableId::CallTree),
        "inverted" => Listing::of(TableId::InvertedCallTree),
        "holders" => Listing::of(TableId::Holders),
        _ => Listing::of(TableId::Functions),
    });
    let table = DataTable::main(app, "Functions", app.scope, listing.into());
    let chosen = table.chosen(item.value.into());
    let answer = app.watch(move || Some(GetFunction(app.scope.get(), chosen.get()?)));
    let detail = Memo::new(move |_| answer.get().and_then(|detail| (*detail).clone()));
    let name =
        Memo::new(move |_| detail.get().map(|detail| detail.function.name).unwrap_or_default());
    let choose = Callback::new(move |row: Row| item.set.run(row.name));
    let open = Callback::new(move |row: Row| function_menu::find_in(app, ViewId::Flame, &row.name));
    let table = table.selecting(name.into(), choose).opening(None, open);
    let is_unnamed = Memo::new(move |_| detail.get().is_some_and(|detail| detail.is_unnamed));
    let neighbours = move |label, table: TableId| {
        let follow = Callback::new(move |row: Row| app.choose(Key::Item, &row.name, &[]));
        DataTable::side(app, label, Signal::derive(move || Listing::about(table, Some(name.get()))))
            .opening(None, follow)
            .with_tools()
    };
    let runs_for_guest =
        Memo::new(move |_| detail.get().is_some_and(|it| it.function.runs_for_guest));
    let guest_code = move || {
        let follow = Callback::new(move |row: Row| {
            let (procedure, op) = row.key.split_once(PATH_SEPARATOR).unwrap_or_default();
            app.show(ViewId::Ops, &[(Key::Procedure, procedure), (Key::Item, op)]);
        });
        let listing = Signal::derive(move || Listing::about(TableId::GuestCode, Some(name.get())));
        DataTable::side(app, "Guest code", listing).opening(None, follow).with_tools()
    };
    on_shortcut(move |key| {
        let Some(FunctionDetail { function, .. }) = detail.get_untracked() else { return false };
        // The key stays with this function, also once that is gone from the table.
        if function_menu::TRANSFORMS.iter().any(|transform| transform.0 == key) {
            item.set.run(function.name.clone());
        }
        function_menu::apply(app, key, &function)
    });
    let is_known = Memo::new(move |_| detail.read().is_some());
    let panel = move || match detail.get() {
        Some(detail) => Some(about(app, detail)),
        None => answer.get().and(chosen.get()).map(|name| not_here(&name)),
    };
    let mut layouts = vec![("", "Table"), ("tree", "Call tree"), ("inverted", "Inverted")];
    if summary.has.heap {
        layouts.push(("holders", "Holders"));
    }
    view! {
        <div class="toolbar">
            {segments("Layout", &layouts, mode)}
            {table.tools()}
        </div>
        {notices(app, DataKind::Profile)}
        <div class="split">
            <div class="pane">{table.view("table")}</div>
            <aside class="side" aria-label="The chosen function">
                {panel}
                {move || runs_for_guest.get().then(guest_code)}
                {move || is_known.get().then(|| {
                    let callers = if is_unnamed.get() { ("Named callers", TableId::Unnamed) } else { ("Callers", TableId::Callers) };
                    vec![neighbours(callers.0, callers.1), neighbours("Callees", TableId::Callees)]
                })}
            </aside>
        </div>
    }
    .into_any()
}

fn about(
    app: App,
    FunctionDetail { function, figures: values, place, .. }: FunctionDetail,
) -> AnyView {
    let (name, title, source) =
        (function.name.clone(), function.name.clone(), function_menu::show_source(app, &function));
    let guest = function_menu::show_guest_code(app, &function);
    let transforms = menu_button(
        "button square",
        Icon::MORE,
        "Transform this function".into(),
        Callback::new(move |()| function_menu::items(app, &function)),
    );
    let find = button(
        "button",
        Icon::FLAME,
        "Find in flamegraph",
        act(move || function_menu::find_in(app, ViewId::Flame, &name)),
    );
    let source = source.map(|show| button("button", Icon::SOURCE, "Source", show));
    let guest = guest.map(|show| button("button", Icon::OPS, "Guest code", show));
    view! {
        <section>
            <div><h2>{title}</h2><p class="muted clip" title=place.clone()>{place.clone()}</p></div>
            {figures("figures", values)}
            <div class="actions">
                {find}
                {source}
                {guest}
                <span class="spacer" />
                {transforms}
            </div>
        </section>
    }
    .into_any()
}
