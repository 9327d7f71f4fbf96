//! The frames of generated code.
//!
//! Its names often come long after its samples: see [`crate::jit`]. So each address of each process
//! gets a *placeholder*, a frame that stands for it in stacks. When a run is made, every sample gets
//! the stack with the functions that these addresses held at the sample's time.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use perfolio_analysis::units::percent;
use perfolio_bundle::{Builder, CodePosition, Frame, FrameId, FrameKind, Run, StackId};

use super::code::{FunctionKey, HotCode};
use super::frames::Frames;
use super::generated_code::{GeneratedFunction, Labels, frame_of, key_of, labels};
use crate::jit::{History, ProcessCode, SampledAddresses, UNNAMED};
use crate::shared::SharedBuilder;

/// How many files that could not be read get a warning each.
const NAMED_PROBLEMS: usize = 5;
/// Guessed names get a warning from this share of a profile on.
const NOTABLE_GUESSES: f64 = 0.01;

#[derive(Default)]
pub(super) struct GeneratedFrames {
    /// The processes whose files may still change, by the address of their [`ProcessCode`].
    open: HashMap<usize, OpenProcess>,
    /// By placeholder. That of an open process is as old as the last checkpoint.
    addresses: HashMap<FrameId, Address>,
    /// For each function, if machine code is kept.
    pub(super) labels: Option<HashMap<FunctionKey, Labels>>,
    problems: BTreeSet<String>,
    lacks_times: bool,
    /// Whether the builder holds placeholders, of this run or an earlier one.
    pub(super) has_placeholders: bool,
}

struct OpenProcess {
    code: Arc<ProcessCode>,
    sampled: SampledAddresses,
    placeholders: HashMap<u64, FrameId>,
}

struct Address {
    address: u64,
    history: History,
}

/// What a stack with placeholders stands for during some time.
struct Resolved {
    times_ns: Range<u64>,
    stack: StackId,
    /// Whether the name of its innermost generated frame is a guess.
    is_guess: bool,
}

impl GeneratedFrames {
    pub(super) fn placeholder(
        &mut self,
        code: &Arc<ProcessCode>,
        address: u64,
        time_ns: u64,
        builder: &SharedBuilder,
    ) -> FrameId {
        let process = self.open.entry(Arc::as_ptr(code).addr()).or_insert_with(|| {
            code.start_reading();
            let (sampled, placeholders) = Default::default();
            OpenProcess { code: Arc::clone(code), sampled, placeholders }
        });
        process.sampled.add(address, time_ns);
        *process.placeholders.entry(address).or_insert_with(|| {
            let mut builder = builder.lock();
            // The line only makes it differ from every other placeholder.
            let line = Some(self.addresses.len() as u32 + 1);
            let frame = Frame { line, ..Frame::new(builder.string(UNNAMED), FrameKind::Jit) };
            let frame = builder.frame(frame);
            self.addresses.insert(frame, Address { address, history: History::default() });
            self.has_placeholders = true;
            frame
        })
    }

    /// Closes the files of the processes that have ended and have no sample on its way.
    pub(super) fn close_ended(&mut self) {
        let is_done = |_: &usize, process: &mut OpenProcess| {
            Arc::strong_count(&process.code) == 1 && !process.code.awaits_map()
        };
        let ended: Vec<_> = self.open.extract_if(is_done).collect();
        for (_, process) in ended {
            self.look_up(&process, true);
        }
    }

    /// Replaces the placeholders in a run whose times count from `start_ns`. Unless the run
    /// `is_final`, it is a checkpoint and more samples will come.
    pub(super) fn resolve(
        &mut self,
        run: &mut Run,
        start_ns: u64,
        is_final: bool,
        code: Option<(&mut HotCode, &mut Frames)>,
        builder: &SharedBuilder,
    ) {
        if self.addresses.is_empty() {
            return;
        }
        let open = std::mem::take(&mut self.open);
        for process in open.values() {
            self.look_up(process, is_final);
        }
        self.open = open;
        let guessed = self.resolve_samples(run, start_ns, is_final, code, builder);
        self.add_notes(run, guessed);
        if is_final {
            let labels = self.labels.is_some().then(HashMap::new);
            *self = Self { has_placeholders: true, labels, ..Self::default() };
        }
    }

    fn look_up(&mut self, process: &OpenProcess, is_final: bool) {
        process.code.read();
        for (&address, &frame) in &process.placeholders {
            let history = process.code.history(address, &process.sampled);
            if let Some(known) = &mut self.labels {
                for period in history.periods() {
                    known.entry(key_of(period)).or_insert_with(|| labels(period, &process.code));
                }
            }
            self.addresses.insert(frame, Address { address, history });
        }
        self.lacks_times |= process.code.lacks_times();
        // The file of a running program may well end within a record.
        if is_final {
            self.problems.extend(process.code.problems());
        }
    }

    /// Gives the greatest share of a profile whose names are guesses.
    fn resolve_samples(
        &self,
        run: &mut Run,
        start_ns: u64,
        is_final: bool,
        mut code: Option<(&mut HotCode, &mut Frames)>,
        builder: &SharedBuilder,
    ) -> f64 {
        let (mut known, mut guessed_share) = (HashMap::<StackId, Resolved>::new(), 0.0f64);
        let mut frames = FramesOfFunctions::new();
        for profile in &mut run.profiles {
            let (mut guessed, mut total) = (0.0, 0.0);
            let samples = profile.samples.iter().map(|mut sample| {
                let time_ns = sample.time_ns.map_or(u64::MAX - 1, |time_ns| start_ns + time_ns);
                if !known.get(&sample.stack).is_some_and(|it| it.times_ns.contains(&time_ns)) {
                    let builder = &mut builder.lock();
                    let resolved = self.resolve_stack(sample.stack, time_ns, &mut frames, builder);
                    known.insert(sample.stack, resolved);
                }
                if let (Some((code, binaries)), None) = (&mut code, sample.position) {
                    sample.position =
                        self.position(sample.stack, time_ns, is_final, code, binaries, builder);
                }
                let resolved = &known[&sample.stack];
                total += sample.weight as f64;
                guessed += if resolved.is_guess { sample.weight as f64 } else { 0.0 };
                sample.stack = resolved.stack;
                sample
            });
            profile.samples = samples.collect();
            guessed_share = guessed_share.max(guessed / total);
        }
        guessed_share
    }

    /// The instruction of a sample whose innermost frame is a placeholder.
    fn position(
        &self,
        stack: StackId,
        time_ns: u64,
        is_final: bool,
        code: &mut HotCode,
        binaries: &mut Frames,
        builder: &SharedBuilder,
    ) -> Option<CodePosition> {
        let (_, innermost) = builder.lock().tables().split(stack)?;
        let Address { address, history } = self.addresses.get(&innermost)?;
        let period = history.at(time_ns)?;
        // Node writes its perf map at once and its jitdump late, so the code may be yet to come.
        if !is_final && period.function.code().is_none() {
            return None;
        }
        let labels = self.labels.as_ref()?.get(&key_of(period));
        code.add_sample(
            &mut GeneratedFunction { period, labels, binaries, builder },
            *address,
            builder,
        )
    }

    fn resolve_stack(
        &self,
        stack: StackId,
        time_ns: u64,
        known: &mut FramesOfFunctions,
        builder: &mut Builder,
    ) -> Resolved {
        let mut resolved = Resolved { times_ns: 0..u64::MAX, stack, is_guess: false };
        let frames: Vec<FrameId> = builder.tables().walk(stack).collect();
        if !frames.iter().any(|frame| self.addresses.contains_key(frame)) {
            return resolved;
        }
        resolved.stack = StackId::EMPTY;
        for mut frame in frames.into_iter().rev() {
            if let Some(Address { address, history }) = self.addresses.get(&frame) {
                let (same, so_far) = (history.same_around(time_ns), resolved.times_ns);
                resolved.times_ns = same.start.max(so_far.start)..same.end.min(so_far.end);
                let period = history.at(time_ns);
                resolved.is_guess = period.is_some_and(|period| period.is_guess);
                frame = match period {
                    Some(period) => {
                        let (function, offset) = (&period.function, address - period.start);
                        let key = (function.id, offset);
                        *known.entry(key).or_insert_with(|| frame_of(function, offset, builder))
                    }
                    None => builder.named_frame(UNNAMED, FrameKind::Jit),
                };
                // A series of unnamed frames says no more than one of them.
                if period.is_none() && builder.tables().walk(resolved.stack).next() == Some(frame) {
                    continue;
                }
            }
            resolved.stack = builder.push(resolved.stack, frame);
        }
        resolved
    }

    fn add_notes(&self, run: &mut Run, guessed_share: f64) {
        for problem in self.problems.iter().take(NAMED_PROBLEMS) {
            run.warn(problem);
        }
        if let Some(more @ 1..) = self.problems.len().checked_sub(NAMED_PROBLEMS) {
            run.warn(format!("{more} more files of generated code could not be read whole."));
        }
        if guessed_share >= NOTABLE_GUESSES {
            let cause = if self.lacks_times {
                "the jitdump and the samples are not both timed by CLOCK_MONOTONIC (`perf record -k mono`)"
            } else {
                "a perf map does not say when, as a jitdump would"
            };
            run.warn(format!(
                "{} of the samples may have the wrong name: their generated code shared its address with other code, and {cause}.",
                percent(guessed_share)
            ));
        }
    }
}

/// The frames that have been made, by the id of a function and an offset in it.
type FramesOfFunctions = HashMap<(u64, u64), FrameId>;
