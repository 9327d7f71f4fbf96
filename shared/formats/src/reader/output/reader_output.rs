//! Where a reader puts what it reads.

use std::any::Any;
use std::borrow::Cow;

use hashbrown::HashMap;
use perfolio_bundle::{
    Builder, Frame, FrameId, FrameKind, Invalid, MAX_NAME_BYTES, MAX_STACK_DEPTH, Run, RunInfo,
    StackId, StrId,
};
use perfolio_demangle::readable_subject;

use crate::error::Result;
use crate::input::Line;

/// Gets a line of a log that the reader had no use for, and may warn of it in the run.
type UnusedLineCheck<'a> = dyn FnMut(Line<'_>, &mut Run) + 'a;

/// The runs that a reader makes of one file, and the tables that hold their names and stacks.
///
/// Names and stacks from the file go through the methods here, not straight to `builder`. They
/// check the bundle's limits at once, while an error can still name the place in the file.
pub(crate) struct ReaderOutput<'a> {
    /// The tables of strings, frames and stacks, which all the files of an import share.
    pub(crate) builder: &'a mut Builder,
    /// The run being filled.
    pub(crate) run: Run,
    /// The runs that the file had before that one.
    earlier: Vec<Run>,
    kept_for_join: Option<Box<dyn Any + Send>>,
    check_unused_line: &'a mut UnusedLineCheck<'a>,
    /// The depth of the stacks made by [`ReaderOutput::push`], by id.
    depths: Vec<u32>,
    /// The answers of [`ReaderOutput::readable_subject`], since demangling is slow.
    readable_subjects: HashMap<StrId, StrId>,
}

impl<'a> ReaderOutput<'a> {
    pub(crate) fn new(
        builder: &'a mut Builder,
        label: &str,
        origin: &str,
        check_unused_line: &'a mut UnusedLineCheck<'a>,
    ) -> Self {
        Self {
            builder,
            run: blank_run(label, origin),
            earlier: Vec::new(),
            kept_for_join: None,
            check_unused_line,
            depths: Vec::new(),
            readable_subjects: HashMap::new(),
        }
    }

    /// Keeps data that has no place in a run, but that a join with another file will need. It goes
    /// with the file's last run, and the join asks for it by its type.
    pub(crate) fn keep_for_join(&mut self, data: impl Any + Send) {
        self.kept_for_join = Some(Box::new(data));
    }

    /// Dates the run by an instant of the file, in nanoseconds since 1970, and returns that instant
    /// on the run's clock. A run's start is stored in milliseconds. It is put on the whole
    /// millisecond before, so that the start and a span's time add up to the exact time of day.
    pub(crate) fn start_at(&mut self, unix_ns: u64) -> u64 {
        self.run.info.started_unix_ms = Some(unix_ns / 1_000_000);
        unix_ns % 1_000_000
    }

    /// Reports a line of a log that is not in the reader's format, since it may be in another.
    pub(crate) fn report_unused_line(&mut self, line: Line<'_>) {
        (self.check_unused_line)(line, &mut self.run);
    }

    /// Ends the run and begins another, for a file that holds several.
    pub(crate) fn next_run(&mut self) {
        let next = blank_run(&self.run.info.label, &self.run.info.origin);
        self.earlier.push(std::mem::replace(&mut self.run, next));
    }

    /// Returns the file's runs, and what was kept for a join. Several runs are numbered as repeats,
    /// unless their commands differ.
    pub(crate) fn finish(self) -> (Vec<Run>, Option<Box<dyn Any + Send>>) {
        let mut runs = self.earlier;
        runs.push(self.run);
        let count = runs.len();
        if runs.iter().any(|run| run.info.command != runs[0].info.command) {
            runs[0].warn(format!(
                "The file holds {count} runs, not all of one command. Choose one, or they add up."
            ));
        } else if count > 1 {
            for (repeat, run) in (0..).zip(&mut runs) {
                run.info.repeat = Some(repeat);
            }
        }
        (runs, self.kept_for_join)
    }

    /// The stack of `frame` called from `caller`, which must have come from this method too, or
    /// be empty. A stack that is too deep is an error.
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

    /// Like [`ReaderOutput::push`] for a frame known by name and kind alone.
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

    /// Like [`ReaderOutput::string`], but empty text gives `None`.
    pub(crate) fn optional(&mut self, text: &str) -> Result<Option<StrId>> {
        (!text.is_empty()).then(|| self.string(text)).transpose()
    }

    /// The id of a name in the bundle's table of strings. A name that is too long is an error.
    pub(crate) fn string(&mut self, text: &str) -> Result<StrId> {
        if text.len() > MAX_NAME_BYTES {
            return Err(Invalid::NameTooLong(text.len()).into());
        }
        Ok(self.builder.string(text))
    }

    /// A subject with its name demangled or its path normalised.
    pub(super) fn readable_subject(&mut self, subject: StrId) -> StrId {
        *self.readable_subjects.entry(subject).or_insert_with(|| {
            match readable_subject(self.builder.tables().string(subject)) {
                Cow::Owned(text) if text.len() <= MAX_NAME_BYTES => self.builder.string(&text),
                _ => subject,
            }
        })
    }

    /// The id of a frame that is known by name and kind alone.
    pub(crate) fn frame(&mut self, name: &str, kind: FrameKind) -> Result<FrameId> {
        let name = self.string(name)?;
        Ok(self.builder.frame(Frame::new(name, kind)))
    }
}

fn blank_run(label: &str, origin: &str) -> Run {
    let info = RunInfo { label: label.into(), origin: origin.into(), ..RunInfo::default() };
    Run { info, ..Run::default() }
}
