//! What the page knows of a recording that goes on. `updates.rs` follows it.

use leptos::prelude::*;

/// How long "the last seconds" are.
pub(crate) const RECENT_SECONDS: u64 = 5;

/// The state of the live view.
#[derive(Clone, Copy)]
pub(crate) struct Live {
    /// Whether the open profile is of a recording that has more to come.
    pub(crate) is_on: RwSignal<bool>,
    pub(crate) is_paused: RwSignal<bool>,
    /// The time range that stands for the last seconds. Choosing another one ends that.
    pub(super) recent: RwSignal<String>,
    /// From the start of an update until its answers are there. Old and new ones must not be drawn together.
    pub(crate) is_updating: RwSignal<bool>,
    /// Notified when the worker's document has been replaced.
    pub(super) document: Trigger,
    pub(super) pointer_moved_ms: StoredValue<f64>,
}

impl Live {
    pub(super) fn new() -> Self {
        let [is_on, is_paused, is_updating] = [false; 3].map(RwSignal::new);
        let pointer_moved_ms = StoredValue::new(0.0);
        window_event_listener(leptos::ev::pointermove, move |_| {
            pointer_moved_ms.set_value(js_sys::Date::now())
        });
        let (recent, document) = (RwSignal::default(), Trigger::new());
        Self { is_on, is_paused, recent, is_updating, document, pointer_moved_ms }
    }
}
