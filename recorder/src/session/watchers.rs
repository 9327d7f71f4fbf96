//! Choosing what watches a job: as much as the host allows, with a note on what is missing.

use perfolio_bundle::Run;

use super::job::Job;
use crate::catalog::EventChoice;
use crate::counting::{Family, Stops};
use crate::perf_event::{CounterSet, Scope, explain};
use crate::source::perf_event::{PerfEvent, Request};
use crate::source::trace::Tracer;
use crate::source::waits::WaitCatcher;
use crate::source::{Sampler, Source};
use crate::{Error, Options, SamplerChoice};

pub(super) struct Watchers {
    pub(super) sampler: Box<dyn Sampler>,
    pub(super) counters: CounterSet,
    /// Whether the sampler is the tracer, which finds the running processes by itself.
    pub(super) is_traced: bool,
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
        let insists_on_tracing = options.sample && options.sampler == SamplerChoice::Trace;
        let mut perf_event = PerfEvent::default();
        if let (Ok(kernel_allowed), false) = (access.clone(), insists_on_tracing) {
            let (page_faults, events) = (&events.page_faults, &events.sampled);
            perf_event = PerfEvent::open(
                &Request { options, events, page_faults, scope, cpus, kernel_allowed },
                run,
            );
        }

        let stops = Stops::default();
        // Why each sampler that was tried cannot be used.
        let mut refusals = Vec::from_iter(access.clone().err().filter(|_| !insists_on_tracing));
        let mut tracer = None;
        if options.sample
            && options.sampler != SamplerChoice::Perf
            && perf_event.profiles().is_empty()
        {
            match open_tracer(job, options, stops.clone()) {
                Ok(opened) => {
                    announce_tracing(options, events, refusals.pop(), run);
                    tracer = Some(opened);
                }
                Err(reason) => refusals.push(reason),
            }
        }
        if !refusals.is_empty() {
            go_without(job, options, &refusals.join("; "), access.is_ok(), run)?;
        }

        if access == Ok(false) {
            run.inform("Page faults and hardware events are counted in user mode only.");
        }
        if let Job::System = job {
            run.inform("For the whole system, task-clock runs on idle CPUs too.");
        }
        let is_traced = tracer.is_some();
        let has_switches = !is_traced && perf_event.has_switches();
        let family = job.root().map(|root| Family::new(root, stops));
        let counters = CounterSet::open(&events.counted, scope, access, has_switches, family);
        let sampler: Box<dyn Sampler> = match tracer {
            Some(tracer) => Box::new(tracer),
            None if has_switches && job.root().is_some() && !perf_event.profiles().is_empty() => {
                Box::new(WaitCatcher::new(
                    Box::new(perf_event),
                    options.copied_stack_bytes(),
                    job.threads(),
                ))
            }
            None => Box::new(perf_event),
        };
        Ok(Self { sampler, counters, is_traced })
    }
}

fn open_tracer(job: &Job, options: &Options, stops: Stops) -> Result<Tracer, String> {
    let root = job.root().ok_or("tracing follows only a command or a process")?;
    Tracer::open(root, options, stops)
}

fn announce_tracing(
    options: &Options,
    events: &EventChoice,
    refusal: Option<String>,
    run: &mut Run,
) {
    let cause = refusal.map(|reason| format!(", in place of perf_event: {reason}"));
    let frequency_hz = options.trace_frequency_hz;
    run.inform(format!(
        "Sampled by tracing at {frequency_hz} Hz{}. Very short processes may be missing.",
        cause.unwrap_or_default()
    ));
    if let Some(event) = events.sampled.first().filter(|event| !event.unit.is_time()) {
        run.warn(format!(
            "{} cannot be sampled by tracing; cpu-clock is sampled instead.",
            event.name
        ));
    }
}

/// A command is worth running for its instruments even if nothing can be opened. Other jobs are
/// then refused.
fn go_without(
    job: &Job,
    options: &Options,
    reason: &str,
    can_count: bool,
    run: &mut Run,
) -> Result<(), Error> {
    let target = match job {
        Job::Command(_) if !options.sample => return Ok(()),
        Job::Command(_) => {
            run.warn(format!("No samples: {reason}. Instruments, phases and resource usage are recorded; `perfolio doctor` tells what would allow more."));
            return Ok(());
        }
        Job::Process(pid) if !can_count && Scope::is_allowed(std::process::id() as i32) => {
            return Err(Error::ForeignProcess(*pid));
        }
        Job::Process(pid) => format!("process {pid}"),
        Job::System => "the whole system".into(),
    };
    Err(Error::Refused { target, reason: reason.into() })
}
