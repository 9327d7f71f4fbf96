//! Things that float above the page: menus, dialogs and tooltips.

use leptos::html::{Dialog, Div};
use leptos::prelude::*;
use web_sys::KeyboardEvent;

use super::{Action, Icon, act, icon_button};
use crate::browser::{self, began_in};

/// A button that opens a menu beneath itself.
pub(crate) fn menu_button(
    class: &'static str,
    icon: Icon,
    label: String,
    content: Callback<(), AnyView>,
) -> AnyView {
    let open = RwSignal::new(false);
    let close = act(move || open.set(false));
    view! {
        <div class="menu-anchor">
            <button type="button" class=class title=label.clone()
                aria-expanded=move || open.get().to_string()
                on:click=move |_| open.update(|open| *open = !*open)>
                {icon.view()}
                <span class=if class.contains("square") { "unseen" } else { "label" }>{label.clone()}</span>
            </button>
            {move || open.get().then(|| menu(None, content.run(()), close))}
        </div>
    }
    .into_any()
}

/// An open menu, beneath its anchor or at a point of the window.
pub(crate) fn menu(at: Option<(f64, f64)>, content: AnyView, close: Action) -> AnyView {
    let node = NodeRef::<Div>::new();
    let opener = StoredValue::new_local(document().active_element());
    let outside = window_event_listener(leptos::ev::pointerdown, move |event| {
        if !began_in(&event, ".menu, .menu-anchor:has(.menu)") {
            close.run(());
        }
    });
    on_cleanup(move || outside.remove());
    Effect::new(move |_| {
        if let (Some(node), Some((x, y))) = (node.get(), at) {
            place(&node, x, y, 2.0);
        }
        browser::focus(".menu button, .menu select");
    });
    let finish = move || {
        if let Some(opener) = opener.try_get_value().flatten() {
            let _ = wasm_bindgen::JsCast::unchecked_ref::<web_sys::HtmlElement>(&opener).focus();
        }
        close.try_run(());
    };
    let on_key = move |event: KeyboardEvent| {
        event.stop_propagation();
        match event.key().as_str() {
            "Escape" => finish(),
            _ if began_in(&event, "select") => return,
            "ArrowDown" => browser::focus(".menu button:focus ~ button"),
            "ArrowUp" => browser::focus(".menu button:has(+ :focus, + hr + :focus)"),
            key => match browser::find(&format!(".menu [data-hint='{key}']")) {
                Some(item) if !event.ctrl_key() && !event.meta_key() => item.click(),
                _ => return,
            },
        }
        event.prevent_default();
    };
    view! {
        <div class=if at.is_some() { "menu at-pointer" } else { "menu" } node_ref=node
            on:keydown=on_key
            on:click=move |event| if began_in(&event, "button") { finish() }>
            {content}
        </div>
    }
    .into_any()
}

pub(crate) fn menu_item(label: impl Into<String>, hint: &'static str, action: Action) -> AnyView {
    view! {
        <button type="button" class="item" data-hint=hint on:click=move |_| action.run(())>
            <span class="clip">{label.into()}</span>
            <span class="muted" aria-hidden="true">{hint}</span>
        </button>
    }
    .into_any()
}

pub(crate) fn dialog(title: &'static str, content: AnyView, close: Action) -> AnyView {
    let node = NodeRef::<Dialog>::new();
    Effect::new(move |_| node.get().map(|node| node.show_modal().is_ok()));
    let dismiss = move || drop(node.get_untracked().inspect(|node| node.close()));
    view! {
        <dialog node_ref=node aria-label=title on:close=move |_: web_sys::Event| close.run(())
            on:pointerdown=move |event| if !began_in(&event, "dialog > *") { dismiss() }>
            <header><h2>{title}</h2>{icon_button(Icon::CLOSE, "Close", act(dismiss))}</header>
            <div class="content">{content}</div>
        </dialog>
    }
    .into_any()
}

/// What a tooltip says, and the point of the window that it is about.
#[derive(Clone, PartialEq)]
pub(crate) struct Tip {
    pub(crate) at: (f64, f64),
    pub(crate) title: String,
    pub(crate) rows: Vec<(String, String)>,
}

pub(crate) fn tooltip(tip: Memo<Option<Tip>>) -> AnyView {
    let node = NodeRef::<Div>::new();
    let text = Memo::new(move |_| tip.get().map(|tip| (tip.title, tip.rows)));
    Effect::new(move |_| {
        if let (Some(node), Some((x, y))) = (node.get(), tip.with(|tip| Some(tip.as_ref()?.at))) {
            // The text of this same change may not be in the document yet.
            request_animation_frame(move || place(&node, x, y, 14.0));
        }
    });
    let content = |(title, rows): (String, Vec<(String, String)>)| {
        let row = |(label, value)| view! { <dt>{label}</dt><dd>{value}</dd> };
        view! { <strong>{title}</strong><dl>{rows.into_iter().map(row).collect::<Vec<_>>()}</dl> }
    };
    view! {
        <div class="tooltip" role="tooltip" node_ref=node hidden=move || text.with(Option::is_none)>
            {move || text.get().map(content)}
        </div>
    }
    .into_any()
}

/// A frame around the box of a surface that has this left, top, width and height.
pub(crate) fn outline(around: Memo<Option<(f64, f64, f64, f64)>>) -> AnyView {
    let style = move || {
        let (left, top, width, height) = around.get()?;
        let (width, height) = ((width - 1.0).max(2.0), height - 1.0);
        Some(format!(
            "transform:translate({left:.0}px,{top:.0}px);width:{width:.0}px;height:{height}px"
        ))
    };
    view! { <div class="outline" hidden=move || around.read().is_none() style=style /> }.into_any()
}

/// Puts a box beside a point, inside the window.
fn place(node: &web_sys::HtmlElement, x: f64, y: f64, gap: f64) {
    let (window_width, window_height) = browser::window_size();
    let (width, height) = (f64::from(node.offset_width()), f64::from(node.offset_height()));
    let left = (x + gap).min(window_width - width - 8.0).max(8.0);
    let top = if y + gap + height > window_height - 8.0 { y - gap - height } else { y + gap };
    let _ = node.set_attribute("style", &format!("left:{left:.0}px;top:{:.0}px", top.max(8.0)));
}
