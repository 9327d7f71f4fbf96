//! The loop of a run. In each turn it sleeps, takes what has happened, and does what is due.

use std::os::fd::AsFd;
use std::time::Duration;

use perfolio_bundle::Run;
use perfolio_instrument_host::Marks;

use super::command::Outcome;
use super::inputs::Inputs;
use super::job::Job;
use super::passes::{Join, Passes};
use super::residents::Residents;
use super::schedule::{self, Schedule, Traffic};
use super::tokens::Tokens;
use super::wakeups::Wakeups;
use crate::clock::{MS, now_ns, with_cost_ns};
use crate::counting::{PhaseCounts, Snapshot};
use crate::kernel::Signals;
use crate::perf_event::CounterSet;
use crate::pipeline::{Draft, Intake};
use crate::source::{Sampler, Urgency};
use crate::stream::{Event, Kind};
use crate::sysfs::Sysfs;
use crate::task::Task;
use crate::{Error, Observer, Progress};

/// An event is stamped a little before its source can hand it over.
const SETTLING_NS: u64 = 5 * MS;

/// A running job, and all that tells of it.
pub(super) struct Watched<'a> {
    pub(super) job: Job,
    pub(super) sampler: Box<dyn Sampler>,
    pub(super) counters: CounterSet,
    pub(super) counts: PhaseCounts,
    pub(super) marks: Option<Marks>,
    pub(super) passes: &'a Passes<'a>,
}

pub(super) struct Turns<'a, 'b> {
    watched: Watched<'a>,
    intake: &'a mut Intake<'b>,
    /// What is known of the run before it starts.
    base: Run,
    start_ns: u64,
    schedule: Schedule,
    wakeups: Wakeups,
    inputs: Inputs,
    /// `None` unless the job is a command.
    residents: Option<Residents>,
    samples: u64,
}

impl<'a, 'b> Turns<'a, 'b> {
    pub(super) fn new(
        watched: Watched<'a>,
        intake: &'a mut Intake<'b>,
        base: Run,
        start_ns: u64,
    ) -> Self {
        let (schedule, wakeups, inputs) = Default::default();
        let residents = matches!(watched.job, Job::Command(_)).then(|| Residents::new(start_ns));
        Self { watched, intake, base, start_ns, schedule, wakeups, inputs, residents, samples: 0 }
    }

    /// Takes turns until the job is over. `limit` is how long it may last.
    pub(super) fn run(
        mut self,
        signals: &Signals,
        observer: &dyn Observer,
        limit: Option<Duration>,
    ) -> Result<(Draft, Outcome), Error> {
        let is_sampled = !self.watched.sampler.profiles().is_empty();
        let mut signals_taken = 0;
        loop {
            let traffic = self.traffic(is_sampled);
            let elapsed = Duration::from_nanos(self.elapsed_ns());
            self.sleep(signals, schedule::turn(traffic, elapsed, limit))?;
            self.take_marks();
            let elapsed_ns = self.elapsed_ns();
            self.intake.pull(self.watched.sampler.as_mut())?;
            let time_is_up = limit.is_some_and(|limit| Duration::from_nanos(elapsed_ns) >= limit);
            if self.watched.job.is_over(&signals.take(&mut signals_taken), time_is_up) {
                return self.finish();
            }
            if let Some(join) = self.watched.passes.try_join() {
                self.release(join, (self.start_ns + elapsed_ns).saturating_sub(SETTLING_NS));
            }
            self.do_what_is_due(elapsed_ns, observer)?;
        }
    }

    fn elapsed_ns(&self) -> u64 {
        now_ns() - self.start_ns
    }

    fn traffic(&self, is_sampled: bool) -> Traffic {
        let urgency = self.watched.sampler.urgency();
        if urgency == Urgency::Naps {
            return Traffic::Naps;
        }
        if self.watched.passes.are_used() {
            return Traffic::Urgent;
        }
        if !is_sampled {
            return Traffic::OnlyCounts;
        }
        // After a wake-up a process may be new, and its arguments can be read only while it lives.
        let is_calm = !self.wakeups.was_woken() && !self.intake.has_deep_stacks();
        if urgency == Urgency::Sparse && is_calm { Traffic::FewSamples } else { Traffic::Urgent }
    }

    fn sleep(&mut self, signals: &Signals, longest: Duration) -> Result<(), Error> {
        let mut descriptors = self.watched.sampler.descriptors();
        descriptors.push(signals.descriptor());
        descriptors.extend(self.watched.marks.as_ref().map(AsFd::as_fd));
        descriptors.extend(self.watched.job.tokens().map(Tokens::descriptor));
        self.wakeups.wait(descriptors, longest)
    }

    fn do_what_is_due(&mut self, elapsed_ns: u64, observer: &dyn Observer) -> Result<(), Error> {
        if self.schedule.is_tick_due(elapsed_ns, self.watched.counts.interval_ns()) {
            let (snapshot, cost_ns) = with_cost_ns(|| self.snapshot());
            self.schedule.tick_cost_ns = cost_ns;
            self.watched.counts.tick(snapshot);
        }
        if let Some(residents) = &mut self.residents {
            residents.read(|event| self.intake.push(event));
        }
        if self.schedule.is_batch_due(elapsed_ns, self.intake.batch_interval_ns()) {
            self.intake.send();
        }
        if self.schedule.is_progress_due(elapsed_ns) {
            let elapsed = Duration::from_nanos(elapsed_ns);
            observer.progress(Progress::Recording { elapsed, samples: self.samples });
        }
        if observer.wants_updates() && self.schedule.is_update_due(elapsed_ns) {
            let mut run = self.base.clone();
            run.info.duration_ns = Some(elapsed_ns);
            self.intake.update(run);
        }
        if observer.wants_checkpoints()
            && self.intake.allows_checkpoint()
            && self.schedule.is_checkpoint_due(elapsed_ns)
        {
            let end = self.snapshot();
            let draft = self.draft(end)?;
            self.intake.checkpoint(draft);
        }
        Ok(())
    }

    fn take_marks(&mut self) {
        // One a turn, so that a flood of marks cannot starve the sampler. The thread that made it
        // waits until it is dropped, which is after the counters have been read.
        if let Some(marks) = &self.watched.marks
            && self.wakeups.was_readable(marks.as_fd())
        {
            match marks.take() {
                Ok(Some(mark)) => {
                    let snapshot = self.snapshot();
                    self.end_phases(vec![mark.name.clone()], &snapshot);
                }
                Ok(None) => {}
                Err(error) => {
                    self.base.warn(format!("The last phase takes in all later marks: {error}."));
                    self.watched.marks = None;
                }
            }
        }
        let tokens = self.watched.job.tokens().map(Tokens::take).unwrap_or_default();
        if !tokens.is_empty() {
            let snapshot = self.snapshot();
            self.end_phases(tokens, &snapshot);
        }
    }

    fn end_phases(&mut self, marks: Vec<String>, snapshot: &Snapshot) {
        for name in marks {
            let time_ns = self.start_ns + snapshot.time_ns;
            self.intake.push(Event::new(time_ns, Task::default(), Kind::PhaseEnd));
            self.watched.counts.mark(name, snapshot.clone());
        }
    }

    fn snapshot(&mut self) -> Snapshot {
        self.watched.counters.read(self.elapsed_ns())
    }

    /// Lets the events up to a time into the batch, with their passes and inputs.
    fn release(&mut self, mut join: Join, until_ns: u64) {
        self.intake.release(until_ns, |mut event, batch| {
            self.samples +=
                u64::from(matches!(&event.kind, Kind::Sample(it) if it.detail.is_none()));
            self.watched.counts.observe(&event);
            self.watched.job.observe(&event);
            self.residents.iter_mut().for_each(|residents| residents.observe(&event));
            join.tag(&mut event);
            let input = self.inputs.handle(&event);
            batch.push(event);
            batch.extend(input);
        });
        self.watched.counts.catch_up(until_ns);
        join.forget_before(until_ns);
    }

    /// Releases every event up to `end`, and gives the rest of what a run that ends there needs.
    fn draft(&mut self, end: Snapshot) -> Result<Draft, Error> {
        let mut run = self.base.clone();
        run.info.duration_ns = Some(end.time_ns);
        self.intake.pull(self.watched.sampler.as_mut())?;
        self.release(self.watched.passes.join(), self.start_ns + end.time_ns);
        self.watched.counts.fill(&mut run, end);
        let losses = self.watched.sampler.losses(&mut run);
        Ok(Draft { run, losses })
    }

    fn finish(mut self) -> Result<(Draft, Outcome), Error> {
        if let Some(usage) = self.watched.job.usage() {
            self.watched.counters.command_ended(&usage);
        }
        let end = self.snapshot();
        self.watched.sampler.stop();
        self.watched.marks = None;
        let wants_tokens = self.watched.job.tokens().is_some();
        let last_tokens = self.watched.job.last_tokens();
        self.end_phases(last_tokens, &end);
        let mut draft = self.draft(end)?;
        if wants_tokens && draft.run.counters.phases.len() == 1 {
            draft.run.warn("No line of the command's standard output held a phase token.");
        }
        if Sysfs::real().online_cpus() != draft.run.info.host.cpus {
            draft.run.warn("CPUs went on or off line; only those that were on line at the start were recorded.");
        }
        let outcome = self.watched.job.conclude(&mut draft.run);
        Ok((draft, outcome))
    }
}
