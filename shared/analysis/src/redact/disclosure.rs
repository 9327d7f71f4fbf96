//! Listing what redaction would remove, so that the user can decide.

use std::collections::BTreeSet;

use perfolio_bundle::{Bundle, Run, RunInfo};
use serde::{Deserialize, Serialize};

use super::known;
use crate::units;

/// What a bundle would give away.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Disclosure {
    /// Host names.
    pub hosts: Vec<String>,
    /// Command lines, labels, and the processes that are named after an argument.
    pub commands: Vec<String>,
    /// Paths with their folders.
    pub paths: Vec<String>,
    /// The paths of embedded source files.
    pub sources: Vec<String>,
    /// The names of the functions whose machine code is embedded.
    pub code: Vec<String>,
}

impl Disclosure {
    /// Looks through some bundles.
    pub fn of(bundles: &[&Bundle]) -> Self {
        let folders = known::folders(bundles);
        let [mut hosts, mut commands, mut paths, mut sources, mut code] =
            [const { BTreeSet::new() }; 5];
        for bundle in bundles {
            let tables = bundle.tables();
            known::for_each_text(bundle, &mut |form, text| {
                paths.extend(folders.paths_in(text, form).into_iter().map(String::from));
            });
            for run in bundle.runs() {
                hosts.extend(run.info.host.name.clone());
                commands.insert(units::command_line(&run.info.command));
                let labels = run.info.labels.iter().filter(|label| !label.names_a_side());
                commands.extend(labels.map(ToString::to_string));
                commands.extend(processes_with_arguments(run).map(String::from));
            }
            sources.extend(bundle.sources().iter().map(|source| tables.string(source.path).into()));
            let owners =
                tables.codes().iter().filter_map(|code| tables.walk(code.origin_at(0)).last());
            code.extend(owners.map(|frame| tables.frame_name(frame).into()));
        }
        let [hosts, commands, paths, sources, code] =
            [hosts, commands, paths, sources, code].map(|texts: BTreeSet<String>| {
                texts.into_iter().filter(|text| !text.is_empty()).collect()
            });
        Self { hosts, commands, paths, sources, code }
    }
}

/// Whether every word of a text that a user typed, other than numbers, is in one of these bundles.
/// It then tells nothing that they do not.
pub fn has_only_known_words(text: &str, bundles: &[&Bundle]) -> bool {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric());
    let mut unknown: Vec<&str> = words.filter(|word| word.contains(char::is_alphabetic)).collect();
    for bundle in bundles {
        known::for_each_text(bundle, &mut |_, known| {
            if !unknown.is_empty() {
                let known = known.to_lowercase();
                unknown.retain(|word| !known.contains(word));
            }
        });
    }
    unknown.is_empty()
}

/// A recording names a process after an argument too, as in `cc1 big.c`.
pub(super) fn processes_with_arguments(run: &Run) -> impl Iterator<Item = &str> {
    let of_threads = run.threads.iter().map(|thread| thread.process.as_str());
    let names = of_threads.chain(run.wall.processes.iter().map(|process| process.name.as_str()));
    let has_argument = |name: &&str| name.split_once(' ').is_some_and(|it| !it.1.starts_with('#'));
    names.filter(has_argument).filter(|_| run.info.origin == RunInfo::RECORDED)
}
