//! What can be done with a function, wherever it is shown.

use leptos::prelude::*;
use perfolio_analysis::Transform;
use perfolio_bundle::GUEST_TIME;
use perfolio_viewer_protocol::{Function, Key, ViewId};

use crate::state::App;
use crate::widgets::{Action, act, menu_item};

/// Each transform's key and label.
pub(super) const TRANSFORMS: [(&str, &str); 5] = [
    ("f", "Focus on this function"),
    ("m", "Merge it into its callers"),
    ("d", "Drop the stacks that run it"),
    ("r", "Collapse its recursion"),
    ("h", "Hide its library"),
];

fn transform(key: &str, function: &Function) -> Option<Transform> {
    let name = function.name.clone();
    Some(match key {
        "f" => Transform::Focus(name),
        "m" => Transform::Merge(name),
        "d" => Transform::Drop(name),
        "r" => Transform::CollapseRecursion(name),
        "h" => Transform::HideLibrary(function.library.clone()?),
        _ => return None,
    })
}

/// Applies the transform with this key; says whether there is one.
pub(super) fn apply(app: App, key: &str, function: &Function) -> bool {
    transform(key, function)
        .inspect(|transform| app.edit_transforms(&|all| all.push(transform.clone())))
        .is_some()
}

/// Opens a view's flamegraph with one function marked.
pub(super) fn find_in(app: App, view: ViewId, name: &str) {
    let search = (Key::Search, &*format!("\"{name}\""));
    app.show(view, &[search, (Key::Regex, "")]);
}

/// Opens the flamegraph of the guest's time with a host function marked, if it ran for a guest.
pub(super) fn show_guest_code(app: App, function: &Function) -> Option<Action> {
    let search = format!("\"{}\"", function.name);
    let keys =
        [(Key::Profile, GUEST_TIME), (Key::Regex, ""), (Key::Transform, ""), (Key::Inverted, "")];
    let show = move || app.show(ViewId::Flame, &[&keys[..], &[(Key::Search, &*search)]].concat());
    function.runs_for_guest.then(|| act(show))
}

/// Opens the Source view at a function's machine code, or else at its text, if it has either.
pub(super) fn show_source(app: App, function: &Function) -> Option<Action> {
    if function.has_code {
        let name = function.name.clone();
        return Some(act(move || app.show(ViewId::Source, &[(Key::Function, &name)])));
    }
    let (path, line) = function.source.clone()?;
    let line = line.map(|line| line.to_string()).unwrap_or_default();
    Some(act(move || app.show(ViewId::Source, &[(Key::Item, &path), (Key::Line, &line)])))
}

pub(super) fn items(app: App, function: &Function) -> AnyView {
    let possible = TRANSFORMS.into_iter().filter(|(key, _)| transform(key, function).is_some());
    let item = |(key, label): (&'static str, &'static str)| {
        let function = function.clone();
        menu_item(label, key, act(move || _ = apply(app, key, &function)))
    };
    let (name, copied) = (function.name.clone(), function.name.clone());
    let source = show_source(app, function).map(|show| menu_item("Show source", "", show));
    let guest = show_guest_code(app, function).map(|show| menu_item("Show guest code", "", show));
    view! {
        {possible.map(item).collect::<Vec<_>>()}
        <hr />
        {menu_item("Show callers and callees", "", act(move || app.show(ViewId::Functions, &[(Key::Item, &name)])))}
        {source}
        {guest}
        {menu_item("Copy name", "", act(move || app.copy(copied.clone(), "the name")))}
    }
    .into_any()
}
