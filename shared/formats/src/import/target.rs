//! Where a reader puts what it reads.

use perfolio_bundle::{
    Builder, Frame, FrameId, FrameKind, Invalid, MAX_NAME_BYTES, MAX_STACK_DEPTH, Run, RunInfo,
    StackId, StrId,
};

use crate::error::Result;
use crate::readers::noir;

pub(crate) struct Target<'a> {
    pub(crate) builder: &'a mut Builder,
    pub(crate) run: Run,
    /// What is still to be joined with another file.
    pub(crate) noir: Option<noir::Part>,
    earlier: Vec<Run>,
    /// The depth of the stacks made by [`Target::push`], by id.
    depths: Vec<u32>,
}

impl<'a> Target<'a> {
    pub(super) fn new(builder: &'a mut Builder, label: &str, origin: &str) -> Self {
        let run = blank_run(label, origin);
        Self { builder, run, noir: None, earlier: Vec::new(), depths: Vec::new() }
    }

    /// Ends the run and begins another, for a file that holds several.
    pub(crate) fn next_run(&mut self) {
        let next = blank_run(&self.run.info.label, &self.run.info.origin);
        self.earlier.push(std::mem::replace(&mut self.run, next));
    }

    /// The runs of one file are repeats, unless their commands differ.
    pub(super) fn into_runs(self) -> Vec<Run> {
        let mut runs = self.earlier;
        runs.push(self.run);
        let count = runs.len();
        if runs.iter().any(|run| run.info.command != runs[0].info.command) {
            runs[0].warn(format!(
                "The file holds {count} runs, not all of one command. Choose one, or they add up."
            ));
        } else if count > 1 {
            (0..).zip(&mut runs).for_each(|(repeat, run)| run.info.repeat = Some(repeat));
        }
        runs
    }

    /// Interns a call from a stack that was made here too, unless that is past the limit.
    pub(crate) fn push(&mut self, caller: StackId, frame: FrameId) -> Result<StackId> {
        let depth = self.depths.get(caller.index()).map_or(1, |depth| depth + 1);
        if depth as usize > MAX_STACK_DEPTH {
            return Err(Invalid::StackTooDeep.into());
        }
        let stack = self.builder.push(caller, frame);
        if self.depths.len() <= stack.index() {
            self.depths.resize(stack.index() + 1, 0);
        }
        self.depths[stack.index()] = depth;
        Ok(stack)
    }

    /// Like [`Target::push`] for a frame known by name and kind alone.
    pub(crate) fn push_named(
        &mut self,
        caller: StackId,
        name: &str,
        kind: FrameKind,
    ) -> Result<StackId> {
        let frame = self.frame(name, kind)?;
        self.push(caller, frame)
    }

    /// The stack itself, or a marker in place of an empty one, so that its weight is seen.
    pub(crate) fn visible(&mut self, stack: StackId) -> Result<StackId> {
        match stack {
            StackId::EMPTY => self.push_named(stack, "[no stack]", FrameKind::Marker),
            _ => Ok(stack),
        }
    }

    /// Interns a name where there is one.
    pub(crate) fn optional(&mut self, text: &str) -> Result<Option<StrId>> {
        (!text.is_empty()).then(|| self.string(text)).transpose()
    }

    /// Interns a name, unless it is past the limit.
    pub(crate) fn string(&mut self, text: &str) -> Result<StrId> {
        if text.len() > MAX_NAME_BYTES {
            return Err(Invalid::NameTooLong(text.len()).into());
        }
        Ok(self.builder.string(text))
    }

    pub(crate) fn frame(&mut self, name: &str, kind: FrameKind) -> Result<FrameId> {
        let name = self.string(name)?;
        Ok(self.builder.frame(Frame::new(name, kind)))
    }
}

fn blank_run(label: &str, origin: &str) -> Run {
    let info = RunInfo { label: label.into(), origin: origin.into(), ..RunInfo::default() };
    Run { info, ..Run::default() }
}
