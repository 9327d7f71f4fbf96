//! One counter's object in `perf stat -j`.
//!
//! No JSON parser takes it: some versions leave out a brace or write `nan`, and numbers have the
//! locale's decimal mark.

use super::record::{Record, in_cgroup};
use crate::error::{Fault, Result};
use crate::reader::log;

pub(super) const MARK: &str = "counter-value";

pub(super) fn parse(object: &str) -> Result<Record> {
    let get = |key: &str| field(object, key).unwrap_or_default();
    let required = |key: &str| {
        field(object, key)
            .map(str::to_owned)
            .ok_or_else(|| Fault::malformed(format!("a counter has no \"{key}\", or is cut short")))
    };
    let scope = match field(object, "cpu") {
        Some(cpu) => format!("CPU{}", cpu.trim_start_matches("CPU").trim_end_matches(".0")),
        None => ["core", "cache", "cluster", "die", "socket", "node", "thread"].map(get).concat(),
    };
    Ok(Record {
        end_ns: log::seconds(get("interval")),
        scope,
        value: required(MARK)?,
        unit: get("unit").to_owned(),
        event: in_cgroup(&required("event")?.replace("\\/", "/"), get("cgroup")),
        running_percent: get("pcnt-running").to_owned(),
    })
}

/// A string's content or a number, which in some locales has a decimal comma.
fn field<'a>(object: &'a str, key: &str) -> Option<&'a str> {
    let quoted = format!("\"{key}\"");
    let value = object
        .split(&quoted)
        .skip(1)
        .find_map(|after| after.trim_start().strip_prefix(':'))?
        .trim_start();
    match value.strip_prefix('"') {
        Some(string) => Some(string.split_once('"')?.0.trim()),
        None => Some(value.split([' ', '\n', '"', '}']).next()?.trim_end_matches(',')),
    }
}
