//! Passes as a tree or a flat table, with the durations and slowest calls of the chosen one.

use leptos::prelude::*;
use perfolio_analysis::{Facet, PassThread, SlowCall, TimeRange, units};
use perfolio_bundle::Unit;
use perfolio_viewer_protocol::{GetPass, Key, Listing, PassDetail, Route, Row, Subject, Summary};

use super::{Join, notices};
use crate::state::App;
use crate::widgets::{DataTable, Icon, act, button, figures, histogram, meter, segments};

pub(super) fn view(app: App, summary: &Summary) -> AnyView {
    let (mode, item) = (app.choice(Key::Mode, &[]), app.setting(Key::Item));
    let (join, has_times, runs) =
        (Join::new(app, summary, Facet::Pass), summary.has.times, summary.runs.len());
    let nested = move || mode.value.get() != "flat";
    let detail = app.watch(move || {
        let key = Some(item.value.get())
            .filter(|key| !key.is_empty())
            .unwrap_or_else(|| app.route.read().get(Key::Pass).into());
        Some(GetPass { scope: app.scope.get(), key, nested: nested() })
    });
    let detail = Memo::new(move |_| detail.get().and_then(|detail| (*detail).clone()));
    let selected = Signal::derive(move || {
        detail.with(|detail| detail.as_ref().map(|detail| detail.key.clone()).unwrap_or_default())
    });
    let listing = Signal::derive(move || Listing::Passes { nested: nested() });
    let mut table = DataTable::main(app, "Passes", app.scope, listing)
        .selecting(selected, Callback::new(move |row: Row| item.set.run(row.key)));
    if let Some(join) = join {
        table = table.opening(
            Some("Show the flamegraph of this pass"),
            Callback::new(move |row: Row| join.open(&row.key)),
        );
    }
    view! {
        <div class="toolbar">
            {segments("Layout", &[("", "Tree"), ("flat", "Flat")], mode)}
            {join.map(|_| view! {
                <span class="muted wide-only">
                    "Click a name for its flamegraph, or a row for its details."
                </span>
            })}
            {table.tools()}
        </div>
        {notices(app, Subject::Passes)}
        <div class="split">
            <div class="pane">{table.view("table")}</div>
            <aside class="side" aria-label="The chosen pass" tabindex="0">
                {move || detail.get().map(|detail| about(app, detail, join, has_times, runs > 1))}
            </aside>
        </div>
    }
    .into_any()
}

fn ranked(
    name: String,
    value: u64,
    largest: u64,
    aside: String,
    action: Option<Callback<()>>,
) -> AnyView {
    view! {
        <li>
            <button type="button" title=name.clone() disabled=action.is_none()
                on:click=move |_| _ = action.inspect(|action| action.run(()))>
                <span class="clip">{name.clone()}</span>
                {meter("meter", units::share(value, largest))}
                <span class="number">{units::duration(value)}</span>
                <span class="number muted">{aside}</span>
            </button>
        </li>
    }
    .into_any()
}

/// Opens the timeline around one call.
fn show_call(app: App, call: &SlowCall, start_ns: u64, names_run: bool) {
    let (margin, mut route) = (call.duration_ns / 4, Route::default());
    route.set_time(
        Key::Window,
        TimeRange::lasting(
            start_ns.saturating_sub(margin),
            call.duration_ns.saturating_add(2 * margin),
        ),
    );
    app.show(
        "timeline",
        &[
            (Key::Window, route.get(Key::Window)),
            (Key::Run, if names_run { &call.run } else { "" }),
        ],
    );
}

fn about(
    app: App,
    PassDetail { key, row, figures: values }: PassDetail,
    join: Option<Join>,
    has_times: bool,
    names_run: bool,
) -> AnyView {
    let longest = row.slowest.first().map_or(0, |call| call.duration_ns);
    let call = |call: &SlowCall| {
        let when = call.start_ns.map(|start| format!("at {}", units::duration(start)));
        let (name, own) =
            (call.subject.clone().or(when).unwrap_or_else(|| "one call".into()), call.clone());
        let show = call
            .start_ns
            .filter(|_| has_times)
            .map(|start| act(move || show_call(app, &own, start, names_run)));
        ranked(
            name,
            call.duration_ns,
            longest,
            units::percent(units::share(call.duration_ns, row.total_ns)),
            show,
        )
    };
    let thread = |thread: &PassThread| {
        let (key, share) =
            (thread.key.clone(), units::percent(units::share(thread.total_ns, row.total_ns)));
        ranked(
            thread.name.clone(),
            thread.total_ns,
            row.total_ns,
            share,
            Some(act(move || app.choose(Key::Thread, &key, &[]))),
        )
    };
    let list = |title: &'static str, lines: Vec<AnyView>| {
        view! {
            <section><h3>{title}</h3><ul class="ranking">{lines}</ul></section>
        }
    };
    view! {
        <section>
            <h2>{row.name.clone()}</h2>
            {figures("figures", values)}
            {join.map(|join| view! {
                <div class="actions">
                    {button("button primary", Icon::FLAME, "Flamegraph of this pass", act(move || join.open(&key)))}
                </div>
            })}
        </section>
        {row.durations.as_ref().filter(|durations| durations.count > 1).map(|durations| view! {
            <section>
                <h3>"Duration of one call"</h3>{histogram(durations, &Unit::nanoseconds())}
            </section>
        })}
        {(!row.slowest.is_empty()).then(|| list("Slowest calls", row.slowest.iter().map(call).collect()))}
        {(row.threads.len() > 1).then(|| list("By thread", row.threads.iter().take(256).map(thread).collect()))}
    }
    .into_any()
}
