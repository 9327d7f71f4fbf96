//! A recording, from its options to its bundle.

mod command;
mod inputs;
mod job;
mod passes;
mod quality;
mod residents;
mod run;
mod runtimes;
mod sandboxes;
mod schedule;
mod source_text;
mod tokens;
mod turns;
mod wakeups;
mod watchers;

use perfolio_bundle::Bundle;

use self::run::Setup;
use crate::binary::Origin;
use crate::jit::{Switching, advise};
use crate::kernel::Signals;
use crate::pipeline::Pipeline;
use crate::shared::SharedBuilder;
use crate::{Error, Observer, Options, Progress, Target};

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
    let builder = SharedBuilder::default();
    let setup = Setup::new(options, observer, &builder)?;
    let mut pipeline = Pipeline::new(Origin::Live, &builder);
    if options.assembly {
        pipeline.keep_code();
    }
    let status = repeat(&setup, &mut pipeline)?;
    // This closes the binaries, which must come first where few files may be open.
    let mut runs = pipeline.into_runs();
    let signals = setup.signals;
    let mut builder = builder.into_inner();
    let switching = match options.target {
        Target::Command(_) if options.jit => Switching::On,
        Target::Command(_) => Switching::Off,
        Target::Process(_) | Target::System => Switching::Impossible,
    };
    if let Some(run) = runs.first_mut() {
        advise(run, builder.tables(), switching);
    }
    if let (true, Some(run)) = (options.sources, runs.first_mut()) {
        source_text::embed(&mut builder, run);
    }
    Ok(Recording { bundle: builder.finish(runs)?, status, _signals: signals })
}

/// Stops at the first run that fails or is interrupted, and gives the last run's status.
fn repeat(setup: &Setup, pipeline: &mut Pipeline) -> Result<u8, Error> {
    let wanted = setup.options.repeat.unwrap_or(1);
    let mut status = 0;
    for number in 0..wanted {
        setup.observer.progress(Progress::Starting { run: number });
        let reason = match setup.record_run(number, pipeline) {
            Ok(outcome) => {
                status = outcome.status;
                let Some(reason) = outcome.ends_repeats else { continue };
                reason.into()
            }
            Err(error) if number == 0 => return Err(error),
            Err(error) => {
                status = error.status();
                error.to_string()
            }
        };
        let made = pipeline.runs().len();
        if let Some(last) = pipeline.runs().last_mut().filter(|_| made < wanted as usize) {
            last.warn(format!("Only {made} of {wanted} runs were made: {reason}."));
        }
        break;
    }
    Ok(status)
}
