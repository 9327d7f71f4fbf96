//! Passes as a tree or a flat table, with the subjects, durations and slowest calls of the chosen one.

use leptos::prelude::*;
use perfolio_analysis::view::short_name;
use perfolio_analysis::{Facet, PassRow, PassThread, SlowCall, TimeRange, short_subject, units};
use perfolio_bundle::Unit;
use perfolio_viewer_protocol::{
    DataKind, GetPass, Key, Listing, PassDetail, Row, Summary, TableId, ViewId, time_text,
};

use super::{Join, not_here, note_when, notices, subjects};
use crate::state::App;
use crate::widgets::{
    Binding, DataTable, Icon, act, button, figures, histogram, link, ranked, segments,
};

pub(super) fn view(app: App, summary: &Summary) -> AnyView {
    let joins = Joins {
        pass: Join::new(app, summary, Facet::Pass),
        subject: Join::new(app, summary, Facet::Subject),
    };
    let runs = Runs { have_times: summary.has.timeline, are_several: summary.runs.len() > 1 };
    let has_subjects = summary.has.subjects;
    let listed = Memo::new(move |_| app.route.read().subject_listing().filter(|_| has_subjects));
    let shows_subjects = Memo::new(move |_| listed.get().is_some());
    let body = move || {
        let layouts = layouts(app, has_subjects, shows_subjects);
        if shows_subjects.get() {
            subjects::view(app, layouts, listed, joins.subject)
        } else {
            passes(app, layouts, joins, runs)
        }
    };
    body.into_any()
}

/// The ways to the flamegraphs of a pass and of a subject.
#[derive(Clone, Copy)]
struct Joins {
    pass: Option<Join>,
    subject: Option<Join>,
}

fn layouts(app: App, has_subjects: bool, shows_subjects: Memo<bool>) -> AnyView {
    let all = [("", "Tree"), ("flat", "Flat"), ("subjects", "Subjects")];
    let mode = app.param(Key::Mode);
    let value =
        Memo::new(move |_| if shows_subjects.get() { "subjects".into() } else { mode.get() });
    let set = Callback::new(move |mode: String| {
        let changes_table = shows_subjects.get_untracked() != (mode == "subjects");
        let clears: &[Key] = if changes_table { &[Key::Item, Key::Sort, Key::Filter] } else { &[] };
        app.choose(Key::Mode, &mode, clears);
    });
    segments("Layout", if has_subjects { &all } else { &all[..2] }, Binding { value, set })
}

fn passes(app: App, layouts: AnyView, joins: Joins, runs: Runs) -> AnyView {
    let (mode, item, join) = (app.param(Key::Mode), app.setting(Key::Item), joins.pass);
    let nested = move || mode.get() != "flat";
    let listing = Signal::derive(move || {
        Listing::of(if nested() { TableId::PassTree } else { TableId::Passes })
    });
    let table = DataTable::main(app, "Passes", app.scope, listing);
    let chosen = table.chosen(Signal::derive(move || {
        Some(item.value.get())
            .filter(|key| !key.is_empty())
            .unwrap_or_else(|| app.route.read().get(Key::Pass).into())
    }));
    let answer = app.watch(move || {
        Some(GetPass { scope: app.scope.get(), key: chosen.get()?, nested: nested() })
    });
    let detail = Memo::new(move |_| answer.get().and_then(|detail| (*detail).clone()));
    let panel = move || match detail.get() {
        Some(detail) => Some(about(app, detail, joins, runs)),
        None => answer.get().and(chosen.get()).map(|name| not_here(&name)),
    };
    let selected = Signal::derive(move || {
        detail.with(|detail| detail.as_ref().map(|detail| detail.key.clone()).unwrap_or_default())
    });
    let mut table = table.selecting(selected, Callback::new(move |row: Row| item.set.run(row.key)));
    if let Some(join) = join {
        table = table.opening(
            Some("Show the flamegraph of this pass"),
            Callback::new(move |row: Row| join.open_pass(&row.key)),
        );
    }
    view! {
        <div class="toolbar">
            {layouts}
            {join.map(|_| view! {
                <span class="muted wide-only">
                    "Click a name for its flamegraph, or a row for its details."
                </span>
            })}
            {table.tools()}
        </div>
        {notices(app, DataKind::Passes)}
        {note_when(app, |scope| !scope.selection.pass.is_empty(), "The table has all passes, not only the selected one.")}
        <div class="split">
            <div class="pane">{table.view("table")}</div>
            <aside class="side" aria-label="The chosen pass" tabindex="0">
                {panel}
            </aside>
        </div>
    }
    .into_any()
}

/// What the runs hold, which decides where a slow call can lead.
#[derive(Clone, Copy)]
struct Runs {
    have_times: bool,
    are_several: bool,
}

/// A slow call, which leads to the timeline around it.
fn slow_call(app: App, call: &SlowCall, pass: &PassRow, longest_ns: u64, runs: Runs) -> AnyView {
    let run = if runs.are_several { call.run.clone() } else { String::new() };
    let name = match (&call.subject, call.start_ns) {
        (Some(subject), _) => subject.clone(),
        (None, Some(start @ 1..)) => format!("{run} at {}", units::duration(start)),
        _ if runs.are_several => run.clone(),
        _ => "one call".into(),
    };
    let show = call.start_ns.filter(|_| runs.have_times).map(|start| {
        let margin = call.duration_ns / 4;
        let length = call.duration_ns.saturating_add(2 * margin);
        let window = time_text(TimeRange::lasting(start.saturating_sub(margin), length));
        act(move || app.show(ViewId::Timeline, &[(Key::Window, &window), (Key::Run, &run)]))
    });
    let share = units::percent(units::share(call.duration_ns, pass.total_ns));
    let shown = if call.subject.is_some() { short_subject(&name) } else { short_name(&name) };
    ranked([shown, name], call.duration_ns, longest_ns, share, show)
}

fn about(app: App, detail: PassDetail, joins: Joins, runs: Runs) -> AnyView {
    let PassDetail { key, row, details, figures: values, subjects, .. } = detail;
    let subject = |(name, total_ns): &(String, u64)| {
        let (pass, subject) = (key.clone(), name.clone());
        let open = joins.subject.map(|join| act(move || join.open_subject(&pass, &subject)));
        let share = units::percent(units::share(*total_ns, row.total_ns));
        ranked([short_subject(name), name.clone()], *total_ns, subjects[0].1, share, open)
    };
    let pass = key.clone();
    let see_all =
        act(move || app.show(ViewId::Passes, &[(Key::Mode, "subjects"), (Key::Pass, &pass)]));
    let subjects = (!subjects.is_empty()).then(|| {
        view! {
            <section>
                <header><h3>"Subjects"</h3>{link("See all", see_all)}</header>
                <ul class="ranking">{subjects.iter().map(subject).collect::<Vec<_>>()}</ul>
            </section>
        }
    });
    let call = |call: &SlowCall| slow_call(app, call, &row, details.slowest[0].duration_ns, runs);
    let thread = |thread: &PassThread| {
        let (run, pass) =
            (if runs.are_several { thread.run.clone() } else { String::new() }, key.clone());
        let (key, share) =
            (thread.key.clone(), units::percent(units::share(thread.total_ns, row.total_ns)));
        ranked(
            [short_name(&thread.name), thread.name.clone()],
            thread.total_ns,
            row.total_ns,
            share,
            Some(act(move || {
                let mode = app.route.read_untracked().get(Key::Mode).to_owned();
                let keys =
                    [(Key::Thread, &key), (Key::Run, &run), (Key::Item, &pass), (Key::Mode, &mode)];
                app.show(ViewId::Passes, &keys.map(|(key, value)| (key, value.as_str())));
            })),
        )
    };
    let list = |title: &'static str, lines: Vec<AnyView>| {
        view! {
            <section><h3>{title}</h3><ul class="ranking">{lines}</ul></section>
        }
    };
    let threads = (details.threads.len() > 1)
        .then(|| list("By thread", details.threads.iter().take(256).map(thread).collect()));
    view! {
        <section>
            <h2>{row.name.clone()}</h2>
            {figures("figures", values)}
            {joins.pass.map(|join| view! {
                <div class="actions">
                    {button("button primary", Icon::FLAME, "Flamegraph of this pass", act(move || join.open_pass(&key)))}
                </div>
            })}
        </section>
        {subjects}
        {details.durations.as_ref().filter(|durations| durations.count > 1).map(|durations| view! {
            <section>
                <h3>"Duration of one call"</h3>{histogram(durations, &Unit::nanoseconds())}
            </section>
        })}
        {(!details.slowest.is_empty()).then(|| list("Slowest calls", details.slowest.iter().map(call).collect()))}
        {threads}
    }
    .into_any()
}
