//! The header: what is open, and Open, Compare, Share and Export.

use std::cell::Cell;

use leptos::prelude::*;
use perfolio_viewer_protocol::Opened;
use web_sys::HtmlInputElement;

use crate::browser;
use crate::state::{App, Dialog, Placement};
use crate::widgets::{Icon, act, button, icon_button, logo};

thread_local! {
    /// What the file picker that is open was opened for.
    static PICKING: Cell<Placement> = const { Cell::new(Placement::Alone) };
}

pub(super) fn pick(placement: Placement) {
    PICKING.set(placement);
    browser::find("input[type=file]").inspect(|input| input.click());
}

fn title(opened: &Opened) -> AnyView {
    let (title, facts) = match &opened.before {
        Some(before) if before.title != opened.after.title => {
            (format!("{} → {}", before.title, opened.after.title), String::new())
        }
        Some(before) => (before.title.clone(), "before and after".into()),
        None => (opened.after.title.clone(), opened.after.facts.join(" · ")),
    };
    let (whole, shown) = (title.clone(), if title.is_empty() { "Profile".into() } else { title });
    view! {
        <div class="run">
            <h1 class="clip" title=whole>{shown}</h1>
            <span class="facts clip wide-only">{facts}</span>
        </div>
    }
    .into_any()
}

pub(super) fn view(app: App, is_blank: Memo<bool>) -> AnyView {
    let on_files = move |event: web_sys::Event| {
        let input: HtmlInputElement = event_target(&event);
        app.open_files(browser::files(input.files()), PICKING.replace(Placement::Alone));
        // Choosing the same file again must load it again.
        input.set_value("");
    };
    let actions = move || {
        (!is_blank.get()).then(|| {
            vec![
                button("button quiet", Icon::COMPARE, "Compare", act(|| pick(Placement::Compared))),
                button(
                    "button quiet",
                    Icon::LINK,
                    "Share",
                    act(move || app.dialog.set(Some(Dialog::Share))),
                ),
                super::export::menu(app),
            ]
        })
    };
    let heading = move || {
        app.opened
            .get()
            .map_or_else(|| view! { <span class="spacer" /> }.into_any(), |opened| title(&opened))
    };
    view! {
        <header class="header">
            <div class="brand">{logo()}<span>"Perfolio"</span></div>
            {heading}
            <input type="file" multiple hidden on:change=on_files
                on:cancel=|_: web_sys::Event| PICKING.set(Placement::Alone) />
            {button("button quiet", Icon::OPEN, "Open", act(|| pick(Placement::Alone)))}
            {actions}
            {icon_button(Icon::THEME, "Switch between light and dark", act(move || app.display.switch_theme()))}
            <span class="wide-only">
                {icon_button(Icon::HELP, "Keyboard shortcuts", act(move || app.dialog.set(Some(Dialog::Help))))}
            </span>
        </header>
    }
    .into_any()
}
