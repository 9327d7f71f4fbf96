//! The stage that gives code addresses their names. Nothing is read before a sample needs it.

mod binary_code;
mod code;
mod frames;
mod generated_code;
mod guest_time;
mod jit;
mod unnamed;

use std::sync::Arc;

use perfolio_bundle::{
    Builder, CUT_STACK, CodePosition, FrameId, FrameKind, Rewriter, Run, StackId,
};

use self::binary_code::BinaryFunction;
use self::code::HotCode;
use self::frames::Frames;
pub(crate) use self::frames::kernel_symbols;
use self::jit::GeneratedFrames;
use crate::clock::MS;
use crate::debuginfod::Debuginfod;
use crate::shared::SharedBuilder;
use crate::stream::{Event, Guest, Kind, NamedStack, Place, Stack};

/// How often to look for files that are no longer needed.
const CLEANING_NS: u64 = 50 * MS;

/// Takes events in time order.
pub(crate) struct Namer<'a> {
    builder: &'a SharedBuilder,
    known: Frames,
    generated: GeneratedFrames,
    /// The stack being named, outermost first.
    frames: Vec<FrameId>,
    next_cleaning_ns: u64,
    /// `None` unless machine code is kept.
    code: Option<HotCode>,
}

impl<'a> Namer<'a> {
    pub(crate) fn new(builder: &'a SharedBuilder, debuginfod: Arc<Debuginfod>) -> Self {
        let (known, generated) = (Frames::new(debuginfod), GeneratedFrames::default());
        Self { builder, known, generated, frames: Vec::new(), next_cleaning_ns: 0, code: None }
    }

    /// From here on, keeps the machine code of the hot functions and the position of each sample.
    pub(crate) fn keep_code(&mut self) {
        self.code = Some(HotCode::default());
        self.generated.labels = Some(Default::default());
    }

    /// Must get the runs before they go into a bundle. See [`HotCode::settle`].
    pub(crate) fn settle_code(&self, runs: &mut [Run]) {
        if let Some(code) = &self.code {
            code.settle(runs);
        }
    }

    pub(crate) fn name(&mut self, event: Event<Stack>) -> Event<NamedStack> {
        if let Kind::Map(mapped) = &event.kind
            && let Some(binary) = &mapped.binary
        {
            self.known.add_binary(binary);
        }
        let time_ns = event.time_ns.unwrap_or(0);
        if matches!(event.kind, Kind::Exit) || time_ns >= self.next_cleaning_ns {
            self.generated.close_ended();
        }
        if time_ns >= self.next_cleaning_ns {
            self.known.forget_unused(time_ns);
            self.next_cleaning_ns = time_ns.saturating_add(CLEANING_NS);
        }
        // Only a running thread is at an instruction.
        let is_running = matches!(&event.kind, Kind::Sample(sample) if sample.detail.is_none());
        event.map_stack(|stack| self.name_stack(time_ns, &stack, is_running))
    }

    /// Names the generated code of a run whose times count from `start_ns`, and says which files
    /// could not be read. Unless the run `is_final`, it is a checkpoint.
    pub(crate) fn complete(&mut self, run: &mut Run, start_ns: u64, is_final: bool) {
        let code = self.code.as_mut().map(|code| (code, &mut self.known));
        self.generated.resolve(run, start_ns, is_final, code, self.builder);
        self.known.add_notes(run, self.builder);
    }

    /// Names the generated code of a run that goes on, as far as its names are known by now.
    pub(crate) fn name_generated(&mut self, run: &mut Run, start_ns: u64) {
        self.generated.resolve(run, start_ns, false, None, self.builder);
    }

    /// Takes all the runs, and clears the builder of the placeholders that they no longer use.
    pub(crate) fn finish(self, runs: Vec<Run>) -> Vec<Run> {
        if !self.generated.has_placeholders {
            return runs;
        }
        let (mut builder, mut cleared) = (self.builder.lock(), Builder::new());
        let mut rewriter = Rewriter::new(builder.tables(), &mut cleared);
        let runs = runs.into_iter().map(|run| rewriter.run(&run)).collect();
        drop(rewriter);
        *builder = cleared;
        runs
    }

    fn name_stack(&mut self, time_ns: u64, stack: &Stack, is_running: bool) -> NamedStack {
        self.name_places(&stack.places, stack, time_ns);
        if self.frames.is_empty() && !stack.reach.is_cut() {
            self.frames.push(self.builder.lock().named_frame("[unknown]", FrameKind::Native));
        }
        let innermost = stack.places.first().filter(|_| is_running);
        let position = innermost.and_then(|place| self.position(*place));
        // An allocation has its guest's procedures as its outermost frames.
        let callers = match stack.guest {
            Some(Guest::Stack(guest, None)) => guest,
            _ => StackId::EMPTY,
        };
        let id = self.add_frames(callers, stack.reach.is_cut());
        let in_guest = self.guest_time_stack(time_ns, stack);
        NamedStack { id, position, reach: stack.reach, in_guest }
    }

    /// Makes `self.frames` the frames of some places of a stack.
    fn name_places(&mut self, places: &[Place], stack: &Stack, time_ns: u64) {
        self.frames.clear();
        for place in places.iter().rev() {
            if let (Place::Generated(address), Some(code)) = (place, &stack.generated) {
                self.frames.push(self.generated.placeholder(code, *address, time_ns, self.builder));
                continue;
            }
            let before = self.frames.len();
            let has_name = self.known.append(*place, self.builder, &mut self.frames);
            // A series of frames that are all named after one module says no more than one of them.
            if !has_name && self.frames[..before].last() == self.frames.last() {
                self.frames.pop();
            }
        }
    }

    /// The stack of `self.frames` beneath `callers`. If it `is_cut`, frames are missing between them.
    fn add_frames(&self, callers: StackId, is_cut: bool) -> StackId {
        let mut builder = self.builder.lock();
        let marker = is_cut.then(|| builder.named_frame(CUT_STACK, FrameKind::Marker));
        let frames = marker.into_iter().chain(self.frames.iter().copied());
        frames.fold(callers, |stack, frame| builder.push(stack, frame))
    }

    /// The instruction at a sample's innermost place.
    fn position(&mut self, place: Place) -> Option<CodePosition> {
        let code = self.code.as_mut()?;
        let Place::Binary(binary, address) = place else { return None };
        let mut function = BinaryFunction::at(binary, address, &mut self.known, self.builder)?;
        code.add_sample(&mut function, address, self.builder)
    }
}
