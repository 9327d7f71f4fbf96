//! One line of the table:
//!
//! ```text
//! [interval] [CPU | core, CPUs in it | thread] value [unit] event [cgroup] [# metric] [( +- 1% )] [(50.00%)]
//! ```

use super::number;
use crate::decimal::Decimal;
use crate::formats::perf_stat::record::{Record, in_cgroup, is_cpu_or_thread, is_digits, is_group};
use crate::reader::log::{self, first_word};

/// The most bytes in a thread's name and id.
const LONGEST_THREAD: usize = 32;

pub(super) enum Row<'a> {
    Counter(Record),
    /// A blank, a comment, a time that `--table` lists, or a further metric of the counter above.
    Remark {
        running_percent: &'a str,
    },
    /// In seconds.
    Elapsed(&'a str),
    CpuTime {
        event: &'static str,
        seconds: &'a str,
    },
    Other,
}

pub(super) fn parse(line: &str) -> Row<'_> {
    let (first, after) = first_word(line);
    if Decimal::is_number(first) {
        match after.trim_start() {
            "seconds user" => return Row::CpuTime { event: "user_time", seconds: first },
            "seconds sys" => return Row::CpuTime { event: "system_time", seconds: first },
            rest if rest.contains("seconds time elapsed") => return Row::Elapsed(first),
            rest if rest.starts_with("(+") || rest.starts_with("(-") => {
                return Row::Remark { running_percent: "" };
            }
            _ => {}
        }
    }
    let (end_ns, rest) = split_interval(line);
    let (scope, rest) = split_scope(rest.trim_start());
    let (counter, remarks) = rest.split_at(rest.find(['#', '(', '[']).unwrap_or(rest.len()));
    let running_percent = running_percent(remarks);
    match record(counter.trim_start()) {
        Some(record) => Row::Counter(Record {
            end_ns,
            scope: scope.to_owned(),
            running_percent: running_percent.to_owned(),
            ..record
        }),
        // A metric may have a group's name before it, as in `TopdownL1 (cpu_core)  # 23.1 % ...`.
        None if remarks.contains(['#', '%']) && !starts_like_count(counter) => {
            Row::Remark { running_percent }
        }
        None if line.is_empty() => Row::Remark { running_percent },
        None => Row::Other,
    }
}

/// An interval's end has nine decimals, which no count has.
pub(super) fn split_interval(line: &str) -> (Option<u64>, &str) {
    let (first, rest) = first_word(line);
    match first.split_once('.') {
        Some((_, decimals)) if decimals.len() == 9 && is_digits(decimals) => {
            (log::seconds(first), rest)
        }
        _ => (None, line),
    }
}

fn starts_like_count(text: &str) -> bool {
    text.trim_start().starts_with(|first: char| first.is_ascii_digit() || first == '<')
}

fn split_scope(text: &str) -> (&str, &str) {
    let (first, after) = first_word(text);
    if let (cpus, rest) = first_word(after)
        && is_group(first)
        && is_digits(cpus)
    {
        return (first, rest);
    }
    // A thread's name may hold anything, and an event such as `uncore-0` has no count after it.
    let mut spaces = text.match_indices(' ').take_while(|(at, _)| *at <= LONGEST_THREAD);
    let ends_scope =
        |(at, _): &(usize, &str)| is_cpu_or_thread(&text[..*at]) && starts_like_count(&text[*at..]);
    spaces.find(ends_scope).map_or(("", text), |(at, _)| text.split_at(at))
}

/// The value, unit and event.
fn record(text: &str) -> Option<Record> {
    let (value, names) = number::split(text)?;
    // With no unit, the blanks in its place make the gap wider.
    let may_have_unit = !names.starts_with("  ");
    let (unit, event, cgroup) = match names.split_whitespace().collect::<Vec<_>>()[..] {
        [event] => ("", event, ""),
        [unit, event] if may_have_unit => (unit, event, ""),
        [event, cgroup] => ("", event, cgroup),
        [unit, event, cgroup] if may_have_unit => (unit, event, cgroup),
        _ => return None,
    };
    let (unit, event) = (unit.to_owned(), in_cgroup(event, cgroup));
    Some(Record { value, unit, event, ..Record::default() })
}

/// The share that ends a line as `(83.33%)` or, from an old perf, as `[83.33%]`.
fn running_percent(remarks: &str) -> &str {
    let share = remarks.strip_suffix([')', ']']).and_then(|rest| rest.strip_suffix('%'));
    let share = share.and_then(|rest| Some(rest.rsplit_once(['(', '['])?.1.trim()));
    share.filter(|share| Decimal::is_number(share)).unwrap_or("")
}
