//! What changed between two profiles: a differential flamegraph, and tables with verdicts.

use leptos::prelude::*;
use perfolio_viewer_protocol::{
    Cell, DataKind, DiffPage, GetDiff, Key, Listing, PATH_SEPARATOR, Row, Scope, Summary, TableId,
    Tone, ViewId,
};

use super::flame::Flame;
use super::{function_menu, note_when, notices, untransformed};
use crate::state::App;
use crate::widgets::{Binding, DataTable, act, figures, link, note, prose, segments};

pub(super) fn view(app: App, _: &Summary) -> AnyView {
    let scope = Memo::new(move |_| app.scope.get().of_both_sides());
    let page = app.watch(move || Some(GetDiff(scope.get())));
    let mode = app.choice(Key::Mode, &[Key::Sort, Key::Filter]);
    // Each part's key and title. The flamegraph's key is empty.
    let parts = Memo::new(move |_| {
        let page = page.get()?;
        let flamegraph = (String::new(), "Differential flamegraph".into());
        let flamegraph = page.has_flamegraph.then_some(flamegraph);
        Some(flamegraph.into_iter().chain(page.tables.clone()).collect::<Vec<_>>())
    });
    let part = Memo::new(move |_| {
        let (parts, wanted) = (parts.get()?, mode.value.get());
        Some(parts.iter().find(|part| part.0 == wanted).or(parts.first())?.0.clone())
    });
    let current = Binding { value: Memo::new(move |_| part.get().unwrap_or_default()), ..mode };
    let buttons = move || {
        Some(parts.get()?.into_iter().map(|part| part_button(part, current)).collect::<Vec<_>>())
    };
    view! {
        {move || page.get().map(|page| summary(app, &page))}
        {note_when(app, |scope| scope.selection.run.is_some(), "A comparison always takes all runs.")}
        {notices(app, DataKind::Changes)}
        <div class="parts" role="group" aria-label="What to compare">{buttons}</div>
        {move || part.get().map(|topic| body(app, scope, topic))}
    }
    .into_any()
}

fn body(app: App, scope: Memo<Scope>, topic: String) -> AnyView {
    let scales = [("", "Absolute"), ("1", "Normalised")];
    let scale = segments("Scale", &scales, app.setting(Key::Normalised));
    if topic.is_empty() {
        let flame = Flame::new(app, scope);
        return view! { <div class="toolbar">{scale}{flame.controls()}</div>{flame.chart()} }
            .into_any();
    }
    // Each gets the key of a row.
    let open: Option<fn(App, &str)> = match topic.as_str() {
        "functions_self" | "functions_total" => {
            Some(|app, name| function_menu::find_in(app, ViewId::Changes, name))
        }
        "passes" => Some(|app, name| app.show(ViewId::Changes, &[(Key::Pass, name)])),
        "subjects" | "templates" => Some(|app, key| {
            let (pass, subject) = key.split_once(PATH_SEPARATOR).unwrap_or_default();
            app.show(ViewId::Changes, &[(Key::Pass, pass), (Key::Subject, subject)]);
        }),
        "processes" => Some(|app, name| app.show(ViewId::Changes, &[(Key::Process, name)])),
        _ => None,
    };
    let normalised = app.flag(Key::Normalised);
    let listing = move || Listing {
        normalised: normalised.get(),
        ..Listing::about(TableId::Changes, Some(topic.clone()))
    };
    let mut table = DataTable::main(app, "Changes", scope, Signal::derive(listing));
    if let Some(open) = open {
        let open = Callback::new(move |row: Row| open(app, &row.key));
        table = table.opening(Some("Show it in the differential flamegraph"), open);
    }
    view! {
        <div class="toolbar">{scale}{table.tools()}</div>
        {untransformed(app)}
        {table.view("table")}
    }
    .into_any()
}

fn part_button((key, title): (String, String), current: Binding) -> AnyView {
    let own = key.clone();
    view! {
        <button type="button" class="button quiet"
            aria-pressed=move || (current.value.get() == own).to_string()
            on:click=move |_| current.set.run(key.clone())>
            {title}
        </button>
    }
    .into_any()
}

fn summary(app: App, page: &DiffPage) -> AnyView {
    let headline = |(name, values, change): &(String, String, Cell)| {
        let class = match change.tone {
            Tone::Worse => "badge worse",
            Tone::Better => "badge better",
            Tone::Plain | Tone::Warm => "badge",
        };
        let badge = [&change.percent, &change.title]
            .into_iter()
            .filter(|part| !part.is_empty())
            .cloned()
            .collect::<Vec<_>>()
            .join(" · ");
        view! {
            <div>
                <dt>{name.clone()}</dt>
                <dd>
                    {values.clone()}
                    " "
                    <span class=class hidden=badge.is_empty()>{badge.clone()}</span>
                </dd>
            </div>
        }
    };
    let sides = app.opened.get_untracked().and_then(|opened| {
        let names = [("Before", opened.before.as_ref()?), ("After", &opened.after)];
        Some(figures("facts-list", names.map(|(side, of)| (side.into(), of.name.clone())).into()))
    });
    let arrange = app.can_rearrange().then(|| {
        vec![
            link("Swap sides", act(move || app.rearrange(false))),
            link("Merge instead", act(move || app.rearrange(true))),
        ]
    });
    view! {
        <div class="verdicts" tabindex="0">
            <p class="summary">
                <strong>{prose(&page.summary)}</strong>
                <span class="muted">{page.method.clone()}</span>
            </p>
            <div class="lead">
                <dl class="figures">{page.headlines.iter().map(headline).collect::<Vec<_>>()}</dl>
                <span class="spacer" />
                <div class="sides">{sides}<div class="actions">{arrange}</div></div>
            </div>
            {(!page.warnings.is_empty()).then(|| note(true, page.warnings.join(" ")))}
            {page.advice.clone().map(|advice| note(false, advice))}
        </div>
    }
    .into_any()
}
