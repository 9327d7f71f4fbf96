//! Choosing what watches a job: as much as the host allows, with a note on what is missing.

use perfolio_bundle::Run;

use super::job::Job;
use crate::catalog::EventChoice;
use crate::perf_event::{CounterSet, Scope, explain};
use crate::source::Sampler;
use crate::source::perf_event::{PerfEvent, Request};
use crate::{Error, Options};

pub(super) struct Watchers {
    pub(super) sampler: Box<dyn Sampler>,
    pub(super) counters: CounterSet,
}

impl Watchers {
    pub(super) fn open(
        options: &Options,
        events: &EventChoice,
        cpus: &[u32],
        job: &Job,
        run: &mut Run,
    ) -> Result<Self, Error> {
        let scope = &job.scope();
        let access =
            scope.probe(cpus.first().copied().unwrap_or(0)).map_err(|error| explain(&error));
        let sampler = match access {
            Ok(kernel_allowed) => {
                let events = &events.sampled;
                PerfEvent::open(&Request { options, events, scope, cpus, kernel_allowed }, run)
            }
            Err(ref reason) => {
                go_without(job, reason, run)?;
                PerfEvent::default()
            }
        };
        if access == Ok(false) {
            run.inform("Page faults and hardware events are counted in user mode only.");
        }
        if let Job::System = job {
            run.inform("For the whole system, task-clock runs on idle CPUs too.");
        }
        let counters = CounterSet::open(&events.counted, scope, access, sampler.has_switches());
        Ok(Self { sampler: Box::new(sampler), counters })
    }
}

/// A command is worth running for its instruments even if nothing can be opened. Other jobs are
/// then refused.
fn go_without(job: &Job, reason: &str, run: &mut Run) -> Result<(), Error> {
    let target = match job {
        Job::Process(pid) if Scope::is_allowed(std::process::id() as i32) => {
            return Err(Error::ForeignProcess(*pid));
        }
        Job::Process(pid) => format!("process {pid}"),
        Job::System => "the whole system".into(),
        Job::Command(_) => {
            run.warn(format!("No samples and no counters: {reason}. Instruments, phases and resource usage are recorded; `perfolio doctor` tells what would allow more."));
            return Ok(());
        }
    };
    Err(Error::Refused { target, reason: reason.into() })
}
