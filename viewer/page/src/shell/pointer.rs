//! What the pointer does anywhere in the page.

use std::cell::RefCell;

use leptos::prelude::window;
use wasm_bindgen::prelude::*;
use web_sys::{Element, MouseEvent};

/// The controls that are meant to be clicked again and again.
const REPEATABLE: &str = ".button, input, label, summary";

pub(super) fn listen() {
    // The first click of a double click may put something else under the pointer.
    let first = RefCell::new(None::<Element>);
    before_all("click", move |event, target| {
        let control = target.closest(REPEATABLE).ok().flatten();
        if event.detail() <= 1 {
            first.replace(control);
        } else if control.is_none() || control != *first.borrow() {
            event.stop_propagation();
        }
    });
    before_all("mouseover", |_, target| name_if_cut(&target));
}

/// Gives a text that does not fit a tooltip with all of it, unless it has one.
fn name_if_cut(element: &Element) {
    const OURS: &str = "data-cut";
    if element.has_attribute(OURS) {
        let _ = element.remove_attribute("title").and(element.remove_attribute(OURS));
    }
    let is_cut = element.scroll_width() > element.client_width()
        && element.matches(".clip, th, td") == Ok(true);
    if is_cut && element.closest("[title]").ok().flatten().is_none() {
        let text = element.text_content().unwrap_or_default();
        let _ = element.set_attribute("title", &text).and(element.set_attribute(OURS, ""));
    }
}

/// Hears an event before its target does, for as long as the page lives.
fn before_all(event: &str, handle: impl Fn(&MouseEvent, Element) + 'static) {
    let listener = Closure::<dyn Fn(MouseEvent)>::new(move |event: MouseEvent| {
        if let Some(target) = event.target().and_then(|target| target.dyn_into().ok()) {
            handle(&event, target);
        }
    });
    let listener = listener.into_js_value();
    let _ =
        window().add_event_listener_with_callback_and_bool(event, listener.unchecked_ref(), true);
}
