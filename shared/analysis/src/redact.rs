//! Removing what a bundle tells about the machine and the person behind it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use hashbrown::HashMap;
use perfolio_bundle::{Builder, Bundle, Frame, Invalid, Rewriter, Run, RunInfo, StrId, Tables};
use serde::{Deserialize, Serialize};

use crate::session::unique;
use crate::units;

/// What to remove. Names of functions, passes and programs always stay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Redaction {
    /// The host's name, wherever it stands as a word in a label or a note.
    pub host: bool,
    /// The command line, and the arguments that name processes.
    pub command: bool,
    /// The folders of modules and source files, and of absolute paths in any other text.
    pub paths: bool,
    /// Embedded source files.
    pub sources: bool,
}

/// What a bundle would give away.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Disclosure {
    /// Host names.
    pub hosts: Vec<String>,
    /// Command lines.
    pub commands: Vec<String>,
    /// Paths with their folders.
    pub paths: Vec<String>,
    /// The paths of embedded source files.
    pub sources: Vec<String>,
}

impl Disclosure {
    /// Looks through a bundle.
    pub fn of(bundle: &Bundle) -> Self {
        let (tables, infos) = (bundle.tables(), || bundle.runs().iter().map(|run| &run.info));
        let distinct = |texts: &mut dyn Iterator<Item = String>| {
            texts.filter(|text| !text.is_empty()).collect::<BTreeSet<_>>().into_iter().collect()
        };
        let files = located(tables)
            .map(|id| tables.string(id))
            .filter(|path| units::file_name(path) != *path);
        let notes = bundle.runs().iter().flat_map(|run| &run.notes).map(|note| note.text.as_str());
        let words =
            infos().flat_map(|info| info.command.iter().chain([&info.label])).map(String::as_str);
        let inside = tables
            .strings()
            .chain(notes)
            .chain(words)
            .flat_map(|text| text.split(ends_path))
            .filter_map(|word| Some(&word[folders(word)?.start..]));
        Self {
            hosts: distinct(&mut infos().filter_map(|info| info.host.name.clone())),
            commands: distinct(&mut infos().map(|info| units::command_line(&info.command))),
            paths: distinct(&mut files.chain(inside).map(String::from)),
            sources: bundle
                .sources()
                .iter()
                .map(|source| tables.string(source.path).into())
                .collect(),
        }
    }
}

fn located(tables: &Tables) -> impl Iterator<Item = StrId> {
    tables.frames().iter().flat_map(|frame| [frame.module, frame.file]).flatten()
}

fn ends_path(c: char) -> bool {
    c.is_whitespace() || "\"'`()[]<>{},;=|".contains(c)
}

/// Where the folders of an absolute path or an address lie in a word such as `-I/usr/include/x`.
fn folders(word: &str) -> Option<std::ops::Range<usize>> {
    let (first, last) = (word.find(['/', '\\'])?, word.rfind(['/', '\\'])?);
    let start = match (&word[..first], word[first..].starts_with("//")) {
        ("" | "~", _) => 0,
        (flag, _) if flag.starts_with('-') && flag.len() == 2 => first,
        (scheme, true) if scheme.ends_with(':') => {
            scheme[..first - 1].rfind(':').map_or(0, |at| at + 1)
        }
        (drive, _) if drive.len() == 2 && drive.ends_with(':') => 0,
        (label, _) if label.ends_with([':', '@', '~', '*']) => first,
        _ => return None,
    };
    (word[first..last].contains(char::is_alphanumeric)).then_some(start..last + 1)
}

fn without_folders(text: &str) -> Cow<'_, str> {
    if !text.contains(['/', '\\']) {
        return text.into();
    }
    let shortened = |piece: &str| match folders(piece.trim_end_matches(ends_path)) {
        Some(folders) => [&piece[..folders.start], &piece[folders.end..]].concat(),
        None => piece.into(),
    };
    text.split_inclusive(ends_path).map(shortened).collect::<String>().into()
}

fn without_word(text: &str, word: &str) -> String {
    let mut out = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(word).filter(|_| !word.is_empty()) {
        out += before;
        let is_whole =
            !out.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
        out += if is_whole { "host" } else { word };
        rest = after;
    }
    out + rest
}

impl Redaction {
    /// Removes everything that can be removed.
    pub const ALL: Self = Self { host: true, command: true, paths: true, sources: true };

    /// A name as it reads after the redaction.
    pub fn name(self, text: &str) -> Cow<'_, str> {
        if self.paths { without_folders(text) } else { text.into() }
    }

    /// A process's name as it reads after the redaction of this bundle.
    pub fn process(self, bundle: &Bundle, name: &str) -> String {
        let numbered = self.numbered_processes(bundle).remove(name);
        numbered.unwrap_or_else(|| self.name(name).into_owned())
    }

    /// The collector names a process after an argument too, as in `cc1 big.c`. A number takes the
    /// argument's place, so that such processes stay apart.
    fn numbered_processes(self, bundle: &Bundle) -> HashMap<&str, String> {
        let recorded =
            bundle.runs().iter().filter(|run| self.command && run.info.origin == RunInfo::RECORDED);
        let names: BTreeSet<&str> =
            recorded.flat_map(|run| &run.threads).map(|thread| thread.process.as_str()).collect();
        let programs = names.into_iter().filter_map(|name| Some((name, name.split_once(' ')?.0)));
        programs.zip(1..).map(|((name, program), n)| (name, format!("{program} #{n}"))).collect()
    }

    /// A copy of the bundle without the chosen parts. Every number stays as it is.
    pub fn apply(self, bundle: &Bundle) -> Result<Bundle, Invalid> {
        let tables = bundle.tables();
        let sources = if self.sources { &[] } else { bundle.sources() };
        // Embedded files of one name stay apart, or their lines' costs would mix.
        let short =
            unique(sources.iter().map(|source| units::file_name(tables.string(source.path))));
        let short: HashMap<StrId, String> =
            sources.iter().map(|source| source.path).zip(short).collect();
        let path = |id: StrId| match short.get(&id) {
            _ if !self.paths => tables.string(id),
            Some(name) => name.as_str(),
            None => units::file_name(tables.string(id)),
        };
        let mut builder = Builder::new();
        sources.iter().for_each(|source| builder.source(path(source.path), source.text.as_str()));
        let frame = |old: &Frame, builder: &mut Builder| Frame {
            name: builder.string(&self.name(tables.string(old.name))),
            module: old.module.map(|module| builder.string(path(module))),
            file: old.file.map(|file| builder.string(path(file))),
            ..*old
        };
        let edit: &dyn Fn(&str) -> Cow<'_, str> = &|text| self.name(text);
        let mut rewriter =
            Rewriter::new(tables, &mut builder).editing_text(edit).editing_frames(frame);
        let processes = self.numbered_processes(bundle);
        let runs =
            bundle.runs().iter().map(|run| self.run(rewriter.run(run), &processes)).collect();
        drop(rewriter);
        builder.finish(runs)
    }

    fn run(self, mut run: Run, processes: &HashMap<&str, String>) -> Run {
        for thread in &mut run.threads {
            if let Some(numbered) = processes.get(thread.process.as_str()) {
                thread.process.clone_from(numbered);
            }
        }
        if let Some(host) = run.info.host.name.take_if(|_| self.host) {
            for text in run.notes.iter_mut().map(|note| &mut note.text).chain([&mut run.info.label])
            {
                *text = without_word(text, &host);
            }
        }
        if self.command {
            let line = std::mem::take(&mut run.info.command).join(" ");
            if line.contains(' ') {
                let program = units::file_name(line.split(' ').next().unwrap_or_default());
                for text in
                    run.notes.iter_mut().map(|note| &mut note.text).chain([&mut run.info.label])
                {
                    *text = text.replace(&line, program);
                }
            }
        }
        if self.paths && !run.info.label.contains(' ') {
            run.info.label = units::file_name(&run.info.label).into();
        }
        let Run { info, threads, profiles, counters, notes, metrics, .. } = &mut run;
        (info.command.iter_mut().chain([&mut info.label]))
            .chain(threads.iter_mut().flat_map(|thread| [&mut thread.name, &mut thread.process]))
            .chain(profiles.iter_mut().map(|profile| &mut profile.name))
            .chain(metrics.iter_mut().map(|metric| &mut metric.name))
            .chain(counters.phases.iter_mut().map(|phase| &mut phase.name))
            .chain(notes.iter_mut().map(|note| &mut note.text))
            .for_each(|text| *text = self.name(text).into_owned());
        run
    }
}
