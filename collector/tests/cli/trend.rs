use crate::Desk;

/// Imports one file for each count of `add`, labelled with its position.
fn history(desk: &Desk, adds: &[u64]) -> String {
    let import = |(at, adds): (usize, &u64)| {
        desk.write(
            "ops",
            format!("total_cycles 100% {}\nadd 50.00% {adds}\nmul 50.00% 1000\n", adds + 1000),
        );
        desk.run(&format!("import ops --label commit=c{at} --label os=linux -o {at}.perfolio"))
            .succeeded();
        format!("{at}.perfolio")
    };
    adds.iter().enumerate().map(import).collect::<Vec<_>>().join(" ")
}

#[test]
fn steps_are_listed_and_only_the_newest_run_is_gated() {
    let desk = Desk::new();
    let files = history(&desk, &[1000, 1000, 1100, 1100, 1122]);
    let failed = desk.run(&format!("trend {files} --by commit --fail-above 1 --format json"));
    assert_eq!((failed.status, &failed.json()["gate"]), (Some(1), &"failed".into()));
    let json = failed.json();
    let steps = json["steps"].as_array().unwrap().iter().filter(|step| step["table"] == "ops");
    let steps: Vec<_> = steps
        .map(|it| {
            format!(
                "{} {} {} {:.2}",
                it["name"],
                it["run"],
                it["at"],
                it["relative_change"].as_f64().unwrap()
            )
        })
        .collect();
    assert_eq!(steps, [r#""add" 2 "c2" 0.10"#, r#""add" 4 "c4" 0.02"#]);

    let text = desk.run(&format!("trend {files} --by commit --fail-above 5")).succeeded().stdout;
    assert!(text.starts_with("2 steps in 5 runs. The latest is at c4:"), "{text}");
    assert!(text.contains("The gate passed") && text.contains("At c2:"), "{text}");
    assert!(desk.run("trend 0.perfolio 1.perfolio --format json").json()["gate"].is_null());
    desk.run(&format!("trend {files} --by branch")).refused(&["0.perfolio", "no label `branch`"]);
    desk.run("trend 0.perfolio missing").refused(&["missing"]);
}

#[test]
fn labels_are_reported_selected_and_redacted() {
    let desk = Desk::new();
    let files = history(&desk, &[1, 2]);
    let runs = desk.report(&format!("{files} --run commit=c1"))["runs"].clone();
    assert_eq!(runs[0]["labels"], serde_json::json!({"commit": "c1", "os": "linux"}));
    assert_eq!((runs[0]["label"].as_str(), runs.get(1)), (Some("ops commit=c1 os=linux"), None));
    desk.run(&format!("import {files} --redact -o public")).succeeded();
    assert_eq!(
        desk.report("public")["runs"][1]["labels"],
        serde_json::json!({"commit": "#2", "os": "#1"})
    );
    desk.run("import ops --label commit -o out").refused(&["KEY=VALUE"]);
}
