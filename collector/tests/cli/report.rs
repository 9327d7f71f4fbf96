use serde_json::{Value, json};

use crate::{Desk, FOLDED};

#[test]
fn the_json_has_every_promised_key() {
    let report = Desk::new().report("a.folded");
    assert_eq!(report["duration_ns"], Value::Null);
    for key in ["passes", "ops", "procedures", "callsites", "phases", "warnings"] {
        assert_eq!(report[key], json!([]), "{key}");
    }
    let profile = &report["profiles"][0];
    assert_eq!((&profile["unit"], &profile["total"]), (&json!("samples"), &json!(10)));
    let functions = profile["functions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["name"], row["self"], row["total"]]));
    assert_eq!(
        functions.collect::<Value>(),
        json!([["lex", 7, 7], ["parse", 3, 5], ["cc", 0, 10]])
    );
}

#[test]
fn standard_input_is_read_whether_text_or_bundle() {
    let desk = Desk::new();
    desk.pipe("import - -o a.perfolio", FOLDED.as_bytes()).succeeded();
    let report = desk.pipe("report - --format json", &desk.read("a.perfolio")).succeeded().json();
    assert_eq!(report["profiles"][0]["total"], 10);
}

#[test]
fn fractional_weights_are_reported_as_they_were_written() {
    let desk = Desk::new();
    desk.write("f.folded", "a 1.5\nb 2.25\n");
    assert_eq!(desk.report("f.folded")["profiles"][0]["total"], 3.75);
}

#[test]
fn a_pass_restricts_the_profiles_and_a_wrong_name_lists_the_right_ones() {
    let desk = Desk::new();
    desk.fetch("everyday/clang19-async.trace.json");
    assert_eq!(
        desk.report("clang19-async.trace.json --pass Frontend")["profiles"][0]["total"],
        600_000
    );
    desk.run("report clang19-async.trace.json --pass Frontent").refused(&["no pass", "`Frontend`"]);
    desk.run("report a.folded --phase X").refused(&["no phase", "none"]);
    let both = desk.report("clang19-async.trace.json a.folded --pass Backend");
    assert!(both["warnings"].to_string().contains("cannot be restricted to a pass"), "{both}");
}

#[test]
fn a_pass_that_only_labels_samples_can_be_selected() {
    let desk = Desk::new();
    desk.fetch("real/go-labels.pb.gz");
    let total = |arguments| desk.report(arguments)["profiles"][0]["total"].as_u64().unwrap();
    assert!((1..total("go-labels.pb.gz")).contains(&total("go-labels.pb.gz --pass parse")));
}

#[test]
fn the_table_is_cut_and_says_so_while_csv_and_json_are_whole() {
    let desk = Desk::new();
    desk.write("many.folded", (1..=50).map(|n| format!("f{n} {n}\n")).collect::<String>());
    assert!(desk.run("report many.folded").succeeded().stdout.contains("and 30 more rows"));
    let csv = desk.run("report many.folded --format csv").succeeded().stdout;
    assert_eq!((csv.lines().count(), csv.lines().nth(1)), (51, Some("50,3.922,50,3.922,,f50")));
    assert_eq!(
        desk.report("many.folded")["profiles"][0]["functions"].as_array().unwrap().len(),
        50
    );
}

#[test]
fn names_stay_text_in_every_format() {
    let desk = Desk::new();
    desk.write("evil.folded", "=cmd|\u{1b}[2J<img src=x> 1\n");
    for format in ["table", "csv", "markdown", "json"] {
        let outcome = desk.run(&format!("report evil.folded --format {format}")).succeeded();
        assert!(!outcome.stdout.contains('\u{1b}'), "{format}");
    }
    assert!(desk.run("report evil.folded --format csv").stdout.contains(",'=cmd"));
    assert!(desk.run("report evil.folded --format markdown").stdout.contains(r"=cmd\|"));
    assert!(!desk.run("import evil.folded -o evil.perfolio").succeeded().stderr.contains('\u{1b}'));
}

#[test]
fn the_lazy_threshold_can_be_moved() {
    let desk = Desk::new();
    desk.fetch("seed-tools/wyvern-threshold.csv");
    assert_eq!(desk.report("wyvern-threshold.csv")["callsites"][0]["lazy_candidates"], json!([]));
    assert_eq!(
        desk.report("wyvern-threshold.csv --lazy-threshold 0.5")["callsites"][0]["lazy_candidates"],
        json!([1])
    );
}

#[test]
fn a_reader_that_leaves_early_is_no_error() {
    let desk = Desk::new();
    let mut child = desk.command("report - --format json").spawn().unwrap();
    drop(child.stdout.take());
    std::io::Write::write_all(&mut child.stdin.take().unwrap(), FOLDED.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]));
}

/// The most bytes that were resident in `perfolio` with these arguments.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "the standard library does not tell what a child used")]
fn peak_memory(desk: &Desk, line: &str) -> usize {
    let mut command = desk.command(line);
    command.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null());
    let pid = command.spawn().map(|child| child.id()).expect("perfolio starts") as libc::pid_t;
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, and `wait4` writes only to the two places that it is given.
    let (waited, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(pid, &raw mut status, 0, &raw mut usage), usage)
    };
    assert_eq!((waited, status), (pid, 0), "{line}");
    usage.ru_maxrss as usize * 1024
}

/// That is 200 MB for 200,000 passes.
#[cfg(target_os = "linux")]
#[test]
fn a_report_takes_less_than_a_kilobyte_for_each_distinct_pass() {
    const PASSES: usize = 50_000;
    let desk = Desk::new();
    let event =
        |at| format!(r#"{{"name":"pass {at}","ph":"X","ts":{at}0,"dur":5,"pid":1,"tid":1}}"#);
    desk.write("many.json", format!("[{}]", (1..=PASSES).map(event).collect::<Vec<_>>().join(",")));
    let program_itself = peak_memory(&desk, "report a.folded");
    for format in ["table", "json", "csv"] {
        let peak = peak_memory(&desk, &format!("report many.json --format {format}"));
        assert!(peak < program_itself + PASSES * 1000, "{format}: {peak} bytes");
    }
}

#[test]
fn unnamed_time_gets_a_table_of_its_named_callers_except_in_plain_csv() {
    let desk = Desk::new();
    desk.write("x.folded", "cc;lex;[x.so] 5\ncc;parse;[x.so];[x.so] 3\ncc;parse 2\n");
    let has_table = |line| desk.run(line).succeeded().stdout.contains("nearest named caller");
    assert!(has_table("report x.folded") && has_table("report x.folded --format markdown"));
    assert!(!has_table("report a.folded") && !has_table("report x.folded --format csv"));
    let csv = desk.run("report x.folded --table unnamed --format csv").succeeded().stdout;
    let rows: Vec<&str> = csv.lines().skip(1).collect();
    assert!(rows[0].starts_with("5,") && rows[0].ends_with("[x.so],lex"), "{csv}");
    assert!(rows[1].starts_with("3,") && rows[1].ends_with("[x.so],parse"), "{csv}");
}
