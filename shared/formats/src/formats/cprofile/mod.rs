//! The statistics that Python's `cProfile` and `profile` save, and that `pstats` reads.

mod marshal;
mod stats;

use hashbrown::HashMap;
use perfolio_analysis::units::file_name;
use perfolio_bundle::{Frame, FrameId, FrameKind, Profile, ProfileKind, Sample, StackId, Unit};

use self::marshal::{DICTIONARY, DICTIONARY_END, SMALL_TUPLE, TUPLE, type_of};
use self::stats::{Row, Stats};
use crate::error::{Fault, Result};
use crate::input::Input;
use crate::reader::call_graph::CallGraph;
use crate::reader::output::ReaderOutput;
use crate::reader::{Head, Reader};

pub(super) struct CProfile;

impl Reader for CProfile {
    fn name(&self) -> &'static str {
        "Python cProfile"
    }

    /// A dictionary that is empty, or whose first key has three parts.
    fn recognises(&self, head: &Head<'_>) -> bool {
        let [first, second, rest @ ..] = head.binary else { return false };
        type_of(*first) == DICTIONARY
            && matches!(
                (type_of(*second), rest),
                (DICTIONARY_END, []) | (SMALL_TUPLE, [3, ..]) | (TUPLE, [3, 0, 0, 0, ..])
            )
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let bytes = input.rest()?;
        let (values, bytes_left) = marshal::parse(&bytes)?;
        let stats = Stats::new(&values, output)?;
        if stats.rows.is_empty() {
            return Err(Fault::no_data("it lists no functions"));
        }
        let frames = frames(&stats, output)?;
        let mut time = Profile::new("time", Unit::nanoseconds(), ProfileKind::Timed);
        call_graph(&stats.rows, &frames).estimate(None, &mut time, output)?;
        let mut calls = Profile::new("calls", Unit::new("calls"), ProfileKind::Exact);
        for row in &stats.rows {
            calls
                .samples
                .push(Sample::new(output.push(StackId::EMPTY, frames[row.function])?, row.calls));
        }
        let run = &mut output.run;
        run.profiles.extend([time, calls]);
        run.inform(
            "The profile time is weighed by each function's own time, which pstats calls tottime. \
             The profile calls counts the calls of each function, and has no callers.",
        );
        if bytes_left > 0 {
            run.warn(format!(
                "Skipped all that follows the statistics, from byte {}.",
                bytes.len() - bytes_left
            ));
        }
        Ok(())
    }
}

/// Each function's frame. Those of one name in one file, as `__init__` often is, get their line.
fn frames(stats: &Stats, output: &mut ReaderOutput<'_>) -> Result<Vec<FrameId>> {
    let mut namesakes: HashMap<_, usize> = HashMap::new();
    for function in &stats.functions {
        *namesakes.entry((function.file, function.name)).or_default() += 1;
    }
    let mut frames = Vec::new();
    for function in &stats.functions {
        let tables = output.builder.tables();
        let (mut name, path) = (function.name, tables.string(function.file));
        let file = Some(function.file).filter(|_| !matches!(path, "" | "~"));
        if let Some(line) = function.line.filter(|_| namesakes[&(function.file, name)] > 1) {
            name = output.string(&format!("{} {}:{line}", tables.string(name), file_name(path)))?;
        }
        let frame = Frame {
            defined_in: file,
            file,
            line: function.line,
            ..Frame::new(name, FrameKind::Native)
        };
        frames.push(output.builder.frame(frame));
    }
    Ok(frames)
}

fn call_graph(rows: &[Row], frames: &[FrameId]) -> CallGraph {
    let mut graph = CallGraph::default();
    // By function, its time without a caller and with one, if it had calls without.
    let mut entries: Vec<Option<EntryTimes>> = vec![None; frames.len()];
    for row in rows {
        entries[row.function] = EntryTimes::of(row);
    }
    for row in rows {
        graph.add_own(row.function, frames[row.function], row.own_ns);
        for caller in &row.callers {
            let mut number = caller.function;
            // `exec` starts the script, and also each import. But a call that outlasts all those
            // that `exec` itself got came from the first, which so gets a number of its own.
            if let Some(times) = &mut entries[caller.function]
                && caller.calls == 1
                && caller.total_ns > times.called_ns
            {
                times.entered_ns = times.entered_ns.saturating_sub(caller.total_ns);
                number += frames.len();
            }
            graph.add_call(number, frames[caller.function], row.function, caller.total_ns.max(1));
        }
    }
    for (function, times) in entries.into_iter().enumerate() {
        graph.add_entry(function, times.map_or(0, |times| times.entered_ns.max(1)));
    }
    graph
}

/// The time of a function that was called from where the profiler did not see.
#[derive(Clone, Copy)]
struct EntryTimes {
    entered_ns: u64,
    /// Its time in the calls from other functions.
    called_ns: u64,
}

impl EntryTimes {
    fn of(row: &Row) -> Option<Self> {
        let seen_calls = row.callers.iter().map(|caller| caller.calls).fold(0, u64::saturating_add);
        let unseen_calls = row.calls.checked_sub(seen_calls).filter(|calls| *calls > 0)?;
        let others = row.callers.iter().filter(|caller| caller.function != row.function);
        let called_ns = others.map(|caller| caller.total_ns).fold(0, u64::saturating_add);
        let mut entered_ns = row.total_ns.saturating_sub(called_ns);
        if row.is_recursive {
            // The calls that were seen may lie inside the others, and so say little of them.
            entered_ns = entered_ns.max(row.total_ns / row.calls * unseen_calls);
        }
        Some(Self { entered_ns, called_ns })
    }
}
