//! A recording, from its options to its bundle.

mod assembly;
mod collector;
mod existing;
mod inputs;
mod pipeline;
mod probes;
mod quality;
mod subject;
mod timeline;
mod tokens;

use std::time::{Duration, SystemTime};

use perfolio_bundle::{Bundle, Run, RunInfo};
use perfolio_instrument_host::{Host, Marks};
use regex_lite::Regex;

use self::assembly::Assembly;
use self::collector::Collector;
use self::probes::Probes;
use self::subject::{Outcome, Subject};
use self::timeline::Timeline;
use crate::binary::{Binaries, Origin};
use crate::events::{Catalog, Selection};
use crate::kernel::{RaisedLimits, Signals, now_ns};
use crate::shared::{Shared, SharedBuilder};
use crate::symbols::Symbols;
use crate::sysfs::Sysfs;
use crate::{Error, Options, Target, sources};

/// Hears from a recording while it lasts.
pub trait Observer: Sync {
    /// Gets all that has been recorded so far, every few seconds, on a thread that may be slow.
    fn checkpoint(&self, bundle: &Bundle);
    /// Is told how far the recording is, a few times a second. It must return at once.
    fn progress(&self, progress: Progress);
}

/// How far a recording is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress {
    /// A run is about to start.
    Starting {
        /// Its number, from 0.
        run: u32,
    },
    /// A run is under way.
    Recording {
        /// Since it began.
        elapsed: Duration,
        /// Samples so far.
        samples: u64,
    },
    /// A run has ended, and its last samples are taking a while to get their names.
    Finishing,
}

/// A finished recording. Signals stay caught while it lives, so that it can be saved in peace.
pub struct Recording {
    bundle: Bundle,
    status: u8,
    _signals: Signals,
}

impl Recording {
    /// What was recorded.
    pub fn bundle(&self) -> &Bundle {
        &self.bundle
    }

    /// What a shell would give as the command's exit status; 0 if there was no command.
    pub fn status(&self) -> u8 {
        self.status
    }

    /// Gives up the bundle, and lets signals through again.
    pub fn into_bundle(self) -> Bundle {
        self.bundle
    }
}

/// Records until the target ends, the time is up or a signal asks to stop.
///
/// It handles this process's signals meanwhile, so a process can make one recording at a time.
pub fn record(options: &Options, observer: &dyn Observer) -> Result<Recording, Error> {
    let catalog = Catalog::new(&Sysfs::real());
    let tokens = options.phase_tokens.as_deref().map(Regex::new).transpose();
    let mut session = Session {
        options,
        observer,
        selection: Selection::new(&catalog, &options.events)?,
        cpus: catalog.online,
        tokens: tokens.map_err(|error| Error::BadPattern(error.to_string()))?,
        signals: Signals::catch().map_err(Error::during("catch signals"))?,
        builder: SharedBuilder::default(),
        binaries: Binaries::new(Origin::Live),
        symbols: Symbols::default(),
        runs: Vec::new(),
    };
    let status = session.repeat()?;
    let Session { builder, mut runs, signals, binaries, symbols, .. } = session;
    // Their files must be closed first where few may be open.
    drop((binaries, symbols));
    let mut builder = builder.into_inner();
    if let (true, Some(run)) = (options.sources, runs.first_mut()) {
        sources::embed(&mut builder, run);
    }
    Ok(Recording { bundle: builder.finish(runs)?, status, _signals: signals })
}

/// What the runs of one recording share.
struct Session<'a> {
    options: &'a Options,
    observer: &'a dyn Observer,
    selection: Selection,
    cpus: Vec<u32>,
    tokens: Option<Regex>,
    signals: Signals,
    builder: SharedBuilder,
    binaries: Binaries,
    symbols: Symbols,
    runs: Vec<Run>,
}

impl Session<'_> {
    /// Stops at the first run that fails or is interrupted, and gives the last run's status.
    fn repeat(&mut self) -> Result<u8, Error> {
        let wanted = self.options.repeat.unwrap_or(1);
        let mut status = 0;
        for number in 0..wanted {
            self.observer.progress(Progress::Starting { run: number });
            let reason = match self.run(number) {
                Ok(outcome) => {
                    status = outcome.status;
                    let Some(reason) = outcome.ends_repeats else { continue };
                    reason.into()
                }
                Err(error) if self.runs.is_empty() => return Err(error),
                Err(error) => {
                    status = error.status();
                    error.to_string()
                }
            };
            let made = self.runs.len();
            if let Some(last) = self.runs.last_mut().filter(|_| made < wanted as usize) {
                last.warn(format!("Only {made} of {wanted} runs were made: {reason}."));
            }
            break;
        }
        Ok(status)
    }

    fn run(&mut self, number: u32) -> Result<Outcome, Error> {
        let (options, mut base) = (self.options, Run::default());
        let (host, marks) = instruments(options, &mut base).unzip();
        let mut subject =
            Subject::prepare(options, host.as_ref(), self.tokens.as_ref(), &self.signals)?;
        let _limits = RaisedLimits::new();
        let mut probes = Probes::open(options, &self.selection, &self.cpus, &subject, &mut base)?;
        base.info = describe(options, &subject, number);

        let start_ns = now_ns();
        let ledger = probes.start().map_err(Error::during("start the counters"))?;
        let host = Shared::new(host);
        let assembly = Assembly {
            builder: &self.builder,
            host: &host,
            profile: probes.profile.clone(),
            runs: &mut self.runs,
            observer: self.observer,
            start_ns,
        };
        let mut timeline =
            Timeline::new(ledger, &host, &self.builder, &mut self.binaries, start_ns);
        existing::events(&subject, start_ns, options.sample, |event| {
            timeline.push(event);
            // A large system takes longer to read than the rings take to fill.
            probes.rings.drain(now_ns(), |event| timeline.push(event));
        });
        pipeline::run(assembly, &mut self.symbols, |pipeline| {
            subject.release()?;
            let (signals, observer) = (&self.signals, self.observer);
            let collector =
                Collector { subject, probes, timeline, marks, signals, observer, base, start_ns };
            collector.run(pipeline, options.duration)
        })
    }
}

/// Only a command that we start can be told where to put its instruments' data.
fn instruments(options: &Options, run: &mut Run) -> Option<(Host, Marks)> {
    let Target::Command(_) = options.target else { return None };
    let created = Host::create(&options.instruments).and_then(|host| {
        let marks = host.marks()?;
        Ok((host, marks))
    });
    created
        .inspect_err(|error| run.warn(format!("Instruments and phase marks are off: {error}.")))
        .ok()
}

fn describe(options: &Options, subject: &Subject, number: u32) -> RunInfo {
    let (label, command) = subject.label_and_command();
    let since_1970 = SystemTime::UNIX_EPOCH.elapsed().ok();
    RunInfo {
        label,
        command,
        origin: RunInfo::RECORDED.into(),
        host: Sysfs::real().host(),
        started_unix_ms: since_1970.map(|elapsed| elapsed.as_millis() as u64),
        repeat: options.repeat.map(|_| number),
        ..RunInfo::default()
    }
}
