//! The flamegraph's search: its field, its count, and stepping through its matches.

use leptos::prelude::*;
use perfolio_analysis::units;
use perfolio_viewer_protocol::{CountMatches, FindMatch, Key, MatchCount};

use super::Flame;
use crate::widgets::{Icon, act, icon_button, key_name, search_field};

fn status(found: &Result<MatchCount, String>, current: Option<u32>) -> String {
    match found {
        Err(cause) => format!("Not a regular expression: {cause}"),
        Ok(MatchCount { count: 0, is_partial: false, .. }) => "No matches".into(),
        Ok(MatchCount { count: 0, .. }) => "No matches outside [other]".into(),
        Ok(MatchCount { count, share, is_partial }) => {
            let place = current.map(|at| format!("{} of ", at + 1)).unwrap_or_default();
            let noun = if *count == 1 { "match" } else { "matches" };
            format!(
                "{place}{} {noun} · {}",
                units::count((*count).into()),
                units::at_least(*is_partial, units::percent(*share))
            )
        }
    }
}

impl Flame {
    pub(super) fn search_controls(self) -> AnyView {
        let app = self.app;
        let is_searching = Memo::new(move |_| !self.search.read().text.is_empty());
        let found = app.watch(move || {
            is_searching.get().then(|| CountMatches(self.graph.get(), self.search.get()))
        });
        let current = RwSignal::new(None::<u32>);
        Effect::new(move |_| self.graph.with(|_| self.search.with(|_| current.set(None))));
        let step = move |forward: bool| {
            let found = found.get_untracked().filter(|_| is_searching.get_untracked());
            let Some(&Ok(MatchCount { count: count @ 1.., .. })) = found.as_deref() else { return };
            let index = match current.get_untracked() {
                at if forward => at.map_or(0, |at| (at + 1) % count),
                at => (at.unwrap_or(0) + count - 1) % count,
            };
            current.set(Some(index));
            let query = FindMatch(self.graph.get_untracked(), self.search.get_untracked(), index);
            app.ask(query, move |address| address.iter().for_each(|address| self.zoom_to(address)));
        };
        let status =
            move || Some(status(&*found.get().filter(|_| is_searching.get())?, current.get()));
        let on_key = move |event: web_sys::KeyboardEvent| match key_name(&event).as_str() {
            "Enter" => step(true),
            "Shift+Enter" => step(false),
            _ => {}
        };
        let steps = move || {
            is_searching.get().then(|| {
                vec![
                    icon_button(Icon::UP, "Previous match", act(move || step(false))),
                    icon_button(Icon::DOWN, "Next match", act(move || step(true))),
                ]
            })
        };
        let is_regex = app.flag(Key::Regex);
        view! {
            <span class="matches muted number clip" role="status">{status}</span>
            {steps}
            <div style="display:contents" on:keydown=on_key>
                {search_field("Search", app.setting(Key::Search))}
            </div>
            <button type="button" class="button square" title="Regular expression"
                aria-label="Regular expression"
                aria-pressed=move || is_regex.get().to_string()
                on:click=move |_| app.toggle(Key::Regex, &[])>
                <code>".*"</code>
            </button>
        }
        .into_any()
    }
}
