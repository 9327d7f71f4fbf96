//! A distribution as bars on a logarithmic axis, with its percentiles.

use leptos::prelude::*;
use perfolio_analysis::view::LogBars;
use perfolio_analysis::{Distribution, units};
use perfolio_bundle::{Bucket, Unit};

use super::figures;

pub(crate) fn histogram(values: &Distribution, unit: &Unit) -> AnyView {
    let amount = |value: u64| units::amount(value, unit);
    let LogBars { ends, bars } = values.log_bars();
    let [first, last] = ends.map(amount);
    let tallest = bars.iter().flatten().map(|bar| bar.count).max().unwrap_or(0);
    let bar = |bar: &Option<Bucket>| {
        let height = bar.map_or(0.0, |bar| (units::share(bar.count, tallest) * 100.0).max(2.5));
        let title = bar.map(|Bucket { low, high, count }| {
            format!("{} from {} to {}", units::count(count), amount(low), amount(high))
        });
        view! { <span style=format!("height:{height:.1}%") title=title /> }
    };
    let label = format!("A histogram from {} to {}", amount(values.min), amount(values.max));
    let summary = [
        ("Median", values.p50),
        ("90th", values.p90),
        ("99th", values.p99),
        ("Largest", values.max),
    ];
    view! {
        <div>
            <div class="histogram" role="img" aria-label=label>
                {bars.iter().map(bar).collect::<Vec<_>>()}
            </div>
            <div class="axis"><span>{first}</span><span>"log scale"</span><span>{last}</span></div>
        </div>
        {figures("figures", summary.map(|(label, value)| (label.into(), amount(value))).into())}
    }
    .into_any()
}
