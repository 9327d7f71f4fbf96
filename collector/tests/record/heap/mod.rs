//! `--heap`, on programs whose allocations are known and on real ones.

mod harmless;
mod known;
mod real;
mod reported;

use serde_json::Value;

use crate::harness::{Stage, succeed};

const MB: u64 = 1_000_000;

/// The JSON report of a recording.
struct Heap(Value);

impl Heap {
    fn record(stage: &Stage, arguments: &str) -> Self {
        stage.record(arguments);
        Self::report(stage, "")
    }

    fn report(stage: &Stage, flags: &str) -> Self {
        let text = succeed(
            &mut stage.shell(&format!("perfolio report run.perfolio --format json {flags}")),
        );
        Self(serde_json::from_str(&text).expect("it is JSON"))
    }

    fn profile(&self, name: &str) -> &Value {
        named(&self.0["profiles"], name).unwrap_or_else(|| panic!("no profile {name}"))
    }

    fn total(&self, profile: &str) -> u64 {
        number(&self.profile(profile)["total"])
    }

    /// The weight of a function with all that it calls; 0 if it has none.
    fn under(&self, profile: &str, function: &str) -> u64 {
        named(&self.profile(profile)["functions"], function).map_or(0, |row| number(&row["total"]))
    }

    fn top_holder(&self, profile: &str) -> &str {
        self.profile(profile)["holders"][0]["name"].as_str().expect("it has a holder")
    }

    fn says(&self, words: &str) -> bool {
        format!("{}{}", self.0["notes"], self.0["warnings"]).contains(words)
    }
}

fn named<'a>(list: &'a Value, name: &str) -> Option<&'a Value> {
    list.as_array()?.iter().find(|entry| entry["name"] == name)
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no count"))
}

/// perf_event for root, and the tracer for a plain user.
fn sampler(stage: &Stage) -> &'static str {
    if stage.is_root { "--sampler perf" } else { "--sampler trace" }
}
