//! What the page derives from a comparison and from a distribution.

use perfolio_analysis::Distribution;
use perfolio_analysis::diff::Comparison;
use perfolio_bundle::*;

use crate::model::*;

fn timed_run(wall_ns: u64, [parse, emit]: [u64; 2]) -> perfolio_analysis::Session {
    session(|builder, run| {
        run.info.duration_ns = Some(wall_ns);
        let samples = [("parse", parse), ("emit", emit)]
            .map(|(name, weight)| Sample::new(intern(builder, &[name], 0), weight));
        run.profiles.push(profile("cpu", ProfileKind::Sampled, samples));
    })
}

#[test]
fn a_change_is_read_as_amounts_or_as_shares() {
    let (before, after) = (timed_run(50, [10, 30]), timed_run(90, [40, 40]));
    let both = Comparison::new(before.bundle(), after.bundle()).unwrap();
    let diff = both.diff(&all());
    let headlines: Vec<_> = diff.headlines().into_iter().map(|row| row.change).collect();
    assert_eq!(headlines, [Some(40.0), Some(40.0)]);

    let mut rows = diff.tables.iter().flat_map(|table| &table.rows);
    let emit = rows.find(|row| row.name == "emit").unwrap();
    assert_eq!((emit.as_change(false).amount, emit.as_change(false).strength()), (Some(10.0), 0.5));
    let shares = emit.as_change(true);
    assert_eq!((shares.sides, shares.relative()), ([Some(0.75), Some(0.5)], Some(-1.0 / 3.0)));
}

#[test]
fn bars_hold_every_value_within_the_axis() {
    let buckets = [(8, 9, 2), (10, 10, 3), (960, 1023, 1)];
    let buckets = buckets.map(|(low, high, count)| Bucket { low, high, count }).into();
    let values = Distribution {
        count: 6,
        sum: 1048,
        min: 9,
        p50: 10,
        p90: 1000,
        p99: 1000,
        max: 1000,
        buckets,
    };
    let chart = values.log_bars();
    let bars: Vec<_> =
        chart.bars.iter().flatten().map(|bar| (bar.low, bar.high, bar.count)).collect();
    assert_eq!((chart.ends, bars), ([9, 1000], vec![(9, 10, 5), (960, 1000, 1)]));
}
