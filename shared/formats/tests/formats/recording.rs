//! Joining traces to the recording during which they were made.

use perfolio_bundle::*;
use perfolio_formats::Importer;
use perfolio_formats::traces::{JoinedTraces, Process, Recording, Trace};

const US: u64 = 1000;
const START_MS: u64 = 1_800_000_000_000;

fn thread(pid: i64, tid: i64) -> Thread {
    Thread { pid: Some(pid), tid: Some(tid), name: "cc".into(), process: "cc".into() }
}

fn sample(stack: StackId, thread: u32, time_ns: u64) -> Sample {
    Sample { time_ns: Some(time_ns), thread: Some(ThreadId(thread)), ..Sample::new(stack, 1) }
}

/// One second in which the processes 7 and 8 have a sample at 1.1, 1.3, 1.5 and 1.7 ms.
fn recording() -> Bundle {
    let (mut builder, mut run) = (Builder::new(), Run::default());
    run.info.origin = RunInfo::RECORDED.into();
    (run.info.started_unix_ms, run.info.duration_ns) = (Some(START_MS), Some(1_000_000 * US));
    run.threads = vec![thread(7, 7), thread(8, 8)];
    let mut busy = Profile::new("cpu-clock", Unit::nanoseconds(), ProfileKind::Sampled);
    let main = builder.named_stack(["main"], FrameKind::Native);
    for time in [1100, 1300, 1500, 1700] {
        (0..2).for_each(|thread| busy.samples.push(sample(main, thread, time * US)));
    }
    let mut waits = Profile::new("off-cpu", Unit::nanoseconds(), ProfileKind::Waiting);
    waits.samples.push(sample(
        builder.named_stack(["[sleeping]"], FrameKind::Marker),
        0,
        1350 * US,
    ));
    run.profiles = vec![busy, waits];
    builder.finish(vec![run]).expect("it is sound")
}

/// `outer` lasts 400 µs from `start_us`, and `inner` its first half.
fn clang_trace(pid: u32, start_us: u64) -> String {
    let span = |name, length| {
        format!(r#"{{"pid":{pid},"tid":{pid},"ph":"X","ts":0,"dur":{length},"name":"{name}"}}"#)
    };
    let (inner, outer, began) =
        (span("inner", 200), span("outer", 400), START_MS * 1000 + start_us);
    format!(r#"{{"traceEvents":[{inner},{outer}],"beginningOfTime":{began}}}"#)
}

fn import(base: Bundle, traces: &[String]) -> Bundle {
    let mut importer = Importer::new();
    for trace in traces {
        importer.add("trace.json", trace.as_bytes()).expect("it is read");
    }
    importer.add_bundle("run.perfolio", base);
    importer.finish().expect("they are joined")
}

fn passes_of(bundle: &Bundle, thread: u32) -> Vec<Option<String>> {
    let samples = bundle.runs()[0].profiles[0].samples.iter();
    let own = samples.filter(|sample| sample.thread == Some(ThreadId(thread)));
    own.map(|sample| sample.pass.map(|pass| bundle.tables().names(pass).join(";"))).collect()
}

#[test]
fn only_the_traces_process_gets_its_passes_and_only_once() {
    let trace = [clang_trace(7, 1250)];
    let once = import(recording(), &trace);
    for bundle in [import(once.clone(), &trace), once] {
        let [run] = bundle.runs() else { panic!("one run") };
        assert_eq!(run.info.duration_ns, Some(1_000_000 * US));
        assert_eq!(
            passes_of(&bundle, 0),
            ["", "outer;inner", "outer", ""].map(|it| Some(it.into()))
        );
        assert_eq!(passes_of(&bundle, 1), [None, None, None, None]);
        let wait = run.profiles[1].samples.iter().next().expect("a wait");
        assert_eq!(bundle.tables().names(wait.stack), ["outer", "inner", "[sleeping]"]);
        assert!(run.spans.iter().map(|span| span.start_ns).eq([1250 * US; 2]));
        assert_eq!(run.passes.iter().map(|row| row.total_ns).sum::<u64>(), 600 * US);
    }
}

#[test]
fn a_trace_of_another_time_or_process_stays_a_run_of_its_own() {
    for trace in [clang_trace(7, 5_000_000), clang_trace(9, 1250)] {
        let bundle = import(recording(), &[trace]);
        assert!(bundle.runs().len() == 2 && bundle.runs()[1].passes.is_empty());
        assert!(bundle.runs()[0].notes.iter().any(|note| note.text.contains("not joined")));
    }
}

#[test]
fn rustcs_late_date_and_its_own_thread_numbers_are_put_right() {
    const LATE_NS: u64 = 700 * US;
    let (mut builder, mut trace) = (Builder::new(), Run::default());
    trace.info.origin = "rustc self-profile".into();
    trace.info.started_unix_ms = Some(0);
    trace.threads.push(thread(7, 3));
    let names = ["typeck", "mir_built", "layout_of"];
    let paths = names.map(|name| builder.named_stack([name], FrameKind::Pass));
    let stacks =
        names.map(|name| builder.named_stack([&*format!("queries::{name}")], FrameKind::Native));
    trace.passes = paths.map(|path| PassTimes::new(path, 1)).into();
    let (mut rng, mut start_ns) = (fastrand::Rng::with_seed(1), 0);
    let (mut samples, mut expected) = (Samples::default(), Vec::new());
    for _ in 0..300 {
        let (query, duration_ns) = (rng.usize(..3), rng.u64(50..300) * US);
        let (path, thread) = (paths[query], ThreadId(0));
        trace.spans.push(Span {
            path,
            thread,
            start_ns: start_ns + LATE_NS,
            duration_ns,
            subject: None,
            unfinished: false,
        });
        samples.push(sample(stacks[query], 1, start_ns + rng.u64(10 * US..duration_ns - 10 * US)));
        expected.push(Some(path));
        start_ns += duration_ns;
    }
    // The first thread has a sample as the process starts and as it ends.
    for time_ns in [0, start_ns + 5000 * US] {
        samples.push(sample(StackId::EMPTY, 0, time_ns));
        expected.push(None);
    }
    let mut process = Process {
        threads: vec![ThreadId(0), ThreadId(1)],
        samples: vec![samples],
        ..Process::default()
    };
    let tables = builder.tables();
    let recording = Recording {
        start_unix_ns: 0,
        threads: &mut vec![thread(7, 7), thread(7, 9)],
        visit_frames: &|stack, visit| {
            tables.walk(stack).for_each(|frame| visit(frame, tables.frame_name(frame)))
        },
    };
    JoinedTraces::default().add(
        &Trace { run: &trace, tables, path: &|path| path },
        &mut process,
        recording,
    );
    assert!(process.samples[0].iter().map(|sample| sample.pass).eq(expected));
}

#[test]
fn a_large_build_keeps_exact_totals_and_its_guilty_subjects_in_bounded_room() {
    const FILES: u64 = 200;
    let (mut joined, mut threads) = (JoinedTraces::with_limits_divided_by(300), Vec::new());
    let mut builder = Builder::new();
    let paths: Vec<_> = (0..10)
        .map(|pass| builder.named_stack([&*format!("pass {pass}")], FrameKind::Pass))
        .collect();
    for file in 0..FILES {
        let (mut names, mut trace) = (builder.clone(), Run::default());
        trace.info.started_unix_ms = Some(file);
        trace.threads.push(thread(file as i64, file as i64));
        for (pass, path) in (0..).zip(&paths) {
            let mut row = PassTimes {
                thread: Some(ThreadId(0)),
                calls: Some(10),
                ..PassTimes::new(*path, 0)
            };
            for call in 0..10 {
                let (name, duration_ns) = match (file, pass, call) {
                    (_, 0, 0) => ("in every file".into(), 50),
                    (3, 1, 0) => ("heavy in one".into(), 5000),
                    _ => (format!("{file} {pass} {call:100}"), 100 + (file + pass + call) % 50),
                };
                let subject = Some(names.string(&name));
                let start_ns = (pass * 10 + call) * 10_000;
                trace.spans.push(Span {
                    path: *path,
                    thread: ThreadId(0),
                    start_ns,
                    duration_ns,
                    subject,
                    unfinished: false,
                });
                row.subjects.push(SubjectTimes {
                    subject,
                    calls: 1,
                    total_ns: duration_ns,
                    ..SubjectTimes::default()
                });
                row.total_ns += duration_ns;
            }
            trace.passes.push(row);
        }
        threads.push(trace.threads[0].clone());
        let mut process = Process { threads: vec![ThreadId(file as u32)], ..Process::default() };
        let recording =
            Recording { start_unix_ns: 0, threads: &mut threads, visit_frames: &|_, _| {} };
        joined.add(
            &Trace { run: &trace, tables: names.tables(), path: &|path| path },
            &mut process,
            recording,
        );
    }
    let mut run = Run { threads, ..Run::default() };
    joined.fill(&mut run, Some(&mut builder));
    let bundle = builder.finish(vec![run]).expect("it is sound");
    let (run, tables) = (&bundle.runs()[0], bundle.tables());
    let entries = || run.passes.iter().flat_map(|row| &row.subjects);
    assert!(run.passes.len() <= 350 && run.spans.len() <= 700 && tables.string_count() < 2000);
    assert_eq!(run.spans.len() as u64 + run.spans.dropped, FILES * 100);
    assert_eq!(entries().map(|times| times.calls).sum::<u64>(), FILES * 100);
    let all_ns: u64 = run.passes.iter().map(|row| row.total_ns).sum();
    assert_eq!(entries().map(|times| times.total_ns).sum::<u64>(), all_ns);
    for (name, expected_ns) in [("in every file", FILES * 50), ("heavy in one", 5000)] {
        let own =
            entries().filter(|times| times.subject.is_some_and(|id| tables.string(id) == name));
        assert_eq!(own.map(|times| times.total_ns).sum::<u64>(), expected_ns, "{name}");
    }
}
