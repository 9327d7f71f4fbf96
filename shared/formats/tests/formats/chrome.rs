use serde_json::{Value, json};

use crate::support::{assert_refused, bytes, import};

fn span(name: &str, start: u64, duration: u64) -> Value {
    json!({"ph": "X", "name": name, "ts": start, "dur": duration})
}

#[test]
fn a_child_that_outlasts_its_parent_is_clipped() {
    let imported = import(json!([span("parent", 0, 10), span("child", 5, 20)]).to_string());
    assert_eq!(imported.stacks(0), ["parent 5000", "parent|child 5000"]);
    imported.assert_warnings(&["`child`, by 15000 ns"]);
}

#[test]
fn equal_spans_nest_in_the_order_that_the_writer_uses() {
    let (all, outer, inner) = (span("all", 0, 9), span("outer", 1, 5), span("inner", 1, 5));
    for events in [json!([all, outer, inner]), json!([inner, outer, all])] {
        assert_eq!(import(events.to_string()).stacks(0), ["all 4000", "all|outer|inner 5000"]);
    }
}

#[test]
fn beginnings_and_ends_are_paired_and_repairs_reported() {
    let edge = |phase, name, time: f64| json!({"ph": phase, "name": name, "ts": time, "pid": "host", "tid": "main"});
    let events = json!([
        edge("E", "stray", 0.0),
        edge("B", "a", 1.0),
        edge("E", "", 4.5),
        edge("B", "b", 2.0),
        edge("B", "c", 6.0),
        edge("E", "c", 7.0)
    ]);
    let imported = import(events.to_string());
    assert_eq!(imported.stacks(0), ["a 2500", "a|b 2500", "a|c 1000"]);
    assert_eq!(imported.run().passes.iter().map(|pass| pass.unfinished).sum::<u64>(), 1);
    imported.assert_warnings(&["`stray`"]);
}

#[test]
fn times_since_1970_keep_their_nanoseconds() {
    let file = r#"[{"ph":"X","name":"a","ts":1700000000000000.001,"dur":"0.1"},{"ph":"X","name":"b","ts":1700000000000000.011,"dur":0.02}]"#;
    assert_eq!(
        import(file)
            .run()
            .spans
            .iter()
            .map(|span| (span.start_ns, span.duration_ns))
            .collect::<Vec<_>>(),
        [(0, 100), (10, 20)]
    );
}

#[test]
fn devtools_samples_know_their_pass() {
    let imported = import(bytes("written/devtools.trace.json"));
    assert_eq!(imported.stacks(0), ["(program) 180000", "draw 200000"]);
    let (run, tables) = (imported.run(), imported.session.tables());
    let passes: Vec<_> = run.profiles[0]
        .samples
        .iter()
        .map(|sample| tables.names(sample.pass.unwrap()).join("|"))
        .collect();
    assert_eq!(passes, ["RunTask", "RunTask|FunctionCall", "RunTask|FunctionCall", "", ""]);
    assert_eq!(run.threads[0].name, "CrRendererMain");
    assert_eq!(
        run.spans.iter().last().unwrap().subject.map(|subject| tables.string(subject)),
        Some("draw")
    );
    imported.assert_warnings(&["asynchronous"]);
}

#[test]
fn a_cut_trace_is_read_as_far_as_it_goes_and_a_damaged_one_refused() {
    let imported = import(format!(r#"{{"traceEvents":[{},{{"ph":"X","na"#, span("a", 0, 1)));
    assert_eq!(imported.stacks(0), ["a 1000"]);
    imported.assert_warnings(&["cut short"]);
    assert_refused("[{\"ph\":\"X\",\n\"ts\":\"soon\"}]", &["line 2", "`soon`"]);
}

#[test]
fn a_header_keeps_its_time_when_a_declaration_reaches_into_it() {
    let header = |phase, time| json!({"ph": phase, "cat": "Source", "name": "Source", "ts": time});
    let events =
        json!([span("Parse", 2, 9), header("b", 10), header("e", 90), span("Frontend", 0, 100)]);
    let imported = import(events.to_string());
    assert_eq!(
        imported.stacks(0),
        ["Frontend 12000", "Frontend|Parse 8000", "Frontend|Source 80000"]
    );
    imported.assert_warnings(&["`Parse`, by 1000 ns"]);
}

#[test]
fn subjects_add_up_under_one_spelling_and_recursion_counts_once() {
    let call = |name, subject, start, length| {
        let mut event = span(name, start, length);
        event["args"] = json!({"detail": subject});
        event
    };
    let events = json!([
        call("Source", "/usr/bin/../include/a.h", 0, 10),
        call("Source", "/usr/include/./a.h", 2, 3),
        call("Source", "/usr/include/a.h", 20, 5),
        call("Optimise", "_ZN2vm3runEv", 30, 4),
        span("Optimise", 40, 1),
    ]);
    let imported = import(events.to_string());
    let (tables, run) = (imported.session.tables(), imported.run());
    let subjects: Vec<_> = (run.passes.iter().flat_map(|pass| &pass.subjects))
        .map(|of| (tables.string(of.subject.unwrap()), of.calls, of.total_ns, of.self_ns))
        .collect();
    let header = "/usr/include/a.h";
    assert_eq!(
        subjects,
        [(header, 1, 0, 3000), (header, 2, 15_000, 12_000), ("vm::run", 1, 4000, 4000)]
    );
}

fn task_edge(phase: &str, name: &str, time: u64, pid: u64, id: (&str, Value)) -> Value {
    json!({"ph": phase, "name": name, "cat": "job", "ts": time, "pid": pid, id.0: id.1})
}

#[test]
fn asynchronous_spans_of_one_id_may_cross() {
    for (begin, end) in [("b", "e"), ("S", "F")] {
        let edge = |phase, name, time| task_edge(phase, name, time, 1, ("id", json!("0x1")));
        let events = json!([
            edge(begin, "fetch", 0),
            edge(begin, "receive", 1),
            edge(end, "earlier", 2),
            edge(begin, "decode", 2),
            edge(end, "receive", 4),
            edge(end, "decode", 8),
            edge(end, "", 10),
        ]);
        let imported = import(events.to_string());
        assert_eq!(imported.stacks(0), ["decode 6000", "fetch 7000", "fetch|receive 3000"]);
        imported.assert_warnings(&["`earlier`"]);
    }
}

#[test]
fn an_id_crosses_processes_unless_it_is_local() {
    let across = |id: (&str, Value)| {
        let events = [task_edge("e", "call", 7, 2, id.clone()), task_edge("b", "call", 2, 1, id)];
        import(json!(events).to_string())
    };
    for id in [("id2", json!({"global": "0x1"})), ("id", json!(1))] {
        let imported = across(id);
        assert_eq!(imported.stacks(0), ["call 5000"]);
        assert_eq!(imported.run().threads[0].pid, Some(1));
        imported.assert_warnings(&[]);
    }
    across(("id2", json!({"local": "0x1"}))).assert_warnings(&["no beginning"]);

    // Each process numbers its own tasks, and a scope tells two of one number apart.
    let edge = |phase, time, pid| task_edge(phase, "call", time, pid, ("id", json!(1)));
    let mut events = [edge("b", 0, 1), edge("b", 1, 2), edge("e", 5, 1), edge("e", 9, 2)];
    assert_eq!(import(json!(events).to_string()).stacks(0), ["call 13000"]);
    for event in &mut events {
        event["scope"] = std::mem::replace(&mut event["pid"], json!(1));
    }
    assert_eq!(import(json!(events).to_string()).stacks(0), ["call 13000"]);
}

#[test]
fn a_comma_may_follow_the_last_item() {
    let event = r#"{"ph":"X","name":"a\",]","ts":0,"dur":1,"args":{"size":[1,],},}"#;
    // The padding moves the last comma across the end of the reader's buffer.
    for padding in (0..4).chain(65_440..65_480) {
        let space = " ".repeat(padding);
        for file in [
            format!("[{event}{space},\r\n]"),
            format!(r#"{{"traceEvents":[{event},{space},  ],}}"#),
        ] {
            let imported = import(file);
            assert_eq!(imported.stacks(0), ["a\",] 1000"]);
            imported.assert_warnings(&[]);
        }
    }
}
