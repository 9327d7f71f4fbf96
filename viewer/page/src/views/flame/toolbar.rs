//! The flamegraph's controls and its search.

use leptos::prelude::*;
use perfolio_analysis::units;
use perfolio_viewer_protocol::{CountMatches, Describe, FindMatch, Key, Side};

use super::Flame;
use crate::state::CAMERA;
use crate::views::function_menu;
use crate::widgets::{
    Icon, act, icon_button, key_name, menu_button, search_field, segments, select,
};

impl Flame {
    pub(crate) fn controls(self) -> AnyView {
        let app = self.app;
        let colours = [
            ("", "Colour by module"),
            ("library", "Colour by library"),
            ("kind", "Colour by kind"),
        ];
        let colours = colours.map(|(value, label)| (value.into(), label.into())).into();
        let colours = (self.graph.read_untracked().scope.side != Side::Both)
            .then(|| select("Colours", colours, app.setting(Key::Colour)));
        let has_transforms = Memo::new(move |_| !app.scope.read().transforms.is_empty());
        let undo = act(move || app.edit_transforms(&|transforms| drop(transforms.pop())));
        view! {
            {segments("Direction", &[("", "Top-down"), ("1", "Inverted")], app.choice(Key::Inverted, &CAMERA))}
            {segments("Shape", &[("", "Icicle"), ("flame", "Flame")], app.setting(Key::Shape))}
            {self.frame_menu()}
            {move || has_transforms.get().then(|| icon_button(Icon::UNDO, "Undo the last transform", undo))}
            {colours}
            <span class="spacer" />
            {self.search_controls()}
        }
        .into_any()
    }

    fn frame_menu(self) -> AnyView {
        let zoomed = self.app.watch(move || {
            self.located
                .get()
                .map(|located| Describe { graph: located.graph.clone(), node: located.node })
        });
        let content =
            move |()| match zoomed.get_untracked().and_then(|zoomed| zoomed.function.clone()) {
                Some(function) => function_menu::items(self.app, &function),
                None => {
                    view! { <p class="item muted">"Zoom to a frame first, or right-click one."</p> }
                        .into_any()
                }
            };
        menu_button(
            "button square",
            Icon::MORE,
            "Transform the zoomed frame",
            Callback::new(content),
        )
    }

    fn search_controls(self) -> AnyView {
        let app = self.app;
        let is_searching = Memo::new(move |_| !self.search.read().text.is_empty());
        let found = app.watch(move || {
            is_searching.get().then(|| CountMatches(self.graph.get(), self.search.get()))
        });
        let current = RwSignal::new(None::<u32>);
        Effect::new(move |_| found.with(|_| current.set(None)));
        let step = move |forward: bool| {
            let count =
                found.get_untracked().and_then(|found| Some(found.as_ref().as_ref().ok()?.count));
            let Some(count @ 1..) = count.filter(|_| is_searching.get_untracked()) else { return };
            let index = match (current.get_untracked(), forward) {
                (None, true) => 0,
                (None, false) => count - 1,
                (Some(at), true) => (at + 1) % count,
                (Some(at), false) => (at + count - 1) % count,
            };
            current.set(Some(index));
            let query = FindMatch(self.graph.get_untracked(), self.search.get_untracked(), index);
            app.ask(query, move |address| address.iter().for_each(|address| self.zoom_to(address)));
        };
        let status = move || {
            Some(match (&*found.get().filter(|_| is_searching.get())?, current.get()) {
                (Err(cause), _) => format!("Not a regular expression: {cause}"),
                (Ok(found), _) if found.count == 0 => "No matches".into(),
                (Ok(found), at) => {
                    let (place, count) = (
                        at.map(|at| format!("{} of ", at + 1)).unwrap_or_default(),
                        units::count(found.count.into()),
                    );
                    format!(
                        "{place}{count} {} · {}",
                        if found.count == 1 { "match" } else { "matches" },
                        units::percent(found.share)
                    )
                }
            })
        };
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
