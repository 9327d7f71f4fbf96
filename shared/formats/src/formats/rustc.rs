//! rustc's `-Z time-passes`, as text or with `-Z time-passes-format=json`.
//!
//! ```text
//! time:   0.020; rss:   30MB ->   34MB (   +4MB)  parse_crate
//! time: {"pass":"total","time":0.113060285,"rss_start":27922432,"rss_end":67198976}
//! ```
//!
//! A pass is printed when it ends, with no sign of what it lay in.

use serde::Deserialize;

use crate::decimal::Decimal;
use crate::error::{Fault, Result};
use crate::input::Input;
use crate::reader::output::{PassTotals, ReaderOutput, RepeatedWarning};
use crate::reader::{Head, Reader, json, log};

pub(super) struct Rustc;

impl Reader for Rustc {
    fn name(&self) -> &'static str {
        "rustc pass timing"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        log::any_line(head, |line| after_label(line).is_some())
    }

    fn is_found_in_logs(&self) -> bool {
        true
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let (mut passes, mut skipped, mut crates) =
            (PassTotals::default(), RepeatedWarning::default(), 0);
        log::each_line(input, output, &mut |line, output| {
            let Some(rest) = after_label(line.text) else { return Ok(false) };
            match row(rest)? {
                Some((name, time)) if name == "total" => {
                    let duration = output.run.info.duration_ns.get_or_insert(0);
                    *duration = duration.saturating_add(time);
                    crates += 1;
                }
                Some((name, time)) => {
                    *passes.add(&name, time, None, output)?.calls.get_or_insert(0) += 1
                }
                None => skipped.add_line(line),
            }
            Ok(true)
        })?;
        skipped.refuse_if(passes.is_empty(), "no line has both a time and a pass")?;
        if passes.is_empty() {
            return Err(Fault::no_data("it has a total and no passes"));
        }
        let run = &mut output.run;
        run.inform(
            "Passes are weighed by wall time. rustc prints nested passes flat, so they overlap \
             and have no self time.",
        );
        match crates {
            0 => run.warn(
                "There is no `total` line, so the log may be cut short and the duration is \
                 unknown.",
            ),
            1 => {}
            _ => run.inform(format!("Added up the passes and the durations of {crates} crates.")),
        }
        skipped.warn(run, "Skipped", "line", "with no time or no name");
        passes.store(output);
        Ok(())
    }
}

/// What follows `time:` on a line of rustc's.
fn after_label(line: &str) -> Option<&str> {
    let rest = line.rsplit_once("time: ")?.1.trim_start();
    // Where rustc cannot measure memory, a tab follows the three decimals.
    let bare = || {
        rest.split_once('\t').is_some_and(|(time, _)| {
            time.split_once('.').is_some_and(|(_, part)| part.len() == 3)
                && Decimal::is_number(time)
        })
    };
    (rest.starts_with("{\"pass\"") || rest.contains("; rss") || bare()).then_some(rest)
}

#[derive(Deserialize)]
struct Record {
    pass: String,
    time: Decimal,
}

fn row(text: &str) -> Result<Option<(String, u64)>> {
    if text.starts_with('{') {
        let record: Record = json::embedded(&mut text.as_bytes(), "the record")?;
        return Ok(record.time.scaled(9).map(|time| (record.pass, time)));
    }
    let (time, rest) = text.split_once([';', '\t']).unwrap_or((text, ""));
    let name = match rest.rsplit_once("MB") {
        Some((_, name)) => name.trim_start_matches(')').trim(),
        None if rest.starts_with(" rss") => "",
        None => rest.trim(),
    };
    Ok(log::seconds(time)
        .filter(|_| !name.is_empty() && !name.starts_with("->"))
        .map(|time| (name.to_owned(), time)))
}
