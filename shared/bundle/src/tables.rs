//! The interned strings, frames, stacks and machine code that all runs of a bundle share.

use serde::{Deserialize, Serialize};

use crate::{Code, CodeId, FrameId, Partial, StackId, StrId};

/// What a frame stands for.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum FrameKind {
    /// Ordinary code, or code of which nothing more is known.
    #[default]
    Native,
    /// Kernel code.
    Kernel,
    /// Code compiled at run time.
    Jit,
    /// A frame of the program that a virtual machine or circuit runs.
    Guest,
    /// An operation of a virtual machine or circuit; always a leaf.
    Op,
    /// A timed pass.
    Pass,
    /// No code at all: a marker such as `[cut stack]`, `[sleeping]` or `[other]`.
    Marker,
}

/// One place in a function. Its module and files tell functions of one name apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// The function's readable name.
    pub name: StrId,
    /// The path or name of its binary, library or script.
    pub module: Option<StrId>,
    /// The path of the source file that defines the function, where that is known for certain.
    pub defined_in: Option<StrId>,
    /// The path of the source file being run. An `#include` in a function's body makes it differ.
    pub file: Option<StrId>,
    /// The line being run, from 1.
    pub line: Option<u32>,
    /// What it stands for.
    pub kind: FrameKind,
    /// Whether the compiler inlined it into its caller.
    pub inlined: bool,
    /// In a copy that was cut to fit a link, which of its sums are too small.
    pub partial: Partial,
}

impl Frame {
    /// A frame known by name and kind alone.
    pub fn new(name: StrId, kind: FrameKind) -> Self {
        Self {
            name,
            module: None,
            defined_in: None,
            file: None,
            line: None,
            kind,
            inlined: false,
            partial: Partial::NONE,
        }
    }
}

/// One stack: its innermost frame, called from the stack `parent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StackNode {
    pub(crate) parent: StackId,
    pub(crate) frame: FrameId,
}

/// Strings, frames, stacks and machine code. Looking up an id from other tables may panic.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tables {
    /// All strings, one after the other. String `n` ends at `text_ends[n]`.
    pub(crate) text: String,
    pub(crate) text_ends: Vec<usize>,
    pub(crate) frames: Vec<Frame>,
    /// Stack `n` is `nodes[n - 1]`: the empty stack has no node.
    pub(crate) nodes: Vec<StackNode>,
    pub(crate) codes: Vec<Code>,
}

impl Tables {
    /// The text of a string.
    #[inline]
    pub fn string(&self, id: StrId) -> &str {
        let start = id.index().checked_sub(1).map_or(0, |previous| self.text_ends[previous]);
        &self.text[start..self.text_ends[id.index()]]
    }

    /// All strings, in the order of their ids.
    pub fn strings(&self) -> impl Iterator<Item = &str> {
        (0..self.string_count() as u32).map(|id| self.string(StrId(id)))
    }

    /// How many strings there are.
    pub fn string_count(&self) -> usize {
        self.text_ends.len()
    }

    /// One frame.
    #[inline]
    pub fn frame(&self, id: FrameId) -> &Frame {
        &self.frames[id.index()]
    }

    /// All frames, in the order of their ids.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// The function name of a frame.
    #[inline]
    pub fn frame_name(&self, id: FrameId) -> &str {
        self.string(self.frame(id).name)
    }

    /// How many stacks there are, the empty one included.
    pub fn stack_count(&self) -> usize {
        self.nodes.len() + 1
    }

    /// A stack's callers and its innermost frame; `None` for the empty stack.
    #[inline]
    pub fn split(&self, stack: StackId) -> Option<(StackId, FrameId)> {
        let node = self.nodes[stack.index().checked_sub(1)?];
        Some((node.parent, node.frame))
    }

    /// Every stack but the empty one with its callers and its innermost frame, parents first.
    pub fn stacks(&self) -> impl DoubleEndedIterator<Item = (StackId, StackId, FrameId)> + '_ {
        let nodes = self.nodes.iter().enumerate();
        nodes.map(|(at, node)| (StackId(at as u32 + 1), node.parent, node.frame))
    }

    /// A stack's frames, innermost first.
    pub fn walk(&self, mut stack: StackId) -> impl Iterator<Item = FrameId> + '_ {
        std::iter::from_fn(move || {
            let (parent, frame) = self.split(stack)?;
            stack = parent;
            Some(frame)
        })
    }

    /// A stack's function names, outermost first.
    pub fn names(&self, stack: StackId) -> Vec<&str> {
        let mut names: Vec<&str> = self.walk(stack).map(|frame| self.frame_name(frame)).collect();
        names.reverse();
        names
    }

    /// The machine code of one function.
    pub fn code(&self, id: CodeId) -> &Code {
        &self.codes[id.index()]
    }

    /// All machine code, in the order of its ids.
    pub fn codes(&self) -> &[Code] {
        &self.codes
    }

    pub(crate) fn push_string(&mut self, text: &str) -> StrId {
        push_text(&mut self.text, text);
        self.text_ends.push(self.text.len());
        StrId(self.text_ends.len() as u32 - 1)
    }
}

/// Appends to a text that may reach a gigabyte, for which doubling its room would ask too much.
pub fn push_text(all: &mut String, text: &str) {
    if all.len() > 64 << 20 && all.capacity() - all.len() < text.len() {
        all.reserve_exact(text.len() + all.len() / 8);
    }
    all.push_str(text);
}
