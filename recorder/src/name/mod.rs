//! The stage that gives code addresses their names. Nothing is read before a sample needs it.

mod binary_code;
mod code;
mod frames;
mod jit;

use perfolio_bundle::{CodePosition, FrameId, FrameKind, Run};

use self::binary_code::BinaryFunction;
use self::code::HotCode;
use self::frames::Frames;
pub(crate) use self::frames::kernel_symbols;
use self::jit::GeneratedCode;
use crate::clock::MS;
use crate::shared::SharedBuilder;
use crate::stream::{Event, Kind, NamedStack, Place, Stack};

const CUT: &str = "[cut stack]";
/// How often to look for files that are no longer needed.
const CLEANING_NS: u64 = 50 * MS;

/// Takes events in time order.
pub(crate) struct Namer<'a> {
    builder: &'a SharedBuilder,
    known: Frames,
    generated: GeneratedCode,
    /// The stack being named, outermost first.
    frames: Vec<FrameId>,
    next_cleaning_ns: u64,
    /// `None` unless machine code is kept.
    code: Option<HotCode>,
}

impl<'a> Namer<'a> {
    pub(crate) fn new(builder: &'a SharedBuilder) -> Self {
        let (known, generated) = (Frames::default(), GeneratedCode::default());
        Self { builder, known, generated, frames: Vec::new(), next_cleaning_ns: 0, code: None }
    }

    /// From here on, keeps the machine code of the hot functions and the position of each sample.
    pub(crate) fn keep_code(&mut self) {
        self.code = Some(HotCode::default());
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
            self.generated.forget_unused();
        }
        if time_ns >= self.next_cleaning_ns {
            self.known.forget_unused(time_ns);
            self.next_cleaning_ns = time_ns.saturating_add(CLEANING_NS);
        }
        let (pid, time_ns) = (event.task.pid, event.time_ns);
        event.map_stack(|stack| self.name_stack(pid, time_ns, &stack))
    }

    /// Says which binaries had samples and could not be read.
    pub(crate) fn add_notes(&self, run: &mut Run) {
        self.known.add_notes(run);
    }

    /// Generated code moves, so a name depends on the process and on the time of the sample.
    fn name_stack(&mut self, pid: i32, time_ns: Option<u64>, stack: &Stack) -> NamedStack {
        self.frames.clear();
        if stack.reach.is_cut() {
            self.frames.push(self.builder.lock().named_frame(CUT, FrameKind::Marker));
        }
        let perf_map = self.generated.at(pid, time_ns, stack.perf_map.as_ref());
        for place in stack.places.iter().rev() {
            let before = self.frames.len();
            let has_name = if let Place::Generated(address) = place {
                let name = perf_map.and_then(|map| map.name(*address));
                let frame =
                    self.builder.lock().named_frame(name.unwrap_or("[jit]"), FrameKind::Jit);
                self.frames.push(frame);
                name.is_some()
            } else {
                self.known.append(*place, self.builder, &mut self.frames)
            };
            // A series of frames that are all named after one module says no more than one of them.
            if !has_name && self.frames[..before].last() == self.frames.last() {
                self.frames.pop();
            }
        }
        let position = stack.places.first().and_then(|place| self.position(*place));
        let mut builder = self.builder.lock();
        if self.frames.is_empty() {
            self.frames.push(builder.named_frame("[unknown]", FrameKind::Native));
        }
        NamedStack { id: builder.stack(self.frames.iter().copied()), position, reach: stack.reach }
    }

    /// The instruction at a sample's innermost place.
    fn position(&mut self, place: Place) -> Option<CodePosition> {
        let code = self.code.as_mut()?;
        let Place::Binary(binary, address) = place else { return None };
        let mut function = BinaryFunction::at(binary, address, &mut self.known, self.builder)?;
        code.add_sample(&mut function, address, self.builder)
    }
}
