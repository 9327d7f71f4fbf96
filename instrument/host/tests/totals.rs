//! Totals are exact however the program runs and ends.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

mod support;

use std::os::unix::process::CommandExt;
use std::time::Duration;

use perfolio_bundle::MetricValue;
use perfolio_instrument::{Callsite, Counter, Histogram, Op, callsite, guest, pass, pass_on};
use support::{Outcome, Recording, program, record};

static ADD: Op = Op::new("add");
static SITE: Callsite = Callsite::new("main", 7, 2);
static BYTES: Counter = Counter::new("emitted", "bytes");
static SIZES: Histogram = Histogram::new("sizes", "nodes");

fn work(rounds: u64) {
    for round in 0..rounds {
        let _outer = pass_on("outer", round);
        drop(pass("inner"));
        guest::push("main");
        ADD.add(3);
        guest::pop();
        SITE.begin();
        callsite::evaluate(0);
        callsite::evaluate(0);
        callsite::end();
        BYTES.add(5);
        SIZES.record(100);
    }
}

fn assert_work(outcome: &Outcome, rounds: u64) {
    assert_eq!([outcome.calls("outer"), outcome.calls("outer/inner")], [rounds; 2]);
    assert_eq!(outcome.op("main", "add"), 3 * rounds);
    let (run, site) = (outcome.run(), &outcome.run().callsites[0]);
    assert_eq!(run.profiles[0].samples.iter().map(|sample| sample.weight).sum::<u64>(), 3 * rounds);
    assert_eq!((site.calls, site.unique_evals[0], site.unique_evals[1]), (rounds, rounds, 0));
    assert_eq!(site.total_evals, [2 * rounds, 0]);
    assert_eq!(run.metrics[0].value, MetricValue::Counter(5 * rounds));
    let MetricValue::Histogram(sizes) = &run.metrics[1].value else { panic!("no histogram") };
    assert_eq!((sizes.count(), sizes.sum, sizes.min, sizes.max), (rounds, 100 * rounds, 100, 100));
    for row in &run.passes {
        let durations = row.durations.as_ref().expect("durations");
        assert_eq!((Some(durations.count()), durations.sum), (row.calls, row.total_ns));
    }
}

fn on_threads(threads: usize, rounds: u64) {
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(|| work(rounds)))));
}

fn in_forked_child(body: impl FnOnce()) {
    // SAFETY: the child runs only instruments, which are made for that, and then exits.
    unsafe {
        match libc::fork() {
            0 => {
                body();
                libc::_exit(0)
            }
            child => libc::waitpid(child, std::ptr::null_mut(), 0),
        }
    };
}

fn die(signal: i32) {
    // SAFETY: the calls take no pointer.
    unsafe {
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

#[test]
fn eight_threads_a_fork_and_a_kill() {
    program(|| {
        work(10);
        on_threads(8, 1000);
        let held = pass("held");
        in_forked_child(|| {
            // SAFETY: the child exits before its own copy could be dropped again.
            drop(unsafe { std::ptr::read(&held) });
            work(100);
        });
        drop(held);
        let _open = pass_on("open", "the last function");
        die(libc::SIGKILL);
    });
    for mut recording in Recording::on_each_clock() {
        recording.follow(&mut recording.start());
        let outcome = recording.outcome();
        assert_work(&outcome, 8110);
        assert_eq!(outcome.passes("outer").len(), 10);
        assert_eq!((outcome.calls("held"), outcome.passes("held")[0].unfinished), (1, 0));
        assert_eq!((outcome.calls("open"), outcome.passes("open")[0].unfinished), (1, 1));
        let spans = &outcome.run().spans;
        assert_eq!((spans.len(), spans.dropped), (2 * 8110 + 2, 0));
        let open = spans.iter().find(|span| span.unfinished).unwrap();
        assert_eq!(outcome.0.tables().string(open.subject.unwrap()), "the last function");
        assert_eq!(outcome.run().notes, []);
    }
}

#[test]
fn every_death_keeps_the_totals_and_ends_the_open_passes_there() {
    program(|| {
        for death in 0..4 {
            in_forked_child(|| {
                work(25);
                let _open = pass("open");
                match death {
                    0 => die(libc::SIGSEGV),
                    1 => die(libc::SIGABRT),
                    2 => die(libc::SIGKILL),
                    _ => drop(std::process::Command::new("true").exec()),
                }
            });
        }
        let _later = pass("later");
        std::thread::sleep(Duration::from_secs(2));
    });
    let outcome = record();
    assert_work(&outcome, 100);
    let open = outcome.passes("open");
    assert_eq!(open.iter().map(|row| row.unfinished).sum::<u64>(), 4);
    assert!(open.iter().all(|row| row.total_ns < outcome.passes("later")[0].total_ns));
}

#[test]
fn a_kill_at_any_moment_leaves_totals_that_agree() {
    program(|| {
        loop {
            let _pass = pass("a");
            ADD.count();
        }
    });
    for round in 0..10 {
        let mut recording = Recording::new(&[]);
        let mut child = recording.start();
        while recording.outcome().calls("a") <= round {
            std::thread::sleep(Duration::from_millis(1));
        }
        child.kill().unwrap();
        recording.follow(&mut child);
        let outcome = recording.outcome();
        let (calls, row) = (outcome.calls("a"), outcome.passes("a")[0]);
        let timed = row.durations.as_ref().unwrap().count();
        // The last call may be under way.
        assert!(calls - outcome.op("<unknown>", "add") <= 1 && calls - timed <= 1, "{row:?}");
        assert!(!outcome.warns("overwrote"));
    }
}

#[test]
fn a_thousand_threads_and_two_thousand_processes_leave_little_behind() {
    program(|| {
        on_threads(1000, 2);
        (0..2000).for_each(|_| in_forked_child(|| work(1)));
    });
    let mut recording = Recording::new(&[]);
    assert!(recording.follow(&mut recording.start()).success());
    assert_work(&recording.outcome(), 4000);
    let blocks = std::os::unix::fs::MetadataExt::blocks(&recording.file().metadata().unwrap());
    assert!(blocks * 512 < 4 << 20, "{blocks} blocks");
}

#[test]
fn a_file_that_cannot_grow_is_a_warning_and_no_crash() {
    program(|| {
        work(10);
        let limit = libc::rlimit { rlim_cur: 1 << 20, rlim_max: 1 << 20 };
        // SAFETY: the call only reads `limit`.
        unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &limit) };
        (0..2000).for_each(|number| drop(pass(&format!("pass {number}"))));
        on_threads(1, 10);
        work(10);
        assert_eq!(perfolio_instrument::snapshot().passes().len(), 2002);
    });
    let mut recording = Recording::new(&[]);
    assert!(recording.follow(&mut recording.start()).success());
    let outcome = recording.outcome();
    assert_eq!(outcome.calls("outer"), 20);
    assert!(outcome.warns("2 of the threads are incomplete") && !outcome.warns("overwrote"));
}

#[test]
fn instruments_are_chosen_by_name() {
    program(|| work(4));
    let mut recording = Recording::new(&["ops", "sizes", "sises"]);
    recording.follow(&mut recording.start());
    let outcome = recording.outcome();
    let run = outcome.run();
    assert_eq!(outcome.op("main", "add"), 12);
    assert_eq!(run.metrics.iter().map(|metric| &*metric.name).collect::<Vec<_>>(), ["sizes"]);
    assert!(run.passes.is_empty() && run.profiles.is_empty() && run.callsites.is_empty());
    assert!(outcome.warns("no instrument named \"sises\"") && run.notes.len() == 1);
}

#[test]
fn a_reset_in_the_program_takes_nothing_from_the_collector() {
    program(|| {
        work(5);
        perfolio_instrument::take();
        work(2);
        assert_eq!(perfolio_instrument::snapshot().ops()[0].count, 6);
    });
    assert_work(&record(), 7);
}

#[test]
fn stacks_past_the_depth_limit_keep_their_op_counts() {
    program(|| {
        (0..60_000).for_each(|_| {
            guest::push("deep");
            ADD.count();
        });
    });
    let outcome = record();
    assert_eq!(outcome.op("deep", "add"), 60_000);
    assert!(outcome.warns("[cut stack] without its callers (10000 times)"));
}
