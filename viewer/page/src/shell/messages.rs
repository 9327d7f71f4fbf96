//! Progress, errors and brief confirmations.

use leptos::prelude::*;
use perfolio_analysis::units;

use crate::state::{App, Failure, Progress};
use crate::widgets::{Icon, act, icon_button, prose};

fn stage(progress: Progress) -> (String, f64) {
    match progress.total_bytes {
        None => ("Downloading".into(), 0.0),
        Some(total) if progress.read_bytes >= total => ("Analysing".into(), 1.0),
        Some(total) => {
            let [read, all] = [progress.read_bytes, total].map(|bytes| units::bytes(bytes as u64));
            (format!("{read} of {all}"), progress.read_bytes / total)
        }
    }
}

fn progress(app: App) -> AnyView {
    let stage = Memo::new(move |_| app.progress.get().map(stage).unwrap_or_default());
    let percent = move || format!("{:.0}", stage.read().1 * 100.0);
    view! {
        <div class="message progress">
            <div class="body">
                <strong class="clip">
                    {move || app.progress.get().map(|progress| format!("Opening {}", progress.name))}
                </strong>
                <span class="meter" role="progressbar" aria-label="Loading" aria-valuenow=percent>
                    <span style=move || format!("width:{}%", percent()) />
                </span>
                <span class="muted number">{move || stage.get().0}</span>
            </div>
            <button type="button" class="button" on:click=move |_| app.cancel_load()>
                "Cancel"
            </button>
        </div>
    }
    .into_any()
}

pub(super) fn view(app: App) -> AnyView {
    let is_loading = Memo::new(move |_| app.progress.read().is_some());
    let failure = move |Failure(doing, cause)| {
        view! {
            <div class="message error" role="alert">
                {Icon::WARNING.view()}
                <div class="body"><strong>{doing}</strong><p>{prose(&cause)}</p></div>
                {icon_button(Icon::CLOSE, "Dismiss", act(move || app.failure.set(None)))}
            </div>
        }
    };
    view! {
        <aside class="messages" aria-label="Messages">
            {move || app.failure.get().map(failure)}
            {move || is_loading.get().then(|| progress(app))}
            <div role="status">
                {move || app.toast.get().map(|text| view! {
                    <p class="message">{Icon::CHECK.view()}{text}</p>
                })}
            </div>
        </aside>
    }
    .into_any()
}
