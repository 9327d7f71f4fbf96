//! Removing what a bundle tells about the machine and the person behind it.
//!
//! A bundle holds text in two ways. The shared strings, such as function names, are edited while a
//! [`Rewriter`] copies the runs. The texts that a run holds itself are listed in `texts.rs`.

mod disclosure;
mod labels;
mod paths;
mod texts;

use std::borrow::Cow;
use std::collections::BTreeSet;

use hashbrown::HashMap;
use perfolio_bundle::{
    Builder, Bundle, Frame, FrameId, Invalid, Rewriter, Run, RunInfo, SourceFile, StrId,
};
use serde::{Deserialize, Serialize};

pub use self::disclosure::Disclosure;
use self::paths::without_folders;
use self::texts::TextKind;
use crate::namesakes::Namesakes;
use crate::session::unique;
use crate::{Session, units};

/// What to remove. Names of functions, passes and programs always stay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Redaction {
    /// The host's name, wherever it stands as a word in a label, a note or an argument.
    pub host: bool,
    /// The command line, the arguments that name processes, and the values of labels.
    pub command: bool,
    /// The folders of modules and source files, and of absolute paths in any other text.
    pub paths: bool,
    /// Embedded source files and machine code.
    pub sources: bool,
}

impl Redaction {
    /// Removes everything that can be removed.
    pub const ALL: Self = Self { host: true, command: true, paths: true, sources: true };

    /// A name as it reads after the redaction.
    pub fn name(self, text: &str) -> Cow<'_, str> {
        if self.paths { without_folders(text) } else { text.into() }
    }

    /// A function's label as it reads after the redaction of this session's bundle.
    pub fn label(self, session: &Session, label: &str) -> String {
        self.name(if self.paths { session.namesakes.redacted_label(label) } else { label }).into()
    }

    /// A process's name as it reads after the redaction of this bundle.
    pub fn process(self, bundle: &Bundle, name: &str) -> String {
        let numbered = self.numbered_processes(bundle).remove(name);
        numbered.unwrap_or_else(|| self.name(name).into_owned())
    }

    /// A recording names a process after an argument too, as in `cc1 big.c`. A number takes the
    /// argument's place, so that such processes stay apart.
    fn numbered_processes(self, bundle: &Bundle) -> HashMap<&str, String> {
        let recorded =
            bundle.runs().iter().filter(|run| self.command && run.info.origin == RunInfo::RECORDED);
        let mut names = BTreeSet::new();
        for run in recorded {
            names.extend(run.threads.iter().map(|thread| thread.process.as_str()));
            names.extend(run.wall.processes.iter().map(|process| process.name.as_str()));
        }
        let programs = names.into_iter().filter_map(|name| Some((name, name.split_once(' ')?.0)));
        programs.zip(1..).map(|((name, program), n)| (name, format!("{program} #{n}"))).collect()
    }

    /// A copy of the bundle without the chosen parts. Every number stays as it is.
    pub fn apply(self, bundle: &Bundle) -> Result<Bundle, Invalid> {
        let tables = bundle.tables();
        let sources = if self.sources { &[] } else { bundle.sources() };
        // Embedded files of one name stay apart, or their lines' costs would mix.
        let file_names =
            unique(sources.iter().map(|source| units::file_name(tables.string(source.path))));
        let file_names: HashMap<StrId, String> =
            sources.iter().map(|source| source.path).zip(file_names).collect();
        let redacted_path = |id: StrId| match file_names.get(&id) {
            _ if !self.paths => tables.string(id),
            Some(name) => name.as_str(),
            None => units::file_name(tables.string(id)),
        };
        let mut builder = Builder::new();
        for SourceFile { path, text } in sources {
            builder.source(redacted_path(*path), text.as_str());
        }
        // Functions of one name stay apart too.
        let namesakes = if self.paths { Namesakes::new(bundle, &[]) } else { Namesakes::default() };
        let edit_frame = |old: FrameId, builder: &mut Builder| {
            let Frame { name, module, defined_in, file, line, kind, inlined } = *tables.frame(old);
            let defined_in = namesakes.short_file(old).or(defined_in.map(redacted_path));
            Frame {
                name: builder.string(&self.name(tables.string(name))),
                module: module.map(|module| builder.string(redacted_path(module))),
                defined_in: defined_in.map(|path| builder.string(path)),
                file: file.map(|file| builder.string(redacted_path(file))),
                line,
                kind,
                inlined,
            }
        };
        let edit_text: &dyn Fn(&str) -> Cow<'_, str> = &|text| self.name(text);
        let mut rewriter = Rewriter::new(tables, &mut builder)
            .editing_text(edit_text)
            .editing_frames(edit_frame)
            .copying_code(!self.sources);
        let mut runs: Vec<Run> = bundle.runs().iter().map(|run| rewriter.run(run)).collect();
        drop(rewriter);
        let processes = self.numbered_processes(bundle);
        if self.command {
            labels::number_values(&mut runs);
        }
        for run in &mut runs {
            self.edit_own_texts(run, &processes);
            // An edited key may be out of order, or equal to another.
            for label in std::mem::take(&mut run.info.labels) {
                run.info.set_label(label);
            }
        }
        builder.finish(runs)
    }

    fn edit_own_texts(self, run: &mut Run, processes: &HashMap<&str, String>) {
        let host = run.info.host.name.take_if(|_| self.host).unwrap_or_default();
        let command = if self.command { std::mem::take(&mut run.info.command) } else { Vec::new() };
        let command_line = command.join(" ");
        // The command line goes first: with the host's name replaced, it would not be found.
        let edit_remark = |text: &str| without_host(&without_arguments(text, &command_line), &host);
        texts::for_each(run, &mut |kind, text| {
            match kind {
                TextKind::Name => {}
                TextKind::ProcessName => {
                    if let Some(numbered) = processes.get(text.as_str()) {
                        text.clone_from(numbered);
                    }
                }
                TextKind::Remark => *text = edit_remark(text),
                TextKind::Label => {
                    *text = edit_remark(text);
                    if self.paths && !text.contains(' ') {
                        *text = units::file_name(text).into();
                    }
                }
            }
            *text = self.name(text).into_owned();
        });
    }
}

/// The text with the program's name wherever it quotes the whole command line.
fn without_arguments(text: &str, command_line: &str) -> String {
    match command_line.split_once(' ') {
        Some((program, _)) => text.replace(command_line, units::file_name(program)),
        None => text.into(),
    }
}

/// The text with `host` wherever the host's name stands as a whole word.
fn without_host(text: &str, name: &str) -> String {
    if name.is_empty() {
        return text.into();
    }
    let mut out = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(name) {
        out += before;
        let is_whole =
            !out.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
        out += if is_whole { "host" } else { name };
        rest = after;
    }
    out + rest
}
