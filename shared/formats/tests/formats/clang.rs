use perfolio_analysis::Selection;
use serde_json::{Value, json};

use crate::support::{Imported, bytes, import, try_import};

fn span(name: &str, start: u64, duration: u64) -> Value {
    json!({"ph": "X", "pid": 1, "tid": 1, "name": name, "ts": start, "dur": duration})
}

fn total(name: &str, duration: u64, count: u64) -> Value {
    json!({"ph": "X", "pid": 1, "tid": 2, "name": format!("Total {name}"), "ts": 0, "dur": duration, "args": {"count": count}})
}

fn entry<'a>(imported: &'a Imported, pass: &str) -> &'a Value {
    let mut rows = imported.report["passes"].as_array().into_iter().flatten();
    rows.find(|row| row["name"] == pass).expect("the pass is reported")
}

#[test]
fn every_pass_of_a_real_trace_agrees_with_its_total_row() {
    for fixture in ["real/clang.trace.json", "real/clang19.trace.json"] {
        let file = bytes(fixture);
        let (imported, trace) = (import(&file), serde_json::from_slice::<Value>(&file).unwrap());
        let mut checked = 0;
        for event in trace["traceEvents"].as_array().unwrap() {
            let Some(pass) = event["name"].as_str().unwrap().strip_prefix("Total ") else {
                continue;
            };
            if pass.starts_with("Run") {
                continue;
            }
            let [calls, total_ns, _] = imported.pass(pass).map(Option::unwrap);
            let (count, time) = (event["args"]["count"].as_u64(), event["dur"].as_u64().unwrap());
            // clang 19 leaves a call out of its row if it crosses a header's beginning or end.
            let may_cross = ["Source", "ParseDeclarationOrFunctionDefinition"].contains(&pass);
            if may_cross && fixture.contains("19") {
                assert!(total_ns >= time * 1000);
                continue;
            }
            assert!((total_ns / 1000).abs_diff(time) <= calls.min(5), "{fixture}: {pass}");
            let may_nest = ["Source", "Parse", "Instantiate", "PassManager"];
            let nests = may_nest.iter().any(|start| pass.starts_with(start));
            assert!(Some(calls) == count || nests && Some(calls) > count, "{fixture}: {pass}");
            checked += 1;
        }
        assert!(checked > 50);
        assert_eq!(imported.totals(), [("passes", imported.pass("ExecuteCompiler")[1].unwrap())]);
        imported.assert_warnings(&[]);
        let build = try_import(&[("a.json", &file), ("b.json", &file)]).unwrap();
        assert_eq!(build.pass("SROAPass"), imported.pass("SROAPass").map(|n| n.map(|n| 2 * n)));
    }
}

#[test]
fn short_calls_leave_the_self_time_of_the_pass_that_ran_them() {
    let manager = "PassManager<llvm::Function>";
    let imported = import(
        json!([
            span("Frontend", 0, 5000),
            span("InstCombinePass", 5100, 1000),
            span(manager, 5000, 10_000),
            span("ExecuteCompiler", 0, 15_000),
            total(manager, 10_000, 1),
            total("InstCombinePass", 5000, 90),
            total("SROAPass", 3000, 40),
            total("ParseClass", 2000, 30),
        ])
        .to_string(),
    );
    assert_eq!(
        imported.stacks(0),
        [
            "ExecuteCompiler|Frontend 3000000",
            "ExecuteCompiler|Frontend|ParseClass 2000000",
            "ExecuteCompiler|PassManager<llvm::Function> 2000000",
            "ExecuteCompiler|PassManager<llvm::Function>|InstCombinePass 5000000",
            "ExecuteCompiler|PassManager<llvm::Function>|SROAPass 3000000",
        ]
    );
    assert_eq!(imported.pass("InstCombinePass"), [Some(90), Some(5_000_000), Some(5_000_000)]);
    let shares = [manager, "InstCombinePass", "SROAPass"]
        .map(|pass| entry(&imported, pass)["share_in_spans"].as_f64().unwrap());
    assert_eq!(shares, [1.0, 0.2, 0.0]);
    // The median of the long calls is not the pass's.
    assert!(entry(&imported, "InstCombinePass")["durations_ns"].is_null());
    let time = Some(perfolio_analysis::TimeRange::lasting(0, 9_000_000));
    assert!(imported.session.passes(&Selection { time, ..Selection::default() }).incomplete);
}

#[test]
fn a_backend_pass_is_named_by_its_detail() {
    let mut run_pass = span("RunPass", 100, 600);
    run_pass["args"] = json!({"detail": "Greedy Register Allocator"});
    let events = json!([run_pass, span("OptFunction", 0, 1000), total("RunPass", 900, 7)]);
    let imported = import(events.to_string());
    assert_eq!(
        imported.stacks(0),
        [
            "OptFunction 100000",
            "OptFunction|Greedy Register Allocator 600000",
            "OptFunction|[short backend passes] 300000"
        ]
    );
    assert_eq!(imported.pass("[short backend passes]")[0], Some(6));
}

#[test]
fn the_short_calls_of_many_passes_are_not_the_slowest_pass() {
    let events = json!([span("OptFunction", 0, 1000), total("RunPass", 900, 7)]);
    let overview = import(events.to_string()).session.overview(&Selection::default());
    let sentence =
        &overview.findings.iter().find(|found| found.title == "Passes").unwrap().sentence;
    assert!(sentence.starts_with("OptFunction is") && sentence.contains("estimate"), "{sentence}");
}

#[test]
fn a_trace_of_totals_alone_has_no_self_times() {
    let imported = import(json!([total("Frontend", 90, 2), total("Source", 40, 3)]).to_string());
    assert_eq!(imported.pass("Source"), [Some(3), Some(40_000), None]);
}

#[test]
fn a_spans_time_of_day_is_exact() {
    let trace = json!({"traceEvents": [span("Frontend", 30, 5)], "beginningOfTime": 1_700_000_000_123_456_u64});
    let imported = import(trace.to_string());
    assert_eq!(imported.run().info.started_unix_ms, Some(1_700_000_000_123));
    assert_eq!(imported.run().spans.iter().next().unwrap().start_ns, 486_000);
}

#[test]
fn short_calls_fill_their_usual_parents_before_any_other() {
    let events = json!([
        span("Optimizer", 0, 50_000),
        span("OptFunction", 50_000, 7500),
        span("OptModule", 50_000, 8000),
        total("OptFunction", 8000, 3),
        total("RunPass", 8000, 900),
    ]);
    assert_eq!(
        import(events.to_string()).stacks(0),
        ["OptModule|OptFunction|[short backend passes] 8000000", "Optimizer 50000000"]
    );
}
