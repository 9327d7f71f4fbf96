//! Ops, callsites and metrics.

use perfolio_analysis::{DEFAULT_LAZY_THRESHOLD, Facet, OpRow};
use perfolio_bundle::*;

use crate::model::*;

fn counts(rows: &[OpRow]) -> Vec<(&str, u64)> {
    rows.iter().map(|row| (row.name.as_str(), row.count)).collect()
}

#[test]
fn ops_add_up_over_procedures_and_runs_heaviest_first() {
    let mut builder = Builder::new();
    let mut op = |procedure: Option<&str>, op, count| OpCount {
        procedure: procedure.map(|name| builder.string(name)),
        op: builder.string(op),
        count,
    };
    let (fib, main) = (Some("fib"), Some("main"));
    let first = vec![op(fib, "mul", 4), op(fib, "add", 3), op(main, "add", 20), op(None, "dup", 4)];
    let second = vec![op(fib, "add", 2)];
    let runs = vec![Run { ops: first, ..labelled("1") }, Run { ops: second, ..labelled("2") }];
    let session = open(builder, runs);

    let table = session.ops(&between(0, 1));
    assert_eq!((table.total, &table.ignored), (33, &vec![Facet::Time]));
    assert_eq!(counts(&table.ops), [("add", 25), ("dup", 4), ("mul", 4)]);
    let procedures: Vec<_> = table
        .procedures
        .iter()
        .map(|row| (row.name.as_str(), row.total, counts(&row.ops)))
        .collect();
    assert_eq!(
        procedures,
        [("main", 20, vec![("add", 20)]), ("fib", 9, vec![("add", 5), ("mul", 4)])]
    );
    assert_eq!(counts(&table.procedures_running("add")), [("main", 20), ("fib", 5)]);
    assert_eq!(counts(&table.procedures_running("mul")), [("fib", 4)]);
    assert_eq!(counts(&session.ops(&of_run("2")).ops), [("add", 2)]);
}

#[test]
fn callsites_add_up_and_only_arguments_below_the_threshold_are_lazy() {
    let session = session(|builder, run| {
        let caller = builder.string("main");
        let site = |id, calls, evals: &[u64]| Callsite {
            caller,
            id,
            calls,
            unique_evals: evals.to_vec(),
            total_evals: evals.iter().map(|count| count * 2).collect(),
        };
        run.callsites = vec![site(2, 0, &[0]), site(1, 60, &[60, 40]), site(1, 40, &[40, 0, 39])];
    });
    let [busy, never] = &session.callsites(&all())[..] else { panic!("two callsites") };
    assert_eq!((busy.id, busy.calls), (1, 100));
    assert_eq!((&busy.unique_evals, &busy.total_evals), (&vec![100, 40, 39], &vec![200, 80, 78]));
    assert_eq!(busy.lazy_candidates(DEFAULT_LAZY_THRESHOLD), [2]);
    assert_eq!(busy.lazy_candidates(0.5), [1, 2]);
    assert_eq!((never.rates(), never.lazy_candidates(1.0)), (vec![], vec![]));
}

fn metric(name: &str, value: MetricValue) -> Metric {
    Metric { name: name.into(), unit: Unit::count(), value }
}

fn histogram(values: &[u64]) -> MetricValue {
    let mut histogram = Histogram::default();
    values.iter().for_each(|value| histogram.record(*value));
    MetricValue::Histogram(histogram)
}

#[test]
fn counters_add_up_and_an_empty_histogram_has_no_percentiles() {
    let spills = |count| metric("spills", MetricValue::Counter(count));
    let session =
        session(|_, run| run.metrics = vec![spills(3), metric("sizes", histogram(&[])), spills(4)]);
    let rows = session.metrics(&all());
    let rows: Vec<_> =
        rows.iter().map(|row| (row.name.as_str(), row.total, &row.distribution)).collect();
    assert_eq!(rows, [("sizes", 0, &None), ("spills", 7, &None)]);
}

#[test]
fn percentiles_are_within_half_a_bucket_and_the_rest_is_exact() {
    for (seed, mut rng) in seeded(200) {
        let mut values: Vec<u64> =
            (0..=seed).map(|_| rng.u64(..1 << 40) >> rng.u32(..40)).collect();
        let halves = values.chunks(values.len().div_ceil(2));
        let session = session(|_, run| {
            run.metrics = halves.map(|half| metric("m", histogram(half))).collect()
        });
        let found = session.metrics(&all()).remove(0).distribution.unwrap();
        values.sort_unstable();
        let exact = (values.len() as u64, values.iter().sum(), values[0], values[seed as usize]);
        assert_eq!((found.count, found.sum, found.min, found.max), exact);
        for (percent, estimate) in [(50, found.p50), (90, found.p90), (99, found.p99)] {
            let exact = values[(values.len() * percent).div_ceil(100) - 1];
            assert!(estimate.abs_diff(exact) <= exact.div_ceil(16), "seed {seed}: p{percent}");
        }
    }
}
