use perfolio_analysis::Session;
use perfolio_formats::link;

use crate::{Desk, Outcome};

const SITE: &str = "https://example.org/perfolio/";

fn opened(outcome: &Outcome) -> Session {
    let (_, data) = outcome.stdout.trim_end().split_once("#data=").expect("the link has data");
    Session::new(link::decode(data).expect("the link opens"))
}

#[test]
fn the_link_alone_goes_to_standard_output() {
    let desk = Desk::new();
    let outcome = desk.run(&format!("share a.folded --base-url {SITE}")).succeeded();
    assert!(outcome.stdout.starts_with(SITE) && outcome.stdout.lines().count() == 1);
    assert!(
        outcome.stderr.contains("of 60,000 characters") && !outcome.stderr.contains("nobody else")
    );
    assert_eq!(opened(&outcome).profiles()[0].total, 10);
    let from_variable =
        desk.command("share a.folded").env("PERFOLIO_VIEWER_URL", SITE).output().unwrap();
    assert_eq!(from_variable.stdout, outcome.stdout.as_bytes());
}

#[test]
fn a_small_budget_keeps_the_total_and_tells_what_went() {
    let desk = Desk::new();
    desk.write(
        "many.folded",
        (1..=5000u64)
            .map(|n| format!("main;g{};f{:x} {n}\n", n % 70, n * 0x9e37_79b9))
            .collect::<String>(),
    );
    let outcome =
        desk.run(&format!("share many.folded --base-url {SITE} --max-chars 3000")).succeeded();
    assert!(outcome.stdout.trim_end().len() <= 3000 && outcome.stderr.contains("[other]"));
    assert_eq!(opened(&outcome).profiles()[0].total, 5000 * 5001 / 2);
    desk.run("share many.folded --max-chars 50").refused(&["needs at least"]);
    desk.run("share many.folded --max-chars 1000001").refused(&["1000000"]);
}

#[test]
fn a_local_link_is_warned_of_and_never_holds_the_token() {
    let desk = Desk::new();
    let token = "0123456789abcdef0123456789abcdef";
    for base in [String::new(), format!("--base-url http://127.0.0.1:7777/{token}/#url=0.perfolio")]
    {
        let outcome = desk.run(&format!("share a.folded {base}")).succeeded();
        assert!(outcome.stderr.contains("nobody else") && outcome.stderr.contains("--format html"));
        assert!(!outcome.stdout.contains(token));
    }
    desk.run("share a.folded --base-url example.org").refused(&["https://"]);
}

#[test]
fn source_text_goes_along_only_when_asked_for() {
    let desk = Desk::new();
    desk.fetch("seed-tools/noir-accents.beta26.json");
    let sources = |flag| {
        opened(&desk.run(&format!("share noir-accents.beta26.json {flag}")).succeeded())
            .bundle()
            .sources()
            .len()
    };
    assert_eq!((sources(""), sources("--sources")), (0, 1));
}

#[test]
fn what_goes_along_is_told_and_redaction_removes_it() {
    let desk = Desk::new();
    desk.fetch("seed-tools/joule-procfs.json");
    assert!(
        desk.run("share joule-procfs.json")
            .succeeded()
            .stderr
            .contains("command line: /usr/bin/python3 workload.py")
    );
    let redacted = opened(&desk.run("share joule-procfs.json --redact").succeeded());
    assert!(!format!("{:?}", redacted.bundle()).contains("workload.py"));
}

#[test]
fn data_from_a_newer_version_is_not_dropped_in_silence() {
    let desk = Desk::new();
    desk.fetch("newer-section.perfolio");
    let outcome = desk.run(&format!("share newer-section.perfolio --base-url {SITE}")).succeeded();
    assert!(outcome.stderr.contains("warning: A newer Perfolio"), "{}", outcome.stderr);
    assert!(outcome.stderr.contains("NEXT"), "{}", outcome.stderr);
}
