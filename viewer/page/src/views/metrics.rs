//! The instruments that the program named itself.

use leptos::prelude::*;
use perfolio_analysis::view::Wanted;
use perfolio_analysis::{MetricRow, units};
use perfolio_viewer_protocol::{DataKind, GetMetrics, Key, Listing, Summary, TableId};

use super::notices;
use crate::state::App;
use crate::widgets::{DataTable, Icon, blank, card, figures, histogram};

pub(super) fn view(app: App, _: &Summary) -> AnyView {
    let metrics = app.watch(move || Some(GetMetrics(app.scope.get())));
    let table = DataTable::main(
        app,
        "Metrics",
        app.scope,
        Signal::stored(Listing::of(TableId::Instruments)),
    );
    let filter = app.param(Key::Filter);
    let matching = move |all: &[MetricRow]| -> Vec<MetricRow> {
        let wanted = Wanted::new(&filter.read());
        all.iter().filter(|metric| wanted.matches(&metric.name)).cloned().collect()
    };
    view! {
        <div class="toolbar">{table.tools()}</div>
        {notices(app, DataKind::Metrics)}
        <div class="scroll" tabindex="0">
            <div class="stack">{move || metrics.get().map(|metrics| cards(&matching(&metrics)))}</div>
        </div>
    }
    .into_any()
}

fn cards(metrics: &[MetricRow]) -> AnyView {
    if metrics.is_empty() {
        return blank("No such metric", "Change the filter or the chips.");
    }
    let total = |metric: &MetricRow| units::amount_with_unit(metric.total, &metric.unit);
    let counters: Vec<_> = metrics
        .iter()
        .filter(|metric| metric.distribution.is_none())
        .map(|metric| (metric.name.clone(), total(metric)))
        .collect();
    let distribution = |metric: &MetricRow| {
        let values = metric.distribution.as_ref()?;
        let corner = view! {
            <span class="muted number">
                {format!("{}, {} in all", units::counted(values.count, "value"), total(metric))}
            </span>
        };
        Some(card(
            Icon::OPS,
            metric.name.clone(),
            Some(corner.into_any()),
            histogram(values, &metric.unit),
        ))
    };
    view! {
        <div class="headline">
            {(!counters.is_empty()).then(|| figures("figures large", counters))}
        </div>
        <div class="cards even">{metrics.iter().filter_map(distribution).collect::<Vec<_>>()}</div>
    }
    .into_any()
}
