//! What changed between two profiles: a differential flamegraph, and tables with verdicts.

use leptos::prelude::*;
use perfolio_analysis::Selection;
use perfolio_viewer_protocol::{Cell, DiffPage, GetDiff, Key, Listing, Scope, Side, Summary, Tone};

use super::flame::Flame;
use crate::state::App;
use crate::widgets::{Binding, DataTable, act, link, note, segments};

pub(super) fn view(app: App, _: &Summary) -> AnyView {
    let scope = Memo::new(move |_| {
        let scope = app.scope.get();
        Scope { side: Side::Both, selection: Selection { run: None, ..scope.selection }, ..scope }
    });
    let (page, mode) = (
        app.watch(move || Some(GetDiff(scope.get()))),
        app.choice(Key::Mode, &[Key::Sort, Key::Filter]),
    );
    // The flamegraph's name is empty.
    let parts = Memo::new(move |_| {
        let page = page.get()?;
        Some(
            page.has_flamegraph
                .then(String::new)
                .into_iter()
                .chain(page.tables.clone())
                .collect::<Vec<_>>(),
        )
    });
    let part = Memo::new(move |_| {
        let (parts, wanted) = (parts.get()?, mode.value.get());
        parts.iter().find(|part| **part == wanted).or(parts.first()).cloned()
    });
    let current = Binding { value: Memo::new(move |_| part.get().unwrap_or_default()), ..mode };
    let normalised = app.flag(Key::Normalised);
    let body = move || {
        let scale = segments(
            "Scale",
            &[("", "Absolute"), ("1", "Normalised")],
            app.setting(Key::Normalised),
        );
        Some(match part.get()? {
            title if title.is_empty() => {
                let flame = Flame::new(app, scope);
                view! { <div class="toolbar">{scale}{flame.controls()}</div>{flame.chart()} }
                    .into_any()
            }
            title => {
                let listing = Signal::derive(move || Listing::Diff {
                    title: title.clone(),
                    normalised: normalised.get(),
                });
                let table = DataTable::main(app, "Changes", scope, listing);
                view! { <div class="toolbar">{scale}{table.tools()}</div>{table.view("table")} }
                    .into_any()
            }
        })
    };
    let buttons = move || {
        parts.get().map(|parts| {
            parts.into_iter().map(|name| part_button(name, current)).collect::<Vec<_>>()
        })
    };
    view! {
        {move || page.get().map(|page| summary(app, &page))}
        <div class="parts" role="group" aria-label="What to compare">
            {buttons}
        </div>
        {body}
    }
    .into_any()
}

fn part_button(name: String, current: Binding) -> AnyView {
    let (label, own) = (
        if name.is_empty() { "Differential flamegraph".into() } else { name.clone() },
        name.clone(),
    );
    view! {
        <button type="button" class="button quiet"
            aria-pressed=move || (current.value.get() == own).to_string()
            on:click=move |_| current.set.run(name.clone())>
            {label}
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
    let arrange = app.can_rearrange().then(|| {
        vec![
            link("Swap sides", act(move || app.rearrange(false))),
            link("Merge instead", act(move || app.rearrange(true))),
        ]
    });
    view! {
        <div class="verdicts" tabindex="0">
            <div class="lead">
                <dl class="figures">{page.headlines.iter().map(headline).collect::<Vec<_>>()}</dl>
                <span class="spacer" />
                {arrange}
            </div>
            {(!page.warnings.is_empty()).then(|| note(true, page.warnings.join(" ")))}
            {page.advice.clone().map(|advice| note(false, advice))}
        </div>
    }
    .into_any()
}
