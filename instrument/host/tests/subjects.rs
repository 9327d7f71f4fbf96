//! A linked program's totals by subject.
#![cfg(target_os = "linux")]

mod support;

use std::time::Duration;

use perfolio_bundle::SubjectTimes;
use perfolio_instrument::{pass, pass_on};
use support::{Outcome, program, record};

fn subjects<'a>(outcome: &'a Outcome, path: &str) -> Vec<(Option<&'a str>, SubjectTimes)> {
    let entries = outcome.passes(path).into_iter().flat_map(|row| &row.subjects);
    entries.map(|of| (of.subject.map(|id| outcome.0.tables().string(id)), *of)).collect()
}

#[test]
fn subjects_add_up_to_their_pass_and_recursion_counts_once() {
    program(|| {
        for _ in 0..3 {
            let _outer = pass_on("make", "List<List<int>>");
            let _inner = pass_on("make", "List<int>");
            let _again = pass_on("make", "List<int>");
            drop(pass("check"));
        }
        drop(pass_on("emit", "_ZN2vm3runEv"));
        std::mem::forget(pass_on("link", "./out/../a.out"));
    });
    let outcome = record();
    for (path, name, counts_in_total, counts_in_template) in [
        ("make", "List<List<int>>", 1, 1),
        ("make/make", "List<int>", 1, 0),
        ("make/make/make", "List<int>", 0, 0),
        ("emit", "vm::run", 1, 1),
        ("link", "a.out", 1, 1),
    ] {
        let (row, [(subject, times)]) = (outcome.passes(path)[0], &subjects(&outcome, path)[..])
        else {
            panic!("{path} has one subject")
        };
        assert_eq!((*subject, Some(times.calls)), (Some(name), row.calls));
        assert_eq!(Some(times.self_ns), row.self_ns, "{path}");
        assert_eq!(times.total_ns, row.total_ns * counts_in_total, "{path}");
        assert_eq!(times.grouped_ns, row.total_ns * counts_in_template, "{path}");
        assert_eq!(row.slowest[0].subject, times.subject);
        assert!(outcome.run().spans.iter().any(|span| span.subject == times.subject));
    }
}

#[test]
fn past_the_cap_the_heavy_subjects_stay_and_no_call_is_lost() {
    const LIGHT: u64 = 210_000;
    program(|| {
        let heavy = |name| {
            let _call = pass_on("emit", name);
            std::thread::sleep(Duration::from_millis(20));
        };
        heavy("first");
        (0..LIGHT).for_each(|number| drop(pass_on("emit", number)));
        heavy("last");
    });
    let outcome = record();
    let subjects = subjects(&outcome, "emit");
    assert!(subjects.len() < 120_000 && outcome.warns("too many subjects"));
    assert_eq!(subjects.iter().map(|(_, times)| times.calls).sum::<u64>(), LIGHT + 2);
    let total_ns: u64 = subjects.iter().map(|(_, times)| times.total_ns).sum();
    assert_eq!(total_ns, outcome.passes("emit")[0].total_ns);
    for heavy in ["first", "last"] {
        let (_, times) = subjects.iter().find(|(name, _)| *name == Some(heavy)).unwrap();
        assert!(times.total_ns >= 19_000_000);
    }
}
