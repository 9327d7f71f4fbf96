//! The sections that all runs share: strings, frames, stacks and source text.

use super::shapes;
use crate::file::codec::{Codec, Decoder, Encoder, UncheckedBundle};
use crate::file::shape::{List, Shape};
use crate::tables::StackNode;
use crate::{
    Bundle, Error, Frame, FrameId, FrameKind, SourceFile, StackId, StrId, Tables, assert_fields,
};

// The next three sections hold all of the tables but the machine code, which is in `code.rs`.
assert_fields! { Tables { text, text_ends, frames, nodes, codes } }

pub(super) const STRINGS: Codec = Codec {
    tag: *b"STRS",
    write: |bundle, out| out.value(&bundle.tables().strings().collect::<Vec<_>>()),
    read: |input, bundle| {
        (bundle.tables.text, bundle.tables.text_ends) = input.joined_strings()?;
        Ok(())
    },
};

pub(super) const FRAMES: Codec = Codec {
    tag: *b"FRMS",
    write: |bundle, out| out.value(&List::<shapes::Frame>::of(bundle.tables().frames())),
    read: |mut input, bundle| {
        bundle.tables.frames = input.list::<shapes::Frame>()?;
        Ok(())
    },
};

pub(super) const STACKS: Codec = Codec { tag: *b"STKS", write: write_stacks, read: read_stacks };

pub(super) const SOURCES: Codec = Codec {
    tag: *b"SRCS",
    write: |bundle, out| match bundle.sources() {
        [] => Ok(()),
        sources => out.value(&List::<shapes::SourceFile>::of(sources)),
    },
    read: |mut input, bundle| {
        bundle.sources = input.list::<shapes::SourceFile>()?;
        Ok(())
    },
};

/// A stack's parent is usually the stack just before it, so its distance packs better than its id.
fn write_stacks(bundle: &Bundle, out: Encoder) -> Result<(), Error> {
    let nodes = &bundle.tables().nodes;
    let mut parent_distances = Vec::with_capacity(nodes.len());
    let mut frames = Vec::with_capacity(nodes.len());
    for (id, StackNode { parent, frame }) in (1u32..).zip(nodes) {
        parent_distances.push(id - parent.0);
        frames.push(frame.0);
    }
    out.value(&shapes::Stacks { parent_distances, frames })
}

fn read_stacks(mut input: Decoder, bundle: &mut UncheckedBundle) -> Result<(), Error> {
    let shapes::Stacks { parent_distances, frames } = input.value()?;
    if parent_distances.len() != frames.len() {
        return Err(input.damaged("its two columns differ in length"));
    }
    // A large bundle has millions of stacks, so the content is freed before they are made.
    drop(input);
    let nodes =
        parent_distances.into_iter().zip(frames).zip(1u32..).map(|((distance, frame), id)| {
            // A distance past the root wraps to a parent that validation refuses.
            StackNode { parent: StackId(id.wrapping_sub(distance)), frame: FrameId(frame) }
        });
    bundle.tables.nodes = nodes.collect();
    Ok(())
}

impl Shape<'_> for shapes::Frame {
    type Model = Frame;

    fn from_model(model: &Frame) -> Self {
        // `defined_in` has a section of its own.
        let Frame { name, module, defined_in: _, file, line, ref kind, inlined, partial: _ } =
            *model;
        Self {
            name: name.0,
            module: module.map(|id| id.0),
            file: file.map(|id| id.0),
            line,
            kind: Shape::from_model(kind),
            inlined,
        }
    }

    fn into_model(self) -> Frame {
        let Self { name, module, file, line, kind, inlined } = self;
        Frame {
            name: StrId(name),
            module: module.map(StrId),
            defined_in: None,
            file: file.map(StrId),
            line,
            kind: kind.into_model(),
            inlined,
            partial: crate::Partial::NONE,
        }
    }
}

impl Shape<'_> for shapes::FrameKind {
    type Model = FrameKind;

    fn from_model(model: &FrameKind) -> Self {
        match *model {
            FrameKind::Native => Self::Native,
            FrameKind::Kernel => Self::Kernel,
            FrameKind::Jit => Self::Jit,
            FrameKind::Guest => Self::Guest,
            FrameKind::Op => Self::Op,
            FrameKind::Pass => Self::Pass,
            FrameKind::Marker => Self::Marker,
        }
    }

    fn into_model(self) -> FrameKind {
        match self {
            Self::Native => FrameKind::Native,
            Self::Kernel => FrameKind::Kernel,
            Self::Jit => FrameKind::Jit,
            Self::Guest => FrameKind::Guest,
            Self::Op => FrameKind::Op,
            Self::Pass => FrameKind::Pass,
            Self::Marker => FrameKind::Marker,
        }
    }
}

impl<'a> Shape<'a> for shapes::SourceFile<'a> {
    type Model = SourceFile;

    fn from_model(model: &'a SourceFile) -> Self {
        let SourceFile { path, ref text } = *model;
        Self { path: path.0, text }
    }

    fn into_model(self) -> SourceFile {
        let Self { path, text } = self;
        SourceFile { path: StrId(path), text: text.to_owned() }
    }
}
