//! Every promised item, with its type. Add to this file, and change nothing that is in it.
//!
//! With the feature `off` the same code must build, and count nothing.

use std::fmt::{Debug, Display};
use std::ops::RangeInclusive;
use std::time::Duration;

use perfolio_instrument::{
    self as perfolio, Callsite, CallsiteTotal, Counter, Histogram, MetricTotal, Op, OpTotal, Pass,
    PassTotal, Snapshot, callsite, guest, heap,
};

static OP: Op = Op::new("op");
static COUNTER: Counter = Counter::new("counter", "bytes");
static HISTOGRAM: Histogram = Histogram::new("histogram", "bytes");
static CALLSITE: Callsite = Callsite::new("caller", -1_i64, 1_usize);

fn is_shared<T: Debug + Send + Sync + 'static>(_: &T) {}

fn is_row<T: Clone + Debug + Eq + Send + Sync>(rows: &[T]) -> &T {
    assert_eq!(rows.len(), 1);
    &rows[0]
}

/// Each instrument counts 3, or 2 where it counts uses.
fn use_every_instrument() {
    let _outer: Pass = perfolio::pass("pass");
    let _inner: &dyn Debug = &perfolio::pass_on("pass", format_args!("subject {}", 1));
    perfolio::phase("phase");

    guest::set_unit("gas");
    guest::add_source("file", "text");
    guest::push("outer");
    guest::push_at("procedure", "file", 1_u32);
    guest::set_line(2_u32);
    OP.count();
    Op::named(String::from("op")).add(2_u64);
    (0..2).for_each(|_| guest::pop());

    perfolio::guest_scope!();
    let depth: usize = guest::depth();
    let procedure: guest::Procedure = guest::Procedure::new("procedure");
    procedure.enter();
    guest::Procedure::at("procedure", "file", 1_u32).tail_call();
    let mut stack: guest::Stack = guest::Stack::default();
    is_shared(&(procedure, guest::Stack::default()));
    (0..2).for_each(|_| stack.swap());
    guest::unwind_to(depth);

    let _: &dyn std::alloc::GlobalAlloc = &heap::Sampled::new(std::alloc::System);
    heap::allocated(8_usize, heap::uncounted(|| 16_usize));
    heap::moved(8_usize, 32_usize);
    heap::freed(32_usize);
    heap::freed_range(0_usize, 64_usize);

    COUNTER.add(1_u64);
    Counter::named("counter", String::from("bytes")).add(2);
    HISTOGRAM.record(1_u64);
    Histogram::named("histogram", String::from("bytes")).record(2);

    for site in [&CALLSITE, &Callsite::named(String::from("caller"), -1, 1)] {
        site.begin();
        callsite::evaluate(0_usize);
        callsite::end();
    }
}

fn check_rows(snapshot: &Snapshot) {
    let PassTotal { name, calls, total_time, self_time, .. } = is_row(&snapshot.passes()).clone();
    let _: [Duration; 2] = [total_time, self_time];
    assert_eq!((name, calls), (String::from("pass"), 2_u64));

    let OpTotal { procedure, op, count, .. } = is_row(&snapshot.ops()).clone();
    assert_eq!((procedure, op, count), (String::from("procedure"), String::from("op"), 3_u64));

    let CallsiteTotal { caller, id, calls, unique_evals, total_evals, .. } =
        is_row(&snapshot.callsites()).clone();
    assert_eq!((caller, id, calls), (String::from("caller"), -1_i64, 2_u64));
    assert_eq!((unique_evals, total_evals), (vec![2_u64], vec![2_u64]));

    let metrics: Vec<MetricTotal> = snapshot.metrics();
    let MetricTotal { name, unit, sum, buckets, .. } = is_row(&metrics[1..]).clone();
    let expected: Vec<(RangeInclusive<u64>, u64)> = vec![(1..=1, 1), (2..=2, 1)];
    assert_eq!((name, unit), (String::from("histogram"), String::from("bytes")));
    assert_eq!((sum, buckets, metrics[0].sum), (3_u64, expected, 3));
}

#[test]
fn every_promised_item_is_there() {
    perfolio::enable();
    use_every_instrument();
    let on: bool = perfolio::is_enabled();
    assert_eq!(on, !cfg!(feature = "off"));
    for snapshot in [perfolio::snapshot(), perfolio::take().clone()] {
        let tables: [String; 2] = [snapshot.pass_table(), snapshot.op_table()];
        let text = (&snapshot as &dyn Display).to_string();
        assert_eq!([&tables[0], &tables[1], &text].map(String::is_empty), [!on; 3]);
        if on {
            check_rows(&snapshot);
        }
    }

    let mut snapshot = Snapshot::default();
    snapshot.warn("a warning");
    assert_eq!(snapshot.warnings(), [String::from("a warning")]);
    is_shared(&(&OP, &COUNTER, &HISTOGRAM, &CALLSITE, snapshot.clone()));
    #[cfg(feature = "bundle")]
    {
        let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("surface.perfolio");
        let written: std::io::Result<()> = snapshot.write_bundle(&path);
        let bytes = written.and_then(|()| std::fs::read(path)).unwrap();
        let bundle = perfolio_bundle::Bundle::from_bytes(&bytes).unwrap();
        assert_eq!(bundle.runs()[0].notes[0].text, "a warning");
    }
}

#[cfg(feature = "off")]
#[test]
fn off_formats_no_subject() {
    perfolio::enable();
    let _pass = perfolio::pass_on("pass", std::fmt::from_fn(|_| panic!("it was formatted")));
}
