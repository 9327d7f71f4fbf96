//! V8's `.cpuprofile`: a tree of nodes, and the node that each sample found running.
//! A DevTools trace holds the same data in chunks.

use hashbrown::HashMap;
use perfolio_analysis::shortest_distinct;
use perfolio_bundle::{Frame, FrameId, FrameKind, Profile, ProfileKind, Sample, StackId, Unit};
use serde::Deserialize;

use crate::decimal::Decimal;
use crate::error::{Fault, Result};
use crate::input::Input;
use crate::reader::output::{ReaderOutput, RepeatedWarning};
use crate::reader::{Head, Reader, json};

pub(super) const WEIGHT: &str = "Each JavaScript sample is weighed by the time until the next.";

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
        let mut profile = new_profile();
        for timed in &samples {
            profile.samples.push(timed.sample(origin)?);
        }
        output.run.info.duration_ns =
            samples.last().and_then(|last| (last.end_ns - origin).try_into().ok());
        output.run.inform(WEIGHT);
        output.run.profiles.push(profile);
        Ok(())
    }
}

pub(super) fn new_profile() -> Profile {
    Profile::new("cpu", Unit::nanoseconds(), ProfileKind::Sampled)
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
pub(super) struct Node {
    id: i64,
    call_frame: CallFrame,
    parent: Option<i64>,
    children: Option<Vec<i64>>,
    hit_count: Option<u64>,
}

/// Lines and columns count from 0, and are -1 where there is no source.
#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
struct CallFrame {
    function_name: String,
    url: String,
    line_number: Option<i64>,
    column_number: Option<i64>,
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
        timed.sort_by_key(|sample| sample.time_ns);
        let mut next = self.end_time.map_or(i128::MIN, |end| end.scaled_signed(3));
        for sample in timed.iter_mut().rev() {
            sample.end_ns = next.max(sample.time_ns);
            next = sample.time_ns;
        }
        Ok(timed)
    }

    fn store_hits(&self, names: &Names<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let stacks = self.stacks(names, output)?;
        let mut profile = Profile::new("samples", Unit::new("samples"), ProfileKind::Sampled);
        for node in &self.nodes {
            if let Some(hits) = node.hit_count.filter(|hits| *hits > 0) {
                profile.samples.push(Sample::new(output.visible(stacks[&node.id])?, hits));
            }
        }
        if profile.samples.is_empty() {
            return Err(Fault::no_data("it has no samples"));
        }
        output.run.inform("The file lists no samples, so each node is weighed by its hitCount.");
        output.run.profiles.push(profile);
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

/// Keeps apart the functions that have no name, or share one, by adding their place.
pub(super) struct Names<'a> {
    /// Each name's only place, or nothing if it has several.
    places: HashMap<&'a str, Option<&'a CallFrame>>,
    scripts: HashMap<&'a str, &'a str>,
}

impl<'a> Names<'a> {
    pub(super) fn new(nodes: &mut dyn Iterator<Item = &'a Node>) -> Self {
        let (mut places, mut urls) = (HashMap::new(), Vec::new());
        for frame in nodes.map(|node| &node.call_frame) {
            places
                .entry(frame.function_name.as_str())
                .or_insert(Some(frame))
                .take_if(|first| *first != frame);
            urls.extend(Some(frame.url.as_str()).filter(|url| !url.is_empty()));
        }
        Self { places, scripts: urls.iter().copied().zip(shortest_distinct(&urls)).collect() }
    }

    fn frame(&self, call: &CallFrame, output: &mut ReaderOutput<'_>) -> Result<FrameId> {
        let from_one = |number: Option<i64>| u32::try_from(number?).ok()?.checked_add(1);
        let (name, line) = (call.function_name.as_str(), from_one(call.line_number));
        let script = self.scripts.get(call.url.as_str()).copied().unwrap_or("");
        let place = match (line, from_one(call.column_number)) {
            (Some(line), Some(column)) => format!("{script}:{line}:{column}"),
            (Some(line), None) => format!("{script}:{line}"),
            _ => script.to_owned(),
        };
        let shown = match name {
            "" => format!("(anonymous) {place}"),
            _ if !script.is_empty() && self.places.get(name) == Some(&None) => {
                format!("{name} {place}")
            }
            _ => name.to_owned(),
        };
        let kind = match name {
            "(program)" | "(idle)" | "(garbage collector)" => FrameKind::Marker,
            _ if script.is_empty() => FrameKind::Native,
            _ => FrameKind::Jit,
        };
        let (name, file) = (output.string(shown.trim_end())?, output.optional(&call.url)?);
        Ok(output.builder.frame(Frame {
            defined_in: file,
            file,
            line: file.and(line),
            ..Frame::new(name, kind)
        }))
    }
}
