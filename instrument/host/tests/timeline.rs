//! The join, the spans and the phase marks.
#![cfg(target_os = "linux")]

mod support;

use std::io::{BufRead, BufReader, Write};
use std::process::Child;
use std::time::Duration;

use perfolio_instrument::{pass, pass_on, phase};
use perfolio_instrument_layout::monotonic_ns;
use support::{Recording, program, record};

/// Tells the test where this thread is, as a sample would.
fn sample() {
    let link = std::fs::read_link("/proc/thread-self").expect("procfs");
    let tid = link.file_name().expect("a thread id").display();
    println!("\nsample {tid} {}", monotonic_ns());
}

fn wait_for_test() {
    std::io::stdin().read_line(&mut String::new()).expect("standard input");
}

struct Sampled {
    child: Child,
    lines: std::io::Lines<BufReader<std::process::ChildStdout>>,
}

impl Sampled {
    fn start(recording: &Recording) -> Self {
        let mut child = recording.start();
        let lines = BufReader::new(child.stdout.take().expect("a pipe")).lines();
        Self { child, lines }
    }

    fn next(&mut self) -> (u32, u64) {
        let mut lines = self.lines.by_ref().map_while(Result::ok);
        let line = lines.find(|line| line.starts_with("sample ")).expect("a sample");
        let numbers: Vec<u64> = line.split(' ').filter_map(|word| word.parse().ok()).collect();
        (numbers[0] as u32, numbers[1])
    }

    fn resume(&mut self) {
        writeln!(self.child.stdin.as_ref().expect("a pipe")).expect("the program reads");
    }

    fn path_at(&self, recording: &Recording, (tid, time): (u32, u64)) -> Option<String> {
        let path = recording.host.pass_at(self.child.id(), tid, time)?;
        Some(recording.builder.tables().names(path).join("/"))
    }
}

#[test]
fn each_moment_belongs_to_the_passes_open_then() {
    let pause = || std::thread::sleep(Duration::from_millis(1));
    let sample_apart = || (pause(), sample(), pause());
    program(|| {
        sample_apart();
        let outer = pass("outer");
        sample_apart();
        let inner = pass("inner");
        sample_apart();
        drop(inner);
        sample_apart();
        drop(outer);
        sample_apart();
    });
    for mut recording in Recording::on_each_clock() {
        let mut program = Sampled::start(&recording);
        recording.follow(&mut program.child);
        let mut times = Vec::new();
        for expected in ["", "outer", "outer/inner", "outer", ""] {
            let sample = program.next();
            recording.host.forget_before(sample.1);
            assert_eq!(program.path_at(&recording, sample).as_deref(), Some(expected));
            times.push(sample.1);
        }
        assert_eq!(recording.host.pass_at(1, 1, monotonic_ns() + 1_000_000), None);
        let outer = recording.outcome().passes("outer")[0].total_ns;
        assert!((times[3] - times[1]..times[4] - times[0]).contains(&outer));
    }
}

#[test]
fn an_overrun_is_unknown_and_long_passes_outlast_it() {
    program(|| {
        let _whole = pass("whole");
        (0..600_000).for_each(|_| drop(pass("tiny")));
        sample();
        drop(pass("tiny"));
        let _slow = pass_on("slow", "after the burst");
        sample();
        wait_for_test();
        drop(pass("tiny"));
        sample();
    });
    let mut recording = Recording::new(&[]);
    let mut program = Sampled::start(&recording);
    let (lost, quiet) = (program.next(), program.next());
    recording.host.poll(&mut recording.builder);
    assert_eq!(program.path_at(&recording, lost), None);
    assert_eq!(program.path_at(&recording, quiet).as_deref(), Some("whole/slow"));
    program.resume();
    let later = program.next();
    recording.follow(&mut program.child);
    assert_eq!(program.path_at(&recording, later).as_deref(), Some("whole/slow"));

    let outcome = recording.outcome();
    assert_eq!(outcome.calls("whole/tiny"), 600_001);
    assert!(outcome.warns("faster than the collector could follow") && !outcome.warns("overwrote"));
    let (spans, tables) = (&outcome.run().spans, outcome.0.tables());
    assert_eq!((spans.len(), spans.dropped), (100_000, 500_004));
    assert!(spans.iter().any(|span| tables.names(span.path) == ["whole"] && !span.unfinished));
    assert!(
        spans.iter().any(|span| span.subject.map(|s| tables.string(s)) == Some("after the burst"))
    );
}

#[test]
fn of_many_distinct_subjects_the_slowest_are_kept_and_all_are_counted() {
    program(|| {
        for number in 0..150_000 {
            let _pass = pass_on("compile", format_args!("function_é_{number}"));
            if number == 77_777 {
                std::thread::sleep(Duration::from_millis(300));
            }
        }
    });
    let outcome = record();
    let slowest = &outcome.passes("compile")[0].slowest;
    let subjects = slowest.iter().map(|call| outcome.0.tables().string(call.subject.unwrap()));
    assert!(subjects.collect::<Vec<_>>().contains(&"function_é_77777"));
    assert_eq!(slowest.len(), 5);
    assert!(outcome.0.runs()[0].spans.len() <= 100_000);
    let totals = &outcome.passes("compile")[0].subjects;
    assert_eq!(totals.iter().map(|times| times.calls).sum::<u64>(), 150_000);
}

#[test]
fn a_mark_holds_the_program_until_it_is_released_or_the_collector_is_gone() {
    program(|| {
        phase("first");
        sample();
        phase("second");
        phase("third");
    });
    let mut recording = Recording::new(&[]);
    let marks = recording.host.marks().unwrap();
    let mut program = Sampled::start(&recording);
    let mark = std::iter::repeat_with(|| marks.take().unwrap()).flatten().next().unwrap();
    assert_eq!(mark.name, "first");
    std::thread::sleep(Duration::from_millis(50));
    let released = monotonic_ns();
    drop(mark);
    assert!(program.next().1 > released);
    std::thread::sleep(Duration::from_millis(50));
    drop(marks);
    assert!(recording.follow(&mut program.child).success());
}

#[test]
fn a_checkpoint_takes_nothing_from_the_end() {
    program(|| {
        let _pass = pass("long");
        sample();
        wait_for_test();
    });
    let mut recording = Recording::new(&[]);
    let mut program = Sampled::start(&recording);
    program.next();
    let checkpoint = recording.outcome();
    program.resume();
    recording.follow(&mut program.child);
    let end = recording.outcome();
    let (early, late) = (checkpoint.passes("long")[0], end.passes("long")[0]);
    assert_eq!((early.calls, early.unfinished), (Some(1), 1));
    assert_eq!((late.calls, late.unfinished, end.run().spans.len()), (Some(1), 0, 1));
    assert!(early.total_ns < late.total_ns);
}
