//! rustc's `-Z self-profile`: a `.mm_profdata` file, in the format of the `measureme` crate.
//!
//! Each event is one call of a query, of an *activity* (a step that is no query, such as
//! `expand_crate`) or of an LLVM pass. It becomes a span. measureme's own decoder is not used,
//! because it panics on a damaged file and recurses on its strings.

mod events;
mod metadata;
mod names;
mod streams;
mod strings;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use perfolio_bundle::{Metric, MetricValue, Thread, Unit};

use self::events::{Event, Payload};
use self::metadata::Metadata;
use self::names::{Kind, Names};
use self::streams::{MAGIC, Streams};
use self::strings::Strings;
use crate::error::{Fault, Result};
use crate::input::Input;
use crate::reader::output::{Interval, ReaderOutput, RepeatedWarning, ThreadPasses};
use crate::reader::{Head, Reader};

pub(super) struct SelfProfile;

impl Reader for SelfProfile {
    fn name(&self) -> &'static str {
        "rustc self-profile"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        // The version's high bytes tell the file from text that starts with the same letters.
        head.binary.starts_with(MAGIC) && head.binary.iter().skip(5).take(3).all(|byte| *byte == 0)
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let streams = Streams::read(input)?;
        let strings = Strings::new(&streams)?;
        let metadata = Metadata::parse(&strings.metadata()?)?;
        let mut profile = Gathered::default();
        let mut names = Names::new(strings);
        for event in events::all(&streams)? {
            profile.add(event, &mut names, output)?;
        }
        drop(names);
        drop(streams);
        profile.store(metadata, output)
    }
}

/// What the events have said so far.
#[derive(Default)]
struct Gathered {
    /// By rustc's own number for the thread, which is not the kernel's.
    threads: BTreeMap<u32, ThreadEvents>,
    cache_hits: u64,
    /// The sizes of what rustc made, by kind.
    artifacts: IndexMap<String, u64>,
    backwards: RepeatedWarning,
}

#[derive(Default)]
struct ThreadEvents {
    /// In the order in which they ended.
    intervals: Vec<Interval>,
    /// If the last interval is the hashing of a query's result, the id of that query's call.
    hashed: Option<u64>,
}

impl Gathered {
    fn add(
        &mut self,
        event: Event,
        names: &mut Names<'_>,
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        let kind = names.kind(event.kind)?;
        match (event.payload, kind) {
            (Payload::Interval { start_ns, end_ns }, _) if end_ns < start_ns => {
                self.backwards.add(|| format!("at {start_ns} ns on thread {}", event.thread));
            }
            (Payload::Interval { start_ns, end_ns }, _) => {
                let (frame, subject) = names.pass(event.id, kind, output)?;
                let thread = self.threads.entry(event.thread).or_default();
                // A query hashes its result before it ends. That is its own time, and no second call.
                if thread.hashed.take() == Some(event.id) && kind == Kind::Query {
                    thread.intervals.pop();
                }
                thread.hashed = (kind == Kind::Hashing).then_some(event.id);
                thread.intervals.push(Interval {
                    frame,
                    subject,
                    start_ns,
                    end_ns,
                    unfinished: false,
                    can_shorten_parent: false,
                    rank: -(thread.intervals.len() as i64),
                });
            }
            (Payload::Integer(hits), Kind::CacheHitCount) => {
                self.cache_hits = self.cache_hits.saturating_add(hits);
            }
            (Payload::Integer(size), Kind::ArtifactSize) => {
                let sum = self.artifacts.entry(names.label(event.id)?).or_default();
                *sum = sum.saturating_add(size);
            }
            (Payload::Integer(_) | Payload::Instant, _) => {}
        }
        Ok(())
    }

    fn store(self, metadata: Metadata, output: &mut ReaderOutput<'_>) -> Result<()> {
        let intervals = || self.threads.values().flat_map(|thread| &thread.intervals);
        let Some(last_ns) = intervals().map(|interval| interval.end_ns).max() else {
            return Err(Fault::no_data("it has no timed events; see `-Z self-profile-events`"));
        };
        let lead_ns = output.start_at(metadata.started_unix_ns);
        output.run.info.duration_ns = Some(lead_ns + last_ns);
        let mut clipped = RepeatedWarning::default();
        for (number, ThreadEvents { mut intervals, .. }) in self.threads {
            let thread = output.run.add_thread(Thread {
                pid: Some(metadata.pid.into()),
                tid: Some(number.into()),
                name: String::new(),
                process: metadata.program().to_owned(),
            });
            for interval in &mut intervals {
                interval.start_ns += lead_ns;
                interval.end_ns += lead_ns;
            }
            ThreadPasses::store(thread, intervals, &mut clipped, output)?;
        }
        let run = &mut output.run;
        run.info.command = metadata.command;
        if self.cache_hits > 0 {
            run.metrics.push(counter("query cache hits".into(), Unit::count(), self.cache_hits));
        }
        for (name, size) in self.artifacts {
            let is_count = name == "cgu_instructions" || name == "codegen_unit_size_estimate";
            let unit = if is_count { Unit::count() } else { Unit::new("bytes") };
            run.metrics.push(counter(name, unit, size));
        }
        run.inform("rustc's queries and activities became passes, weighed by wall time.");
        clipped.warn(run, "Clipped", "span", "that only partly overlapped another");
        self.backwards.warn(run, "Skipped", "event", "whose end is before its start");
        Ok(())
    }
}

fn counter(name: String, unit: Unit, value: u64) -> Metric {
    Metric { name, unit, value: MetricValue::Counter(value) }
}
