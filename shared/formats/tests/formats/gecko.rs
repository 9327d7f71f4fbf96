use serde_json::{Value, json};

use crate::support::{assert_refused, bytes, import};

#[test]
fn sp1_is_weighed_by_cycles() {
    let imported = import(bytes("written/sp1.json"));
    assert_eq!(imported.totals(), [("cycles", 200)]);
    assert_eq!(
        imported.stacks(0),
        [
            "[no stack] 10",
            "__start|main 40",
            "__start|main|<[u8; 4] as core::fmt::Debug>::fmt|syscall_write 30",
            "__start|main|fibonacci::fib 120"
        ]
    );
    assert_eq!(imported.report["profiles"][0]["kind"], "exact");
    imported.assert_warnings(&[]);
}

#[test]
fn samplys_profile_has_its_weights_and_cpu_time() {
    let file = bytes("real/samply.json");
    let profile: Value = serde_json::from_slice(&file).unwrap();
    let sum = |column: &str| -> u64 {
        let threads = profile["threads"].as_array().unwrap().iter();
        let cells = threads.flat_map(|thread| thread["samples"][column].as_array().unwrap());
        cells.map(|cell| cell.as_u64().unwrap()).sum()
    };
    let imported = import(file);
    assert_eq!(
        imported.totals(),
        [("samples", sum("weight")), ("cpu", sum("threadCPUDelta") * 1000)]
    );
    assert!(imported.stacks(0).iter().any(|stack| stack.starts_with("[libc.so.6]|[toy]|[toy]")));
    assert!(imported.run().threads[0].pid.is_some());
    imported.assert_warnings(&["only an address"]);
}

fn gecko_process(start: u64, samples: &Value) -> Value {
    json!({
        "meta": {"startTime": start, "interval": 1},
        "libs": [{"name": "libxul.so", "start": 4096, "end": 8192}],
        "threads": [{
            "name": "GeckoMain", "pid": start, "tid": 1,
            "samples": {"schema": {"time": 0, "stack": 1}, "data": samples},
            "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": [[null, 0], [0, 1], [1, 2]]},
            "frameTable": {"schema": {"location": 0, "line": 2}, "data": [[0], [1, false, 7], [2]]},
            "stringTable": ["run(int) (in app) + 12", "draw (https://a.org:80/a.js:5:10)[3]", "0x1010"],
        }],
    })
}

#[test]
fn child_processes_share_the_clock_and_locations_are_taken_apart() {
    let mut profile = gecko_process(1000, &json!([[2.5, 1], [3.5]]));
    profile["processes"] = json!([gecko_process(1010, &json!([[1, 2]]))]);
    let imported = import(profile.to_string());
    assert_eq!(
        imported.stacks(0),
        ["[no stack] 1", "run(int)|draw 1", "run(int)|draw|[libxul.so] 1"]
    );
    let samples: Vec<_> = imported.run().profiles[0].samples.iter().collect();
    assert_eq!(
        samples.iter().map(|sample| sample.time_ns.unwrap()).collect::<Vec<_>>(),
        [0, 1_000_000, 8_500_000]
    );
    let tables = imported.session.tables();
    let draw = tables.frame(tables.walk(samples[0].stack).next().unwrap());
    assert_eq!((tables.string(draw.file.unwrap()), draw.line), ("https://a.org:80/a.js", Some(7)));
}

#[test]
fn threads_may_share_their_tables() {
    let thread = |stack| json!({"name": "t", "samples": {"stack": [stack], "timeDeltas": [4], "weight": [1.5], "weightType": "tracing-ms"}});
    let profile = json!({
        "meta": {}, "libs": [], "threads": [thread(0), thread(1)],
        "shared": {
            "stringArray": ["main", "lex"],
            "stackTable": {"prefix": [null, 0], "frame": [0, 1]},
            "frameTable": {"func": [0, 1], "inlineDepth": [0, 1]},
            "funcTable": {"name": [0, 1], "resource": [-1, -1]},
        },
    });
    assert_eq!(import(profile.to_string()).stacks(0), ["main 1500000", "main|lex 1500000"]);
}

#[test]
fn a_position_that_points_nowhere_is_refused() {
    let sound = gecko_process(0, &json!([[0, 1]])).to_string();
    assert_refused(sound.replace("[[0,1]]", "[[0,3]]"), &["`GeckoMain`", "`stack` 3"]);
    assert_refused(sound.replace("[[0,1]]", r#"[[0,"top"]]"#), &["`top`"]);
    assert_refused(sound.replace("[null,0]", "[2,0]"), &["`prefix` 2"]);
    assert_refused(sound.replace("prefix", "parent"), &["no column `prefix`"]);
    assert_refused(sound.replace("[[0,1]]", "[]"), &["no thread has a sample"]);
}
