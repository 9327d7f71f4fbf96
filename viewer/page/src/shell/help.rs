//! The list of shortcuts.

use leptos::prelude::*;

use crate::state::App;
use crate::widgets::{act, dialog};

/// Headings, each with what can be done and the keys for it, separated by spaces.
const GROUPS: [(&str, &[(&str, &str)]); 4] = [
    (
        "Everywhere",
        &[
            ("Switch view", "1…9"),
            ("Search or filter", "/ Ctrl+F"),
            ("Undo the last transform", "u Ctrl+Z"),
            ("Open a file", "Ctrl+O"),
            ("This help", "?"),
        ],
    ),
    (
        "Flamegraph and timeline",
        &[
            ("Zoom", "wheel pinch + −"),
            ("Pan", "drag Shift+arrows"),
            ("Scroll", "Shift+wheel PgUp PgDn"),
            ("Show everything", "0 Esc"),
            ("Next and previous match", "Enter Shift+Enter"),
        ],
    ),
    (
        "Frames",
        &[
            ("Move between frames or blocks", "← ↑ ↓ →"),
            ("Zoom to it, or open its menu", "click Enter"),
            ("Zoom out one frame", "Backspace"),
            ("Invert the graph", "i"),
            ("Focus on the function", "f"),
            ("Merge it into its callers", "m"),
            ("Drop the stacks that run it", "d"),
            ("Collapse its recursion", "r"),
            ("Hide its library", "h"),
        ],
    ),
    (
        "Tables",
        &[
            ("Move between rows", "↑ ↓ Home End"),
            ("Collapse and expand", "← →"),
            ("Show in the flamegraph", "Enter"),
        ],
    ),
];

pub(super) fn view(app: App) -> AnyView {
    let line = |&(action, keys): &(&'static str, &'static str)| {
        let keys: Vec<_> = keys.split(' ').map(|key| view! { <kbd>{key}</kbd> }).collect();
        view! { <div><dt>{action}</dt><dd>{keys}</dd></div> }
    };
    let group = |(title, lines): (&'static str, &[_])| {
        view! {
            <section><h3>{title}</h3><dl>{lines.iter().map(line).collect::<Vec<_>>()}</dl></section>
        }
    };
    let content = view! { <div class="keys">{Vec::from(GROUPS.map(group))}</div> };
    dialog("Keyboard and mouse", content.into_any(), act(move || app.dialog.set(None)))
}
