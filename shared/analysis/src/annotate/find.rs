//! Finding the function that a user names.

use perfolio_bundle::FrameId;

use crate::Session;

/// How many functions an error lists.
const LISTED: usize = 10;

/// Why a function cannot be annotated.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum NoAnnotation {
    #[error(
        "there is no machine code or source text to annotate: record with --assembly for the \
         instructions, or with --sources for the lines"
    )]
    NothingEmbedded,
    #[error("there is no function named `{name}`{}", list("; these are like it:", similar))]
    Unknown { name: String, similar: Vec<String> },
    #[error("`{name}` fits several functions{}", list("; name one of them:", candidates))]
    Ambiguous { name: String, candidates: Vec<String> },
    #[error("`{0}` has no samples in this selection")]
    NoSamples(String),
    #[error("`{name}` has no machine code or source text here: {reason}")]
    NotEmbedded { name: String, reason: &'static str },
}

fn list(opening: &str, names: &[String]) -> String {
    let mut text = String::from(if names.is_empty() { "" } else { opening });
    text.extend(names.iter().take(LISTED).map(|name| format!("\n  {name}")));
    if names.len() > LISTED {
        text += &format!("\n  and {} more", names.len() - LISTED);
    }
    text
}

/// The one of `functions` that has this name. Failing that, the name may lack what qualifies it, as
/// `parse` does of `json::Reader::parse(int)`. An error lists functions in the order given.
pub(super) fn function(
    session: &Session,
    functions: &[FrameId],
    name: &str,
) -> Result<FrameId, NoAnnotation> {
    let label = |function: FrameId| session.label(function);
    let labels = |found: Vec<FrameId>| found.into_iter().map(|id| label(id).into()).collect();
    let select = |fits: &dyn Fn(FrameId) -> bool| -> Vec<FrameId> {
        functions.iter().copied().filter(|function| fits(*function)).collect()
    };
    let ways: [&dyn Fn(FrameId) -> bool; 3] = [
        &|function| label(function) == name,
        &|function| session.tables().frame_name(function) == name,
        &|function| ends_qualified_name(session.tables().frame_name(function), name),
    ];
    match ways.into_iter().map(select).find(|found| !found.is_empty()) {
        Some(found) if found.len() == 1 => Ok(found[0]),
        Some(found) => {
            Err(NoAnnotation::Ambiguous { name: name.into(), candidates: labels(found) })
        }
        None => {
            let lower = name.to_lowercase();
            let similar =
                labels(select(&|function| label(function).to_lowercase().contains(&lower)));
            Err(NoAnnotation::Unknown { name: name.into(), similar })
        }
    }
}

/// Whether `short` is the last words of the name in `whole`, before any parameters or place.
fn ends_qualified_name(whole: &str, short: &str) -> bool {
    !short.is_empty()
        && whole.match_indices(short).any(|(at, _)| {
            let (before, after) = (&whole[..at], &whole[at + short.len()..]);
            let is_inside_brackets =
                before.matches(['<', '(']).count() > before.matches(['>', ')']).count();
            let begins_word = !before.ends_with(|last: char| last.is_alphanumeric() || last == '_');
            let ends_name = after.is_empty()
                || after.starts_with(['(', '<', ' ', ':']) && !after.starts_with("::");
            begins_word && ends_name && !is_inside_brackets
        })
}
