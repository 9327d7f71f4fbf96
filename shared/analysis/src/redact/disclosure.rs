//! Listing what redaction would remove, so that the user can decide.

use std::collections::BTreeSet;

use perfolio_bundle::Bundle;
use serde::{Deserialize, Serialize};

use super::labels::is_our_own;
use super::paths::paths_in;
use super::texts;
use crate::units;

/// What a bundle would give away.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Disclosure {
    /// Host names.
    pub hosts: Vec<String>,
    /// Command lines and labels.
    pub commands: Vec<String>,
    /// Paths with their folders.
    pub paths: Vec<String>,
    /// The paths of embedded source files.
    pub sources: Vec<String>,
    /// The names of the functions whose machine code is embedded.
    pub code: Vec<String>,
}

impl Disclosure {
    /// Looks through a bundle.
    pub fn of(bundle: &Bundle) -> Self {
        let tables = bundle.tables();
        let (mut hosts, mut commands) = (BTreeSet::new(), BTreeSet::new());
        let mut paths: BTreeSet<String> =
            tables.strings().flat_map(paths_in).map(String::from).collect();
        let frames = tables.frames().iter();
        for id in frames.flat_map(|frame| [frame.module, frame.defined_in, frame.file]).flatten() {
            let path = tables.string(id);
            if units::file_name(path) != path {
                paths.insert(path.into());
            }
        }
        for run in bundle.runs() {
            hosts.extend(run.info.host.name.clone());
            commands.insert(units::command_line(&run.info.command));
            let labels = run.info.labels.iter().filter(|label| !is_our_own(label));
            commands.extend(labels.map(ToString::to_string));
            // A copy lets this use the very list of texts that redaction edits.
            texts::for_each(&mut run.clone(), &mut |_, text| {
                paths.extend(paths_in(text).map(String::from));
            });
        }
        let listed =
            |texts: BTreeSet<String>| texts.into_iter().filter(|text| !text.is_empty()).collect();
        let sources = bundle.sources().iter().map(|source| tables.string(source.path).into());
        let owners = tables.codes().iter().filter_map(|code| tables.walk(code.origin_at(0)).last());
        Self {
            hosts: listed(hosts),
            commands: listed(commands),
            paths: listed(paths),
            sources: sources.collect(),
            code: listed(owners.map(|frame| tables.frame_name(frame).into()).collect()),
        }
    }
}
