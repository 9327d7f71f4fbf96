//! Subjects, from the traces of a real clang.

use std::process::Command;

use serde_json::Value;

use crate::Desk;

/// `Count<N>` instantiates `Count<N - 1>`, and so on down.
const HEADER: &str = "template <int N> struct Count { static const int n = Count<N - 1>::n + 1; };
template <> struct Count<0> { static const int n = 0; };
";

/// Compiles `a.cpp` and `b.cpp`, which reach one header by different paths, to `a.json` and `b.json`.
fn build(depth: u32) -> Desk {
    let desk = Desk::new();
    std::fs::create_dir(desk.path("lib")).expect("the folder is writable");
    desk.write("count.h", HEADER);
    desk.write("lib/outer.h", "#include \"../count.h\"\n");
    for (name, header) in [("a", "count.h"), ("b", "lib/outer.h")] {
        let code = format!("namespace {name} {{ int work(int) {{ return Count<{depth}>::n; }} }}");
        desk.write(&format!("{name}.cpp"), format!("#include \"{header}\"\n{code}\n"));
        let status = Command::new("clang++")
            .args(["-c", "-ftime-trace", "-ftime-trace-granularity=0"])
            .arg(desk.path(&format!("{name}.cpp")))
            .current_dir(desk.path(""))
            .status();
        assert!(status.expect("clang is installed: run scripts/setup").success());
    }
    desk
}

fn subject<'a>(report: &'a Value, pass: &str, end_of_name: &str) -> &'a Value {
    let passes = report["passes"].as_array().expect("a list");
    let pass = passes.iter().find(|entry| entry["name"] == pass).expect("the pass ran");
    let subjects = pass["subjects"].as_array().expect("a list").iter();
    let has_name =
        |entry: &&Value| entry["subject"].as_str().is_some_and(|name| name.ends_with(end_of_name));
    match subjects.filter(has_name).collect::<Vec<_>>()[..] {
        [only] => only,
        _ => panic!("not one subject ends with {end_of_name} in {pass}"),
    }
}

/// The time of the events with this name and detail in both traces, in nanoseconds.
fn in_traces(desk: &Desk, name: &str, detail: &str) -> u64 {
    let mut sum = 0;
    for file in ["a.json", "b.json"] {
        let trace: Value = serde_json::from_slice(&desk.read(file)).expect("clang writes JSON");
        for event in trace["traceEvents"].as_array().expect("a list") {
            if event["name"] == name && event["args"]["detail"] == detail {
                sum += event["dur"].as_u64().expect("whole microseconds") * 1000;
            }
        }
    }
    sum
}

#[test]
fn headers_templates_and_functions_add_up_across_files() {
    let desk = build(20);
    let report = desk.report("a.json b.json");
    let header = subject(&report, "Source", "/count.h");
    assert_eq!((&header["calls"], &header["files"]), (&2.into(), &2.into()));
    assert_eq!(subject(&report, "OptFunction", "a::work")["files"], 1);

    let outermost_ns = in_traces(&desk, "InstantiateClass", "Count<20>");
    assert_eq!(subject(&report, "InstantiateClass", "Count<20>")["total_ns"], outermost_ns);
    let grouped = desk.report("a.json b.json --group-templates");
    let template = subject(&grouped, "InstantiateClass", "Count<…>");
    assert_eq!((&template["calls"], &template["total_ns"]), (&40.into(), &outermost_ns.into()));
    let inside = desk.report("a.json b.json --pass InstantiateClass --subject Count<...>");
    assert_eq!(inside["profiles"][0]["total"], outermost_ns);

    let calls = desk.run("report a.json b.json --subject count.h --table calls").succeeded().stdout;
    assert!(calls.lines().any(|line| line.contains("b.json") && line.ends_with("lib/outer.h")));
    desk.run("report a.json --subject Coun")
        .refused(&["`Coun` fits more than one subject", "`Count<20>`"]);

    let ranked = |flags: &str, column: usize| {
        let line = format!("report a.json b.json --table subjects --format csv {flags}");
        let csv = desk.run(&line).succeeded().stdout;
        let cell = |row: &str| row.split(',').nth(column)?.parse::<u64>().ok();
        let cells: Vec<u64> = csv.lines().skip(1).filter_map(cell).collect();
        cells.len() > 20 && cells.is_sorted_by(|a, b| a >= b)
    };
    assert!(ranked("", 0) && ranked("--sort self", 1) && !ranked("", 1));
}

#[test]
fn a_comparison_of_two_folders_shows_the_subjects_that_came() {
    let (before, after) = (build(2), build(3));
    let line = format!("diff {} b.json --format json", before.path("b.json").display());
    let diff = after.run(&line).succeeded().json();
    let tables = diff["tables"].as_array().expect("a list");
    let subjects = tables.iter().find(|table| table["table"] == "subjects").expect("the table");
    let rows = subjects["rows"].as_array().expect("a list");
    let new: Vec<_> =
        rows.iter().filter(|row| row["before"].is_null()).map(|row| &row["name"]).collect();
    assert_eq!(new, ["Count<3> (InstantiateClass)"]);
}
