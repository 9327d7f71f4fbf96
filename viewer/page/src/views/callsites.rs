//! How often each argument of a callsite is evaluated, and which could be lazy.

use leptos::prelude::*;
use perfolio_analysis::{CallsiteRow, units};
use perfolio_viewer_protocol::{
    CallsitePage, DataKind, GetCallsites, Key, Listing, Summary, TableId,
};

use super::notices;
use crate::state::App;
use crate::widgets::{DataTable, Icon, act, blank, button, card, meter, segments};

const PAGE: u32 = 60;

pub(super) fn view(app: App, _: &Summary) -> AnyView {
    let (setting, filter, mode) =
        (app.setting(Key::Threshold), app.setting(Key::Filter), app.choice(Key::Mode, &[]));
    let threshold = Memo::new(move |_| app.route.read().lazy_threshold());
    let listing = Signal::derive(move || Listing {
        lazy_threshold: threshold.get(),
        ..Listing::about(TableId::Callsites, Some(mode.value.get()).filter(|mode| mode == "lazy"))
    });
    let table = DataTable::main(app, "Callsites", app.scope, listing);
    let limit = RwSignal::new(PAGE);
    let page = app.watch(move || {
        let only_lazy = mode.value.get() == "lazy";
        Some(GetCallsites {
            scope: app.scope.get(),
            filter: filter.value.get(),
            threshold: threshold.get(),
            only_lazy,
            limit: limit.get(),
        })
    });
    let percent = move || format!("{:.0}%", threshold.get() * 100.0);
    let counts = move || page.get().map(|page| counts(&page));
    let cards = move || {
        let page = page.get()?;
        let more = (page.count as usize > page.rows.len()).then(|| {
            button("button", Icon::DOWN, "Show more", act(move || *limit.write() += PAGE))
        });
        let cards: Vec<_> =
            page.rows.iter().map(|row| callsite(row, threshold.get_untracked())).collect();
        let nothing = cards
            .is_empty()
            .then(|| blank("No such callsite", "Raise the threshold or change the filter."));
        Some(view! { <div class="cards even">{cards}</div>{nothing}{more} })
    };
    view! {
        <div class="toolbar">
            {segments("Callsites", &[("", "All"), ("lazy", "With candidates")], mode)}
            <label>
                "Lazy below"
                <input type="range" min="0" max="1" step="0.01" prop:value=move || threshold.get()
                    on:input=move |event| setting.set.run(event_target_value(&event)) />
                <strong class="number">{percent}</strong>
            </label>
            <span class="muted" role="status">{counts}</span>
            {table.tools()}
        </div>
        {notices(app, DataKind::Callsites)}
        <div class="scroll" tabindex="0" style=move || format!("--threshold:{}", percent())>
            <div class="stack">{cards}</div>
        </div>
    }
    .into_any()
}

fn counts(page: &CallsitePage) -> String {
    let candidates = units::counted(page.lazy_arguments.into(), "lazy candidate");
    units::at_least(
        page.is_partial,
        format!("{candidates} in {}", units::counted(page.count.into(), "callsite")),
    )
}

fn callsite(row: &CallsiteRow, threshold: f64) -> AnyView {
    let (rates, lazy) = (row.rates(), row.lazy_candidates(threshold));
    let argument = |(at, (unique, total)): (usize, (&u64, &u64))| {
        let (rate, is_lazy) = (rates.get(at).copied(), lazy.contains(&at));
        view! {
            <tr class=is_lazy.then_some("lazy")>
                <th scope="row">{at}</th>
                <td class="gauge"><div>{meter("meter", rate.unwrap_or(0.0))}</div></td>
                <td>{rate.map_or(units::NOT_MEASURED.into(), units::percent)}</td>
                <td>{units::count(*unique)}</td>
                <td>{units::count(*total)}</td>
                <td><span class="badge flag" hidden=!is_lazy>"lazy"</span></td>
            </tr>
        }
    };
    let arguments: Vec<_> =
        row.unique_evals.iter().zip(&row.total_evals).enumerate().map(argument).collect();
    let body = view! {
        <table class="plain callsite">
            <thead>
                <tr>
                    <th scope="col">"Arg"</th>
                    <th scope="colgroup" colspan="3">"Calls that evaluate it"</th>
                    <th scope="col">"Evals"</th>
                    <th scope="col"><span class="unseen">"Candidate"</span></th>
                </tr>
            </thead>
            <tbody>{arguments}</tbody>
        </table>
    };
    let calls = view! { <span class="muted number">{units::counted(row.calls, "call")}</span> };
    card(
        Icon::CALLSITES,
        units::callsite(&row.caller, row.id),
        Some(calls.into_any()),
        body.into_any(),
    )
}
