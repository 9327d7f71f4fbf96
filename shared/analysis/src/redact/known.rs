//! The texts of a bundle, by what is known of them.

use hashbrown::HashSet;
use perfolio_bundle::{Bundle, StrId};

use super::paths::{Form, KnownFolders};
use super::texts;

/// Calls `visit` with every text of a bundle, other than embedded source text.
pub(super) fn for_each_text(bundle: &Bundle, visit: &mut dyn FnMut(Form, &str)) {
    let (tables, files, subjects) = (bundle.tables(), files(bundle), subjects(bundle));
    for (text, id) in tables.strings().zip((0..).map(StrId)) {
        let form = match (files.contains(&id), subjects.contains(&id)) {
            (true, _) => Form::Path,
            (_, true) => Form::of_subject(text),
            _ => Form::Prose,
        };
        visit(form, text);
    }
    for run in bundle.runs() {
        // A copy lets this use the very list of texts that redaction edits.
        texts::for_each(&mut texts::without_ids(run), &mut |kind, text| visit(kind.form(), text));
    }
}

pub(super) fn folders(bundles: &[&Bundle]) -> KnownFolders {
    let mut folders = KnownFolders::default();
    for bundle in bundles {
        for_each_text(bundle, &mut |form, text| {
            if form == Form::Path {
                folders.learn(text);
            }
        });
    }
    folders
}

/// The paths of binaries and source files.
pub(super) fn files(bundle: &Bundle) -> HashSet<StrId> {
    let frames = bundle.tables().frames().iter();
    let of_frames = frames.flat_map(|frame| [frame.module, frame.defined_in, frame.file]).flatten();
    of_frames.chain(bundle.sources().iter().map(|source| source.path)).collect()
}

/// What the passes worked on.
pub(super) fn subjects(bundle: &Bundle) -> HashSet<StrId> {
    let mut subjects = HashSet::new();
    for run in bundle.runs() {
        subjects.extend(run.spans.iter().filter_map(|span| span.subject));
        for pass in &run.passes {
            subjects.extend(pass.subjects.iter().filter_map(|times| times.subject));
            subjects.extend(pass.slowest.iter().filter_map(|call| call.subject));
        }
    }
    subjects
}
