//! Chrome's trace event JSON, as clang's `-ftime-trace`, DevTools and many libraries write it.

mod events;
mod tracks;

use std::cell::Cell;
use std::fmt;

use hashbrown::HashMap;
use indexmap::IndexMap;
use perfolio_bundle::{FrameKind, Run, Sample, Thread, ThreadId};
use serde::Deserializer;

use self::events::{Arguments, Document, Event, Extras, ProfileData};
use self::tracks::{Mark, Repairs, Track};
use super::Reader;
use super::cpuprofile::{self, Names, Recording};
use crate::error::{Fault, Result, quote};
use crate::import::{Head, Tally, Target, Timeline};
use crate::input::Input;
use crate::json::{self, Raw};

pub(super) struct Chrome;

impl Reader for Chrome {
    fn name(&self) -> &'static str {
        "Chrome trace"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.has_key("traceEvents") || head.has_key("ph")
    }

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()> {
        let (mut trace, mut notes) = (Trace::default(), Run::default());
        let (in_events, mut extras, mut is_cut) = (Cell::new(false), Extras::default(), false);
        json::stream(input, &mut notes, |parser| {
            let add = &mut |event| trace.add(&event, target);
            match parser.deserialize_any(Document {
                add,
                in_events: &in_events,
                extras: &mut extras,
            }) {
                // The format allows it, so that a program may die while it traces.
                Err(error) if error.is_eof() && in_events.get() => is_cut = true,
                outcome => outcome?,
            }
            Ok(())
        })?;
        target.run.notes.append(&mut notes.notes);
        if is_cut {
            target.run.warn("The list of events is not closed, so the trace may be cut short. Every whole event was read.");
        }
        if extras.samples > 0 {
            target.run.warn(format!(
                "Skipped the list of samples beside the events ({}).",
                extras.samples
            ));
        }
        target.run.info.started_unix_ms =
            extras.began.and_then(|microseconds| microseconds.scaled(0)).map(|time| time / 1000);
        trace.finish(target)
    }
}

/// A process and a thread, or a process and an id. Some writers use strings for them.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key(String, String);

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.0, self.1)
    }
}

fn text(value: &Option<Raw>) -> String {
    value.as_ref().map(|value| value.text().into_owned()).unwrap_or_default()
}

/// An id that has passed through a float is still the same id.
fn number(id: &Option<Raw>) -> String {
    text(id).trim_end_matches(".0").to_owned()
}

#[derive(Default)]
struct Trace {
    threads: IndexMap<Key, Track>,
    /// Asynchronous spans, which may overlap freely, by process and id.
    tasks: IndexMap<Key, Track>,
    /// JavaScript profiles by process and id, each with its thread.
    recordings: IndexMap<Key, (Key, Recording)>,
    thread_names: HashMap<Key, String>,
    process_names: HashMap<String, String>,
    /// The earliest and the latest time.
    times: Option<(i128, i128)>,
    summaries: u64,
    timeless: u64,
    broken: Tally,
}

impl Trace {
    fn add(&mut self, event: &Event, target: &mut Target<'_>) -> Result<()> {
        let (name, phase) = (text(&event.name), text(&event.ph));
        let thread = Key(number(&event.pid), number(&event.tid));
        let arguments: Arguments = event
            .args
            .as_ref()
            .map(|args| args.object("args"))
            .transpose()?
            .flatten()
            .unwrap_or_default();
        match (phase.as_str(), name.as_str()) {
            ("M", "thread_name") => drop(self.thread_names.insert(thread, text(&arguments.name))),
            ("M", "process_name") => {
                drop(self.process_names.insert(thread.0, text(&arguments.name)))
            }
            ("M", _) => {}
            ("", "") => {}
            ("P", "Profile" | "ProfileChunk") | ("I" | "i", "CpuProfile") => {
                self.add_profile(event, thread, &arguments)?
            }
            ("X", _) if name.starts_with("Total ") && arguments.count.is_some() => {
                self.summaries += 1
            }
            ("X" | "B" | "E" | "b" | "e" | "S" | "F", _) => {
                self.add_span(event, &phase, &name, thread, &arguments, target)?
            }
            _ => self.timeless += 1,
        }
        Ok(())
    }

    fn add_span(
        &mut self,
        event: &Event,
        phase: &str,
        name: &str,
        thread: Key,
        arguments: &Arguments,
        target: &mut Target<'_>,
    ) -> Result<()> {
        let duration = event.dur.filter(|_| phase == "X").map(|duration| duration.scaled_signed(3));
        // Chrome writes -1, or no duration, for a span that had not ended.
        let duration = duration.filter(|duration| *duration != -1000);
        let Some(time) = event
            .ts
            .map(|time| time.scaled_signed(3))
            .filter(|_| duration.is_none_or(|duration| duration >= 0))
        else {
            self.broken.add(|| format!("{} on thread {thread}", quote(name)));
            return Ok(());
        };
        self.cover(time, time + duration.unwrap_or(0));
        let frame = if name.is_empty() { None } else { Some(target.frame(name, FrameKind::Pass)?) };
        let mark = Mark { time, frame, subject: target.optional(&arguments.subject()?)? };
        match phase {
            "X" => self.threads.entry(thread).or_default().complete(mark, duration),
            "B" | "E" => self.threads.entry(thread).or_default().edge(mark, phase == "B"),
            // clang writes the time in each header this way, though it nests like any other.
            "b" | "e" if text(&event.cat) == "Source" => {
                self.threads.entry(thread).or_default().adjacent_edge(mark, phase == "b")
            }
            _ => {
                let task = Key(
                    thread.0,
                    format!("{} {}{}", text(&event.cat), text(&event.id), text(&event.id2)),
                );
                self.tasks.entry(task).or_default().edge(mark, matches!(phase, "b" | "S"));
            }
        }
        Ok(())
    }

    fn add_profile(&mut self, event: &Event, thread: Key, arguments: &Arguments) -> Result<()> {
        let data = arguments
            .data
            .as_ref()
            .map(|data| data.object::<ProfileData>("a profile chunk"))
            .transpose()?;
        let Some(ProfileData { start_time, time_deltas, cpu_profile: chunk }) = data.flatten()
        else {
            return Ok(());
        };
        // Chunks come from the profiler's own thread; the first event comes from the profiled one.
        let id = if event.id.is_some() { text(&event.id) } else { thread.1.clone() };
        let (_, recording) = self
            .recordings
            .entry(Key(thread.0.clone(), id))
            .or_insert_with(|| (thread, Recording::default()));
        recording.start_time =
            recording.start_time.or(start_time).or(chunk.start_time).or(event.ts);
        recording.end_time = chunk.end_time;
        recording.nodes.extend(chunk.nodes);
        recording.samples.extend(chunk.samples);
        recording.time_deltas.extend(time_deltas.into_iter().chain(chunk.time_deltas));
        Ok(())
    }

    fn cover(&mut self, from: i128, to: i128) {
        let (first, last) = self.times.unwrap_or((from, to));
        self.times = Some((first.min(from), last.max(to)));
    }

    fn finish(mut self, target: &mut Target<'_>) -> Result<()> {
        let recordings = std::mem::take(&mut self.recordings);
        let names =
            Names::new(&mut recordings.values().flat_map(|(_, recording)| &recording.nodes));
        let mut sampled = Vec::new();
        for (thread, recording) in recordings.values() {
            let samples = recording
                .samples(&names, target)
                .map_err(|fault| fault.within(&format!("the profile of thread {thread}")))?;
            if let Some((first, last)) = samples.first().zip(samples.last()) {
                self.cover(first.time_ns, last.end_ns);
                sampled.push((thread, samples));
            }
        }
        self.choose_tracks(&mut target.run);
        self.broken.refuse_if(
            self.times.is_none(),
            "no span has both a time and a duration of zero or more",
        )?;
        let (origin, end) =
            self.times.ok_or_else(|| Fault::no_data("it has no spans and no samples"))?;
        target.run.info.duration_ns = Some(cpuprofile::since(origin, end)?);
        let mut timelines = self.store_spans(origin, end, target)?;
        let mut profile = cpuprofile::new_profile();
        for (key, samples) in sampled {
            let (thread, timeline) = timelines
                .entry(key.clone())
                .or_insert_with(|| (self.add_thread(key, &mut target.run), Timeline::default()));
            for timed in samples {
                let sample = timed.sample(origin)?;
                profile.samples.push(Sample {
                    thread: Some(*thread),
                    pass: sample.time_ns.map(|time| timeline.path_at(time)),
                    ..sample
                });
            }
        }
        if !profile.samples.is_empty() {
            target.run.inform(cpuprofile::WEIGHT);
            target.run.profiles.push(profile);
        } else if target.run.passes.is_empty() {
            return Err(Fault::no_data("it has only the ends of spans"));
        }
        self.explain(&mut target.run);
        Ok(())
    }

    /// Asynchronous spans would count a thread's time again, so they serve only where it has none.
    fn choose_tracks(&mut self, run: &mut Run) {
        if self.threads.is_empty() {
            self.threads = std::mem::take(&mut self.tasks);
        } else if !self.tasks.is_empty() {
            let count: usize = self.tasks.values().map(Track::edges).sum();
            run.warn(format!("Skipped the events of asynchronous spans ({count}), which overlap the work of the threads."));
        }
    }

    fn store_spans(
        &mut self,
        origin: i128,
        end: i128,
        target: &mut Target<'_>,
    ) -> Result<HashMap<Key, (ThreadId, Timeline)>> {
        let (mut timelines, mut repairs) = (HashMap::new(), Repairs::default());
        for (key, track) in std::mem::take(&mut self.threads) {
            let thread = self.add_thread(&key, &mut target.run);
            let intervals = track.into_intervals(origin, end, &mut repairs, target)?;
            timelines.insert(
                key,
                (thread, Timeline::store(thread, intervals, &mut repairs.clipped, target)?),
            );
        }
        repairs.warn(&mut target.run);
        Ok(timelines)
    }

    fn add_thread(&self, key: &Key, run: &mut Run) -> ThreadId {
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
