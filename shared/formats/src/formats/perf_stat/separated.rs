//! One counter's line in `perf stat -x`. perf-stat(1) gives the order of the fields:
//!
//! ```text
//! [interval] [CPU | core, CPUs in it | thread] value unit event [cgroup] [variance] run-time percent metric...
//! ```

use super::record::{Record, in_cgroup, is_cpu_or_thread, is_digits, is_group, is_value};
use crate::decimal::Decimal;
use crate::reader::{csv, log};

const DELIMITERS: [char; 6] = [';', '\t', '|', ',', ':', ' '];

pub(super) enum Parsed {
    Record(Record),
    /// A further derived metric of the counter above.
    Metric,
    /// The comma is both the separator and the decimal mark, so the fields cannot be told apart.
    CommaClash,
    Other,
}

pub(super) fn parse(line: &str) -> Parsed {
    let line = line.trim_start_matches(' ');
    let plausible = |delimiter: &char| line.matches(*delimiter).count() >= 4;
    let attempt = |delimiter| from_cells(&csv::cells(line, delimiter)?, delimiter);
    DELIMITERS.into_iter().filter(plausible).find_map(attempt).unwrap_or(Parsed::Other)
}

fn from_cells(cells: &[String], delimiter: char) -> Option<Parsed> {
    let cells: Vec<String> = cells.iter().map(|cell| csv::ungrouped(cell)).collect();
    let cells: Vec<&str> = cells.iter().map(String::as_str).collect();
    let (end_ns, scope, rest) = split_time_and_scope(&cells);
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
    let (event, rest) = split_event(rest, delimiter)?;
    let (extras, rest) =
        rest.split_at(rest.iter().take(3).position(|cell| Decimal::is_number(cell))?);
    let [run_time, percent, further @ ..] = rest else { return None };
    if delimiter == ',' && is_digits(percent) && starts_with_decimals(further) {
        return Some(Parsed::CommaClash);
    }
    let is_percent = Decimal::parse(percent).is_some_and(|percent| percent <= 100.into());
    // Spaces and colons part the words of any log, so they must come with perf's own spelling.
    let is_exact = percent.split_once('.').is_some_and(|(_, part)| part.len() == 2)
        && is_digits(run_time)
        && extras.is_empty();
    let cgroup = extras.iter().find(|extra| !extra.ends_with('%')).unwrap_or(&"");
    (is_percent && (is_exact || !matches!(delimiter, ' ' | ':'))).then(|| {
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

fn split_time_and_scope<'a>(cells: &'a [&'a str]) -> (Option<u64>, &'a str, &'a [&'a str]) {
    let (end_ns, rest) = match cells {
        ["summary", rest @ ..] => (None, rest),
        [time, next, rest @ ..] if is_interval(time, next, rest) => {
            (log::seconds(time), &cells[1..])
        }
        all => (None, all),
    };
    match rest {
        [group, cpus, rest @ ..] if is_group(group) && is_digits(cpus) => (end_ns, group, rest),
        [scope, rest @ ..] if is_cpu_or_thread(scope) => (end_ns, scope, rest),
        all => (end_ns, "", all),
    }
}

/// A time is followed by a scope or a value, where a value would be followed by its unit.
fn is_interval(time: &str, next: &str, rest: &[&str]) -> bool {
    let is_metric = next.is_empty() && rest.starts_with(&["", ""]);
    Decimal::is_number(time)
        && time.contains(['.', ','])
        && (is_value(next) || is_group(next) || is_cpu_or_thread(next) || is_metric)
}

/// An event such as `cpu/event=0x3c,umask=0/` holds the separator.
fn split_event<'a>(cells: &'a [&'a str], delimiter: char) -> Option<(String, &'a [&'a str])> {
    let is_whole = |count: &usize| {
        cells[..*count].iter().map(|cell| cell.matches('/').count()).sum::<usize>() % 2 == 0
    };
    let (event, rest) = cells.split_at((1..=cells.len().min(32)).find(is_whole)?);
    let is_named =
        event[0].starts_with(|first: char| first.is_ascii_alphabetic()) && !event[0].contains(' ');
    is_named.then(|| (event.join(delimiter.encode_utf8(&mut [0; 4])), rest))
}

/// Whether the first cell is the decimals of the percentage before it, and not a metric.
fn starts_with_decimals(cells: &[&str]) -> bool {
    match cells {
        ["00", ..] => true,
        [first, metric, _, ..] => {
            first.len() == 2 && is_digits(first) && Decimal::is_number(metric)
        }
        _ => false,
    }
}
