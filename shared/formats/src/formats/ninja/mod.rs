//! ninja's `.ninja_log`. After a header, each line is one output of a finished step, with tabs
//! between its fields:
//!
//! ```text
//! # ninja log v5
//! start   end    modified              output     hash of the command
//! 3       1250   1700000001250000000   parse.o    5d3b1e0c7f2a9468
//! ```
//!
//! The start and the end are milliseconds since that build began.

mod last_build;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashSet;
use perfolio_analysis::OrderByKey;
use perfolio_bundle::{FrameKind, Thread};

use self::last_build::{Step, last_build};
use crate::decimal::Decimal;
use crate::error::{Fault, Result};
use crate::input::Input;
use crate::reader::output::{Interval, ReaderOutput, RepeatedWarning, ThreadPasses};
use crate::reader::{Head, Reader, log};

const HEADER: &str = "# ninja log v";
const NS_PER_MS: u64 = 1_000_000;

pub(super) struct Ninja;

impl Reader for Ninja {
    fn name(&self) -> &'static str {
        "ninja log"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.lines().any(|line| line.trim_start().starts_with(HEADER))
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let (mut steps, mut skipped) = (Vec::new(), RepeatedWarning::default());
        input.each_line(&mut |line| {
            let text = line.text.trim();
            match parse(text) {
                Some(step) => steps.push(step),
                None if text.is_empty() || text.starts_with('#') => {}
                None => skipped.add_line(line),
            }
            Ok(())
        })?;
        skipped.refuse_if(steps.is_empty(), "no line has a start, an end, a time and an output")?;
        if steps.is_empty() {
            return Err(Fault::no_data("no step has finished"));
        }
        let line_count = steps.len();
        let steps = last_build(steps);
        if steps.len() < line_count {
            output.run.warn(format!(
                "Read the last build alone, and skipped the lines of earlier builds ({} of \
                 {line_count}). For a whole build, run `ninja -t clean` before it.",
                line_count - steps.len()
            ));
        }
        output.run.inform(
            "Each step became a pass, named after its first output and weighed by wall time. \
             The log does not say which job ran a step, so each is shown on the first that is free.",
        );
        skipped.warn(&mut output.run, "Skipped", "line", "of other text");
        store(steps, output)
    }
}

/// A line's five fields. Version 4 has the whole command in place of its hash.
fn fields(line: &str) -> Option<[&str; 5]> {
    if line.contains('\t') {
        let cells: Vec<_> =
            line.splitn(5, '\t').map(|cell| cell.trim().trim_matches('"')).collect();
        return cells.try_into().ok();
    }
    // Text that was copied from a terminal has spaces in place of tabs. An output may hold some too.
    let (start, rest) = log::first_word(line);
    let (end, rest) = log::first_word(rest);
    let (modified, rest) = log::first_word(rest);
    let (output, command) = rest.rsplit_once(char::is_whitespace)?;
    Some([start, end, modified, output.trim(), command])
}

fn parse(line: &str) -> Option<Step> {
    let [start, end, modified, output, command] = fields(line)?;
    let step = Step {
        start_ms: Decimal::whole(start)?,
        end_ms: Decimal::whole(end)?,
        modified: Decimal::whole(modified)?,
        output: output.to_owned(),
        command: command.to_owned(),
    };
    (step.start_ms <= step.end_ms && !step.output.is_empty()).then_some(step)
}

/// Puts the steps on as few threads as can hold them without overlap.
fn store(mut steps: Vec<Step>, output: &mut ReaderOutput<'_>) -> Result<()> {
    steps.order_by_key(|step| (step.start_ms, step.end_ms));
    let mut jobs: Vec<Vec<Interval>> = Vec::new();
    let (mut busy, mut free) = (BinaryHeap::new(), BinaryHeap::new());
    let mut seen = HashSet::new();
    for step in &steps {
        // A step with several outputs has a line for each.
        if !seen.insert((step.start_ms, step.end_ms, &step.command)) {
            continue;
        }
        while let Some(&Reverse((end_ms, job))) = busy.peek()
            && end_ms <= step.start_ms
        {
            busy.pop();
            free.push(Reverse(job));
        }
        let job = free.pop().map_or(jobs.len(), |Reverse(job)| job);
        if job == jobs.len() {
            jobs.push(Vec::new());
        }
        // A step that took no time holds its job too, or it would seem to lie inside the next.
        busy.push(Reverse((step.end_ms.max(step.start_ms.saturating_add(1)), job)));
        jobs[job].push(Interval {
            frame: output.frame(&step.output, FrameKind::Pass)?,
            subject: None,
            start_ns: u64::from(step.start_ms) * NS_PER_MS,
            end_ns: u64::from(step.end_ms) * NS_PER_MS,
            unfinished: false,
            can_shorten_parent: false,
            rank: 0,
        });
    }
    output.run.info.duration_ns = steps.iter().map(|step| u64::from(step.end_ms) * NS_PER_MS).max();
    for (number, intervals) in (1..).zip(jobs) {
        let name = format!("job {number}");
        let thread = output.run.add_thread(Thread { name, ..Thread::default() });
        ThreadPasses::store(thread, intervals, &mut RepeatedWarning::default(), output)?;
    }
    Ok(())
}
