//! Keeping the machine code of the hot functions.
//!
//! Which functions are hot is known only at the end. By then a binary may be deleted and generated
//! code replaced, so a function's code is kept as soon as it has had enough samples. At first one
//! is enough. The number doubles with each [`BYTES_PER_DOUBLING`] that are kept, so the code grows
//! with the logarithm of the recording's length, and every function with that many samples has it.
//!
//! A sample may come before its function is kept. So while a recording lasts, a sample's position
//! names an entry of [`HotCode::sampled`], and [`HotCode::settle`] turns that into the bundle's id.

use std::collections::BTreeSet;
use std::ops::Range;

use hashbrown::HashMap;
use perfolio_bundle::{
    Code, CodeId, CodeOrigin, CodePosition, CodeTarget, FrameId, InstructionSet, MAX_CODE_BYTES,
    Run, Sample,
};
use perfolio_instructions::{Reference, decode};

use super::frames::intern;
use crate::binary::BinaryId;
use crate::shared::SharedBuilder;
use crate::wording::first_few;

const BYTES_PER_DOUBLING: usize = 256 << 10;

/// Tells a function from all others of the recording.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum FunctionKey {
    /// A binary, and the address at which the function begins in it.
    Binary(BinaryId, u64),
    /// The id of a generated function, and its address.
    Generated(u64, u64),
}

/// A function that a sample fell in, and the way to its code.
pub(super) trait SampledFunction {
    fn key(&self) -> FunctionKey;
    fn addresses(&self) -> Range<u64>;
    /// Its code, or else whose code is missing and why.
    fn read(&mut self) -> Result<(InstructionSet, Vec<u8>), String>;
    /// The frames at one of its addresses, outermost first. There is at least one.
    fn frames_at(&mut self, address: u64) -> Vec<FrameId>;
    /// The name of the function that one of its instructions refers to.
    fn name_of(&mut self, reference: Reference) -> Option<String>;
}

#[derive(Default)]
pub(super) struct HotCode {
    /// The functions that have had a sample.
    sampled: Vec<State>,
    /// Positions in `sampled`.
    entries: HashMap<FunctionKey, u32>,
    kept_bytes: usize,
    /// Why hot code could not be read.
    reasons: BTreeSet<String>,
}

#[derive(Clone, Copy)]
enum State {
    Cold { samples: u64 },
    Kept(CodeId),
    Unreadable,
}

impl HotCode {
    /// Counts a sample at an address of the function, and gives its unsettled position.
    pub(super) fn add_sample(
        &mut self,
        function: &mut impl SampledFunction,
        address: u64,
        builder: &SharedBuilder,
    ) -> Option<CodePosition> {
        let addresses = function.addresses();
        if !addresses.contains(&address) {
            return None;
        }
        if addresses.end - addresses.start > MAX_CODE_BYTES as u64 {
            self.reasons.insert("a function of over 4 MiB".into());
            return None;
        }
        let entry = *self.entries.entry(function.key()).or_insert_with(|| {
            self.sampled.push(State::Cold { samples: 0 });
            self.sampled.len() as u32 - 1
        });
        if let State::Cold { samples } = self.sampled[entry as usize] {
            let samples = samples + 1;
            self.sampled[entry as usize] = if samples < self.samples_needed() {
                State::Cold { samples }
            } else {
                self.keep(function, builder)
            };
        }
        Some(CodePosition { code: CodeId(entry), offset: (address - addresses.start) as u32 })
    }

    /// Gives the samples of finished runs their positions in the code that was kept.
    pub(super) fn settle(&self, runs: &mut [Run]) {
        let settled = |position: CodePosition| match self.sampled[position.code.index()] {
            State::Kept(code) => Some(CodePosition { code, ..position }),
            State::Cold { .. } | State::Unreadable => None,
        };
        let profiles = runs.iter_mut().flat_map(|run| &mut run.profiles);
        for profile in profiles.filter(|profile| profile.samples.have_positions()) {
            let samples = profile.samples.iter();
            profile.samples = samples
                .map(|sample| Sample { position: sample.position.and_then(settled), ..sample })
                .collect();
        }
        if let Some(run) = runs.first_mut() {
            self.add_notes(run);
        }
    }

    fn add_notes(&self, run: &mut Run) {
        if !self.reasons.is_empty() {
            run.warn(format!("No machine code for {}.", first_few(&self.reasons)));
        } else if self.kept_bytes == 0 {
            run.warn("No machine code was kept: no sample fell in a known function of a program.");
        }
        if self.sampled.iter().any(|state| matches!(state, State::Cold { .. })) {
            run.inform(format!(
                "Functions with fewer than {} samples may have no machine code.",
                self.samples_needed()
            ));
        }
    }

    fn samples_needed(&self) -> u64 {
        2u64.saturating_pow((self.kept_bytes / BYTES_PER_DOUBLING) as u32)
    }

    fn keep(&mut self, function: &mut impl SampledFunction, builder: &SharedBuilder) -> State {
        match describe(function, builder) {
            Ok(code) => {
                // One large function must not shut out the others.
                self.kept_bytes += code.bytes.len().min(BYTES_PER_DOUBLING / 4);
                State::Kept(builder.lock().code(code))
            }
            Err(reason) => {
                self.reasons.insert(reason);
                State::Unreadable
            }
        }
    }
}

/// The function's code, with the source and the target of each instruction.
fn describe(function: &mut impl SampledFunction, builder: &SharedBuilder) -> Result<Code, String> {
    let (address, (instruction_set, bytes)) = (function.addresses().start, function.read()?);
    let (mut origins, mut targets) = (Vec::<CodeOrigin>::new(), Vec::new());
    for instruction in decode(instruction_set, address, &bytes, &[]) {
        let offset = (instruction.address - address) as u32;
        let frames = function.frames_at(instruction.address);
        let stack = builder.lock().stack(frames);
        if origins.last().is_none_or(|last| last.stack != stack) {
            origins.push(CodeOrigin { offset, stack });
        }
        let stays_inside =
            instruction.jump_target().is_some_and(|to| function.addresses().contains(&to));
        if let Some(reference) = instruction.reference.filter(|_| !stays_inside)
            && let Some(name) = function.name_of(reference)
        {
            let name = intern(&mut builder.lock(), &name);
            targets.push(CodeTarget { offset, name });
        }
    }
    Ok(Code { instruction_set, address, bytes, origins, targets })
}
