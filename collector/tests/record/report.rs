//! Questions to ask of the JSON report.

use serde_json::Value;

use crate::harness::{Stage, succeed};

/// The JSON report of a recording.
pub(crate) struct Report(pub(crate) Value);

impl Report {
    pub(crate) fn record(stage: &Stage, arguments: &str) -> Self {
        stage.record(arguments);
        Self::read(stage, "")
    }

    pub(crate) fn read(stage: &Stage, flags: &str) -> Self {
        let text = succeed(
            &mut stage.shell(&format!("perfolio report run.perfolio --format json {flags}")),
        );
        Self(serde_json::from_str(&text).expect("it is JSON"))
    }

    pub(crate) fn profile(&self, name: &str) -> &Value {
        named(&self.0["profiles"], name).unwrap_or_else(|| panic!("no profile {name}"))
    }

    pub(crate) fn total(&self, profile: &str) -> u64 {
        number(&self.profile(profile)["total"])
    }

    /// The weight of a function with all that it calls; 0 if it has none.
    pub(crate) fn under(&self, profile: &str, function: &str) -> u64 {
        named(&self.profile(profile)["functions"], function).map_or(0, |row| number(&row["total"]))
    }

    pub(crate) fn top_holder(&self, profile: &str) -> &str {
        self.profile(profile)["holders"][0]["name"].as_str().expect("it has a holder")
    }

    pub(crate) fn says(&self, words: &str) -> bool {
        format!("{}{}", self.0["notes"], self.0["warnings"]).contains(words)
    }
}

pub(crate) fn named<'a>(list: &'a Value, name: &str) -> Option<&'a Value> {
    list.as_array()?.iter().find(|entry| entry["name"] == name)
}

pub(crate) fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no count"))
}
