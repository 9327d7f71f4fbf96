//! The frozen file of format 1, which has every section, field and variant. Never write it again:
//! when one of these tests fails, a stored bundle would be misread.

use perfolio_bundle::*;

use crate::craft;

pub(crate) const FILE: &[u8] = include_bytes!("../fixtures/format-1.perfolio");

#[test]
fn opens_whole() {
    assert_eq!(Bundle::from_bytes(FILE).unwrap(), expected());
}

#[test]
fn has_every_section() {
    let tags: Vec<u8> = craft::split(FILE).iter().flat_map(|(tag, _)| *tag).collect();
    assert_eq!(tags, b"STRSFRMSSTKSRUNSTHRDPROFPASSSPANOPCTCALLMETRCNTRNOTESRCS");
}

#[test]
fn its_sections_are_still_written_byte_for_byte() {
    let written = expected().to_bytes(Effort::Quick).unwrap();
    assert_eq!(craft::split(&written), craft::split(FILE));
}

/// `expected` packs its columns with today's code, so their meaning is checked here.
#[test]
fn its_columns_keep_their_meaning() {
    let bundle = Bundle::from_bytes(FILE).unwrap();
    let (tables, run) = (bundle.tables(), &bundle.runs()[0]);
    assert_eq!(run.profiles[0].samples.iter().collect::<Vec<_>>(), SAMPLES);
    assert_eq!(run.spans.iter().collect::<Vec<_>>(), SPANS);
    assert_eq!(tables.names(SAMPLES[0].stack), ["main", "lex::<λ>", "do_page_fault"]);
    assert_eq!(tables.names(SPANS[1].path), ["compile", "parse"]);
    assert_eq!(tables.string(SUBJECT), "fn0");
}

const SUBJECT: StrId = StrId(0);
const MAIN: StackId = StackId(1);
const FAULT: StackId = StackId(3);
const COMPILE: StackId = StackId(4);
const PARSE: StackId = StackId(5);

const SAMPLES: [Sample; 3] = [
    Sample {
        stack: FAULT,
        weight: 1_001_001,
        time_ns: Some(2_000_000),
        thread: Some(ThreadId(1)),
        cpu: Some(3),
        pass: Some(PARSE),
        position: None,
    },
    Sample {
        stack: MAIN,
        weight: (1 << 53) + 1,
        time_ns: Some(0),
        thread: Some(ThreadId(0)),
        cpu: Some(0),
        pass: Some(StackId::EMPTY),
        position: None,
    },
    Sample {
        stack: StackId::EMPTY,
        weight: 7,
        time_ns: None,
        thread: None,
        cpu: None,
        pass: None,
        position: None,
    },
];

const SPANS: [Span; 2] = [
    Span {
        path: COMPILE,
        thread: ThreadId(0),
        start_ns: 9000,
        duration_ns: 5000,
        subject: None,
        unfinished: true,
    },
    Span {
        path: PARSE,
        thread: ThreadId(1),
        start_ns: 1500,
        duration_ns: 300,
        subject: Some(SUBJECT),
        unfinished: false,
    },
];

pub(crate) fn expected() -> Bundle {
    let mut builder = Builder::new();
    builder.string("fn0");
    let main = Frame {
        name: builder.string("main"),
        module: Some(builder.string("bin/toyc")),
        file: Some(builder.string("src/main.c")),
        line: Some(200),
        kind: FrameKind::Native,
        inlined: false,
        partial: Partial::NONE,
        defined_in: None,
    };
    let lex = Frame { name: builder.string("lex::<λ>"), line: Some(1), inlined: true, ..main };
    let frames = [main, lex].map(|frame| builder.frame(frame));
    let fault = builder.named_frame("do_page_fault", FrameKind::Kernel);
    builder.stack(frames.into_iter().chain([fault]));
    builder.named_stack(["compile", "parse"], FrameKind::Pass);
    let jit = builder.named_frame("trace 1", FrameKind::Jit);
    let fib = builder.named_frame("fib", FrameKind::Guest);
    let add = builder.named_frame("add", FrameKind::Op);
    let guest = builder.stack([jit, fib, add]);
    let sleeping = builder.named_frame("[sleeping]", FrameKind::Marker);
    let asleep = builder.push(MAIN, sleeping);
    builder.source("src/main.c", "int main(void) {}\n");
    let (fib, add) = (builder.string("fib"), builder.string("add"));

    let mut spans: Spans = SPANS.into_iter().collect();
    spans.dropped = 41;
    let mut run = Run {
        folding: None,
        memory: Vec::new(),
        wall: WallClock::default(),
        info: info(),
        threads: vec![
            Thread {
                pid: Some(400),
                tid: Some(-401),
                name: "lexer".into(),
                process: "toyc".into(),
            },
            Thread::default(),
        ],
        profiles: profiles(guest, asleep),
        passes: passes(),
        spans,
        ops: vec![
            OpCount { procedure: Some(fib), op: add, count: 4087 },
            OpCount { procedure: None, op: add, count: 13 },
        ],
        callsites: vec![Callsite {
            caller: fib,
            id: -2,
            calls: 1000,
            unique_evals: vec![1000, 150],
            total_evals: vec![3000, 151],
        }],
        metrics: metrics(),
        counters: counters(),
        notes: Vec::new(),
    };
    run.inform("Weights are periods.");
    run.warn("Line 3 was skipped.");
    let mut failed = Run::default();
    failed.info.exit = Some(Exit::Code(-1));
    builder.finish(vec![run, failed, Run::default()]).expect("the fixture is valid")
}

fn info() -> RunInfo {
    RunInfo {
        label: "toyc".into(),
        origin: "perfolio record".into(),
        command: vec!["toyc".into(), "-O2".into(), "a b.toy".into()],
        host: Host {
            name: Some("builder".into()),
            kernel: Some("6.1.0".into()),
            architecture: Some("x86_64".into()),
            processor: Some("Example CPU".into()),
            cpus: vec![0, 3, 130],
        },
        started_unix_ms: Some(1_700_000_000_123),
        duration_ns: Some(2_500_000_000),
        exit: Some(Exit::Signal(11)),
        usage: Some(Usage {
            user_ns: 1_900_000_000,
            system_ns: 200_000_000,
            max_rss_bytes: 64 << 20,
            minor_faults: 9001,
            major_faults: 2,
            voluntary_switches: 33,
            involuntary_switches: 44,
        }),
        repeat: Some(5),
        abridged: true,
        labels: Vec::new(),
        pairing: None,
    }
}

fn profiles(guest: StackId, asleep: StackId) -> Vec<Profile> {
    let single = |name: &str, unit, kind, sample| Profile {
        samples: Samples::from_iter([sample]),
        ..Profile::new(name, unit, kind)
    };
    let gas = Unit { name: "gas".into(), decimals: 2 };
    vec![
        Profile {
            name: "cpu-clock".into(),
            unit: Unit::nanoseconds(),
            kind: ProfileKind::Sampled,
            quality: Quality {
                frequency_hz: Some(999),
                lost: Some(12),
                throttled: Some(3),
                cut: Some(1),
                unsampled_ns: Some(200_000_001),
                has_estimated_stacks: false,
            },
            samples: SAMPLES.into_iter().collect(),
        },
        single("wall", Unit::nanoseconds(), ProfileKind::Timed, Sample::new(MAIN, 55)),
        single("off-cpu", Unit::nanoseconds(), ProfileKind::Waiting, Sample::new(asleep, 66)),
        single("gas", gas, ProfileKind::Exact, Sample::new(guest, u64::MAX)),
    ]
}

fn histogram() -> Histogram {
    let buckets =
        vec![Bucket { low: 96, high: 103, count: 2 }, Bucket { low: 288, high: 319, count: 1 }];
    Histogram { sum: 499, min: 99, max: 300, buckets }
}

fn passes() -> Vec<PassTimes> {
    let parse = PassTimes {
        path: PARSE,
        thread: Some(ThreadId(1)),
        calls: Some(3),
        total_ns: 499,
        self_ns: Some(450),
        unfinished: 2,
        durations: Some(histogram()),
        slowest: vec![
            Instance { subject: Some(SUBJECT), start_ns: Some(1500), duration_ns: 300 },
            Instance { subject: None, start_ns: None, duration_ns: 100 },
        ],
        subjects: Vec::new(),
    };
    vec![parse, PassTimes::new(COMPILE, 5000)]
}

fn metrics() -> Vec<Metric> {
    vec![
        Metric { name: "spills".into(), unit: Unit::count(), value: MetricValue::Counter(17) },
        Metric {
            name: "code size".into(),
            unit: Unit::new("bytes"),
            value: MetricValue::Histogram(histogram()),
        },
    ]
}

fn counters() -> Counters {
    let points =
        vec![Point { end_ns: 1000, value: Some(900) }, Point { end_ns: 2000, value: None }];
    let series = vec![Series { cpu: Some(3), points }, Series { cpu: None, points: Vec::new() }];
    let combined = |event: &str, combine| Counter { combine, ..Counter::new(event, Unit::count()) };
    let events = vec![
        Counter { series, ..Counter::new("task-clock", Unit::nanoseconds()) },
        Counter { unavailable: Some("no PMU".into()), ..combined("peak", Combine::Max) },
        combined("low", Combine::Min),
        combined("load", Combine::Mean),
    ];
    let readings = vec![
        Reading { counter: 0, cpu: Some(3), value: Some(900), coverage: Some(0.75) },
        Reading { counter: 1, cpu: None, value: None, coverage: None },
    ];
    let phases = vec![
        Phase {
            name: "START -> lexed".into(),
            start_ns: Some(4),
            duration_ns: Some(1996),
            readings,
        },
        Phase { name: "lexed -> END".into(), start_ns: None, duration_ns: None, readings: vec![] },
    ];
    Counters { events, phases }
}
