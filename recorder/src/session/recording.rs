//! Recording one target, once or repeatedly.

use perfolio_bundle::{Bundle, Run};

use super::run::{Occasion, Setup};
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
    pub(super) fn new(bundle: Bundle, status: u8, signals: Signals) -> Self {
        Self { bundle, status, _signals: signals }
    }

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
    let setup = Setup::new(options, observer, &builder, None)?;
    let signals = Signals::catch().map_err(Error::during("catch signals"))?;
    let mut pipeline = setup.pipeline();
    let status = repeat(&setup, &signals, &mut pipeline)?;
    // This closes the binaries, which must come first where few files may be open.
    let runs = pipeline.into_runs();
    drop(setup);
    Ok(Recording::new(finish(options, builder, runs)?, status, signals))
}

/// Makes a bundle of the runs that were recorded with these options.
pub(super) fn finish(
    options: &Options,
    builder: SharedBuilder,
    mut runs: Vec<Run>,
) -> Result<Bundle, Error> {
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
        perfolio_symbols::embed_sources(&mut builder, run);
    }
    Ok(builder.finish(runs)?)
}

/// Stops at the first run that fails or is interrupted, and gives the last run's status.
fn repeat(setup: &Setup, signals: &Signals, pipeline: &mut Pipeline) -> Result<u8, Error> {
    let wanted = setup.options.repeat.unwrap_or(1);
    let mut status = 0;
    for number in 0..wanted {
        setup.observer.progress(Progress::Starting { run: number });
        let occasion = Occasion { number, signals, when_ready: &mut |_| Ok(()) };
        let reason = match setup.record_run(occasion, pipeline) {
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
