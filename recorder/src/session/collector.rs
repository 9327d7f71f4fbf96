//! The loop that keeps up with the kernel and the program.

use std::os::fd::AsFd;
use std::time::Duration;

use perfolio_bundle::Run;
use perfolio_instrument_host::Marks;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::pipeline::{Draft, Pipeline};
use super::probes::Probes;
use super::subject::{Outcome, Subject};
use super::timeline::Timeline;
use super::tokens::Tokens;
use super::{Observer, Progress};
use crate::Error;
use crate::counting::Snapshot;
use crate::kernel::{Signals, now_ns};
use crate::sysfs::Sysfs;

const MS: u64 = 1_000_000;
/// The instruments' rings want polling at least this often.
const TURN_NS: u64 = 8 * MS;
/// With only counters to read, waking up is the whole cost, so turns grow to this length.
const LONGEST_TURN_NS: u64 = 200 * MS;
/// A record is stamped a little before it becomes visible in its ring.
const SETTLING_NS: u64 = 5 * MS;
const PROGRESS_NS: u64 = 250 * MS;
/// The first checkpoint comes early, so that a recording killed young leaves something too.
const FIRST_CHECKPOINT_NS: u64 = 1000 * MS;
const CHECKPOINT_NS: u64 = 3000 * MS;
/// Reading the counters of many threads and CPUs is slow, so it waits this many times its cost.
const TICK_REST: u64 = 20;
/// Energy meters must be read before they wrap, however coarse the series has become.
const LONGEST_TICK_NS: u64 = 1000 * MS;

pub(super) struct Collector<'a> {
    pub(super) subject: Subject,
    pub(super) probes: Probes,
    pub(super) timeline: Timeline<'a>,
    pub(super) marks: Option<Marks>,
    pub(super) signals: &'a Signals,
    pub(super) observer: &'a dyn Observer,
    /// What is known of the run before it starts.
    pub(super) base: Run,
    pub(super) start_ns: u64,
}

/// When something was last done, since the run began.
#[derive(Default)]
struct Last(u64);

impl Last {
    fn is_due(&mut self, elapsed_ns: u64, interval_ns: u64) -> bool {
        let due = elapsed_ns >= self.0 + interval_ns;
        if due {
            self.0 = elapsed_ns;
        }
        due
    }
}

impl Collector<'_> {
    pub(super) fn run(
        mut self,
        pipeline: &Pipeline,
        limit: Option<Duration>,
    ) -> Result<(Draft, Outcome), Error> {
        let [mut tick, mut batch, mut progress, mut checkpoint]: [Last; 4] = Default::default();
        let (mut hung_up, mut reading_ns) = (Vec::new(), 0);
        loop {
            self.wait(self.turn(limit), &mut hung_up)?;
            self.take_marks();
            let elapsed_ns = self.drain();
            let elapsed = Duration::from_nanos(elapsed_ns);
            let time_is_up = limit.is_some_and(|limit| elapsed >= limit);
            if self.subject.is_over(&self.signals.take(), time_is_up) {
                return Ok(self.finish(pipeline));
            }
            self.timeline.try_settle((self.start_ns + elapsed_ns).saturating_sub(SETTLING_NS));
            let tick_ns = self.timeline.ledger.interval_ns().max(reading_ns * TICK_REST);
            if tick.is_due(elapsed_ns, tick_ns.min(LONGEST_TICK_NS)) {
                let snapshot = self.snapshot();
                reading_ns = now_ns() - self.start_ns - snapshot.time_ns;
                self.timeline.tick(snapshot);
            }
            if batch.is_due(elapsed_ns, pipeline.batch_interval_ns()) {
                pipeline.send(&mut self.timeline.ready);
            }
            if progress.is_due(elapsed_ns, PROGRESS_NS) {
                self.observer
                    .progress(Progress::Recording { elapsed, samples: self.timeline.samples });
            }
            let interval_ns = if checkpoint.0 == 0 { FIRST_CHECKPOINT_NS } else { CHECKPOINT_NS };
            if pipeline.wants_checkpoint() && checkpoint.is_due(elapsed_ns, interval_ns) {
                let end = self.snapshot();
                pipeline.checkpoint(self.draft(end, pipeline));
            }
        }
    }

    /// How long to sleep if nothing happens.
    fn turn(&self, limit: Option<Duration>) -> Duration {
        let shortest = Duration::from_nanos(TURN_NS);
        if self.probes.profile.is_some() || self.timeline.has_passes() {
            return shortest;
        }
        let elapsed = Duration::from_nanos(now_ns() - self.start_ns);
        let left = limit.map_or(Duration::MAX, |limit| limit.saturating_sub(elapsed));
        (elapsed / 5).min(left).clamp(shortest, Duration::from_nanos(LONGEST_TURN_NS))
    }

    /// A ring whose thread has ended reports that for ever, so it is left to be drained in turn.
    fn wait(&self, turn: Duration, hung_up: &mut Vec<usize>) -> Result<(), Error> {
        let rings = self.probes.rings.descriptors().enumerate();
        let (numbers, rings): (Vec<_>, Vec<_>) =
            rings.filter(|(number, _)| !hung_up.contains(number)).unzip();
        let others = [
            Some(self.signals.descriptor()),
            self.marks.as_ref().map(AsFd::as_fd),
            self.subject.tokens().map(Tokens::descriptor),
        ];
        let all = rings.into_iter().chain(others.into_iter().flatten());
        let mut watched: Vec<_> =
            all.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        match poll(&mut watched, Some(&Timespec::try_from(turn).unwrap_or_default())) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(Error::during("wait for events")(error)),
        }
        let ended = numbers
            .into_iter()
            .zip(&watched)
            .filter(|(_, fd)| fd.revents().contains(PollFlags::HUP));
        hung_up.extend(ended.map(|(number, _)| number));
        Ok(())
    }

    fn take_marks(&mut self) {
        // One a turn, so that a flood of marks cannot starve the rings. Its thread waits until the
        // counters have been read.
        if let Some(mark) = self.marks.as_ref().and_then(Marks::take) {
            self.mark(vec![mark.name.clone()]);
        }
        self.mark(self.subject.tokens().map(Tokens::take).unwrap_or_default());
    }

    fn mark(&mut self, names: Vec<String>) {
        let mut snapshot = None;
        for name in names {
            let snapshot = snapshot.get_or_insert_with(|| self.snapshot()).clone();
            self.timeline.mark(name, snapshot);
        }
    }

    fn snapshot(&mut self) -> Snapshot {
        self.probes.counters.read(now_ns() - self.start_ns)
    }

    /// Gives the time since the start up to which all rings have been drained.
    fn drain(&mut self) -> u64 {
        let now_ns = now_ns();
        self.probes.rings.drain(now_ns, |event| self.timeline.push(event));
        now_ns - self.start_ns
    }

    /// Sends on every event up to `end`, and gives the rest of what the run needs.
    fn draft(&mut self, end: Snapshot, pipeline: &Pipeline) -> Draft {
        let mut run = self.base.clone();
        self.drain();
        self.timeline.fill(&mut run, end);
        pipeline.send(&mut self.timeline.ready);
        let losses = self.probes.report_losses(&mut run);
        Draft { run, losses, misses_kernel: self.probes.misses_kernel }
    }

    fn finish(mut self, pipeline: &Pipeline) -> (Draft, Outcome) {
        let end = self.snapshot();
        self.probes.rings.stop();
        self.marks = None;
        let wants_tokens = self.subject.tokens().is_some();
        for name in self.subject.last_tokens() {
            self.timeline.mark(name, end.clone());
        }
        let mut draft = self.draft(end, pipeline);
        if wants_tokens && draft.run.counters.phases.len() == 1 {
            draft.run.warn("No line of the command's standard output held a phase token.");
        }
        if Sysfs::real().online_cpus() != draft.run.info.host.cpus {
            draft.run.warn("CPUs went on or off line; only those that were on line at the start were recorded.");
        }
        let outcome = self.subject.conclude(self.timeline.processes.into_iter(), &mut draft.run);
        (draft, outcome)
    }
}
