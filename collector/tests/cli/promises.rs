//! Commands, flags and JSON keys are promised for good. The lists in `promised/` only ever grow.

use std::collections::BTreeSet;

use perfolio_bundle::*;
use serde_json::Value;

use crate::Desk;

/// Objects whose keys are data.
const MAPS: [&str; 3] = ["per_cpu", "ratios", "labels"];

#[track_caller]
fn assert_promised(found: &BTreeSet<String>, list: &str) {
    let promised: BTreeSet<String> = list.lines().map(String::from).collect();
    let lines = |lines: BTreeSet<String>| Vec::from_iter(lines).join("\n");
    let (gone, new) = (lines(&promised - found), lines(found - &promised));
    assert!(gone.is_empty(), "a promise is broken; these must stay:\n{gone}");
    assert!(new.is_empty(), "if these are meant to stay for good, add them to the list:\n{new}");
}

/// The entries under the headings of a help text, each on one line.
fn entries(help: &str) -> Vec<String> {
    let lines = help.lines().take_while(|line| !line.starts_with("Example"));
    let mut entries: Vec<String> = Vec::new();
    for line in lines.filter(|line| line.starts_with(' ')) {
        match entries.last_mut() {
            Some(entry) if line.starts_with("       ") => {
                *entry += &format!(" {}", line.trim());
            }
            _ => entries.push(line.trim().into()),
        }
    }
    entries
}

#[test]
fn every_command_flag_and_value_stays_and_every_command_has_an_example() {
    let desk = Desk::new();
    let mut found = BTreeSet::new();
    for entry in entries(&desk.run("-h").succeeded().stdout) {
        let Some(command) =
            entry.split(' ').next().filter(|name| *name != "help" && !name.starts_with('-'))
        else {
            continue;
        };
        let help = desk.run(&format!("{command} -h")).succeeded().stdout;
        let examples = help.split_once("\nExample").expect("an example").1;
        assert!(examples.contains(&format!("perfolio {command}")), "{help}");
        for option in entries(&help) {
            let words = option.split([' ', ',', '[']).filter(|word| !word.is_empty());
            let flags: Vec<_> = words.take_while(|word| word.starts_with('-')).collect();
            found.extend(flags.iter().map(|flag| format!("{command} {flag}")));
            if let (Some(flag), Some((_, values))) =
                (flags.last(), option.split_once("[possible values: "))
            {
                let values = values.split(']').next().unwrap().split(", ");
                found.extend(values.map(|value| format!("{command} {flag} {value}")));
            }
        }
    }
    assert_promised(&found, include_str!("promised/flags.txt"));
}

fn collect_keys(value: &Value, path: &str, keys: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => {
            items.iter().for_each(|item| collect_keys(item, &format!("{path}[]"), keys));
        }
        Value::Object(fields) if !MAPS.iter().any(|map| path.ends_with(map)) => {
            for (key, item) in fields {
                keys.insert(format!("{path}.{key}"));
                collect_keys(item, &format!("{path}.{key}"), keys);
            }
        }
        _ => {}
    }
}

/// Three repeats of a run that has every kind of data.
fn repeats(wall_time_ns: u64) -> Vec<u8> {
    let file = include_bytes!("../../../shared/bundle/tests/fixtures/format-1.perfolio");
    let (tables, mut runs, sources) = Bundle::from_bytes(file).expect("it opens").into_parts();
    let mut run = runs.remove(0);
    // One of the others is too heavy to be added up.
    run.profiles.truncate(1);
    run.info.duration_ns = Some(wall_time_ns);
    let bundle = Bundle::new(tables, vec![run; 3], sources).expect("the sums fit");
    bundle.to_bytes(Effort::Quick).expect("it is small")
}

/// A recording with `--heap`, in which a pass allocates.
fn heap() -> Vec<u8> {
    let file = include_bytes!("../../../shared/bundle/tests/fixtures/memory.perfolio");
    let (tables, mut runs, sources) = Bundle::from_bytes(file).expect("it opens").into_parts();
    let path = StackId(1);
    let sample = Sample { pass: Some(path), ..Sample::new(path, 1) };
    runs[0].profiles.push(Profile::new(WALL_SHARE, Unit::nanoseconds(), ProfileKind::WallShare));
    runs[0].profiles.extend(PassCounter::ALL.map(PassCounter::empty_profile));
    runs[0].wall.processes.push(Process::default());
    runs[0].profiles.iter_mut().for_each(|profile| profile.samples.push(sample));
    runs[0].passes.push(PassTimes { calls: Some(1), ..PassTimes::new(path, 1) });
    Bundle::new(tables, runs, sources)
        .expect("it is valid")
        .to_bytes(Effort::Quick)
        .expect("it is small")
}

#[test]
fn every_json_key_stays_and_is_in_the_manual() {
    let desk = Desk::new();
    desk.write("before", repeats(1000));
    desk.write("after", repeats(2000));
    let diff = desk.run("diff before after --fail-above 5 --format json").json();
    let mut found = BTreeSet::new();
    collect_keys(&desk.report("before"), "report", &mut found);
    // Some keys are only there for functions that share a name, or have none.
    let sample = |program| {
        format!("cc 7 1.0: 1 cycles:\n\t10 [unknown] (/x.so)\n\t20 work (/{program})\n\n")
    };
    desk.write("script", sample("one") + &sample("two"));
    collect_keys(&desk.report("script"), "report", &mut found);
    desk.write("tiers", "main;JS:*f a.js:1:1 3\n");
    collect_keys(&desk.report("tiers"), "report", &mut found);
    desk.write("subject", r#"[{"ph":"X","name":"a","ts":0,"dur":1,"args":{"detail":"b"}}]"#);
    collect_keys(&desk.report("subject"), "report", &mut found);
    desk.write("heap", heap());
    collect_keys(&desk.report("heap"), "report", &mut found);
    collect_keys(&desk.report("a.folded --callers lex --callees cc"), "report", &mut found);
    collect_keys(&diff, "diff", &mut found);
    collect_keys(&desk.run("trend before after --format json").json(), "trend", &mut found);
    assert_promised(&found, include_str!("promised/json.txt"));

    let manual = include_str!("../../../docs/commands.md");
    for key in found.iter().filter_map(|path| path.rsplit('.').next()) {
        assert!(
            manual.contains(&format!("`{key}`")) || manual.contains(&format!("{key}[]`")),
            "{key}"
        );
    }
}
