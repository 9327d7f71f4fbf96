//! From a whole trace to a run's threads, passes and profile.

use hashbrown::HashMap;
use perfolio_bundle::{Run, Sample, Thread, ThreadId};

use super::gather::{Trace, TrackId};
use super::tracks::{Repairs, Track};
use crate::error::{Fault, Result};
use crate::formats::cpuprofile::{self, Names};
use crate::reader::output::{ReaderOutput, ThreadPasses};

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
        self.choose_tracks(&mut output.run);
        self.broken.refuse_if(
            self.times.is_none(),
            "no span has both a time and a duration of zero or more",
        )?;
        let (first, end) =
            self.times.ok_or_else(|| Fault::no_data("it has no spans and no samples"))?;
        let first_unix_ns = zero_unix_ns.and_then(|zero| u64::try_from(zero + first).ok());
        let origin = first - i128::from(first_unix_ns.map_or(0, |time| output.start_at(time)));
        output.run.info.duration_ns = Some(cpuprofile::since(origin, end)?);
        let mut passes_by_thread = self.store_spans(origin, end, output)?;
        let mut profile = cpuprofile::new_profile();
        for (key, samples) in sampled {
            let (thread, passes) = passes_by_thread.entry(key.clone()).or_insert_with(|| {
                (self.add_thread(key, &mut output.run), ThreadPasses::default())
            });
            for timed in samples {
                let sample = timed.sample(origin)?;
                profile.samples.push(Sample {
                    thread: Some(*thread),
                    pass: sample.time_ns.map(|time| passes.path_at(time)),
                    ..sample
                });
            }
        }
        if !profile.samples.is_empty() {
            output.run.inform(cpuprofile::WEIGHT);
            output.run.profiles.push(profile);
        } else if output.run.passes.is_empty() {
            return Err(Fault::no_data("it has only the ends of spans"));
        }
        self.explain(&mut output.run);
        Ok(())
    }

    /// Asynchronous spans would count a thread's time again, so they serve only where it has none.
    fn choose_tracks(&mut self, run: &mut Run) {
        if self.threads.is_empty() {
            self.threads = std::mem::take(&mut self.tasks);
        } else if !self.tasks.is_empty() {
            let count: usize = self.tasks.values().map(Track::edges).sum();
            run.warn(format!(
                "Skipped the events of asynchronous spans ({count}), which overlap the work of \
                 the threads."
            ));
        }
    }

    fn store_spans(
        &mut self,
        origin: i128,
        end: i128,
        output: &mut ReaderOutput<'_>,
    ) -> Result<HashMap<TrackId, (ThreadId, ThreadPasses)>> {
        let (mut passes_by_thread, mut repairs) = (HashMap::new(), Repairs::default());
        for (key, track) in std::mem::take(&mut self.threads) {
            let thread = self.add_thread(&key, &mut output.run);
            let intervals = track.into_intervals(origin, end, &mut repairs, output)?;
            passes_by_thread.insert(
                key,
                (thread, ThreadPasses::store(thread, intervals, &mut repairs.clipped, output)?),
            );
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
        if self.summaries > 0 {
            run.inform(format!(
                "Passed over clang's `Total` rows ({}), which sum up the other spans.",
                self.summaries
            ));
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
