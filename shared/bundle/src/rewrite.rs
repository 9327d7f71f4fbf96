//! Copying runs from one set of tables into another.

use std::borrow::Cow;

use crate::{Builder, Frame, FrameId, Run, Sample, Span, StackId, StrId, Tables};

type TextEdit<'a> = &'a dyn Fn(&str) -> Cow<'_, str>;
type FrameEdit<'a> = Box<dyn FnMut(&Frame, &mut Builder) -> Frame + 'a>;

/// Copies only what is asked for, so unused strings, frames and stacks stay behind.
pub struct Rewriter<'a> {
    from: &'a Tables,
    to: &'a mut Builder,
    edit_text: Option<TextEdit<'a>>,
    edit: Option<FrameEdit<'a>>,
    frames: Vec<Option<FrameId>>,
    stacks: Vec<Option<StackId>>,
    pending: Vec<(StackId, FrameId)>,
}

impl<'a> Rewriter<'a> {
    /// A rewriter that copies frames unchanged.
    pub fn new(from: &'a Tables, to: &'a mut Builder) -> Self {
        let mut stacks = vec![None; from.stack_count()];
        stacks[StackId::EMPTY.index()] = Some(StackId::EMPTY);
        Self {
            from,
            to,
            edit_text: None,
            edit: None,
            frames: vec![None; from.frames().len()],
            stacks,
            pending: Vec::new(),
        }
    }

    /// Passes each interned string that it copies through `edit`.
    #[must_use]
    pub fn editing_text(mut self, edit: TextEdit<'a>) -> Self {
        self.edit_text = Some(edit);
        self
    }

    /// Makes each frame with `edit`, which gets the old frame and interns the new one's strings.
    #[must_use]
    pub fn editing_frames(mut self, edit: impl FnMut(&Frame, &mut Builder) -> Frame + 'a) -> Self {
        self.edit = Some(Box::new(edit));
        self
    }

    /// The builder being written to.
    pub fn builder(&mut self) -> &mut Builder {
        self.to
    }

    /// Copies a string.
    pub fn string(&mut self, id: StrId) -> StrId {
        let text = self.from.string(id);
        self.to.string(&self.edit_text.map_or(text.into(), |edit| edit(text)))
    }

    /// Copies a frame.
    pub fn frame(&mut self, id: FrameId) -> FrameId {
        if let Some(known) = self.frames[id.index()] {
            return known;
        }
        let old = self.from.frame(id);
        let new = match &mut self.edit {
            Some(edit) => edit(old, self.to),
            None => Frame {
                name: self.string(old.name),
                module: old.module.map(|module| self.string(module)),
                file: old.file.map(|file| self.string(file)),
                ..*old
            },
        };
        *self.frames[id.index()].insert(self.to.frame(new))
    }

    /// Copies a stack.
    pub fn stack(&mut self, id: StackId) -> StackId {
        let mut at = id;
        while let (None, Some((parent, frame))) = (self.stacks[at.index()], self.from.split(at)) {
            self.pending.push((at, frame));
            at = parent;
        }
        let mut new = self.stacks[at.index()].unwrap_or(StackId::EMPTY);
        while let Some((old, frame)) = self.pending.pop() {
            let frame = self.frame(frame);
            new = self.to.push(new, frame);
            self.stacks[old.index()] = Some(new);
        }
        new
    }

    /// Copies a run.
    pub fn run(&mut self, old: &Run) -> Run {
        let mut run = old.clone();
        for profile in &mut run.profiles {
            let copy = |sample: Sample| Sample {
                stack: self.stack(sample.stack),
                pass: sample.pass.map(|pass| self.stack(pass)),
                ..sample
            };
            profile.samples = profile.samples.iter().map(copy).collect();
        }
        for pass in &mut run.passes {
            pass.path = self.stack(pass.path);
            for instance in &mut pass.slowest {
                instance.subject = instance.subject.map(|subject| self.string(subject));
            }
        }
        let copy = |span: Span| Span {
            path: self.stack(span.path),
            subject: span.subject.map(|subject| self.string(subject)),
            ..span
        };
        run.spans = old.spans.iter().map(copy).collect();
        run.spans.dropped = old.spans.dropped;
        for row in &mut run.ops {
            row.procedure = row.procedure.map(|procedure| self.string(procedure));
            row.op = self.string(row.op);
        }
        for callsite in &mut run.callsites {
            callsite.caller = self.string(callsite.caller);
        }
        run
    }
}
