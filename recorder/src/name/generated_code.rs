//! The frames and the machine code of one generated function.

use std::ops::Range;

use hashbrown::HashMap;
use perfolio_bundle::{Builder, Frame, FrameId, FrameKind, InstructionSet};
use perfolio_instructions::{Reference, decode};
use perfolio_symbols::demangle;

use super::code::{FunctionKey, SampledFunction};
use super::frames::{Frames, intern};
use crate::binary::BinaryId;
use crate::jit::{Function, Period, ProcessCode};
use crate::shared::SharedBuilder;

/// What is at the addresses that a function's instructions refer to.
pub(super) type Labels = HashMap<u64, Label>;

pub(super) enum Label {
    Generated(String),
    Binary(BinaryId, u64),
}

pub(super) struct GeneratedFunction<'a> {
    pub(super) period: &'a Period,
    pub(super) labels: Option<&'a Labels>,
    pub(super) binaries: &'a mut Frames,
    pub(super) builder: &'a SharedBuilder,
}

impl SampledFunction for GeneratedFunction<'_> {
    fn key(&self) -> FunctionKey {
        key_of(self.period)
    }

    fn addresses(&self) -> Range<u64> {
        self.period.start..self.period.start.saturating_add(self.period.function.size)
    }

    fn read(&mut self) -> Result<(InstructionSet, Vec<u8>), String> {
        let code = self.period.function.code();
        let (set, bytes) = code.ok_or("generated functions that are in no jitdump")?;
        Ok((set, bytes.to_vec()))
    }

    fn frames_at(&mut self, address: u64) -> Vec<FrameId> {
        let offset = address - self.period.start;
        vec![frame_of(&self.period.function, offset, &mut self.builder.lock())]
    }

    fn name_of(&mut self, reference: Reference) -> Option<String> {
        let Reference::Direct(address) = reference else { return None };
        match self.labels?.get(&address)? {
            Label::Generated(name) => Some(name.clone()),
            Label::Binary(id, address) => self.binaries.symbolizer(*id)?.1.label(*address),
        }
    }
}

pub(super) fn key_of(period: &Period) -> FunctionKey {
    FunctionKey::Generated(period.function.id, period.start)
}

/// Names what a function refers to, which can be done only while its process's files are open.
pub(super) fn labels(period: &Period, process: &ProcessCode) -> Labels {
    let Some((set, bytes)) = period.function.code() else { return Labels::new() };
    let mut labels = Labels::new();
    for instruction in decode(set, period.start, bytes, &[]) {
        let Some(Reference::Direct(address)) = instruction.reference else { continue };
        if address.wrapping_sub(period.start) < period.function.size {
            continue;
        }
        if let Some((id, stated)) = process.binary_at(address) {
            labels.insert(address, Label::Binary(id, stated));
        } else if let Some((target, offset)) = process.function_near(address, period.from_ns) {
            let name = readable(&target);
            let label = if offset == 0 { name } else { format!("{name}+{offset:#x}") };
            labels.insert(address, Label::Generated(label));
        }
    }
    labels
}

/// The frame of the instruction at an offset.
pub(super) fn frame_of(function: &Function, offset: u64, builder: &mut Builder) -> FrameId {
    let name = intern(builder, &readable(function));
    let file = function.source_file().map(|file| intern(builder, file));
    let line = function.line_at(offset).filter(|_| file.is_some());
    builder.frame(Frame { defined_in: file, file, line, ..Frame::new(name, FrameKind::Jit) })
}

/// Only compilers of C++ and Rust publish symbols. Other names are text, with dots and all.
fn readable(function: &Function) -> String {
    let name = &function.name;
    if name.starts_with("_Z") || name.starts_with("_R") { demangle(name) } else { name.clone() }
}
