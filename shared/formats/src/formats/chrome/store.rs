//! From a whole trace to a run's threads, passes and profile.

use hashbrown::HashMap;
use perfolio_bundle::{Run, Sample, Thread, ThreadId};

use super::gather::Trace;
use super::tracks::{Repairs, TrackId};
use crate::error::{Fault, Result};
use crate::formats::cpuprofile::{self, Names, V8Samples};
use crate::reader::output::{ReaderOutput, RepeatedWarning, ThreadPasses};

impl Trace {
    /// `zero_unix_ns` is the time of day at which the trace's clock read 0.
    pub(super) fn finish(
        mut self,
        zero_unix_ns: Option<i128>,
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        let recordings = std::mem::take(&mut self.recordings);
        let names =
            Names::new(&mut recordings.values().flat_map(|(_, recording)| &recording.nodes));
        let mut sampled = Vec::new();
        for (thread, recording) in recordings.values() {
            let samples = recording
                .samples(&names, output)
                .map_err(|fault| fault.within(&format!("the profile of thread {thread}")))?;
            if let Some((first, last)) = samples.first().zip(samples.last()) {
                self.cover(first.time_ns, last.end_ns);
                sampled.push((thread, samples));
            }
        }
        let mut repairs = Repairs::default();
        self.choose_tracks(&mut repairs, output);
        if self.times.is_none() {
            self.times = self.clang.longest_total_ns().map(|time_ns| (0, time_ns.into()));
        }
        self.broken.refuse_if(
            self.times.is_none(),
            "no span has both a time and a duration of zero or more",
        )?;
        let (first, end) =
            self.times.ok_or_else(|| Fault::no_data("it has no spans and no samples"))?;
        let first_unix_ns = zero_unix_ns.and_then(|zero| u64::try_from(zero + first).ok());
        let origin = first - i128::from(first_unix_ns.map_or(0, |time| output.start_at(time)));
        output.run.info.duration_ns = Some(cpuprofile::since(origin, end)?);
        let mut passes_by_thread = self.store_spans(origin, end, repairs, output)?;
        self.clang.add_short_calls(output)?;
        let mut profiles = V8Samples::default();
        for (key, samples) in sampled {
            let (thread, passes) = passes_by_thread.entry(key.clone()).or_insert_with(|| {
                (self.add_thread(key, &mut output.run), ThreadPasses::default())
            });
            for timed in samples {
                let sample = timed.sample(origin)?;
                let pass = sample.time_ns.map(|time| passes.path_at(time));
                profiles.push(Sample { thread: Some(*thread), pass, ..sample }, output);
            }
        }
        if !profiles.is_empty() {
            profiles.store(output);
        } else if output.run.passes.is_empty() {
            return Err(Fault::no_data("it has only the ends of spans"));
        }
        self.explain(&mut output.run);
        Ok(())
    }

    /// Asynchronous spans would count a thread's time again, so they serve only where it has none.
    fn choose_tracks(&mut self, repairs: &mut Repairs, output: &mut ReaderOutput<'_>) {
        let count = self.tasks.edge_count();
        if self.threads.is_empty() {
            self.threads = std::mem::take(&mut self.tasks).into_tracks(repairs, output);
        } else if count > 0 {
            output.run.warn(format!(
                "Skipped the events of asynchronous spans ({count}), which overlap the work of \
                 the threads."
            ));
        }
    }

    fn store_spans(
        &mut self,
        origin: i128,
        end: i128,
        mut repairs: Repairs,
        output: &mut ReaderOutput<'_>,
    ) -> Result<HashMap<TrackId, (ThreadId, ThreadPasses)>> {
        let mut passes_by_thread = HashMap::new();
        for (key, track) in std::mem::take(&mut self.threads) {
            let thread = self.add_thread(&key, &mut output.run);
            let intervals = track.into_intervals(origin, end, &mut repairs, output)?;
            passes_by_thread.insert(
                key,
                (thread, ThreadPasses::store(thread, intervals, &mut repairs.clipped, output)?),
            );
        }
        // clang's declarations and headers overlap as a rule, and its totals make up for the loss.
        if self.clang.longest_total_ns().is_some() {
            repairs.clipped = RepeatedWarning::default();
        }
        repairs.warn(&mut output.run);
        Ok(passes_by_thread)
    }

    fn add_thread(&self, key: &TrackId, run: &mut Run) -> ThreadId {
        let (pid, tid) = (key.0.parse().ok(), key.1.parse().ok());
        let named = |name: Option<&String>, id: Option<i64>, written: &str| {
            name.map_or(if id.is_none() { written } else { "" }, String::as_str).to_owned()
        };
        let name = named(self.thread_names.get(key), tid, &key.1);
        run.add_thread(Thread {
            pid,
            tid,
            name,
            process: named(self.process_names.get(&key.0), pid, &key.0),
        })
    }

    fn explain(&self, run: &mut Run) {
        if !run.passes.is_empty() {
            run.inform("Spans became passes, weighed by wall time.");
        }
        if self.timeless > 0 {
            run.inform(format!(
                "Passed over the events that take no time ({}): instants, counters and flows.",
                self.timeless
            ));
        }
        self.broken.warn(run, "Skipped", "event", "with no time or a negative duration");
    }
}
