//! The sections of machine code and of the instruction of each sample. **Their shapes are frozen.**

use serde::{Deserialize, Serialize};

use super::shapes;
use crate::file::codec::{Codec, Decoder, Encoder, UncheckedBundle};
use crate::file::shape::{List, Shape};
use crate::profile::Positions;
use crate::{Bundle, Code, CodeOrigin, CodeTarget, Error, InstructionSet, Run, StackId, StrId};

pub(super) const CODE: Codec = Codec {
    tag: *b"CODE",
    write: |bundle, out| match bundle.tables().codes() {
        [] => Ok(()),
        codes => out.value(&List::<StoredCode>::of(codes)),
    },
    read: |mut input, bundle| {
        bundle.tables.codes = input.list::<StoredCode>()?;
        Ok(())
    },
};

pub(super) const POSITIONS: Codec =
    Codec { tag: *b"ADDR", write: write_positions, read: read_positions };

#[derive(Serialize, Deserialize)]
struct StoredCode<'a> {
    instruction_set: StoredInstructionSet,
    address: u64,
    bytes: &'a [u8],
    /// Each is its distance in bytes from the one before, and a stack.
    origins: Vec<(u32, u32)>,
    /// Each is its distance in bytes from the one before, and a string.
    targets: Vec<(u32, u32)>,
}

#[derive(Serialize, Deserialize)]
enum StoredInstructionSet {
    X86_64,
    Aarch64,
}

#[derive(Serialize, Deserialize)]
struct StoredPositions<'a> {
    #[serde(borrow)]
    code: shapes::Column<'a, true>,
    #[serde(borrow)]
    offset: shapes::Column<'a, false>,
}

/// For each run, for each of its profiles.
type AllPositions<'a> = Vec<Vec<Option<StoredPositions<'a>>>>;

fn write_positions(bundle: &Bundle, out: Encoder) -> Result<(), Error> {
    let all: AllPositions = bundle.runs().iter().map(positions_of).collect();
    if all.iter().flatten().all(Option::is_none) { Ok(()) } else { out.value(&all) }
}

fn positions_of(run: &Run) -> Vec<Option<StoredPositions<'_>>> {
    let columns = run.profiles.iter().map(|profile| profile.samples.positions.as_ref());
    columns.map(|positions| positions.map(Shape::from_model)).collect()
}

fn read_positions(mut input: Decoder, bundle: &mut UncheckedBundle) -> Result<(), Error> {
    let all: AllPositions = input.value()?;
    if !all.iter().map(Vec::len).eq(bundle.runs.iter().map(|run| run.profiles.len())) {
        return Err(input.damaged("it does not have one entry for each profile of each run"));
    }
    let profiles = bundle.runs.iter_mut().flat_map(|run| &mut run.profiles);
    for (profile, positions) in profiles.zip(all.into_iter().flatten()) {
        profile.samples.positions = positions.map(Shape::into_model);
    }
    Ok(())
}

impl<'a> Shape<'a> for StoredPositions<'a> {
    type Model = Positions;

    fn from_model(model: &'a Positions) -> Self {
        let Positions { code, offset } = model;
        Self { code: Shape::from_model(code), offset: Shape::from_model(offset) }
    }

    fn into_model(self) -> Positions {
        let Self { code, offset } = self;
        Positions { code: code.into_model(), offset: offset.into_model() }
    }
}

impl<'a> Shape<'a> for StoredCode<'a> {
    type Model = Code;

    fn from_model(model: &'a Code) -> Self {
        let Code { instruction_set, address, ref bytes, ref origins, ref targets } = *model;
        Self {
            instruction_set: match instruction_set {
                InstructionSet::X86_64 => StoredInstructionSet::X86_64,
                InstructionSet::Aarch64 => StoredInstructionSet::Aarch64,
            },
            address,
            bytes,
            origins: to_distances(origins.iter().map(|origin| (origin.offset, origin.stack.0))),
            targets: to_distances(targets.iter().map(|target| (target.offset, target.name.0))),
        }
    }

    fn into_model(self) -> Code {
        let Self { instruction_set, address, bytes, origins, targets } = self;
        let origin = |(offset, stack)| CodeOrigin { offset, stack: StackId(stack) };
        let target = |(offset, name)| CodeTarget { offset, name: StrId(name) };
        Code {
            instruction_set: match instruction_set {
                StoredInstructionSet::X86_64 => InstructionSet::X86_64,
                StoredInstructionSet::Aarch64 => InstructionSet::Aarch64,
            },
            address,
            bytes: bytes.to_vec(),
            origins: to_offsets(origins).map(origin).collect(),
            targets: to_offsets(targets).map(target).collect(),
        }
    }
}

/// Small distances pack better than ascending offsets.
fn to_distances(rows: impl Iterator<Item = (u32, u32)>) -> Vec<(u32, u32)> {
    let mut last = 0;
    rows.map(|(offset, id)| (offset - std::mem::replace(&mut last, offset), id)).collect()
}

/// A sum that overflows becomes an offset that validation refuses.
fn to_offsets(rows: Vec<(u32, u32)>) -> impl Iterator<Item = (u32, u32)> {
    let mut offset = 0u32;
    rows.into_iter().map(move |(distance, id)| {
        offset = offset.saturating_add(distance);
        (offset, id)
    })
}
