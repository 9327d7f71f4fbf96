//! A program built with any release works under every later collector.
//!
//! Each file in `fixtures` is what such a program left when it was killed: on each line a byte
//! offset and eight words, in hexadecimal, with lines of zeros left out. Never write one again, and
//! take no name or number here from the layout's constants: when a test fails, the collector is wrong.
#![cfg(target_os = "linux")]

mod support;

use std::fs::File;
use std::io::Write;
use std::os::unix::net::UnixStream;

use perfolio_bundle::{MetricValue, PassCounter};
use perfolio_instrument_host::GuestScope;
use perfolio_instrument_layout::{Clock, ticks};
use perfolio_test_skip::{Missing, skip};
use support::{Outcome, Recording, word_at};

/// The magic, the instruments and the clock, which are the collector's to write.
const COLLECTORS_BYTES: u64 = 5 * 8;

const FIRST: &str = include_str!("fixtures/mapping-1.txt");
/// With a guest's scope, and the counters of a pass.
const WITH_SCOPE: &str = include_str!("fixtures/mapping-1-scope.txt");

fn frozen_words(file: &str) -> Vec<(u64, u64)> {
    let number = |text| u64::from_str_radix(text, 16).expect("a number");
    let lines = file.lines().flat_map(|line| {
        let (offset, words) = line.split_once(": ").expect("an offset");
        (number(offset)..).step_by(8).zip(words.split(' ').map(number))
    });
    lines.collect()
}

fn read_frozen() -> (Outcome, File, Recording) {
    // An event holds only the low bits of its time, so the clock is set to just after the last one.
    let clock = Clock { base_ticks: ticks().unwrap_or(0), base_ns: 2_000_000_000, scale: 1 << 32 };
    let mut recording = Recording::on_clock(clock);
    let mut words = frozen_words(FIRST);
    words.retain(|(offset, _)| *offset >= COLLECTORS_BYTES);
    let file = recording.restore(&words, words[words.len() - 1].0 + 8);
    recording.start_ns = 0;
    (recording.outcome(), file, recording)
}

#[test]
fn the_collector_is_found_where_the_program_looks() {
    let [recording, plain] = Recording::on_each_clock();
    let (variable, directory) = recording.host.environment();
    assert_eq!(variable, "PERFOLIO_COLLECTOR");
    let directory = std::path::Path::new(&directory);
    let file = File::open(directory.join("mapping-1")).unwrap();
    assert_eq!([0, 8].map(|offset| (offset, word_at(&file, offset))), frozen_words(FIRST)[..2]);

    let (base_ns, scale) = (word_at(&file, 24), word_at(&file, 32));
    assert!(scale == 0 || recording.start_ns.abs_diff(base_ns) < 60_000_000_000);
    assert_eq!(word_at(&File::open(plain.file()).unwrap(), 32), 0);

    let marks = recording.host.marks().unwrap();
    UnixStream::connect(directory.join("marks-1")).unwrap().write_all(b"run").unwrap();
    assert_eq!(marks.take().unwrap().unwrap().name, "run");
}

#[test]
fn passes_are_read_whole() {
    let (outcome, file, _recording) = read_frozen();
    let (run, tables) = (outcome.run(), outcome.0.tables());
    assert_eq!(Vec::from_iter(run.threads.iter().map(|thread| &thread.name)), ["main", "worker"]);
    for (path, calls, total_ns, self_ns, min, max) in [
        ("compile", 2, 42_530, 37_403, 7464, 35_066),
        ("compile/emit", 20, 5127, 5127, 150, 852),
        ("early", 1, 5831, 4969, 5831, 5831),
        ("early/inside", 1, 862, 862, 862, 862),
    ] {
        let row = outcome.passes(path)[0];
        assert_eq!((row.calls, row.total_ns, row.self_ns), (Some(calls), total_ns, Some(self_ns)));
        let times = row.durations.as_ref().unwrap();
        assert_eq!((times.count(), times.sum, times.min, times.max), (calls, total_ns, min, max));
    }
    assert_eq!((outcome.calls("link"), outcome.passes("link")[0].unfinished), (1, 1));

    let expected = [("first function", 35_066), ("second", 7464)];
    let slowest = outcome.passes("compile")[0].slowest.iter();
    let slowest = slowest.map(|call| (tables.string(call.subject.unwrap()), call.duration_ns));
    assert_eq!(Vec::from_iter(slowest), expected);
    if ticks().is_none() {
        return skip(Missing::Hardware, "setting the clock needs a time-stamp counter");
    }
    let spans = run.spans.iter().filter(|span| tables.names(span.path) == ["compile"]);
    let spans = spans.map(|span| (tables.string(span.subject.unwrap()), span.duration_ns));
    assert_eq!(Vec::from_iter(spans), expected);
    let subjects = outcome.passes("compile")[0].subjects.iter();
    let subjects = subjects.map(|of| (tables.string(of.subject.unwrap()), of.total_ns));
    assert_eq!(Vec::from_iter(subjects), expected);
    assert_eq!((run.spans.len(), run.spans.dropped), (25, 0));
    assert_eq!(word_at(&file, 0x10040), 49, "the events that the program may write over");
}

#[test]
fn the_other_instruments_are_read_whole() {
    let (outcome, ..) = read_frozen();
    let (run, tables) = (outcome.run(), outcome.0.tables());
    assert_eq!([outcome.op("<unknown>", "nop"), outcome.op("log", "add")], [1, 7]);
    assert_eq!(run.profiles[0].name, "guest: gas");
    let add = run.profiles[0].samples.iter().find(|sample| sample.weight == 7).unwrap();
    assert_eq!(tables.names(add.stack), ["main", "log", "add"]);
    let (log, source) =
        (tables.frame(tables.walk(add.stack).nth(1).unwrap()), &outcome.0.sources()[0]);
    assert_eq!((log.file, log.line), (Some(source.path), Some(2)));
    assert_eq!((tables.string(source.path), &*source.text), ("a.vm", "one\ntwo\n"));

    let [site] = &run.callsites[..] else { panic!("one callsite") };
    assert_eq!((tables.string(site.caller), site.id, site.calls), ("main", -3, 5));
    assert_eq!([&site.unique_evals[..], &site.total_evals[..]], [[5, 2], [5, 4]]);

    let [emitted, sizes] = &run.metrics[..] else { panic!("two metrics") };
    assert_eq!((&*emitted.name, &emitted.value), ("emitted", &MetricValue::Counter(42)));
    let MetricValue::Histogram(values) = &sizes.value else { panic!("a histogram") };
    let buckets = values.buckets.iter().map(|bucket| (bucket.low, bucket.high, bucket.count));
    assert_eq!(Vec::from_iter(buckets), [(3, 3, 1), (96, 103, 2)]);
    assert_eq!((&*sizes.name, values.sum, values.min, values.max), ("sizes", 204, 3, 101));

    assert!(outcome.warns("\"early\" ended out of order") && outcome.warns("an empty guest stack"));
    assert_eq!(run.notes.len(), 2);
}

#[test]
fn a_scope_and_the_counters_of_a_pass_are_read() {
    let mut recording = Recording::on_clock(Clock::default());
    recording.host.count_passes().unwrap();
    let mut words = frozen_words(WITH_SCOPE);
    assert_eq!(word_at(&File::open(recording.file()).unwrap(), 8), words[1].1);
    words.retain(|(offset, _)| *offset >= COLLECTORS_BYTES);
    recording.restore(&words, 0x801_2000);
    recording.start_ns = 0;
    recording.host.poll(&mut recording.builder);

    let (ids, address) = ((0x16e3, 0x16e4), 0x7f81_4818_ea78);
    let signature: u64 = address ^ 0xb150_4353_4c4f_4650;
    let in_stack = [signature, 0x2_0000_0001, !signature, 1, 0x1234].map(u64::to_ne_bytes);
    let scope = GuestScope::find(address, in_stack.as_flattened()).unwrap();
    assert_eq!((scope.site, recording.host.outermost_scope(ids, 0)), (0x1234, Some(address)));
    let stack = recording.host.guest_stack(ids, scope.tag, &mut recording.builder).unwrap();
    assert_eq!(recording.builder.tables().names(stack), ["main", "fib", "add"]);

    let outcome = recording.outcome();
    assert_eq!((outcome.op("fib", "add"), outcome.calls("compile")), (3, 1));
    let name = PassCounter::ALL[0].empty_profile().name;
    let cpu_time = outcome.run().profiles.iter().find(|profile| profile.name == name).unwrap();
    assert_eq!(cpu_time.samples.iter().map(|sample| sample.weight).sum::<u64>(), 300);

    // The thread has been found ended by now, but its earlier samples were in the scope.
    recording.host.poll(&mut recording.builder);
    let scopes = [0, u64::MAX / 2].map(|time_ns| recording.host.outermost_scope(ids, time_ns));
    assert_eq!(scopes, [Some(address), None]);
}
