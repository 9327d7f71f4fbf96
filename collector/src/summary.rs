//! What commands say about a bundle on standard error.

use std::path::Path;

use perfolio_analysis::{Evidence, Finding, Selection, Session, units};
use perfolio_bundle::{Bundle, Severity};
use perfolio_formats::tables::printable;

use crate::output::tell;

const FINDINGS: usize = 3;
/// The report lists them all; here they would bury the next command.
const NOTES: usize = 8;

/// Tells what a bundle just written to `path` holds, its warnings, and the next command to type.
pub(crate) fn tell_written(bundle: Bundle, path: &Path) {
    let session = Session::new(bundle);
    let overview = session.overview(&Selection::default());
    let facts: Vec<String> =
        overview.facts.iter().map(|fact| format!("{} {}", fact.label, fact.value)).collect();
    let file = path.metadata().ok().filter(|found| found.is_file() && path != Path::new("-"));
    let size =
        file.as_ref().map(|file| format!(" ({})", units::bytes(file.len()))).unwrap_or_default();
    tell(format_args!("Wrote {}{size}. {}", path.display(), printable(&facts.join(" · "))));
    // Those about memory come first. They were asked for, and take no other's place.
    let is_memory = |finding: &&Finding| matches!(finding.evidence, Evidence::Holder { .. });
    let about_memory = overview.findings.iter().filter(is_memory).count();
    for finding in overview.findings.iter().take(about_memory + FINDINGS) {
        tell(format_args!("  {}", printable(&finding.sentence)));
    }
    tell_notes(&session);
    if file.is_some() {
        let next = ["perfolio", "view", &path.to_string_lossy()].map(String::from);
        tell(format_args!("Next: {}", units::command_line(&next)));
    }
}

/// Tells which formats were read, which weights were used, and what was skipped, repaired or lost.
pub(crate) fn tell_notes(session: &Session) {
    let imported = session.bundle().runs().iter().map(|run| run.info.origin.as_str());
    let mut formats: Vec<&str> =
        imported.filter(|origin| !origin.starts_with("perfolio") && !origin.is_empty()).collect();
    formats.sort_unstable();
    formats.dedup();
    if !formats.is_empty() {
        tell(format_args!("  note: Read as {}.", printable(&formats.join(", "))));
    }
    let notes = session.notes(&Selection::default());
    for note in notes.iter().take(NOTES) {
        let kind = if note.severity == Severity::Warning { "warning" } else { "note" };
        tell(format_args!("  {kind}: {}", printable(&note.text)));
    }
    if notes.len() > NOTES {
        tell(format_args!("  … and {} more, which `perfolio report` lists", notes.len() - NOTES));
    }
}
