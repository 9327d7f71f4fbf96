//! The controls of a recording that goes on.

use leptos::prelude::*;

use crate::state::{App, RECENT_SECONDS};

pub(super) fn view(app: App) -> AnyView {
    let is_paused = app.live.is_paused;
    let bar = move || {
        view! {
            <div class="live" class:paused=is_paused role="group" aria-label="Live view">
                <strong>{move || if is_paused.get() { "Paused" } else { "Live" }}</strong>
                <span class="muted clip">
                    {move || if is_paused.get() { "The recording goes on." } else { "Waits and the times of passes come at the end." }}
                </span>
                <span class="spacer" />
                <button type="button" class="button" aria-pressed=move || app.shows_recent().to_string()
                    on:click=move |_| app.toggle_recent()>
                    {format!("Last {RECENT_SECONDS} s")}
                </button>
                <button type="button" class="button" on:click=move |_| is_paused.update(|it| *it = !*it)>
                    {move || if is_paused.get() { "Resume" } else { "Pause" }}
                </button>
            </div>
        }
    };
    (move || app.live.is_on.get().then(bar)).into_any()
}
