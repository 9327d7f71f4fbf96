//! Counters: a table per phase, a heatmap of CPUs by phase, and each event over time.

use leptos::prelude::*;
use perfolio_analysis::view::CounterTrack;
use perfolio_analysis::view::Wanted;
use perfolio_analysis::{CounterTable, CounterValue, Facet, PhaseRow, units};
use perfolio_viewer_protocol::{
    DataKind, GetCounters, GetTracks, Key, Listing, Row, Summary, TableId,
};

use super::{Join, notices, tracks};
use crate::state::App;
use crate::widgets::{
    Binding, DataTable, Gesture, Icon, Surface, TimeAxis, Tip, card, figures, select, tooltip,
};

/// The heatmap lists this many phases; the table has them all.
const HEATMAP_PHASES: usize = 64;
const TRACK_SLICES: u32 = 240;

pub(super) fn view(app: App, summary: &Summary) -> AnyView {
    let counters = app.watch(move || Some(GetCounters(app.scope.get())));
    let mut table =
        DataTable::main(app, "Phases", app.scope, Signal::stored(Listing::of(TableId::Phases)));
    if let Some(join) = Join::new(app, summary, Facet::Phase) {
        table = table.opening(
            Some("Show the flamegraph of this phase"),
            Callback::new(move |row: Row| join.open_phase(&row.name)),
        );
    }
    let tracks = app.watch(move || {
        Some(GetTracks { range: None, scope: app.scope.get(), slices: TRACK_SLICES })
    });
    let series = move || {
        tracks.get().map(|tracks| {
            tracks
                .iter()
                .enumerate()
                .map(|(at, track)| series(app, track.clone(), at))
                .collect::<Vec<_>>()
        })
    };
    let has_runs = summary.runs.len() > 1;
    let is_partial = move || has_runs && app.scope.read().selection.run.is_none();
    view! {
        {notices(app, DataKind::Counters)}
        <div class="scroll" tabindex="0">
            <div class="stack">
                <div class="headline">
                    {move || counters.get().map(|counters| totals(&counters.whole))}
                </div>
                {card(Icon::FUNCTIONS, "By phase".into(), Some(table.tools()), table.view("table sideways"))}
                {move || counters.get().and_then(|counters| heatmap(app, counters))}
                <div class="cards small">{series}</div>
                <p class="muted" hidden=move || !is_partial() || tracks.get().is_none_or(|all| all.is_empty())>
                    "These charts show the first run. Use Select for another."
                </p>
                {move || counters.get().and_then(|counters| unavailable(&counters.whole))}
            </div>
        </div>
    }
    .into_any()
}

fn totals(whole: &PhaseRow) -> AnyView {
    let ratios = whole.ratios.iter().map(|ratio| {
        (
            ratio.name.clone(),
            if ratio.is_share {
                units::percent(ratio.value)
            } else {
                units::three_digits(ratio.value)
            },
        )
    });
    let counts = whole.counters.iter().filter_map(|counter| {
        Some((counter.event.clone(), units::amount(counter.total?, &counter.unit)))
    });
    figures("figures large", ratios.chain(counts).take(6).collect())
}

fn unavailable(whole: &PhaseRow) -> Option<AnyView> {
    let caveat = |counter: &CounterValue| {
        let scaled = counter.coverage.map(|share| {
            format!("scaled up from as little as {} of the time", units::percent(share.into()))
        });
        Some((counter.event.clone(), counter.unavailable.clone().or(scaled)?))
    };
    let reasons: Vec<_> = whole.counters.iter().filter_map(caveat).collect();
    (!reasons.is_empty()).then(|| {
        card(
            Icon::WARNING,
            "Not counted, or not in full".into(),
            None,
            figures("facts-list", reasons),
        )
    })
}

fn heatmap(app: App, counters: std::sync::Arc<CounterTable>) -> Option<AnyView> {
    let split = counters
        .whole
        .counters
        .iter()
        .filter(|counter| counter.per_cpu.iter().any(|(_, value)| value.is_some()));
    let events: Vec<String> = split.map(|counter| counter.event.clone()).collect();
    let (setting, default) = (app.setting(Key::Item), events.first()?.clone());
    let options = events.iter().map(|event| (event.clone(), event.clone())).collect();
    let event = Memo::new(move |_| {
        Some(setting.value.get())
            .filter(|event| events.contains(event))
            .unwrap_or_else(|| default.clone())
    });
    let filter = app.param(Key::Filter);
    let picker = select("Event", options, Binding { value: event, ..setting });
    let body = view! {
        <div class="sideways" tabindex="0">{move || heat_table(&counters, &event.get(), &filter.read())}</div>
    };
    let listing = Signal::derive(move || Listing::about(TableId::Counters, Some(event.get())));
    let copy = DataTable::side(app, "Heatmap", listing).copy_menu("Copy heatmap");
    Some(card(
        Icon::OVERVIEW,
        "By CPU and phase".into(),
        Some(vec![picker, copy].into_any()),
        body.into_any(),
    ))
}

fn heat_table(counters: &CounterTable, event: &str, filter: &str) -> AnyView {
    let of =
        |phase: &'_ PhaseRow| phase.counters.iter().find(|counter| counter.event == event).cloned();
    let wanted = Wanted::new(filter);
    let matching = || counters.phases.iter().filter(|phase| wanted.matches(&phase.key));
    let phases: Vec<_> = matching().take(HEATMAP_PHASES).map(|phase| (phase, of(phase))).collect();
    let values =
        phases.iter().flat_map(|(_, counter)| counter).flat_map(|counter| &counter.per_cpu);
    let hottest = values.filter_map(|(_, value)| *value).max().unwrap_or(0);
    let row = |(phase, counter): &(&PhaseRow, Option<CounterValue>)| {
        let cell = |cpu: &u32| {
            let value = counter.as_ref().and_then(|counter| {
                Some((counter.per_cpu.iter().find(|entry| entry.0 == *cpu)?.1?, &counter.unit))
            });
            let heat =
                value.map(|(value, _)| format!("--heat:{:.3}", units::share(value, hottest)));
            view! {
                <td class="number" style=heat>
                    {value.map_or(units::NOT_MEASURED.into(), |(value, unit)| units::amount(value, unit))}
                </td>
            }
        };
        view! {
            <tr>
                <th scope="row">{phase.key.clone()}</th>
                {counters.cpus.iter().map(cell).collect::<Vec<_>>()}
            </tr>
        }
    };
    let headings: Vec<_> = counters
        .cpus
        .iter()
        .map(|cpu| view! { <th scope="col">{format!("CPU {cpu}")}</th> })
        .collect();
    let cut = (matching().count() > HEATMAP_PHASES)
        .then(|| format!("The first {HEATMAP_PHASES} of {} phases.", matching().count()));
    view! {
        <table class="heatmap">
            <thead>
                <tr><th scope="col"><span class="unseen">"Phase"</span></th>{headings}</tr>
            </thead>
            <tbody>{phases.iter().map(row).collect::<Vec<_>>()}</tbody>
        </table>
        <p class="muted">{cut}</p>
    }
    .into_any()
}

fn series(app: App, track: CounterTrack, at: usize) -> AnyView {
    let (surface, pointer) = (Surface::new(), RwSignal::new(None));
    let (event, peak, range) =
        (track.event.clone(), format!("peak {}", track.describe(track.peak())), track.range);
    let track = StoredValue::new(track);
    surface.paint(app, move |painter| {
        let (axis, bottom) = (TimeAxis { range, width: painter.width }, painter.height - 16.0);
        axis.draw(painter, 0.0, painter.height, bottom + 8.0);
        tracks::draw(painter, axis, &track.read_value(), tracks::colour(at), bottom, bottom);
    });
    surface.on_gesture(&[], move |gesture| {
        if let Gesture::Hover(at) = gesture {
            pointer.set(at);
        }
    });
    let tip = Memo::new(move |_| {
        let (at, track) = (pointer.get()?, track.read_value());
        let time = TimeAxis { range, width: surface.size.get().0 }.time(at.0);
        let rows = vec![("At".into(), units::duration(time))];
        Some(Tip {
            at: surface.in_window(at),
            title: track.rate_at(time).map_or("Not counted".into(), |rate| track.describe(rate)),
            rows,
        })
    });
    let body = view! {
        {surface.picture("surface series", format!("{event} over time, {peak}"))}{tooltip(tip)}
    };
    card(
        Icon::COUNTERS,
        event,
        Some(view! { <span class="muted number">{peak}</span> }.into_any()),
        body.into_any(),
    )
}
