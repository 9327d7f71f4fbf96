//! Sorting a trace's events, as they are read, by what they tell of.

use hashbrown::HashMap;
use indexmap::IndexMap;
use perfolio_bundle::FrameKind;

use super::clang::Clang;
use super::events::{Arguments, Event, ProfileData, id_text, text};
use super::tasks::Tasks;
use super::tracks::{SpanEvent, Track, TrackId};
use crate::decimal::Decimal;
use crate::error::{Result, quote};
use crate::formats::cpuprofile::V8Profile;
use crate::reader::output::{ReaderOutput, RepeatedWarning};

/// All that has been read of a trace. It becomes a run only at the end, since events come in any
/// order.
#[derive(Default)]
pub(super) struct Trace {
    pub(super) threads: IndexMap<TrackId, Track>,
    pub(super) tasks: Tasks,
    /// JavaScript profiles by process and id, each with its thread.
    pub(super) recordings: IndexMap<TrackId, (TrackId, V8Profile)>,
    pub(super) thread_names: HashMap<TrackId, String>,
    pub(super) process_names: HashMap<String, String>,
    /// The earliest and the latest time.
    pub(super) times: Option<(i128, i128)>,
    pub(super) clang: Clang,
    /// How many events took no time: instants, counters and flows.
    pub(super) timeless: u64,
    pub(super) broken: RepeatedWarning,
}

impl Trace {
    pub(super) fn add(&mut self, event: &Event, output: &mut ReaderOutput<'_>) -> Result<()> {
        let (name, phase) = (text(&event.name), text(&event.ph));
        let thread = TrackId(id_text(&event.pid), id_text(&event.tid));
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
                let calls = Decimal::whole(&text(&arguments.count));
                match calls.zip(event.dur.and_then(|duration| duration.scaled(3))) {
                    Some((calls, time_ns)) => {
                        let pass = &name["Total ".len()..];
                        self.clang.add_total(thread.0.parse().ok(), pass, calls, time_ns);
                    }
                    None => self.broken.add(|| quote(&name)),
                }
            }
            ("X" | "B" | "E" | "b" | "e" | "S" | "F", _) => {
                self.add_span(event, &phase, &name, thread, &arguments, output)?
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
        thread: TrackId,
        arguments: &Arguments,
        output: &mut ReaderOutput<'_>,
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
        let subject = arguments.subject()?;
        let (frame, subject) = match self.clang.pass_in_detail(name, &subject, output)? {
            Some(frame) => (Some(frame), None),
            None if name.is_empty() => (None, output.optional(&subject)?),
            None => (Some(output.frame(name, FrameKind::Pass)?), output.optional(&subject)?),
        };
        let span_event = SpanEvent { time, frame, subject };
        match phase {
            "X" => self.threads.entry(thread).or_default().complete(span_event, duration),
            "B" | "E" => self.threads.entry(thread).or_default().edge(span_event, phase == "B"),
            // clang writes the time in each header this way, though it is the thread's own.
            "b" | "e" if text(&event.cat) == "Source" => {
                self.threads.entry(thread).or_default().header_edge(span_event, phase == "b")
            }
            _ => self.tasks.add(event, thread.0, (span_event, matches!(phase, "b" | "S")))?,
        }
        Ok(())
    }

    fn add_profile(&mut self, event: &Event, thread: TrackId, arguments: &Arguments) -> Result<()> {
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
            .entry(TrackId(thread.0.clone(), id))
            .or_insert_with(|| (thread, V8Profile::default()));
        recording.start_time =
            recording.start_time.or(start_time).or(chunk.start_time).or(event.ts);
        recording.end_time = chunk.end_time;
        recording.nodes.extend(chunk.nodes);
        recording.samples.extend(chunk.samples);
        recording.time_deltas.extend(time_deltas.into_iter().chain(chunk.time_deltas));
        Ok(())
    }

    /// Widens the time of the trace to include `from..to`.
    pub(super) fn cover(&mut self, from: i128, to: i128) {
        let (first, last) = self.times.unwrap_or((from, to));
        self.times = Some((first.min(from), last.max(to)));
    }
}
