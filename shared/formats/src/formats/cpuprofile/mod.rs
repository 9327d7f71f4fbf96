//! V8's `.cpuprofile`: a tree of nodes, and the node that each sample found running.
//! A DevTools trace holds the same data in chunks.

mod names;

use hashbrown::HashMap;
use perfolio_analysis::OrderByKey;
use perfolio_bundle::{OFF_CPU, Profile, ProfileKind, Sample, Samples, StackId, Unit};
use serde::Deserialize;

pub(super) use self::names::Names;
use self::names::{CallFrame, IDLE};
use crate::decimal::Decimal;
use crate::error::{Fault, Result};
use crate::input::Input;
use crate::reader::output::{ReaderOutput, RepeatedWarning};
use crate::reader::{Head, Reader, json};

pub(super) struct CpuProfile;

impl Reader for CpuProfile {
    fn name(&self) -> &'static str {
        "V8 CPU profile"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.has_key("timeDeltas")
            || head.has_key("nodes")
                && (head.mentions("\"callFrame\"") || head.has_key("startTime"))
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let recording: V8Profile = json::document(input, &mut output.run)?;
        let names = Names::new(&mut recording.nodes.iter());
        if recording.samples.is_empty() {
            return recording.store_hits(&names, output);
        }
        let samples = recording.samples(&names, output)?;
        let start = recording.start_ns();
        let origin = samples.first().map_or(start, |first| first.time_ns.min(start));
        let mut profiles = V8Samples::default();
        for timed in &samples {
            profiles.push(timed.sample(origin)?, output);
        }
        output.run.info.duration_ns =
            samples.last().and_then(|last| (last.end_ns - origin).try_into().ok());
        profiles.store(output);
        Ok(())
    }
}

/// Sorts samples into work and waiting, since V8 goes on sampling a thread that is idle.
#[derive(Default)]
pub(super) struct V8Samples {
    working: Samples,
    idle: Samples,
}

impl V8Samples {
    pub(super) fn push(&mut self, sample: Sample, output: &ReaderOutput<'_>) {
        let tables = output.builder.tables();
        let innermost = tables.walk(sample.stack).next();
        if innermost.is_some_and(|frame| tables.frame_name(frame) == IDLE) {
            self.idle.push(sample);
        } else {
            self.working.push(sample);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.working.is_empty() && self.idle.is_empty()
    }

    /// Stores samples whose weights are times.
    pub(super) fn store(self, output: &mut ReaderOutput<'_>) {
        output.run.inform("Each JavaScript sample is weighed by the time until the next.");
        self.store_as("cpu", Unit::nanoseconds(), output);
    }

    fn store_as(self, name: &str, unit: Unit, output: &mut ReaderOutput<'_>) {
        let run = &mut output.run;
        if !self.working.is_empty() {
            let profile = Profile::new(name, unit.clone(), ProfileKind::Sampled);
            run.profiles.push(Profile { samples: self.working, ..profile });
        }
        if !self.idle.is_empty() {
            run.inform("V8's (idle) is waiting and not CPU time, so it is in the profile off-cpu.");
            let profile = Profile::new(OFF_CPU, unit, ProfileKind::Waiting);
            run.profiles.push(Profile { samples: self.idle, ..profile });
        }
    }
}

/// A profile as V8 writes it. Times are microseconds.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct V8Profile {
    pub(super) nodes: Vec<Node>,
    pub(super) start_time: Option<Decimal>,
    pub(super) end_time: Option<Decimal>,
    pub(super) samples: Vec<i64>,
    pub(super) time_deltas: Vec<Decimal>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Node {
    id: i64,
    call_frame: CallFrame,
    parent: Option<i64>,
    children: Option<Vec<i64>>,
    hit_count: Option<u64>,
}

/// A sample on the file's own clock.
pub(super) struct TimedSample {
    stack: StackId,
    pub(super) time_ns: i128,
    pub(super) end_ns: i128,
}

impl TimedSample {
    pub(super) fn sample(&self, origin: i128) -> Result<Sample> {
        let sample = Sample::new(self.stack, since(self.time_ns, self.end_ns)?);
        Ok(Sample { time_ns: Some(since(origin, self.time_ns)?), ..sample })
    }
}

/// The nanoseconds from `origin` to `time`.
pub(super) fn since(origin: i128, time: i128) -> Result<u64> {
    let elapsed = i64::try_from(time - origin).ok().and_then(|elapsed| elapsed.try_into().ok());
    elapsed.ok_or_else(|| {
        Fault::malformed("its times lie further apart than 64 bits of nanoseconds hold")
    })
}

impl V8Profile {
    fn start_ns(&self) -> i128 {
        self.start_time.map_or(0, |start| start.scaled_signed(3))
    }

    /// The samples in time order, which a negative delta makes differ from the file's.
    pub(super) fn samples(
        &self,
        names: &Names<'_>,
        output: &mut ReaderOutput<'_>,
    ) -> Result<Vec<TimedSample>> {
        if self.samples.len() != self.time_deltas.len() {
            let (samples, deltas) = (self.samples.len(), self.time_deltas.len());
            return Err(Fault::malformed(format!(
                "it has {samples} samples but {deltas} timeDeltas"
            )));
        }
        let stacks = self.stacks(names, output)?;
        let (mut time_ns, mut timed, mut unknown) =
            (self.start_ns(), Vec::new(), RepeatedWarning::default());
        for (index, (node, delta)) in self.samples.iter().zip(&self.time_deltas).enumerate() {
            time_ns += delta.scaled_signed(3);
            let stack = stacks.get(node).copied().unwrap_or_else(|| {
                unknown.add(|| format!("sample {index}, node {node}"));
                StackId::EMPTY
            });
            timed.push(TimedSample { stack: output.visible(stack)?, time_ns, end_ns: time_ns });
        }
        unknown.warn(
            &mut output.run,
            "Put",
            "sample",
            "of a node that the file does not list under [no stack]",
        );
        timed.order_by_key(|sample| sample.time_ns);
        let mut next = self.end_time.map_or(i128::MIN, |end| end.scaled_signed(3));
        for sample in timed.iter_mut().rev() {
            sample.end_ns = next.max(sample.time_ns);
            next = sample.time_ns;
        }
        Ok(timed)
    }

    fn store_hits(&self, names: &Names<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let stacks = self.stacks(names, output)?;
        let mut profiles = V8Samples::default();
        for node in &self.nodes {
            if let Some(hits) = node.hit_count.filter(|hits| *hits > 0) {
                profiles.push(Sample::new(output.visible(stacks[&node.id])?, hits), output);
            }
        }
        if profiles.is_empty() {
            return Err(Fault::no_data("it has no samples"));
        }
        output.run.inform("The file lists no samples, so each node is weighed by its hitCount.");
        profiles.store_as("samples", Unit::new("samples"), output);
        Ok(())
    }

    /// Each node's stack, without V8's `(root)`.
    fn stacks(
        &self,
        names: &Names<'_>,
        output: &mut ReaderOutput<'_>,
    ) -> Result<HashMap<i64, StackId>> {
        let nodes: HashMap<i64, &Node> = self.nodes.iter().map(|node| (node.id, node)).collect();
        let mut parents = HashMap::new();
        for node in &self.nodes {
            parents.extend(node.parent.map(|parent| (node.id, parent)));
            parents.extend(node.children.iter().flatten().map(|child| (*child, node.id)));
        }
        let (mut stacks, mut unresolved) = (HashMap::new(), Vec::new());
        for node in &self.nodes {
            let mut at = Some(node.id);
            while let Some(id) = at.filter(|id| !stacks.contains_key(id)) {
                let missing =
                    || Fault::malformed(format!("node {id} is a parent, but is not listed"));
                unresolved.push(*nodes.get(&id).ok_or_else(missing)?);
                if unresolved.len() > nodes.len() {
                    return Err(Fault::malformed(format!("node {id} is its own ancestor")));
                }
                at = parents.get(&id).copied();
            }
            let mut stack = at.map_or(StackId::EMPTY, |id| stacks[&id]);
            for node in unresolved.drain(..).rev() {
                if stack != StackId::EMPTY || node.call_frame.function_name != "(root)" {
                    let frame = names.frame(&node.call_frame, output)?;
                    stack = output.push(stack, frame)?;
                }
                stacks.insert(node.id, stack);
            }
        }
        Ok(stacks)
    }
}
