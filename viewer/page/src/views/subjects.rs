//! The ranking of what the passes worked on, with the places of the chosen subject.

use leptos::prelude::*;
use perfolio_analysis::{Instantiations, OTHER_SUBJECTS, SubjectPlace, short_subject, units};
use perfolio_viewer_protocol::{
    DataKind, GetSubject, GetSubjectPasses, Key, Listing, PATH_SEPARATOR, Row, SubjectDetail,
    TableId,
};

use super::{Join, not_here, notices};
use crate::state::App;
use crate::widgets::{Binding, DataTable, Icon, act, button, figures, note, segments, select};

/// `layouts` is the control that leads back to the passes.
pub(super) fn view(
    app: App,
    layouts: AnyView,
    listed: Memo<Option<Instantiations>>,
    join: Option<Join>,
) -> AnyView {
    let item = app.setting(Key::Item);
    let listing = Signal::derive(move || match listed.get() {
        Some(Instantiations::Grouped) => Listing::of(TableId::Templates),
        _ => Listing::of(TableId::Subjects),
    });
    let table = DataTable::main(app, "Subjects", app.scope, listing);
    let chosen = table.chosen(item.value.into());
    let answer = app.watch(move || {
        Some(GetSubject { scope: app.scope.get(), key: chosen.get()?, listed: listed.get()? })
    });
    let detail = Memo::new(move |_| answer.get().and_then(|detail| (*detail).clone()));
    let panel = move || match detail.get() {
        Some(detail) => Some(about(detail, join)),
        None => answer.get().and(chosen.get()).map(|name| not_here(&name)),
    };
    let selected = Signal::derive(move || {
        detail.with(|detail| detail.as_ref().map(|detail| detail.key.clone()).unwrap_or_default())
    });
    let mut table = table.selecting(selected, Callback::new(move |row: Row| item.set.run(row.key)));
    if let Some(join) = join {
        let open = Callback::new(move |row: Row| open(join, &row.key));
        table = table.opening(Some("Show the flamegraph of this subject"), open);
    }
    let groupings = [("subjects", "Each"), ("templates", "By template")];
    view! {
        <div class="toolbar">
            {layouts}
            {pass_picker(app)}
            {segments("Instantiations", &groupings, app.choice(Key::Mode, &[Key::Item]))}
            {table.tools()}
        </div>
        {notices(app, DataKind::Passes)}
        <div class="split">
            <div class="pane">{table.view("table")}</div>
            <aside class="side" aria-label="The chosen subject" tabindex="0">
                {panel}
            </aside>
        </div>
    }
    .into_any()
}

/// Opens the flamegraph of a row. The subjects that were not kept have only that of their pass.
fn open(join: Join, key: &str) {
    let (pass, subject) = key.split_once(PATH_SEPARATOR).unwrap_or_default();
    let selected = join.app.route.read_untracked().get(Key::Pass).to_owned();
    // The row counts only the calls at the selected place of its pass.
    let is_selected = selected.rsplit(PATH_SEPARATOR).next() == Some(pass);
    let subject = if subject == OTHER_SUBJECTS { "" } else { subject };
    join.open_subject(if is_selected { &selected } else { pass }, subject);
}

fn pass_picker(app: App) -> AnyView {
    let passes = app.watch(move || Some(GetSubjectPasses(app.scope.get())));
    let choice: Binding = app.choice(Key::Pass, &[Key::Item, Key::Subject]);
    let picker = move || {
        let mut options = vec![(String::new(), "All passes".to_owned())];
        options.extend(passes.get()?.iter().map(|name| (name.clone(), name.clone())));
        let current = choice.value.get();
        if options.iter().all(|(value, _)| *value != current) {
            options.insert(1, (current.clone(), current.replace(PATH_SEPARATOR, " › ")));
        }
        Some(select("Subjects of", options, choice))
    };
    picker.into_any()
}

fn about(detail: SubjectDetail, join: Option<Join>) -> AnyView {
    let SubjectDetail { key, pass, name, cost, figures: values, places, warning } = detail;
    let flamegraph = join.filter(|_| name != OTHER_SUBJECTS).map(|join| {
        let open = act(move || open(join, &key));
        view! {
            <div class="actions">
                {button("button primary", Icon::FLAME, "Flamegraph of this subject", open)}
            </div>
        }
    });
    let short = short_subject(&name);
    let whole = (short != name).then(|| view! { <p class="muted whole">{name}</p> });
    view! {
        <section>
            <h2>{short}</h2>
            {whole}
            <p>{format!("{cost}, in the pass {pass}.")}</p>
            {figures("figures", values)}
            {flamegraph}
        </section>
        {warning.map(|warning| note(false, warning))}
        {(!places.is_empty()).then(|| view! {
            <section>
                <h3>"Where it was worked on"</h3>
                <ul class="places">{places.iter().map(place).collect::<Vec<_>>()}</ul>
            </section>
        })}
    }
    .into_any()
}

fn place(place: &SubjectPlace) -> AnyView {
    view! {
        <li title=units::counted(place.calls, "call")>
            <span class="clip">{place.file.clone()}</span>
            <span class="number">{units::duration(place.total_ns)}</span>
            {place.chain().map(|chain| view! { <span class="muted">{format!("inside {chain}")}</span> })}
        </li>
    }
    .into_any()
}
