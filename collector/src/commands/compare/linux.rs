//! From the arguments to the pairs, with the estimate so far on the terminal.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use perfolio_analysis::diff::running_estimate;
use perfolio_analysis::units;
use perfolio_bundle::{Bundle, RunInfo};
use perfolio_recorder::{Download, Length, Observer, PairObserver, Pairs, Progress, Target};

use super::{Args, words};
use crate::downloads::Downloads;
use crate::output::tell;
use crate::progress::CLEAR_LINE;
use crate::saving::Destination;

const USUAL_LENGTH: Length = Length { pairs: 10, time: Duration::from_secs(10) };
/// With fewer, hardly any change can be told from noise.
const LEAST_PAIRS_IN_A_TIME: u32 = 3;
/// How often a log, which cannot replace its last line, is told the estimate.
const LOG_EVERY: Duration = Duration::from_secs(10);

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let commands = [args.before.as_str(), args.after.as_str()];
    if commands.iter().any(|command| command.trim().is_empty()) {
        bail!("a command is empty");
    }
    let destination = Destination::create(&args.output)?;
    let pairs = Pairs {
        sides: words::of_commands(commands)
            .map(|words| args.recording.options(Target::Command(words))),
        commands: commands.map(String::from),
        warmups: args.warmup,
        length: match (args.runs, args.time) {
            (Some(pairs), _) => Length { pairs, time: Duration::ZERO },
            (None, Some(time)) => Length { pairs: LEAST_PAIRS_IN_A_TIME, time },
            (None, None) => USUAL_LENGTH,
        },
        prepare: args.prepare.clone(),
        together: args.together,
    };
    let watcher = Watcher::new(&pairs);
    show(if args.warmup > 0 { "Warming up..." } else { "Running the first pair..." });
    let recorded = perfolio_recorder::record_pairs(&pairs, &watcher);
    watcher.downloads.clear();
    show("");
    let recording = recorded?;
    destination.save(recording.bundle())?;
    let sides = recording.into_bundle().compared_sides().context("no pair was recorded")?;
    let status = args.presentation.show_commands(&sides);
    let next = ["perfolio", "view", &args.output.to_string_lossy()].map(String::from);
    tell(format_args!("\nNext: {}", units::command_line(&next)));
    status
}

/// Replaces the terminal's last line.
fn show(text: &str) {
    if io::stderr().is_terminal() {
        let _ = write!(io::stderr(), "{CLEAR_LINE}{text}");
    }
}

struct Watcher<'a> {
    pairs: &'a Pairs,
    start: Instant,
    so_far: Mutex<SoFar>,
    downloads: Downloads,
}

#[derive(Default)]
struct SoFar {
    /// The time of each run before, and of each run after.
    times_ns: [Vec<u64>; 2],
    last_logged: Duration,
}

impl<'a> Watcher<'a> {
    fn new(pairs: &'a Pairs) -> Self {
        Self {
            pairs,
            start: Instant::now(),
            so_far: Mutex::default(),
            downloads: Downloads::default(),
        }
    }

    fn time_ns(&self, run: &RunInfo) -> u64 {
        let cpu_ns = run.usage.map(|usage| usage.cpu_ns());
        if self.pairs.together { cpu_ns } else { run.duration_ns }.unwrap_or(0)
    }

    /// `12 pairs, about 8 s left: CPU time +3.1% (+1.0% to +5.2%)`.
    fn status(&self, [before, after]: &[Vec<u64>; 2]) -> String {
        let (Length { pairs, time }, elapsed) =
            (self.pairs.length, self.start.elapsed().as_secs_f64());
        let done = before.len() as f64;
        let per_pair = elapsed / (done + f64::from(self.pairs.warmups));
        let left =
            (time.as_secs_f64() - elapsed).max((f64::from(pairs) - done) * per_pair).max(0.0);
        let mut text =
            format!("{}, about {left:.0} s left", units::counted(before.len() as u64, "pair"));
        if let Some((change, interval)) = running_estimate(before, after) {
            let what = if self.pairs.together { "CPU time" } else { "wall time" };
            text += &format!(": {what} {}", units::change(change));
            text += &match interval {
                Some((low, high)) => {
                    format!(" ({} to {})", units::change(low), units::change(high))
                }
                None => ", too early to tell".into(),
            };
        }
        text
    }
}

impl Observer for Watcher<'_> {
    fn wants_checkpoints(&self) -> bool {
        false
    }

    fn checkpoint(&self, _: &Bundle) {}

    fn progress(&self, _: Progress) {}

    fn download(&self, download: &Download) {
        self.downloads.show(download);
    }
}

impl PairObserver for Watcher<'_> {
    fn pair_done(&self, runs: [&RunInfo; 2]) {
        let mut so_far = self.so_far.lock().unwrap_or_else(PoisonError::into_inner);
        for (times_ns, run) in so_far.times_ns.iter_mut().zip(runs) {
            times_ns.push(self.time_ns(run));
        }
        self.downloads.clear();
        if io::stderr().is_terminal() {
            show(&self.status(&so_far.times_ns));
        } else if self.start.elapsed() > so_far.last_logged + LOG_EVERY {
            so_far.last_logged = self.start.elapsed();
            tell(self.status(&so_far.times_ns));
        }
    }
}
