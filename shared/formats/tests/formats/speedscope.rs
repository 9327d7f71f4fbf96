use serde_json::{Value, json};

use crate::support::{assert_refused, import, text};

const FILE: &str = "written/two-kinds.speedscope.json";

#[test]
fn both_kinds_are_read_and_the_active_one_comes_first() {
    let imported = import(text(FILE));
    assert_eq!(imported.totals(), [("wall", 8_500_000), ("heap", 70)]);
    assert_eq!(imported.stacks(0), ["main 5250000", "main|check 2250000", "main|unify 1000000"]);
    assert_eq!(imported.stacks(1), ["[no stack] 10", "main|check 40", "main|unify 20"]);
}

#[test]
fn an_open_frame_is_closed_at_the_end() {
    let imported = import(text(FILE).replace(r#",{"type":"C","frame":0,"at":9.5}"#, ""));
    assert_eq!(imported.totals()[0], ("wall", 8_500_000));
    imported.assert_warnings(&["left open"]);
}

#[test]
fn contradictions_are_refused() {
    let file = text(FILE);
    assert_refused(file.replace("[0,2]", "[0,9]"), &["`heap`", "frame 9"]);
    assert_refused(file.replace("10,20,", "10,"), &["4 samples but 3 weights"]);
    assert_refused(file.replace("10,20,", "10,-20,"), &["negative"]);
    assert_refused(file.replace(r#""at":6"#, r#""at":3"#), &["`wall`", "event 3 is earlier"]);
}

#[test]
fn functions_of_one_name_in_two_files_stay_apart() {
    let file = text(FILE)
        .replace(r#""check""#, r#""run","file":"a/x.py""#)
        .replace(r#""unify""#, r#""run","file":"b/y.py""#);
    assert_eq!(import(file).stacks(1), ["[no stack] 10", "main|run x.py 40", "main|run y.py 20"]);
}

#[test]
fn the_threads_of_py_spy_are_one_profile() {
    let file = text("real/py-spy.speedscope.json");
    let written: Value = serde_json::from_str(&file).unwrap();
    let profiles = written["profiles"].as_array().unwrap();
    let samples: usize =
        profiles.iter().map(|each| each["samples"].as_array().unwrap().len()).sum();
    let imported = import(&file);
    assert_eq!(imported.totals(), [("time", samples as u64 * 20_000_000)]);
    let threads = &imported.run().threads;
    assert!(threads.len() == 2 && threads.iter().all(|thread| thread.tid.is_some()));
    assert!(threads.iter().any(|thread| thread.name == "parser"));
}

#[test]
fn only_names_and_exporters_that_tell_of_threads_make_threads() {
    let profile_count = |exporter: &str, names: [&str; 2]| {
        let profiles = names.map(|name| json!({"type": "sampled", "name": name, "unit": "none", "samples": [[0]], "weights": [1]}));
        let file = json!({"exporter": exporter, "shared": {"frames": [{"name": "f"}]}, "profiles": profiles});
        import(file.to_string()).totals().len()
    };
    assert_eq!(profile_count("py-spy@0.3.3", ["py-spy", "py-spy"]), 1);
    for names in [
        [r#"Thread 0x7F2A "main""#, r#"Thread 0x7F3B """#],
        ["Thread (12)", "Thread (13)"],
        ["cc (pid: 7, tid: 7)", "cc (pid: 7, tid: 9)"],
        ["MainThread", "worker"],
    ] {
        assert_eq!(profile_count("", names), 1, "{names:?}");
    }
    for names in
        [["before", "after"], ["cpu, all threads", "wall"], ["CPU: thread 1", "Wall: thread 1"]]
    {
        assert_eq!(profile_count("", names), 2, "{names:?}");
    }
}

#[test]
fn the_events_of_threads_are_on_one_clock() {
    let profile = |name, from: u64, to: u64| json!({"type": "evented", "name": name, "unit": "nanoseconds", "startValue": from, "endValue": to, "events": [{"type": "O", "frame": 0, "at": from}, {"type": "C", "frame": 0, "at": to}]});
    let profiles = [profile("Thread (1)", 10, 11), profile("Thread (2)", 15, 24)];
    let imported =
        import(json!({"shared": {"frames": [{"name": "f"}]}, "profiles": profiles}).to_string());
    assert_eq!(imported.totals(), [("time", 10)]);
    let starts = imported.run().profiles[0].samples.iter().map(|sample| sample.time_ns);
    assert_eq!(starts.collect::<Vec<_>>(), [Some(0), Some(5)]);
}
