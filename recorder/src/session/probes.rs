//! Opening as much as the host allows, and saying what is missing.

use std::io;

use perfolio_bundle::{Profile, ProfileKind, Run};

use super::subject::Subject;
use crate::counting::Ledger;
use crate::events::{EventSpec, Modes, Selection};
use crate::kernel::{CounterSet, Losses, Rings, Sampling, Scope, Stream, explain};
use crate::{Error, Options, procfs};

pub(super) struct Probes {
    scope: Scope,
    pub(super) rings: Rings,
    pub(super) counters: CounterSet,
    /// The empty profile of the sampled event.
    pub(super) profile: Option<Profile>,
    /// Whether samples are taken in user mode alone.
    pub(super) misses_kernel: bool,
}

impl Probes {
    pub(super) fn open(
        options: &Options,
        selection: &Selection,
        cpus: &[u32],
        subject: &Subject,
        run: &mut Run,
    ) -> Result<Self, Error> {
        let scope = subject.scope();
        let access =
            scope.probe(cpus.first().copied().unwrap_or(0)).map_err(|error| explain(&error));
        let (mut rings, mut profile, mut misses_kernel) = (Rings::default(), None, false);
        match access {
            Ok(kernel_allowed) => {
                let opener = Opener { options, scope: &scope, cpus, kernel_allowed };
                if let Some((opened, sampling)) = opener.sampled(&selection.sampled, run) {
                    let modes = sampling.event.modes;
                    misses_kernel =
                        modes == Modes::User || modes == Modes::Allowed && !kernel_allowed;
                    (rings, profile) = (opened, Some(empty_profile(sampling)));
                } else {
                    rings = opener.unsampled();
                }
            }
            Err(ref reason) => go_without(subject, reason, run)?,
        }
        if access == Ok(false) {
            run.inform("Page faults and hardware events are counted in user mode only.");
        }
        if let Subject::System = subject {
            run.inform("For the whole system, task-clock runs on idle CPUs too.");
        }
        let counters =
            CounterSet::open(&selection.counted, &scope, access, rings.has(Stream::Switches));
        Ok(Self { scope, rings, counters, profile, misses_kernel })
    }

    pub(super) fn start(&mut self) -> io::Result<Ledger> {
        self.rings.start(&self.scope)?;
        self.counters.start()
    }

    /// Warns of lost records other than samples, and gives all losses.
    pub(super) fn report_losses(&mut self, run: &mut Run) -> Losses {
        let losses = self.rings.losses();
        if losses.tasks > 0 {
            run.warn(format!("{} records of forks and mappings were lost, so some threads and functions may lack their names.", losses.tasks));
        }
        if losses.switches > 0 {
            run.warn(format!("{} records of context switches were lost, so waits are missing, and so are switches and migrations that were counted from those records.", losses.switches));
        }
        losses
    }
}

/// A command is worth running for its instruments even if nothing can be opened. Other subjects
/// are then refused.
fn go_without(subject: &Subject, reason: &str, run: &mut Run) -> Result<(), Error> {
    let target = match subject {
        Subject::Process(pid) if Scope::is_allowed(std::process::id() as i32) => {
            return Err(Error::ForeignProcess(*pid));
        }
        Subject::Process(pid) => format!("process {pid}"),
        Subject::System => "the whole system".into(),
        Subject::Command(_) => {
            run.warn(format!("No samples and no counters: {reason}. Instruments, phases and resource usage are recorded; `perfolio doctor` tells what would allow more."));
            return Ok(());
        }
    };
    Err(Error::Refused { target, reason: reason.into() })
}

fn empty_profile(sampling: Sampling) -> Profile {
    let event = sampling.event;
    let mut profile = Profile::new(&event.name, event.unit.clone(), ProfileKind::Sampled);
    profile.quality.frequency_hz = Some(sampling.frequency_hz);
    profile.quality.cut = Some(0);
    profile
}

struct Opener<'a> {
    options: &'a Options,
    scope: &'a Scope,
    cpus: &'a [u32],
    kernel_allowed: bool,
}

impl Opener<'_> {
    /// Rings for the first of the events that can be sampled.
    fn sampled<'e>(&self, events: &'e [EventSpec], run: &mut Run) -> Option<(Rings, Sampling<'e>)> {
        if !self.options.sample {
            return None;
        }
        let (frequency_hz, stack_bytes) = (self.frequency_hz(run), self.options.stack_bytes);
        for (index, event) in events.iter().enumerate() {
            let sampling = Sampling { event, frequency_hz, stack_bytes };
            match Rings::open(self.scope, self.cpus, self.kernel_allowed, true, Some(sampling)) {
                Ok(rings) => return Some((rings, sampling)),
                Err(reason) => {
                    let instead =
                        events.get(index + 1).map(|next| format!("; trying {} instead", next.name));
                    run.warn(format!(
                        "{} cannot be sampled: {reason}{}.",
                        event.name,
                        instead.unwrap_or_default()
                    ));
                }
            }
        }
        None
    }

    /// Counting goes on without these, and a counter that needed them says that it is unavailable.
    fn unsampled(&self) -> Rings {
        Rings::open(self.scope, self.cpus, self.kernel_allowed, !self.kernel_allowed, None)
            .unwrap_or_default()
    }

    fn frequency_hz(&self, run: &mut Run) -> u32 {
        let wanted = self.options.frequency_hz;
        let limit = procfs::kernel_setting("perf_event_max_sample_rate");
        match limit.and_then(|limit| u32::try_from(limit).ok()) {
            Some(limit) if limit < wanted => {
                run.warn(format!("Sampled at {limit} Hz, not {wanted}: that is this host's perf_event_max_sample_rate."));
                limit
            }
            _ => wanted,
        }
    }
}
