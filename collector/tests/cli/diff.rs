use crate::Desk;

fn with_ops(desk: &Desk, name: &str, adds: u64) {
    desk.write(
        name,
        format!("total_cycles 100% {}\nadd 50.00% {adds}\nmul 50.00% 1000\n", adds + 1000),
    );
}

#[test]
fn the_gate_fails_only_for_a_change_that_is_that_large() {
    let desk = Desk::new();
    with_ops(&desk, "before", 1000);
    with_ops(&desk, "after", 1080);
    let failed = desk.run("diff before after --fail-above 5 --format json");
    assert_eq!((failed.status, &failed.json()["regressions"][0]["name"]), (Some(1), &"add".into()));
    for line in [
        "diff before after --fail-above 10",
        "diff after before --fail-above 5",
        "diff before after",
    ] {
        desk.run(line).succeeded();
    }
    let gate = |line: &str| desk.run(&format!("diff {line} --format json")).json()["gate"].clone();
    let lines = [
        "before after --fail-above 0",
        "before before --fail-above 0",
        "a.folded a.folded --fail-above 5",
    ];
    assert_eq!(lines.map(gate), ["failed", "passed", "inconclusive"]);
    assert!(gate("before after").is_null());
    desk.run("diff before").refused(&["second file"]);
    desk.run("diff before missing --fail-above 5").refused(&["missing"]);
    desk.run("diff before after --fail-above nan").refused(&["number"]);
}

#[test]
fn one_run_gives_the_change_but_no_verdict() {
    let desk = Desk::new();
    desk.write("b.folded", "cc;lex 50\ncc;emit 3\n");
    let table = desk.run("diff a.folded b.folded --fail-above 5").succeeded().stdout;
    assert!(
        ["No verdict", "--repeat", "new", "gone", "+43", "+614.3%"]
            .iter()
            .all(|word| table.contains(word)),
        "{table}"
    );
    let shares = desk.run("diff a.folded b.folded --normalise").succeeded().stdout;
    assert!(shares.contains("70.0%") && shares.contains("94.3%"), "{shares}");
}

#[test]
fn the_markdown_fits_a_pull_request_comment() {
    let desk = Desk::new();
    let profile = |weight| {
        (0..3000).map(|n| format!("{n}{} {weight}\n", "<x>".repeat(200))).collect::<String>()
    };
    desk.write("a.folded", profile(1));
    desk.write("b.folded", profile(2));
    for top in [5000, 0] {
        let line = format!("diff a.folded b.folded --format markdown --top {top}");
        let comment = desk.run(&line).succeeded().stdout;
        assert!(comment.len() <= 65_536, "{}", comment.len());
        assert!(comment.contains("more rows") && !comment.contains("<x>"));
    }
}

#[test]
fn total_weights_are_left_out_where_they_repeat_the_self_weights() {
    let desk = Desk::new();
    desk.write("flat", "lex 1\n");
    desk.write("flatter", "lex 2\n");
    assert!(!desk.run("diff flat flatter").succeeded().stdout.contains("Functions, total"));
    assert!(desk.run("diff flat a.folded").succeeded().stdout.contains("Functions, total"));
}

#[test]
fn only_the_self_weights_of_estimated_stacks_fail_the_gate() {
    let desk = Desk::new();
    let file = |under_a: u32, own: u32| {
        let call = |caller, cost| format!("fn={caller}\ncfn=work\ncalls=1 1\n1 {cost}\n");
        format!("events: Ir\n{}{}fn=work\n1 {own}\n", call("a", under_a), call("b", own - under_a))
    };
    desk.write("before.out", file(100, 1000));
    desk.write("moved.out", file(900, 1000));
    desk.write("slower.out", file(100, 2000));
    let moved = desk.run("diff before.out moved.out --fail-above 5");
    assert_eq!(moved.status, Some(0), "{}", moved.stdout);
    assert!(moved.stdout.contains("The stacks are estimated"), "{}", moved.stdout);
    assert_eq!(desk.run("diff before.out slower.out --fail-above 5").status, Some(1));
}
