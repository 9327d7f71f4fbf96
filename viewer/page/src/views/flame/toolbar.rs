//! The flamegraph's controls.

use leptos::prelude::*;
use perfolio_viewer_protocol::{Describe, Key, Side};

use super::Flame;
use crate::state::CAMERA;
use crate::views::function_menu;
use crate::widgets::{Icon, act, icon_button, menu_button, segments, select};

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
        let undo = act(move || app.undo_transform());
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
            "Transform the zoomed frame".into(),
            Callback::new(content),
        )
    }
}
