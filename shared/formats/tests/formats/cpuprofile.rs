use serde_json::{Value, json};

use crate::support::{assert_refused, bytes, import};

fn node(id: u32, name: &str, url: &str, children: &[u32]) -> Value {
    json!({"id": id, "children": children, "hitCount": id - 1, "callFrame": {"functionName": name, "url": url, "lineNumber": id, "columnNumber": 0}})
}

#[test]
fn a_real_profile_is_weighed_from_its_first_sample_to_its_end() {
    let file = bytes("real/node.cpuprofile");
    let written: Value = serde_json::from_slice(&file).unwrap();
    let time = |value: &Value| value.as_u64().unwrap() * 1000;
    let imported = import(&file);
    assert_eq!(
        imported.totals(),
        [(
            "cpu",
            time(&written["endTime"])
                - time(&written["startTime"])
                - time(&written["timeDeltas"][0])
        )]
    );
    for line in [5, 6] {
        assert!(
            imported
                .stacks(0)
                .iter()
                .any(|stack| stack.contains(&format!("(anonymous) work.js:{line}:10|fib|fib")))
        );
    }
}

#[test]
fn functions_of_one_name_stay_apart() {
    let nodes = [
        node(1, "(root)", "", &[2, 3, 4]),
        node(2, "run", "a/x.js", &[]),
        node(3, "run", "b/x.js", &[]),
        node(4, "only", "y.js", &[]),
    ];
    assert_eq!(
        import(json!({"nodes": nodes}).to_string()).stacks(0),
        ["only 3", "run a/x.js:3:1 1", "run b/x.js:4:1 2"]
    );
}

#[test]
fn broken_profiles_are_refused_or_reported() {
    let file = |nodes: &[Value], samples: &[u32]| {
        json!({"nodes": nodes, "startTime": 0, "endTime": 9, "samples": samples, "timeDeltas": [1]})
            .to_string()
    };
    assert_refused(
        file(&[node(1, "a", "", &[2]), node(2, "b", "", &[1])], &[1]),
        &["own ancestor"],
    );
    assert_refused(file(&[node(1, "a", "", &[])], &[1, 1]), &["2 samples but 1 timeDeltas"]);
    import(file(&[node(1, "a", "", &[])], &[7])).assert_warnings(&["node 7"]);
}

#[test]
fn idle_is_waiting_in_a_profile_in_hit_counts_and_in_a_trace() {
    let nodes =
        [node(1, "(root)", "", &[2, 3]), node(2, "work", "x.js", &[]), node(3, "(idle)", "", &[])];
    let (samples, deltas) = ([2, 3, 3, 2], [0, 1, 2, 4]);
    let timed = import(json!({"nodes": nodes, "startTime": 0, "endTime": 15, "samples": samples, "timeDeltas": deltas}).to_string());
    assert_eq!(timed.totals(), [("cpu", 9000), ("off-cpu", 6000)]);
    assert_eq!(timed.report["profiles"][1]["kind"], "waiting");
    assert_eq!(timed.run().info.duration_ns, Some(15_000));
    assert_eq!(
        import(json!({"nodes": nodes}).to_string()).totals(),
        [("samples", 1), ("off-cpu", 2)]
    );

    let event = |name, data| json!({"ph": "P", "name": name, "id": "0x1", "pid": 1, "tid": 1, "ts": 0, "args": {"data": data}});
    let chunk = json!({"cpuProfile": {"nodes": nodes, "samples": samples}, "timeDeltas": deltas});
    let trace = json!([event("Profile", json!({"startTime": 0})), event("ProfileChunk", chunk)]);
    assert_eq!(import(trace.to_string()).totals(), [("cpu", 1000), ("off-cpu", 6000)]);
}
