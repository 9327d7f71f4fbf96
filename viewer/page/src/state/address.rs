//! Keeping the route and the browser's address the same.

use std::time::Duration;

use leptos::prelude::*;
use perfolio_viewer_protocol::{Key, Route};
use wasm_bindgen::JsValue;

use super::App;
use super::source::Source;

/// Browsers refuse, or stall on, an address that changes with every wheel step.
const DEBOUNCE: Duration = Duration::from_millis(200);

const CUT: &str = "this link was cut short before its data, as chat programs do to long ones: ask \
    for a shorter link, or for the file";

impl App {
    /// Changes the route as a step that Back undoes.
    pub(crate) fn go(self, change: &dyn Fn(&mut Route)) {
        if self.unwritten.read_value().is_some() {
            self.write_address(false);
        }
        if self.change_route(change) {
            self.failure.set(None);
            self.write_address(true);
        }
    }

    /// Changes the route in place, and the address once changes have paused.
    pub(crate) fn adjust(self, change: &dyn Fn(&mut Route)) {
        if self.change_route(change) {
            self.cancel_write();
            self.unwritten.set_value(
                set_timeout_with_handle(move || self.write_address(false), DEBOUNCE).ok(),
            );
        }
    }

    fn change_route(self, change: &dyn Fn(&mut Route)) -> bool {
        let mut route = self.route.get_untracked();
        change(&mut route);
        let changed = self.route.with_untracked(|old| *old != route);
        if changed {
            self.route.set(route);
        }
        changed
    }

    fn cancel_write(self) {
        if let Some(timer) = self.unwritten.write_value().take() {
            timer.clear();
        }
    }

    pub(super) fn write_address(self, as_step: bool) {
        self.cancel_write();
        let (Ok(history), source) = (window().history(), self.source()) else { return };
        let address = format!("#{}", self.route.get_untracked().with(&source.keys).fragment());
        let write = |state: &JsValue| match as_step {
            true => history.push_state_with_url(state, "", Some(&address)),
            false => history.replace_state_with_url(state, "", Some(&address)),
        };
        // A browser that cannot keep files in its history still keeps the view.
        let _ = write(&source.to_state()).or_else(|_| write(&JsValue::NULL));
    }

    pub(super) fn follow_address(self) {
        self.read_address();
        window_event_listener(leptos::ev::popstate, move |_| self.read_address());
    }

    fn read_address(self) {
        self.cancel_write();
        self.failure.set(None);
        let fragment = window().location().hash().unwrap_or_default();
        let mut route = Route::parse(&fragment);
        let state = window().history().and_then(|history| history.state()).unwrap_or_default();
        let keys = route.take(&[&Key::SOURCES[..], &[Key::File, Key::Runs, Key::Live]].concat());
        let source = Source::from_history(keys, &state, &self.loader.read_value().visited);
        route.clear(&[Key::Link]);
        if Route::is_cut(&fragment) {
            self.fail_to_open(CUT.into(), false);
        } else {
            self.visit(source, route);
        }
    }
}
