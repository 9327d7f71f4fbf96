//! A `perf.data` file, through the pipeline of a recording.

use std::path::Path;
use std::sync::Arc;

use perfolio_bundle::{Bundle, Run};

use crate::Error;
use crate::binary::Origin;
use crate::jit::{Switching, advise};
use crate::observer::Download;
use crate::pipeline::{Draft, Hooks, Intake, Pipeline};
use crate::shared::SharedBuilder;
use crate::source::perf_data::PerfData;
use crate::source::{Flow, Source};

/// A file needs no checkpoints, and has no instruments to add.
struct NoHooks;

impl Hooks for NoHooks {}

/// Reads a file that `perf record` wrote. Stacks are unwound and named with this machine's binaries.
/// With `assembly`, the machine code of the hot functions is kept too.
/// `on_download` is told again and again of a download that takes a while.
pub fn import_perf_data(
    path: &Path,
    assembly: bool,
    on_download: &(dyn Fn(&Download) + Sync),
) -> Result<Bundle, Error> {
    let mut file = PerfData::open(path)?;
    let builder = SharedBuilder::default();
    let mut pipeline = Pipeline::new(Origin::Imported, &builder);
    if assembly {
        pipeline.keep_code();
    }
    let debuginfod = Arc::clone(&pipeline.debuginfod);
    debuginfod.watch(on_download, || {
        pipeline.run(file.profiles(), 0, &NoHooks, |intake| feed(&mut file, intake))
    })?;
    let mut runs = pipeline.into_runs();
    for run in &mut runs {
        file.conclude(run)?;
        advise(run, builder.lock().tables(), Switching::Impossible);
    }
    let finished = builder.into_inner().finish(runs);
    finished.map_err(|error| Error::PerfData { path: path.into(), reason: error.to_string() })
}

fn feed(file: &mut PerfData, intake: &mut Intake) -> Result<Draft, Error> {
    let mut flow = Flow::Continues;
    while flow == Flow::Continues {
        flow = intake.pull(file)?;
        if let Some(monotonic_ns) = file.time_zero_ns() {
            intake.dumps.set_time_zero(monotonic_ns);
        }
        intake.release(u64::MAX, |event, batch| batch.push(event));
        intake.send();
    }
    let mut run = Run { info: file.info(), ..Run::default() };
    let losses = file.losses(&mut run);
    Ok(Draft { run, losses })
}
