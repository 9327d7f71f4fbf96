//! Source text and machine code, side by side, with the cost of each line and instruction.

mod focus;
mod instructions;
mod jumps;
mod lines;
mod scroller;

use std::sync::Arc;

use leptos::prelude::*;
use perfolio_bundle::Unit;
use perfolio_viewer_protocol::{
    DataKind, GetCode, GetSource, GetSourceProfile, Key, Listing, Row, Summary, TableId,
};

use self::focus::Focus;
use super::notices;
use crate::state::App;
use crate::widgets::{DataTable, blank};

const PLACE_KEYS: [Key; 5] = [Key::Item, Key::Line, Key::Function, Key::Part, Key::Instruction];

pub(super) fn view(app: App, summary: &Summary) -> AnyView {
    let (has_text, has_code, summary) = (summary.has.sources, summary.has.code, summary.clone());
    app.ask(GetSourceProfile(app.scope.get_untracked()), move |profile| {
        profile.inspect(|profile| app.adjust(&|route| route.set(Key::Profile, profile)));
    });
    let code_answer = app
        .watch(move || has_code.then(|| GetCode(app.scope.get(), app.route.read().code_choice())));
    let code = Memo::new(move |_| code_answer.get().and_then(|page| (*page).clone()).map(Arc::new));
    let awaits_code = Memo::new(move |_| has_code && code_answer.read().is_none());
    let focus = Focus::new(app, code);
    let text = app.watch(move || {
        let path = focus.wanted_file().filter(|_| has_text && !awaits_code.get())?;
        Some(GetSource(app.scope.get(), path))
    });
    let text = Memo::new(move |_| {
        focus.wanted_file()?;
        text.get().and_then(|page| (*page).clone()).map(Arc::new)
    });
    let unit = Memo::new(move |_| {
        let profile = summary.profile(&app.scope.read().profile);
        profile.map_or_else(Unit::count, |profile| profile.unit.clone())
    });

    let side_table = move |label, table, key: Key, selected: Signal<String>| {
        let choose = Callback::new(move |row: Row| app.choose(key, &row.key, &PLACE_KEYS));
        DataTable::side(app, label, Signal::stored(Listing::of(table)))
            .selecting(selected, choose)
            .with_tools()
    };
    let owner = Signal::derive(move || {
        code.get().map(|page| page.listing.function.clone()).unwrap_or_default()
    });
    let path = Signal::derive(move || text.get().map(|page| page.path.clone()).unwrap_or_default());
    let functions =
        has_code.then(|| side_table("Machine code", TableId::MachineCode, Key::Function, owner));
    let files = has_text.then(|| side_table("Source files", TableId::SourceFiles, Key::Item, path));
    let function =
        Signal::derive(move || code.get().map(|page| page.function.clone()).unwrap_or_default());
    let copy = move |table, item: Signal<String>, label| {
        DataTable::side(app, "", Signal::derive(move || Listing::about(table, Some(item.get()))))
            .copy_menu(label)
    };
    let is_blank =
        move || has_code && !awaits_code.get() && code.read().is_none() && text.read().is_none();
    view! {
        {notices(app, DataKind::Profile)}
        <div class="split">
            <aside class="side leading" class:slim=has_code && has_text aria-label="Files">{functions}{files}</aside>
            <div class="listings">
                {move || text.get().map(|page| lines::pane(focus, page, unit.get(), copy(TableId::SourceLines, path, "Copy lines")))}
                {move || code.get().map(|page| instructions::pane(focus, page, unit.get(), path, copy(TableId::Instructions, function, "Copy instructions")))}
                {move || is_blank().then(|| blank("No machine code", "Choose another function, or select more of the run."))}
            </div>
        </div>
    }
    .into_any()
}
