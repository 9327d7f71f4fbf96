//! What surrounds the views.

mod export;
mod header;
mod help;
mod live;
mod messages;
mod pointer;
mod selection;
mod share;
mod start;
mod strip;
mod tabs;

use std::sync::Arc;

use leptos::prelude::*;
use perfolio_viewer_protocol::{Opened, Side};
use web_sys::DragEvent;

use crate::browser;
use crate::state::{App, Dialog, Placement};
use crate::widgets::{note, on_shortcut};

pub(crate) fn page(app: App) -> AnyView {
    mark_body(app);
    shortcuts(app);
    pointer::listen();
    let side = Memo::new(move |_| app.scope.read().side);
    let is_blank = Memo::new(move |_| app.opened.read().is_none());
    let content = move || {
        app.layout.track();
        match app.opened.get_untracked() {
            Some(opened) => workspace(app, &opened, side.get()),
            None => start::view(app),
        }
    };
    let dialog = move || {
        app.dialog.get().map(|dialog| match dialog {
            Dialog::Share => share::view(app),
            Dialog::Help => help::view(app),
        })
    };
    view! {
        <div class="app">{header::view(app, is_blank)}{live::view(app)}{content}</div>
        {messages::view(app)}
        {dialog}
        {drop_target(app)}
    }
    .into_any()
}

fn workspace(app: App, opened: &Opened, side: Side) -> AnyView {
    let summary = Arc::new(
        opened.before.as_ref().filter(|_| side == Side::Before).unwrap_or(&opened.after).clone(),
    );
    let tabs = tabs::Tabs::new(app, &summary, opened.before.is_some());
    let strip = summary.has.times.then(|| strip::view(app));
    let left_out = summary.left_out.clone().map(|text| note(false, text));
    let selection = selection::view(app, summary.clone(), opened.before.is_some(), tabs.current);
    view! {
        {strip}
        <nav class="navigation" aria-label="Views and selection">{tabs.view()}{selection}</nav>
        <main aria-busy=move || (app.busy.get() > 0).to_string()>
            {left_out}
            {move || (tabs.current.get().view)(app, &summary)}
        </main>
    }
    .into_any()
}

/// Scripts wait on `data-state`.
fn mark_body(app: App) {
    let state = Memo::new(move |_| match () {
        () if app.failure.read().is_some() => "error",
        () if app.progress.read().is_some() => "loading",
        () if app.opened.read().is_some() => "ready",
        () => "empty",
    });
    Effect::new(move |_| document().body()?.set_attribute("data-state", state.get()).ok());
    Effect::new(move |_| {
        let title = app.opened.get().map(|opened| format!("{} – Perfolio", opened.after.title));
        document().set_title(title.as_deref().unwrap_or("Perfolio"));
    });
}

fn shortcuts(app: App) {
    on_shortcut(move |key| {
        match key {
            "?" => app.dialog.set(Some(Dialog::Help)),
            "Ctrl+o" => header::pick(Placement::Alone),
            "/" | "Ctrl+f" if browser::find(".search input").is_some() => {
                browser::focus(".search input")
            }
            "u" | "Ctrl+z" => app.undo_transform(),
            "Escape" if app.failure.read_untracked().is_some() => app.failure.set(None),
            "Escape" if app.progress.read_untracked().is_some() => app.cancel_load(),
            _ => return false,
        }
        true
    });
}

fn drop_target(app: App) -> AnyView {
    let hovering = RwSignal::new(false);
    window_event_listener(leptos::ev::dragover, move |event: DragEvent| {
        if event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0)) {
            event.prevent_default();
            hovering.set(true);
        }
    });
    window_event_listener(leptos::ev::dragleave, move |event: DragEvent| {
        hovering.set(hovering.get_untracked() && event.related_target().is_some());
    });
    window_event_listener(leptos::ev::drop, move |event: DragEvent| {
        event.prevent_default();
        hovering.set(false);
        app.open_files(
            browser::files(event.data_transfer().and_then(|data| data.files())),
            Placement::Alone,
        );
    });
    view! {
        <div class="drop" hidden=move || !hovering.get()>
            "Drop one profile to open it, or two to compare them"
        </div>
    }
    .into_any()
}
