//! The flags that ask `report` and `export` about a part of a profile.

use serde_json::Value;

use crate::Desk;

const PARSER: &str = "\
main;expr;term;expr;term;number 5
main;expr;term;number 3
main;emit;number 2
main;emit;emit;emit;write 20
";

/// Three processes with two threads among them, of 1, 2, 4 and 8 cycles.
const BUILD: &str = "\
rustc 10/10 1.0: 1 cycles:\n\t10 version (/bin/rustc)\n
rustc-regex 11/11 1.1: 2 cycles:\n\t10 parse (/bin/rustc)\n
opt-cgu 11/12 1.2: 4 cycles:\n\t20 malloc (/lib/libc.so.6)\n\t10 inline (/bin/rustc)\n
ld 13/13 1.3: 8 cycles:\n\t10 link (/bin/ld)\n
";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("parser", PARSER);
    desk.write("build", BUILD);
    desk
}

fn tree(report: &Value, key: &str) -> Vec<String> {
    let rows = report[key]["rows"].as_array().expect("it has rows").iter();
    let name = |row: &Value| row["name"].as_str().unwrap_or_default().to_owned();
    rows.map(|row| format!("{} {} {}", row["depth"], name(row), row["total"])).collect()
}

fn functions(report: &Value) -> Vec<String> {
    let rows = report["profiles"][0]["functions"].as_array().expect("it has functions").iter();
    rows.map(|row| {
        format!("{} {} {}", row["name"].as_str().unwrap_or_default(), row["self"], row["total"])
    })
    .collect()
}

#[test]
fn callers_and_callees_are_trees_without_recursion() {
    let report = desk().report("parser --callers numb --callees emit");
    assert_eq!(
        tree(&report, "callers"),
        ["0 number 10", "1 term 8", "2 expr 8", "3 main 8", "1 emit 2", "2 main 2"]
    );
    assert_eq!(tree(&report, "callees"), ["0 emit 22", "1 write 20", "1 number 2"]);
}

#[test]
fn a_tree_is_printed_in_every_format_and_follows_the_other_flags() {
    let desk = desk();
    let print = |flags: &str| {
        desk.run(&format!("report parser --callers number {flags}")).succeeded().stdout
    };
    assert!(
        print("").contains("· · · main") && print("--format markdown").contains("| · · expr |")
    );
    assert!(print("--format csv").contains(",3,main\n"));
    let first = print("--top 1");
    assert!(
        first.contains("· term") && first.contains("4 more rows") && !first.contains("emit"),
        "{first}"
    );
    let tree =
        |flags: &str| tree(&desk.report(&format!("parser --callers number {flags}")), "callers");
    assert_eq!(tree("--filter ^EMIT"), ["0 number 10", "1 emit 2"]);
    assert_eq!(
        tree("--transform merge:term --transform drop:emit"),
        ["0 number 8", "1 expr 8", "2 main 8"]
    );
}

#[test]
fn filter_sort_and_transforms_combine_in_a_report_and_in_an_export() {
    let desk = desk();
    let flags = "--transform drop:writ --filter ^(expr|number|emit)$ --sort total";
    let report = desk.report(&format!("parser {flags}"));
    assert_eq!(functions(&report), ["number 10 10", "expr 0 8", "emit 0 2"]);
    assert_eq!(report["profiles"][0]["total"], 10);
    let csv = desk.run(&format!("report parser {flags} --format csv")).succeeded().stdout;
    let names: Vec<&str> = csv.lines().skip(1).filter_map(|line| line.rsplit(',').next()).collect();
    assert_eq!(names, ["number", "expr", "emit"]);

    let folded = |flags: &str| {
        desk.run(&format!("export parser --format folded {flags}")).succeeded().stdout
    };
    assert_eq!(folded("--filter TERM --transform collapse:expr"), "main;expr;term;number 8\n");
    desk.run("export parser --format folded --filter term --transform merge:term")
        .refused(&["no stacks"]);
}

#[test]
fn an_export_is_ordered_and_filtered_in_every_format() {
    let desk = desk();
    let folded = desk.run("export parser --format folded --sort self").succeeded().stdout;
    let weights: Vec<&str> = folded.lines().filter_map(|line| line.rsplit(' ').next()).collect();
    assert_eq!(weights, ["20", "5", "3", "2"]);
    for name in ["x.folded", "x.pb.gz", "x.speedscope.json", "X.PPROF"] {
        desk.run(&format!(
            "export parser --filter ^term --transform focus:term --sort total -o {name}"
        ))
        .succeeded();
        assert_eq!(functions(&desk.report(name)), ["number 8 8", "term 0 8", "expr 0 5"], "{name}");
    }
    desk.run("export parser -o x.png").refused(&["x.png", "--format", "svg"]);
}

#[test]
fn the_svg_names_its_selection_and_has_readable_units() {
    let desk = desk();
    desk.write("trace", r#"[{"ph":"X","name":"optimise","ts":0,"dur":12345},{"ph":"X","name":"emit","ts":20000,"dur":1}]"#);
    desk.run("export trace --pass opt -o x.svg").succeeded();
    let svg = String::from_utf8(desk.read("x.svg")).unwrap();
    assert!(
        svg.contains("trace: passes · pass optimise<")
            && svg.contains("<title>optimise (12.3 ms, 100%)"),
        "{svg}"
    );
}

#[test]
fn a_part_of_a_name_will_do_and_the_others_are_told() {
    let desk = desk();
    let total =
        |flags: &str| desk.report(&format!("build {flags}"))["profiles"][0]["total"].clone();
    assert_eq!(
        [total("--process REGEX"), total("--process rustc*"), total("--process 13")],
        [6, 7, 8]
    );
    assert_eq!(
        [total("--thread cgu"), total("--thread 12"), total("--process regex --thread *c*")],
        [4, 4, 6]
    );
    assert_eq!(functions(&desk.report("build --thread cgu --transform hide:libc")), ["inline 4 4"]);

    let exact = desk.report("build --process rustc");
    let warning = exact["warnings"][0].as_str().unwrap();
    assert!(
        exact["profiles"][0]["total"] == 1 && warning.contains("`rustc-regex`. `rustc*`"),
        "{warning}"
    );
    assert!(
        desk.run("export build --process rustc --format folded")
            .succeeded()
            .stderr
            .contains("`rustc*`")
    );
    desk.run("report build --process rust").refused(&["`rustc`, `rustc-regex`", "`rust*`"]);
    desk.run("report build --process ld --thread cgu").refused(&["no thread", "`ld`"]);
    desk.run("report parser --callers e").refused(&["more than one function", "`expr`", "`emit`"]);
    desk.run("report parser --transform drop:nothing").refused(&["no function", "`number`"]);
    desk.run("report parser --transform cut:main").refused(&["focus, merge"]);
    desk.run("report parser --filter (").refused(&["--filter"]);
    desk.run("report parser --filter nothing").refused(&["no row", "`nothing`"]);
}

#[test]
fn a_pass_restricts_the_subjects_and_the_slowest_calls() {
    let desk = desk();
    let call = |name, start, subject| {
        format!(
            r#"{{"ph":"X","name":"{name}","ts":{start},"dur":5,"args":{{"detail":"{subject}"}}}}"#
        )
    };
    desk.write(
        "trace",
        format!("[{},{}]", call("all", 0, "cold").replace(":5", ":9"), call("opt", 1, "hot")),
    );
    for flag in ["--table subjects", "--table slowest", "--format json"] {
        let printed = desk.run(&format!("report trace --pass opt {flag}")).succeeded().stdout;
        assert!(printed.contains("hot") && !printed.contains("cold"), "{printed}");
    }
}

#[test]
fn a_long_name_is_shortened_for_people_and_whole_for_programs() {
    let desk = desk();
    let name = format!("ns::run<List<{}>>(int)", "Pair<int, long>, ".repeat(200));
    desk.write("long", format!("main;{name} 1\n"));
    assert!(desk.run("report long").succeeded().stdout.contains("  ns::run<List<…>>(int)\n"));
    assert!(desk.run("report long --format csv").succeeded().stdout.contains(&name));
    assert_eq!(desk.report("long")["profiles"][0]["functions"][0]["name"], *name);
}

#[test]
fn a_report_on_a_pass_leaves_out_the_wall_clock_of_the_whole_run() {
    let desk = Desk::new();
    desk.write("build", include_bytes!("../../../www/samples/build.perfolio"));
    let has_path =
        |command: &str| desk.run(command).succeeded().stdout.contains("Likely critical path");
    assert!(has_path("report build"));
    assert!(!has_path("report build --pass Source"));
    assert!(has_path("report build --pass Source --table critical-path"));
}
