//! One counter's line. perf-stat(1) gives the order of the CSV fields:
//!
//! ```text
//! [interval] [CPU | core, CPUs in it | thread] value unit event [cgroup] [variance] run-time percent metric...
//! ```

use crate::decimal::Decimal;
use crate::error::{Fault, Result};
use crate::readers::{csv, log};

pub(super) const JSON_MARK: &str = "counter-value";
const DELIMITERS: [char; 6] = [';', '\t', '|', ',', ':', ' '];

pub(super) struct Record {
    pub(super) end_ns: Option<u64>,
    /// `CPU3`, a core, a thread or a cgroup; empty for the whole.
    pub(super) scope: String,
    pub(super) value: String,
    pub(super) unit: String,
    pub(super) event: String,
    pub(super) running_percent: String,
}

pub(super) enum Parsed {
    Record(Record),
    /// A further derived metric of the counter above.
    Metric,
    CommaClash,
    Other,
}

pub(super) fn from_csv(line: &str) -> Parsed {
    let line = line.trim_start_matches(' ');
    let plausible = |delimiter: &char| line.matches(*delimiter).count() >= 4;
    let parse = |delimiter| from_cells(&csv::cells(line, delimiter)?, delimiter);
    DELIMITERS.into_iter().filter(plausible).find_map(parse).unwrap_or(Parsed::Other)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_value(cell: &str) -> bool {
    Decimal::is_number(cell) || cell.starts_with("<not ")
}

fn from_cells(cells: &[String], delimiter: char) -> Option<Parsed> {
    let cells: Vec<String> = cells.iter().map(|cell| csv::ungrouped(cell)).collect();
    let cells: Vec<&str> = cells.iter().map(String::as_str).collect();
    let (end_ns, rest) = match cells.as_slice() {
        ["summary", rest @ ..] => (None, rest),
        [time, next, rest @ ..] if is_interval(time, next, rest) => {
            (log::seconds(time), &cells[1..])
        }
        all => (None, all),
    };
    let (scope, rest) = match rest {
        [group, cpus, rest @ ..] if is_group(group) && is_digits(cpus) => (*group, rest),
        [scope, rest @ ..] if is_cpu_or_thread(scope) => (*scope, rest),
        all => ("", all),
    };
    let (value, unit, rest) = match rest {
        ["", "", "", ..] if delimiter != ' ' => return Some(Parsed::Metric),
        [whole, fraction, "msec" | "Joules" | "MiB", ..]
            if delimiter == ',' && is_digits(whole) && is_digits(fraction) =>
        {
            return Some(Parsed::CommaClash);
        }
        [value, unit, rest @ ..] if is_value(value) && !is_value(unit) => (value, unit, rest),
        _ => return None,
    };
    // An event such as `cpu/event=0x3c,umask=0/` holds the separator.
    let is_whole = |count: &usize| {
        rest[..*count].iter().map(|cell| cell.matches('/').count()).sum::<usize>() % 2 == 0
    };
    let (event, rest) = rest.split_at((1..=rest.len().min(32)).find(is_whole)?);
    let (extras, rest) =
        rest.split_at(rest.iter().take(3).position(|cell| Decimal::is_number(cell))?);
    let percent = match rest {
        [_, whole, fraction, more @ ..]
            if delimiter == ','
                && is_digits(whole)
                && is_digits(fraction)
                && (*fraction == "00"
                    || fraction.len() == 2 && more.len() > 1 && Decimal::is_number(more[0])) =>
        {
            return Some(Parsed::CommaClash);
        }
        [_, percent, ..] => percent,
        _ => return None,
    };
    let is_percent = Decimal::parse(percent).is_some_and(|percent| percent <= 100.into());
    // Spaces and colons part the words of any log, so they must come with perf's own spelling.
    let is_exact = percent.split_once('.').is_some_and(|(_, part)| part.len() == 2)
        && is_digits(rest[0])
        && extras.is_empty();
    let is_named =
        event[0].starts_with(|first: char| first.is_ascii_alphabetic()) && !event[0].contains(' ');
    let cgroup = extras.iter().find(|extra| !extra.ends_with('%')).unwrap_or(&"");
    let event = event.join(delimiter.encode_utf8(&mut [0; 4]));
    (is_percent && is_named && (is_exact || !matches!(delimiter, ' ' | ':'))).then(|| {
        Parsed::Record(Record {
            end_ns,
            scope: scope.to_owned(),
            value: (*value).to_owned(),
            unit: (*unit).to_owned(),
            event: in_cgroup(&event, cgroup),
            running_percent: (*percent).to_owned(),
        })
    })
}

/// A time is followed by a scope or a value, where a value would be followed by its unit.
fn is_interval(time: &str, next: &str, rest: &[&str]) -> bool {
    let is_metric = next.is_empty() && rest.starts_with(&["", ""]);
    Decimal::is_number(time)
        && time.contains(['.', ','])
        && (is_value(next) || is_group(next) || is_cpu_or_thread(next) || is_metric)
}

/// A socket, die, core or node, such as `S0-D0-C3` or `N1`.
fn is_group(cell: &str) -> bool {
    cell.strip_prefix(['S', 'N'])
        .is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
}

fn is_cpu_or_thread(cell: &str) -> bool {
    let number = cell.strip_prefix("CPU").or_else(|| Some(cell.rsplit_once('-')?.1));
    number.is_some_and(is_digits) && !Decimal::is_number(cell)
}

/// Cgroups nest, so their counts must not be added.
fn in_cgroup(event: &str, cgroup: &str) -> String {
    if cgroup.is_empty() { event.to_owned() } else { format!("{event} in {cgroup}") }
}

pub(super) fn from_json(object: &str) -> Result<Record> {
    let get = |key: &str| field(object, key).unwrap_or_default();
    let required = |key: &str| {
        field(object, key)
            .map(str::to_owned)
            .ok_or_else(|| Fault::malformed(format!("a counter has no \"{key}\", or is cut short")))
    };
    let scope = match field(object, "cpu") {
        Some(cpu) => format!("CPU{}", cpu.trim_start_matches("CPU")),
        None => ["core", "cache", "cluster", "die", "socket", "node", "thread"].map(get).concat(),
    };
    Ok(Record {
        end_ns: log::seconds(get("interval")),
        scope,
        value: required(JSON_MARK)?,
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
