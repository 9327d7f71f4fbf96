use std::collections::BTreeMap;

use perfolio_bundle::ProfileKind;

use crate::support::{Imported, assert_refused, import, text};

/// `Ir` and `Dr` by function, from the rows `Ir Dr file:function [binary]` of Valgrind's readers.
fn annotated(fixture: &str) -> BTreeMap<String, [u64; 2]> {
    let mut sums = BTreeMap::<String, [u64; 2]>::new();
    for line in text(fixture).lines() {
        let line = line.split(" [").next().unwrap_or(line).replace(" . ", " 0 ");
        let mut words = line.split_whitespace();
        let mut count = || words.next()?.replace(',', "").parse::<u64>().ok();
        if let (Some(ir), Some(dr), Some((_, name))) = (count(), count(), line.split_once(':')) {
            let name = name.split('\'').next().unwrap_or(name).replace("???", "[unknown]");
            let sum = sums.entry(name).or_default();
            *sum = [sum[0] + ir, sum[1] + dr];
        }
    }
    sums
}

/// Self weights by function, file and line.
fn lines(imported: &Imported, profile: usize) -> BTreeMap<(&str, Option<&str>, Option<u32>), u64> {
    let (tables, mut sums) = (imported.session.tables(), BTreeMap::new());
    for sample in imported.run().profiles[profile].samples.iter() {
        let frame = tables.frame(tables.walk(sample.stack).next().expect("it has a frame"));
        let file = frame.file.map(|file| tables.string(file));
        *sums.entry((tables.string(frame.name), file, frame.line)).or_default() += sample.weight;
    }
    sums
}

#[test]
fn self_costs_are_those_of_valgrinds_own_readers() {
    for tool in ["cachegrind", "callgrind"] {
        let imported = import(text(&format!("real/{tool}.out")));
        let mut ours = BTreeMap::<String, [u64; 2]>::new();
        for (column, event) in ["Ir", "Dr"].into_iter().enumerate() {
            let profile = imported.session.profile_named(event).unwrap();
            for ((name, ..), weight) in lines(&imported, profile) {
                ours.entry(name.into()).or_default()[column] += weight;
            }
        }
        assert_eq!(ours, annotated(&format!("real/{tool}.annotated.txt")), "{tool}");
        assert_eq!(imported.run().profiles[0].kind, ProfileKind::Exact);
        assert_eq!(imported.run().info.command, ["./calls"]);
        assert_eq!(imported.session.has_estimated_stacks(0), tool == "callgrind");
        imported.assert_warnings(&[]);
    }
}

#[test]
fn totals_outside_recursion_are_those_of_callgrind_annotate() {
    let (imported, theirs) =
        (import(text("real/callgrind.out")), annotated("real/callgrind.inclusive.txt"));
    for name in ["parse", "emit", "worker", "spin"] {
        assert_eq!(
            [0, 1].map(|profile| imported.function(profile, name)[1]),
            theirs[name],
            "{name}"
        );
    }
    assert!(imported.stacks(0).iter().any(|stack| stack.contains("main|even|odd|even|")));
    assert!(imported.report["warnings"][0].as_str().unwrap().contains("stacks are estimated"));
}

#[test]
fn parts_threads_and_compression_change_no_cost() {
    let [compressed, plain] =
        ["parts", "parts-plain"].map(|name| import(text(&format!("real/callgrind-{name}.out"))));
    let whole = import(text("real/callgrind.out"));
    // What the C library does depends on which thread ends first.
    let of_program = |imported| {
        let mut all = lines(imported, 0);
        all.retain(|(_, file, _), _| file.is_some_and(|file| file.ends_with("calls.c")));
        all
    };
    assert!(of_program(&whole).len() > 10);
    assert_eq!(of_program(&compressed), of_program(&whole));
    assert_eq!(of_program(&plain), of_program(&whole));
    let tids: Vec<_> = compressed.run().threads.iter().filter_map(|thread| thread.tid).collect();
    assert!(tids == [1, 2] || tids == [2, 1], "{tids:?}");
    let system_time = compressed.run().profiles.last().unwrap();
    assert!(system_time.unit.is_time() && system_time.kind == ProfileKind::Timed);
    compressed.assert_warnings(&[]);
}

#[test]
fn only_callgrind_itself_counts_no_position_from_a_call() {
    let file = "events: Ir\nfl=a.c\nfn=f\n10 1\ncfn=g\ncalls=1 +90\n+5 4\n+1 2\nfn=g\n0x64 4\n";
    let line_of_second_cost = |file: &str| lines(&import(file), 0).keys().nth(1).unwrap().2;
    assert_eq!(line_of_second_cost(file), Some(16));
    assert_eq!(line_of_second_cost(&format!("creator: callgrind-3.19.0\n{file}")), Some(11));
}

#[test]
fn parts_may_list_other_events_and_other_tools_other_units() {
    let parts = import("events: A B\nfn=f\n1 1 2\n\nevents: C B\nfn=f\n1 4 8\n2 .\n");
    assert_eq!(parts.totals(), [("A", 1), ("B", 10), ("C", 4)]);
    // The callee's file is left out.
    let php = import(
        "creator: xdebug 3\ncmd: a.php\nevents: Time_(10ns) Memory_(bytes)\nfl=(1) b.php\nfn=(1) f\n1 7 32\n\
         fl=(2) a.php\nfn=(2) {main}\n1 2 0\ncfn=(1)\ncalls=1 0 0\n3 7 32\nsummary: 11 99\n",
    );
    assert_eq!(php.stacks(0), ["{main} 20", "{main}|f 70"]);
    assert_eq!(php.run().profiles[1].unit.name, "bytes");
    assert_eq!(php.run().profiles[0].kind, ProfileKind::Sampled);
    php.assert_warnings(&[]);
}

#[test]
fn functions_are_known_by_file_and_keep_their_lifetimes() {
    let imported = import(
        "events: Ir\nfl=a.c\nfn=work\n1 1\nfi=inline.h\n2 2\ncfi=b.c\ncfn=work\ncalls=1 1\n3 4\n\
         fl=b.c\nfn=work\n1 4\nfn=Lexer<'a>::next'2\n1 8\n",
    );
    assert_eq!(imported.function(0, "work (a.c)"), [3, 7]);
    assert_eq!(imported.function(0, "work (b.c)"), [4, 4]);
    assert_eq!(imported.function(0, "Lexer<'a>::next"), [8, 8]);
}

#[test]
fn damage_is_refused_or_reported() {
    let head = "cmd: cc\nevents: Ir\nfl=a.c\nfn=f\n";
    for (rest, cause) in [
        ("1 2 3\n", "more costs"),
        ("1 -2\n", "perfolio diff"),
        ("1 2x\n", "`2x`"),
        ("oops\n", "no line of costs"),
        ("fn=(9)\n", "(9)"),
        ("calls=1 2\n", "cfn="),
    ] {
        assert_refused(format!("{head}{rest}"), &["line 5", cause]);
    }
    assert_refused(format!("{head}cfn=g\ncalls=1 2\n"), &["not followed"]);
    assert_refused(format!("{head}1 18446744073709551615\n2 1\n"), &["64 bits"]);
    assert_refused(head, &["no data"]);
    import(format!("{head}1 2\n")).assert_warnings(&["cut short"]);
    import(format!("{head}1 2\nsummary: 3\n")).assert_warnings(&["do not add up"]);
    import(format!("{head}totals: 0\n")).assert_warnings(&["no costs"]);
}
