//! Making the redacted copies.

use std::borrow::Cow;
use std::collections::BTreeSet;

use hashbrown::HashMap;
use perfolio_bundle::{
    Builder, Bundle, Folding, Frame, FrameId, Invalid, Rewriter, Run, RunInfo, SourceFile, StrId,
};

use super::disclosure::processes_with_arguments;
use super::known;
use super::labels::LabelNumbers;
use super::paths::{Form, KnownFolders};
use super::redaction::Redaction;
use super::texts::{self, TextKind};
use crate::diff::moved_files;
use crate::namesakes::Namesakes;
use crate::session::unique;
use crate::sorting::OrderByKey;
use crate::{Numbering, Session, units};

impl Redaction {
    /// A copy of the bundle without the chosen parts. Every number stays as it is.
    pub fn apply(self, bundle: &Bundle) -> Result<Bundle, Invalid> {
        Redactor::new(self, &[bundle]).apply(bundle)
    }
}

/// Redacts the sides of a comparison, or one bundle. What is the same in the originals gets the
/// same replacement in all, and what differs gets a different one.
pub struct Redactor<'a> {
    redaction: Redaction,
    folders: KnownFolders,
    /// The shared strings that lose a folder, other than the files of frames.
    names: HashMap<&'a str, String>,
    processes: HashMap<&'a str, String>,
    labels: LabelNumbers<'a>,
    /// The distinct commands, and for each its number.
    commands: HashMap<&'a [String], usize>,
}

impl<'a> Redactor<'a> {
    /// Chooses the replacements for these bundles.
    pub fn new(redaction: Redaction, bundles: &[&'a Bundle]) -> Self {
        let runs = || bundles.iter().flat_map(|bundle| bundle.runs());
        let mut redactor = Self {
            redaction,
            folders: KnownFolders::default(),
            names: HashMap::new(),
            processes: HashMap::new(),
            labels: LabelNumbers::default(),
            commands: HashMap::new(),
        };
        if redaction.paths {
            redactor.folders = known::folders(bundles);
            redactor.shorten_names(bundles);
        }
        if redaction.command {
            redactor.labels = LabelNumbers::new(runs());
            // A number takes the argument's place, so that such processes stay apart.
            let names: BTreeSet<&str> = runs().flat_map(processes_with_arguments).collect();
            for (name, number) in names.into_iter().zip(1..) {
                redactor.processes.insert(name, format!("{} #{number}", program(name)));
            }
            for run in runs() {
                let next = redactor.commands.len() + 1;
                redactor.commands.entry(&run.info.command).or_insert(next);
            }
        }
        redactor
    }

    /// Names that differ only in their folders stay apart: `util.h`, `util.h (2)`. A file that has
    /// moved between two sides keeps one name, so that it is still compared with itself.
    fn shorten_names(&mut self, bundles: &[&'a Bundle]) {
        let mut shortened = Vec::new();
        let mut numbering = Numbering::default();
        for bundle in bundles {
            let (tables, subjects) = (bundle.tables(), known::subjects(bundle));
            let files = known::files(bundle);
            for (text, id) in tables.strings().zip((0..).map(StrId)) {
                let form =
                    if subjects.contains(&id) { Form::of_subject(text) } else { Form::Prose };
                match self.folders.without_folders(text, form) {
                    _ if files.contains(&id) && !subjects.contains(&id) => {}
                    Cow::Owned(short) => shortened.push((text, short)),
                    Cow::Borrowed(same) => numbering.reserve(same),
                }
            }
        }
        let paths = |at: usize| {
            moved_files::paths(bundles[at].tables(), bundles[at].runs()).into_keys().collect()
        };
        let moves =
            if bundles.len() == 2 { moved_files::moves(&paths(0), &paths(1)) } else { Vec::new() };
        let moves: HashMap<&str, &str> = moves.into_iter().collect();
        for (text, short) in shortened.into_iter().filter(|(text, _)| !moves.contains_key(text)) {
            self.names.entry(text).or_insert_with(|| numbering.unique(&short));
        }
        for (old, new) in moves {
            let name = self.name(new).into_owned();
            self.names.insert(old, name);
        }
    }

    /// The name of a function, a pass, a subject, a phase or a profile, as it reads afterwards.
    pub fn name<'t>(&self, text: &'t str) -> Cow<'t, str> {
        match self.names.get(text) {
            Some(short) => short.clone().into(),
            None => self.without_folders(text, Form::Prose),
        }
    }

    /// A function's label as it reads after the redaction of this session's bundle.
    pub fn label(&self, session: &Session, label: &str) -> String {
        let label =
            if self.redaction.paths { session.namesakes.redacted_label(label) } else { label };
        self.name(label).into()
    }

    /// A process's name as it reads afterwards.
    pub fn process(&self, name: &str) -> String {
        let name = self.processes.get(name).map_or(name, String::as_str);
        self.without_folders(name, Form::Words).into()
    }

    fn without_folders<'t>(&self, text: &'t str, form: Form) -> Cow<'t, str> {
        if self.redaction.paths { self.folders.without_folders(text, form) } else { text.into() }
    }

    /// A copy of one of the bundles without the chosen parts. Every number stays as it is.
    pub fn apply(&self, bundle: &Bundle) -> Result<Bundle, Invalid> {
        let (tables, redaction) = (bundle.tables(), self.redaction);
        let sources = if redaction.sources { &[] } else { bundle.sources() };
        // Embedded files of one name stay apart, or their lines' costs would mix.
        let file_names =
            unique(sources.iter().map(|source| units::file_name(tables.string(source.path))));
        let file_names: HashMap<StrId, String> =
            sources.iter().map(|source| source.path).zip(file_names).collect();
        let redacted_path = |id: StrId| match file_names.get(&id) {
            _ if !redaction.paths => tables.string(id),
            Some(name) => name.as_str(),
            None => units::file_name(tables.string(id)),
        };
        let mut builder = Builder::new();
        for SourceFile { path, text } in sources {
            builder.source(redacted_path(*path), text.as_str());
        }
        // Functions of one name stay apart too.
        let namesakes =
            if redaction.paths { Namesakes::new(bundle, &[]) } else { Namesakes::default() };
        let edit_frame = |old: FrameId, builder: &mut Builder| {
            let Frame { name, module, defined_in, file, line, kind, inlined, partial } =
                *tables.frame(old);
            let defined_in = namesakes.short_file(old).or(defined_in.map(redacted_path));
            Frame {
                name: builder.string(&self.name(tables.string(name))),
                module: module.map(|module| builder.string(redacted_path(module))),
                defined_in: defined_in.map(|path| builder.string(path)),
                file: file.map(|file| builder.string(redacted_path(file))),
                line,
                kind,
                inlined,
                partial,
            }
        };
        let edit_text: &dyn Fn(&str) -> Cow<'_, str> = &|text| self.name(text);
        let mut rewriter = Rewriter::new(tables, &mut builder)
            .editing_text(edit_text)
            .editing_frames(edit_frame)
            .copying_code(!redaction.sources);
        let mut copy = |old: &Run| match &old.folding {
            Some(folding) if redaction.edits_texts() => {
                let folding = Folding { spread: Vec::new(), verdict: None, ..(**folding).clone() };
                rewriter.run(&Run { folding: Some(Box::new(folding)), ..old.clone() })
            }
            _ => rewriter.run(old),
        };
        let mut runs: Vec<Run> = bundle.runs().iter().map(&mut copy).collect();
        drop(rewriter);
        for (run, position) in runs.iter_mut().zip(0..) {
            self.labels.replace(&mut run.info);
            self.edit_own_texts(run);
            self.remove_command(
                &bundle.runs()[position as usize].info.command,
                &mut run.info,
                position,
            );
            // An edited key may be out of order, or equal to another.
            for label in std::mem::take(&mut run.info.labels) {
                run.info.set_label(label);
            }
        }
        builder.finish(runs)
    }

    /// Runs of one command are repeats, and must still be; those of different ones must not become so.
    fn remove_command(&self, command: &[String], info: &mut RunInfo, position: u32) {
        let (Some(number), Some(first)) = (self.commands.get(command), command.first()) else {
            return;
        };
        if self.commands.len() > 1 {
            let name = if command.len() == 1 { program(first) } else { units::file_name(first) };
            info.command = vec![format!("{name} #{number}")];
        } else {
            info.command.clear();
            info.repeat.get_or_insert(position);
        }
    }

    fn edit_own_texts(&self, run: &mut Run) {
        let Redaction { host, command, .. } = self.redaction;
        let host = run.info.host.name.take_if(|_| host).unwrap_or_default();
        let command_line = if command { run.info.command.join(" ") } else { String::new() };
        texts::for_each(run, &mut |kind, text| {
            match kind {
                TextKind::Name => {}
                TextKind::ProcessName => *text = self.process(text),
                // The command line goes first: with the host's name replaced, it would not be found.
                _ => {
                    *text = without_host(
                        &self.without_processes(without_arguments(text, &command_line)),
                        &host,
                    )
                }
            }
            *text = self.without_folders(text, kind.form()).into_owned();
        });
    }

    /// The text with numbers for the arguments of the processes that it quotes.
    fn without_processes(&self, text: String) -> String {
        let quoted =
            self.processes.iter().filter(|(name, _)| text.contains(' ') && text.contains(**name));
        let mut quoted: Vec<_> = quoted.collect();
        quoted.order_by_key(|(name, _)| (usize::MAX - name.len(), **name));
        quoted.into_iter().fold(text.clone(), |text, (name, numbered)| text.replace(name, numbered))
    }
}

/// The name of the program in a command line.
fn program(line: &str) -> &str {
    let word = line.split(' ').find(|word| !word.contains('=')).unwrap_or_default();
    units::file_name(word)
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
