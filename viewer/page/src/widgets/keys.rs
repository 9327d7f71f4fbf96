//! Keyboard shortcuts.

use leptos::prelude::*;
use web_sys::KeyboardEvent;

use crate::browser::began_in;

/// A key with its modifiers: `f`, `?`, `Ctrl+z`, `Shift+ArrowLeft`. Command counts as Control.
pub(crate) fn key_name(event: &KeyboardEvent) -> String {
    let key = event.key();
    let held = |is_held: bool, name| if is_held { name } else { "" };
    let control = held(event.ctrl_key() || event.meta_key(), "Ctrl+");
    [
        control,
        held(event.alt_key(), "Alt+"),
        held(event.shift_key() && key.len() > 1, "Shift+"),
        &key,
    ]
    .concat()
}

/// Offers `handle` the keys that no control takes, for as long as the current view lives. It says
/// whether it used the key.
pub(crate) fn on_shortcut(handle: impl Fn(&str) -> bool + 'static) {
    let handle: Box<dyn Fn(&str) -> bool> = Box::new(handle);
    let listener = window_event_listener(leptos::ev::keydown, move |event| {
        let key = key_name(&event);
        let taken = event.default_prevented()
            || began_in(&event, "input, select, dialog")
            || (key == "Enter" && began_in(&event, "button"));
        if !taken && handle(&key) {
            event.prevent_default();
        }
    });
    on_cleanup(move || listener.remove());
}
