//! Telling that sections from a newer Perfolio were dropped.
//!
//! An unknown section cannot be carried into a copy: it may hold ids, which change when a bundle is
//! rewritten, and text, which redaction would miss. The warning is an ordinary note of each run. It
//! therefore follows the run through merging, redaction and abridging, and is stored in every copy.

use std::collections::BTreeSet;

use super::container::{Tag, printable};
use crate::Bundle;

/// The words by which the warning is found again.
const OPENING: &str = "A newer Perfolio stored more in the original file";
/// Every run gets the warning, so a file of many tags must not make it long.
const MOST_TAGS_NAMED: usize = 8;

/// The wording must be true both of the file that was read and of a copy that is opened later.
pub(super) fn warning(tags: &[Tag]) -> String {
    let named: Vec<String> = tags.iter().take(MOST_TAGS_NAMED).copied().map(printable).collect();
    let mut list = named.join(", ");
    if tags.len() > named.len() {
        list += &format!(" and {} more", tags.len() - named.len());
    }
    let noun = if tags.len() == 1 { "section" } else { "sections" };
    format!(
        "{OPENING} than version {} can read. Dropped here, and from every copy saved or shared \
         from here: {noun} {list}.",
        env!("CARGO_PKG_VERSION")
    )
}

impl Bundle {
    /// The warnings that name the sections which the files behind these runs held, and which this
    /// bundle and its copies lack. Whoever writes a copy shows them to the user.
    pub fn dropped_section_warnings(&self) -> BTreeSet<&str> {
        let notes = self.runs().iter().flat_map(|run| &run.notes);
        notes.map(|note| note.text.as_str()).filter(|text| text.starts_with(OPENING)).collect()
    }
}
