//! Interning while a bundle is being made.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use crate::tables::StackNode;
use crate::{
    Bundle, Code, CodeId, Frame, FrameId, FrameKind, Invalid, Run, SourceFile, StackId, StrId,
    Tables,
};

/// Interns strings, frames and stacks. Each of them costs at most one hash lookup.
#[derive(Clone, Debug, Default)]
pub struct Builder {
    tables: Tables,
    sources: Vec<SourceFile>,
    hasher: DefaultHashBuilder,
    strings: HashTable<StrId>,
    frames: HashMap<Frame, FrameId>,
    /// By stack. Most stacks have one callee, which then needs no entry in `stacks`.
    first_callees: Vec<StackId>,
    stacks: HashMap<StackNode, StackId>,
    codes: HashTable<CodeId>,
}

impl Builder {
    /// A builder that holds nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// What has been interned so far.
    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    /// Interns a string.
    #[inline]
    pub fn string(&mut self, text: &str) -> StrId {
        let Self { tables, hasher, strings, .. } = self;
        let hash = hasher.hash_one(text);
        if let Some(id) = strings.find(hash, |id| tables.string(*id) == text) {
            return *id;
        }
        let id = tables.push_string(text);
        strings.insert_unique(hash, id, |id| hasher.hash_one(tables.string(*id)));
        id
    }

    /// Interns a frame.
    #[inline]
    pub fn frame(&mut self, frame: Frame) -> FrameId {
        *self.frames.entry(frame).or_insert_with(|| {
            self.tables.frames.push(frame);
            FrameId(self.tables.frames.len() as u32 - 1)
        })
    }

    /// Interns a frame known by name and kind alone.
    pub fn named_frame(&mut self, name: &str, kind: FrameKind) -> FrameId {
        let name = self.string(name);
        self.frame(Frame::new(name, kind))
    }

    /// Interns the stack in which `parent` calls `frame`.
    #[inline]
    pub fn push(&mut self, parent: StackId, frame: FrameId) -> StackId {
        let (node, new) =
            (StackNode { parent, frame }, StackId(self.tables.nodes.len() as u32 + 1));
        if self.first_callees.len() <= parent.index() {
            self.first_callees.resize(parent.index() + 1, StackId::EMPTY);
        }
        let first = &mut self.first_callees[parent.index()];
        let stack = match self.tables.split(*first) {
            None => {
                *first = new;
                new
            }
            Some((_, known)) if known == frame => *first,
            Some(_) => *self.stacks.entry(node).or_insert(new),
        };
        if stack == new {
            self.tables.nodes.push(node);
        }
        stack
    }

    /// Interns a stack from its frames, outermost first.
    pub fn stack(&mut self, frames: impl IntoIterator<Item = FrameId>) -> StackId {
        frames.into_iter().fold(StackId::EMPTY, |parent, frame| self.push(parent, frame))
    }

    /// Interns a stack from function names of one kind, outermost first.
    pub fn named_stack<'a>(
        &mut self,
        names: impl IntoIterator<Item = &'a str>,
        kind: FrameKind,
    ) -> StackId {
        names.into_iter().fold(StackId::EMPTY, |parent, name| {
            let frame = self.named_frame(name, kind);
            self.push(parent, frame)
        })
    }

    /// Interns machine code, so that two recordings of one binary add up instruction by instruction.
    pub fn code(&mut self, code: Code) -> CodeId {
        let Self { tables, hasher, codes, .. } = self;
        let hash = hasher.hash_one(&code);
        if let Some(id) = codes.find(hash, |id| *tables.code(*id) == code) {
            return *id;
        }
        let id = CodeId(tables.codes.len() as u32);
        tables.codes.push(code);
        codes.insert_unique(hash, id, |id| hasher.hash_one(tables.code(*id)));
        id
    }

    /// Embeds a source file, unless one with this path is there already.
    pub fn source(&mut self, path: &str, text: impl Into<String>) {
        let path = self.string(path);
        if self.sources.iter().all(|source| source.path != path) {
            self.sources.push(SourceFile { path, text: text.into() });
        }
    }

    /// Checks the runs against the limits and makes the bundle.
    pub fn finish(self, runs: Vec<Run>) -> Result<Bundle, Invalid> {
        Bundle::new(self.tables, runs, self.sources)
    }

    /// Like [`Builder::finish`] on a copy of the tables, so that building can go on.
    pub fn snapshot(&self, runs: Vec<Run>) -> Result<Bundle, Invalid> {
        Bundle::new(self.tables.clone(), runs, self.sources.clone())
    }
}
