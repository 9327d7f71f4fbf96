//! Recording two commands in pairs, for a comparison.
//!
//! A machine's speed drifts, so ten runs of one command and then ten of the other can differ for no
//! reason of their own. In a *pair* each command runs once, one straight after the other, and the
//! drift falls on both alike. Which goes first is drawn at random and reversed in the next pair, so
//! that neither gains from its place:
//!
//! ```text
//! warm-up   pair 0   pair 1   pair 2   pair 3
//! A B       B A      A B      A B      B A
//! ```
//!
//! Run *together*, the two start at once on one CPU. The scheduler then switches between them every
//! few milliseconds, so that they share even the short changes in speed.

use std::hash::{BuildHasher, RandomState};
use std::sync::mpsc::channel;
use std::thread;
use std::time::{Duration, Instant};

use perfolio_bundle::{Builder, Label, Pairing, Run, RunInfo};
use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getcpu, sched_setaffinity};

use super::capture::Capture;
use super::recording::{Recording, finish};
use super::run::{Occasion, Setup};
use crate::kernel::{RaisedLimits, Signals};
use crate::pipeline::Pipeline;
use crate::shared::SharedBuilder;
use crate::{Error, Observer, Options};

/// Two commands, and how to run them in pairs.
#[derive(Clone, Debug)]
pub struct Pairs {
    /// What to record before and after. Both targets must be commands.
    pub sides: [Options; 2],
    /// The commands as the user wrote them.
    pub commands: [String; 2],
    /// How often each runs first, without being counted.
    pub warmups: u32,
    /// When to stop.
    pub length: Length,
    /// A line of shell to run before each run, or before each pair that runs together.
    pub prepare: Option<String>,
    /// Whether the two runs of a pair run at once, on one CPU.
    pub together: bool,
}

/// Pairs are made until there are this many and this time has passed.
#[derive(Clone, Copy, Debug)]
pub struct Length {
    /// The fewest pairs.
    pub pairs: u32,
    /// The least time, from the start of the warm-up.
    pub time: Duration,
}

/// Hears from a comparison while it lasts.
pub trait PairObserver: Observer {
    /// Gets the runs before and after of each pair that is done.
    fn pair_done(&self, runs: [&RunInfo; 2]);
}

/// Records pairs into one bundle: all runs before, and then all runs after.
///
/// A signal stops it, and the pairs that were done are kept. A command that fails is an error.
pub fn record_pairs(pairs: &Pairs, observer: &dyn PairObserver) -> Result<Recording, Error> {
    let builders = [SharedBuilder::default(), SharedBuilder::default()];
    let outputs = [Capture::new()?, Capture::new()?];
    let setup = |at: usize| {
        Setup::new(&pairs.sides[at], observer, &builders[at], Some(outputs[at].descriptor()))
    };
    let sides = [(0, setup(0)?), (1, setup(1)?)].map(|(at, setup)| Side {
        pipeline: setup.pipeline(),
        setup,
        output: &outputs[at],
        command: &pairs.commands[at],
    });
    let signals = Signals::catch().map_err(Error::during("catch signals"))?;
    let mut runner = Runner { pairs, sides, signals: &signals, done: 0 };
    let outcome = runner.run(observer);
    // A signal from the terminal also reaches the command, and makes it fail.
    let stopped_early = outcome.is_err() && signals.ask_to_stop();
    if !stopped_early {
        outcome?;
    } else if runner.done == 0 {
        return Err(Error::NoPairs);
    }
    let Runner { sides, done, .. } = runner;
    let recorded = sides.map(|mut side| {
        side.pipeline.truncate(done as usize);
        side.pipeline.into_runs()
    });

    let (mut builder, mut all) = (Builder::new(), Vec::new());
    let pairing = Pairing {
        comparison: random(),
        is_after: false,
        ran_together: pairs.together,
        stopped_early,
    };
    for (at, (own_builder, runs)) in builders.into_iter().zip(recorded).enumerate() {
        for run in builder.absorb(&finish(&pairs.sides[at], own_builder, runs)?) {
            all.push(placed(run, &pairs.commands[at], Pairing { is_after: at == 1, ..pairing }));
        }
    }
    Ok(Recording::new(builder.finish(all)?, 0, signals))
}

fn placed(mut run: Run, command: &str, pairing: Pairing) -> Run {
    run.info.set_label(Label::of_side(pairing.is_after));
    run.info.pairing = Some(pairing);
    // A shell that only reads the line is no part of the command.
    if run.info.command.last().is_some_and(|last| last == command) {
        let program = command.split_whitespace().find(|word| !word.contains('=')).unwrap_or("sh");
        run.info.label = perfolio_analysis::units::file_name(program).into();
        run.info.command = vec![command.into()];
    }
    run
}

fn random() -> u64 {
    RandomState::new().hash_one(0)
}

/// One command, and the runs that have been made of it.
struct Side<'a> {
    setup: Setup<'a>,
    pipeline: Pipeline<'a>,
    output: &'a Capture,
    command: &'a str,
}

impl Side<'_> {
    fn run(&mut self, occasion: Occasion) -> Result<(), Error> {
        let (number, signals) = (occasion.number, occasion.signals);
        self.output.clear()?;
        self.setup.record_run(occasion, &mut self.pipeline)?;
        // A command may catch the signal and exit with 0, before its work is done.
        if signals.ask_to_stop() {
            return Err(Error::NoPairs);
        }
        let Some(run) = self.pipeline.runs().last_mut() else { return Ok(()) };
        run.info.repeat = Some(number);
        self.output.check(self.command, run.info.exit)
    }
}

struct Runner<'a, 'b> {
    pairs: &'a Pairs,
    sides: [Side<'b>; 2],
    signals: &'a Signals,
    /// How many pairs are done.
    done: u32,
}

impl Runner<'_, '_> {
    /// Ends with an error if a signal stops it.
    fn run(&mut self, observer: &dyn PairObserver) -> Result<(), Error> {
        let start = Instant::now();
        // Each run raises the limits and puts them back, which must not lower them for the other.
        let _limits = self.pairs.together.then(RaisedLimits::new);
        for _ in 0..self.pairs.warmups {
            self.one_after_the_other(0)?;
            self.sides.iter_mut().for_each(|side| side.pipeline.truncate(0));
        }
        let (Length { pairs, time }, mut first) = (self.pairs.length, 0);
        while self.done < pairs || start.elapsed() < time {
            first = if self.done.is_multiple_of(2) { (random() % 2) as usize } else { 1 - first };
            if self.pairs.together {
                self.together(first)?;
            } else {
                self.one_after_the_other(first)?;
            }
            let [before, after] = self.sides.each_mut().map(|side| side.pipeline.runs().last());
            if let Some((before, after)) = before.zip(after) {
                observer.pair_done([&before.info, &after.info]);
            }
            self.done += 1;
        }
        Ok(())
    }

    fn prepare(&self) -> Result<(), Error> {
        let (Some(line), output) = (&self.pairs.prepare, self.sides[0].output) else {
            return Ok(());
        };
        output.check(line, Some(output.run_shell(line)?))
    }

    fn one_after_the_other(&mut self, first: usize) -> Result<(), Error> {
        for side in [first, 1 - first] {
            self.prepare()?;
            let when_ready = &mut |_| Ok(());
            self.sides[side].run(Occasion {
                number: self.done,
                signals: self.signals,
                when_ready,
            })?;
        }
        Ok(())
    }

    fn together(&mut self, first: usize) -> Result<(), Error> {
        self.prepare()?;
        // This thread has just been given a CPU, which makes that one likely to be free.
        let mut cpu = CpuSet::new();
        cpu.set(sched_getcpu());
        let (number, signals) = (self.done, self.signals);
        // Each side drops its sender when it is ready, or has failed, and waits for the other to.
        let ((one_is_ready, wait_for_one), (other_is_ready, wait_for_other)) =
            (channel::<()>(), channel::<()>());
        let mut ends = [(one_is_ready, wait_for_other), (other_is_ready, wait_for_one)].into_iter();
        let mut sides = self.sides.each_mut();
        sides.rotate_left(first);
        thread::scope(|scope| {
            let mut threads = Vec::new();
            for (side, (is_ready, wait_for_partner)) in sides.into_iter().zip(&mut ends) {
                let mut is_ready = Some(is_ready);
                let mut when_ready = move |pid| {
                    sched_setaffinity(Pid::from_raw(pid), &cpu)
                        .map_err(Error::during("keep a command on one CPU"))?;
                    drop(is_ready.take());
                    let _ = wait_for_partner.recv();
                    Ok(())
                };
                let run =
                    move || side.run(Occasion { number, signals, when_ready: &mut when_ready });
                threads.push(thread::Builder::new().spawn_scoped(scope, run));
            }
            let finish = |thread: std::io::Result<thread::ScopedJoinHandle<_>>| {
                let joined = thread.map_err(Error::during("start a thread"))?.join();
                joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            threads.into_iter().try_for_each(finish)
        })
    }
}
