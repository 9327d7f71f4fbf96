//! A distribution as bars on a logarithmic axis, with its percentiles.

use leptos::prelude::*;
use perfolio_analysis::{Distribution, units};
use perfolio_bundle::Unit;

use super::figures;

const BARS: usize = 36;
/// The natural logarithm of the least ratio between the ends of the axis.
const LEAST_EXTENT: f64 = 2.0;

pub(crate) fn histogram(values: &Distribution, unit: &Unit) -> AnyView {
    let amount = |value: u64| units::amount(value, unit);
    let place = |value: u64| (value as f64 + 1.0).ln();
    // A bar is never narrower than a bucket, or the bars would look like a comb.
    let extent = (place(values.max) - place(values.min)).max(LEAST_EXTENT);
    let start = (place(values.min).midpoint(place(values.max)) - extent / 2.0).max(0.0);
    let [first, last] =
        [start, start + extent].map(|edge| amount((edge.exp() - 1.0).round() as u64));
    let count = ((extent / 0.125) as usize).clamp(1, BARS);
    let mut bars = vec![(0u64, u64::MAX, 0u64); count];
    for bucket in &values.buckets {
        let at = (place(bucket.low.midpoint(bucket.high)) - start) / extent * count as f64;
        let (calls, low, high) = &mut bars[(at as usize).min(count - 1)];
        *calls = calls.saturating_add(bucket.count);
        (*low, *high) =
            (bucket.low.max(values.min).min(*low), bucket.high.min(values.max).max(*high));
    }
    let tallest = bars.iter().map(|bar| bar.0).max().unwrap_or(0);
    let bar = |&(count, low, high): &(u64, u64, u64)| {
        let height = if count == 0 { 0.0 } else { (units::share(count, tallest) * 100.0).max(2.5) };
        let title = (count > 0)
            .then(|| format!("{} from {} to {}", units::count(count), amount(low), amount(high)));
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
