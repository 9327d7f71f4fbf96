//! The sections that say what ran: runs, their threads and their notes.

use std::borrow::Cow;

use super::shapes;
use crate::file::codec::Codec;
use crate::file::shape::{List, Shape};
use crate::{Exit, Host, Note, Run, RunInfo, Severity, Thread, Usage};

pub(super) const RUNS: Codec = Codec {
    tag: *b"RUNS",
    write: |bundle, out| out.value(&List::<shapes::RunInfo>::of(bundle.runs())),
    read: |mut input, bundle| {
        bundle.runs = input.list::<shapes::RunInfo>()?;
        Ok(())
    },
};

pub(super) const THREADS: Codec = Codec {
    tag: *b"THRD",
    write: |bundle, out| out.per_run::<List<shapes::Thread>>(bundle, |run| &run.threads),
    read: |mut input, bundle| input.per_run::<List<shapes::Thread>>(bundle, |run| &mut run.threads),
};

pub(super) const NOTES: Codec = Codec {
    tag: *b"NOTE",
    write: |bundle, out| out.per_run::<List<shapes::Note>>(bundle, |run| &run.notes),
    read: |mut input, bundle| input.per_run::<List<shapes::Note>>(bundle, |run| &mut run.notes),
};

/// Its model is the whole run, so that the reader's budget is charged a run's whole size.
impl<'a> Shape<'a> for shapes::RunInfo<'a> {
    type Model = Run;

    fn from_model(model: &'a Run) -> Self {
        let Run {
            info,
            threads: _,   // THRD
            profiles: _,  // PROF
            passes: _,    // PASS
            spans: _,     // SPAN
            ops: _,       // OPCT
            callsites: _, // CALL
            metrics: _,   // METR
            counters: _,  // CNTR
            memory: _,    // MEMO
            wall: _,      // PROC
            notes: _,     // NOTE
            folding: _,   // FOLD
        } = model;
        let RunInfo {
            ref label,
            ref origin,
            ref command,
            ref host,
            started_unix_ms,
            duration_ns,
            ref exit,
            ref usage,
            repeat,
            abridged,
            labels: _,  // LABL
            pairing: _, // PAIR
        } = *info;
        Self {
            label,
            origin,
            command: Cow::Borrowed(command),
            host: Shape::from_model(host),
            started_unix_ms,
            duration_ns,
            exit: exit.as_ref().map(Shape::from_model),
            usage: usage.as_ref().map(Shape::from_model),
            repeat,
            abridged,
        }
    }

    fn into_model(self) -> Run {
        let Self {
            label,
            origin,
            command,
            host,
            started_unix_ms,
            duration_ns,
            exit,
            usage,
            repeat,
            abridged,
        } = self;
        let info = RunInfo {
            label: label.to_owned(),
            origin: origin.to_owned(),
            command: command.into_owned(),
            host: host.into_model(),
            started_unix_ms,
            duration_ns,
            exit: exit.map(Shape::into_model),
            usage: usage.map(Shape::into_model),
            repeat,
            abridged,
            labels: Vec::new(),
            pairing: None,
        };
        // The other sections fill in the rest.
        Run { info, ..Run::default() }
    }
}

impl<'a> Shape<'a> for shapes::Host<'a> {
    type Model = Host;

    fn from_model(model: &'a Host) -> Self {
        let Host { ref name, ref kernel, ref architecture, ref processor, ref cpus } = *model;
        Self {
            name: name.as_deref(),
            kernel: kernel.as_deref(),
            architecture: architecture.as_deref(),
            processor: processor.as_deref(),
            cpus: Cow::Borrowed(cpus),
        }
    }

    fn into_model(self) -> Host {
        let Self { name, kernel, architecture, processor, cpus } = self;
        Host {
            name: name.map(str::to_owned),
            kernel: kernel.map(str::to_owned),
            architecture: architecture.map(str::to_owned),
            processor: processor.map(str::to_owned),
            cpus: cpus.into_owned(),
        }
    }
}

impl Shape<'_> for shapes::Exit {
    type Model = Exit;

    fn from_model(model: &Exit) -> Self {
        match *model {
            Exit::Code(status) => Self::Code(status),
            Exit::Signal(signal) => Self::Signal(signal),
        }
    }

    fn into_model(self) -> Exit {
        match self {
            Self::Code(status) => Exit::Code(status),
            Self::Signal(signal) => Exit::Signal(signal),
        }
    }
}

impl Shape<'_> for shapes::Usage {
    type Model = Usage;

    fn from_model(model: &Usage) -> Self {
        let Usage {
            user_ns,
            system_ns,
            max_rss_bytes,
            minor_faults,
            major_faults,
            voluntary_switches,
            involuntary_switches,
        } = *model;
        Self {
            user_ns,
            system_ns,
            max_rss_bytes,
            minor_faults,
            major_faults,
            voluntary_switches,
            involuntary_switches,
        }
    }

    fn into_model(self) -> Usage {
        let Self {
            user_ns,
            system_ns,
            max_rss_bytes,
            minor_faults,
            major_faults,
            voluntary_switches,
            involuntary_switches,
        } = self;
        Usage {
            user_ns,
            system_ns,
            max_rss_bytes,
            minor_faults,
            major_faults,
            voluntary_switches,
            involuntary_switches,
        }
    }
}

impl<'a> Shape<'a> for shapes::Thread<'a> {
    type Model = Thread;

    fn from_model(model: &'a Thread) -> Self {
        let Thread { pid, tid, ref name, ref process } = *model;
        Self { pid, tid, name, process }
    }

    fn into_model(self) -> Thread {
        let Self { pid, tid, name, process } = self;
        Thread { pid, tid, name: name.to_owned(), process: process.to_owned() }
    }
}

impl<'a> Shape<'a> for shapes::Note<'a> {
    type Model = Note;

    fn from_model(model: &'a Note) -> Self {
        let Note { ref severity, ref text } = *model;
        Self { severity: Shape::from_model(severity), text }
    }

    fn into_model(self) -> Note {
        let Self { severity, text } = self;
        Note { severity: severity.into_model(), text: text.to_owned() }
    }
}

impl Shape<'_> for shapes::Severity {
    type Model = Severity;

    fn from_model(model: &Severity) -> Self {
        match *model {
            Severity::Info => Self::Info,
            Severity::Warning => Self::Warning,
        }
    }

    fn into_model(self) -> Severity {
        match self {
            Self::Info => Severity::Info,
            Self::Warning => Severity::Warning,
        }
    }
}
