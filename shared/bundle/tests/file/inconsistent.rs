//! Ids that point nowhere and sums that do not fit are refused once, when a bundle is made or read.

use perfolio_bundle::*;

use crate::{craft, format_1};

/// The first ids that the fixture's tables do not hold.
const NO_STRING: StrId = StrId(12);
const NO_STACK: StackId = StackId(10);
const NO_THREAD: ThreadId = ThreadId(2);

fn assert_refused(expected: Invalid, change: impl FnOnce(&mut Run)) {
    let (tables, mut runs, sources) = format_1::expected().into_parts();
    assert_eq!(
        (tables.string_count(), tables.stack_count()),
        (NO_STRING.index(), NO_STACK.index())
    );
    change(&mut runs[0]);
    assert_eq!(Bundle::new(tables, runs, sources).err(), Some(expected));
}

fn assert_inconsistent(part: &'static str, change: impl FnOnce(&mut Run)) {
    assert_refused(Invalid::Inconsistent(part), change);
}

fn span() -> Span {
    format_1::expected().runs()[0].spans.iter().next().expect("the fixture has spans")
}

#[test]
fn samples_and_spans_refer_only_to_what_is_there() {
    let sample = Sample::new(StackId::EMPTY, 1);
    for sample in [
        Sample { stack: NO_STACK, ..sample },
        Sample { pass: Some(NO_STACK), ..sample },
        Sample { thread: Some(NO_THREAD), ..sample },
    ] {
        assert_inconsistent("samples", |run| run.profiles[0].samples.push(sample));
    }
    for span in [
        Span { path: NO_STACK, ..span() },
        Span { path: StackId::EMPTY, ..span() },
        Span { thread: NO_THREAD, ..span() },
        Span { subject: Some(NO_STRING), ..span() },
    ] {
        assert_inconsistent("spans", |run| run.spans.push(span));
    }
    let first_thread = Span { thread: ThreadId(0), ..span() };
    assert_inconsistent("spans", |run| {
        *run = Run { spans: Spans::from_iter([first_thread]), ..Run::default() }
    });
}

#[test]
fn rows_refer_only_to_what_is_there() {
    assert_inconsistent("passes", |run| run.passes[0].path = NO_STACK);
    assert_inconsistent("passes", |run| run.passes[0].path = StackId::EMPTY);
    assert_inconsistent("passes", |run| run.passes[0].thread = Some(NO_THREAD));
    assert_inconsistent("passes", |run| run.passes[0].slowest[0].subject = Some(NO_STRING));
    assert_inconsistent("ops", |run| run.ops[0].op = NO_STRING);
    assert_inconsistent("ops", |run| run.ops[0].procedure = Some(NO_STRING));
    assert_inconsistent("callsites", |run| run.callsites[0].caller = NO_STRING);
    assert_inconsistent("callsites", |run| run.callsites[0].total_evals.push(1));
    assert_inconsistent("counters", |run| run.counters.phases[0].readings[0].counter = 4);
}

#[test]
fn units_shares_and_histograms_stay_in_range() {
    let too_many = Unit::MAX_DECIMALS + 1;
    assert_inconsistent("samples", |run| run.profiles[0].unit.decimals = too_many);
    assert_inconsistent("metrics", |run| run.metrics[0].unit.decimals = too_many);
    assert_inconsistent("counters", |run| run.counters.events[0].unit.decimals = too_many);
    for share in [-0.1, 1.1, f32::NAN] {
        assert_inconsistent("counters", |run| {
            run.counters.phases[0].readings[0].coverage = Some(share)
        });
    }
    let bucket = |low, high| Bucket { low, high, count: 1 };
    let of = |buckets| Histogram { buckets, ..Histogram::default() };
    for histogram in [
        Histogram { min: 1, ..Histogram::default() },
        of(vec![bucket(2, 1)]),
        of(vec![bucket(2, 3), bucket(0, 1)]),
    ] {
        assert_inconsistent("passes", |run| run.passes[0].durations = Some(histogram.clone()));
        assert_inconsistent("metrics", |run| {
            run.metrics[0].value = MetricValue::Histogram(histogram)
        });
    }
}

#[test]
fn sums_must_fit_64_bits() {
    let overflow = Invalid::Overflow;
    let one = Sample::new(StackId::EMPTY, 1);
    assert_refused(overflow("weights"), |run| run.profiles[3].samples.push(one));
    assert_refused(overflow("weights"), |run| run.profiles.push(run.profiles[3].clone()));
    assert_refused(overflow("pass times"), |run| run.passes[0].total_ns = u64::MAX);
    assert_refused(overflow("pass times"), |run| run.passes[0].self_ns = Some(u64::MAX));
    assert_refused(overflow("pass calls"), |run| run.passes[1].calls = Some(u64::MAX));
    assert_refused(overflow("op counts"), |run| run.ops[0].count = u64::MAX);
    let endless = Span { duration_ns: u64::MAX, ..span() };
    assert_refused(overflow("span times"), |run| run.spans.push(endless));
}

#[test]
fn a_file_whose_tables_point_nowhere_is_refused() {
    let (name, frame) = ((*b"STRS", vec![1, 1, b'a']), (*b"FRMS", vec![1, 0, 0, 0, 0, 0, 0]));
    let stack = |distance, frame_id| {
        vec![name.clone(), frame.clone(), (*b"STKS", vec![1, distance, 1, frame_id])]
    };
    assert!(Bundle::from_bytes(&craft::join(&stack(1, 0))).is_ok());
    for (part, sections) in [
        ("frames", vec![frame.clone()]),
        ("sources", vec![(*b"SRCS", vec![1, 0, 0])]),
        ("stacks", stack(0, 0)),
        ("stacks", stack(2, 0)),
        ("stacks", stack(1, 1)),
    ] {
        let error = craft::refusal(&craft::join(&sections));
        assert!(matches!(error, Error::Invalid(Invalid::Inconsistent(told)) if told == part));
    }
}
