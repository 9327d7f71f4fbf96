//! What commands say about a bundle on standard error.

use std::path::Path;

use perfolio_analysis::{Evidence, Finding, Query, Selection, Session, units};
use perfolio_bundle::{Bundle, Severity};
use perfolio_formats::tables::printable;

use crate::output::tell;

const FINDINGS: usize = 3;
/// The report lists them all; here they would bury the next command.
const NOTES: usize = 8;

/// Tells what a bundle just written to `path` holds, its warnings, and the next command to type.
pub(crate) fn tell_written(bundle: Bundle, path: &Path) {
    tell_summary(&Session::new(bundle), path, None);
}

/// The same for a new recording. Only here is it said that the machine has no hardware counters.
#[cfg(target_os = "linux")]
pub(crate) fn tell_recorded(bundle: Bundle, path: &Path) {
    let session = Session::new(bundle);
    tell_summary(&session, path, session.missing_hardware());
}

fn tell_summary(session: &Session, path: &Path, last_note: Option<String>) {
    let overview = session.overview(&Selection::default());
    let facts: Vec<String> =
        overview.facts.iter().map(|fact| format!("{} {}", fact.label, fact.value)).collect();
    let file = path.metadata().ok().filter(|found| found.is_file() && path != Path::new("-"));
    let size =
        file.as_ref().map(|file| format!(" ({})", units::bytes(file.len()))).unwrap_or_default();
    tell(format_args!("Wrote {}{size}. {}", path.display(), printable(&facts.join(" · "))));
    // These come first, and take no other's place.
    let leads =
        |it: &&Finding| matches!(it.evidence, Evidence::WallShare { .. } | Evidence::Holder { .. });
    let leading = overview.findings.iter().filter(leads).count();
    // The wall clock's finding says all that the one on the CPUs would.
    let has_wall_clock = session
        .typical_run(&Selection::default())
        .is_some_and(|(_, run)| !run.wall.busy.is_empty());
    let is_of_cpus =
        |it: &Finding| it.bars.iter().any(|bar| matches!(bar.evidence, Evidence::Cpu(_)));
    for finding in overview.findings.iter().take(leading + FINDINGS) {
        if let Evidence::WallShare { .. } = finding.evidence {
            tell(format_args!("  {}", printable(&finding.sentence)));
            finding.bars.iter().for_each(|bar| tell(format_args!("    {}", printable(&bar.name))));
        } else if !(has_wall_clock && is_of_cpus(finding)) {
            tell(format_args!("  {}", printable(&finding.sentence)));
        }
    }
    tell_notes(session);
    if let Some(note) = last_note {
        tell(format_args!("  note: {}", printable(&note)));
    }
    if file.is_some() {
        let next = ["perfolio", "view", &path.to_string_lossy()].map(String::from);
        tell(format_args!("Next: {}", units::command_line(&next)));
    }
}

/// [`tell_notes`], after what else a query's names could have meant.
pub(crate) fn tell_notes_on(session: &Session, query: &Query) {
    for warning in session.similar_names(&query.selection) {
        tell(format_args!("  warning: {}", printable(&warning)));
    }
    tell_notes(session);
}

/// Tells which formats were read, which weights were used, and what was skipped, repaired or lost.
fn tell_notes(session: &Session) {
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
