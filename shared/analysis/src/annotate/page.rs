//! The listing that the Source view shows.

use perfolio_bundle::{Code, CodeId, FrameId};
use serde::{Deserialize, Serialize};

use super::listing::{Listing, SourcePlace};
use super::weights::{CodeWeights, Part};
use crate::view::digest;
use crate::{Session, units};

/// Which machine code to show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CodeChoice {
    /// That of the function with the most weight.
    Hottest,
    /// That of a function: the part with this key, or else its heaviest.
    Function {
        /// Its name.
        name: String,
        /// One of [`CodePage::parts`].
        part: String,
    },
    /// The heaviest that was compiled from a file: from this line of it, if any was.
    File {
        /// Its path.
        path: String,
        /// The line.
        line: Option<u32>,
    },
}

/// One listing, and the others of its function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CodePage {
    /// The annotated function.
    pub function: String,
    /// The key of the part that is listed.
    pub part: String,
    /// The key and a description of each of the function's parts, heaviest first.
    pub parts: Vec<(String, String)>,
    /// Its instructions.
    pub listing: Listing,
    /// The weight of the whole selection.
    pub whole: u64,
    /// The paths of the bundle's embedded files.
    pub embedded: Vec<String>,
}

impl CodePage {
    /// Whether a place is a line whose text the bundle holds.
    pub fn is_embedded(&self, place: &SourcePlace) -> bool {
        place.line.is_some() && place.file.as_ref().is_some_and(|file| self.embedded.contains(file))
    }

    /// A row's innermost place in the file `favoured`, or else the outermost that can be shown. The
    /// outermost is the user's own code, where the innermost is often a library's.
    pub fn embedded_place(&self, row: usize, favoured: &str) -> Option<&SourcePlace> {
        let places = &self.listing.origin(row).places;
        let mut embedded = places.iter().filter(|place| self.is_embedded(place));
        let in_favoured = embedded.clone().find(|place| place.file.as_deref() == Some(favoured));
        let annotated = embedded.clone().find(|place| place.is_annotated);
        in_favoured.or(annotated).or(embedded.next_back())
    }
}

/// What tells some code from all other. Addresses hold it, so it must never change.
pub(crate) fn part_key(code: &Code) -> String {
    let bytes: String = code.bytes.iter().copied().map(char::from).collect();
    format!("{:x}-{:x}", code.address, digest(&bytes))
}

impl CodeWeights<'_> {
    /// `None` if the bundle has no such code.
    pub fn page(&self, choice: &CodeChoice) -> Option<CodePage> {
        let (session, tables) = (self.session, self.session.tables());
        let (function, code) = self.choose(choice)?;
        let describe = |part: &Part| {
            let share = units::percent(units::share(part.own, self.whole));
            let code = tables.code(part.code);
            let owner =
                tables.walk(code.origin_at(0)).last().map_or("", |frame| tables.frame_name(frame));
            (part_key(code), format!("{share} · {owner} at {:#x}", code.address))
        };
        let paths = session.bundle().sources().iter().map(|source| tables.string(source.path));
        Some(CodePage {
            function: session.label(function).into(),
            part: part_key(tables.code(code)),
            parts: self.parts(function).iter().map(describe).collect(),
            listing: self.listing(code, function),
            whole: self.whole,
            embedded: paths.map(String::from).collect(),
        })
    }

    /// An address may be from a bundle in which the function had other namesakes, or none.
    fn function_called(&self, name: &str) -> Option<FrameId> {
        let mut heaviest_first = self.functions().into_iter().map(|(function, _)| function);
        let labelled = self.session.function_named(name);
        labelled.or_else(|| heaviest_first.find(|function| self.session.is_called(*function, name)))
    }

    fn choose(&self, choice: &CodeChoice) -> Option<(FrameId, CodeId)> {
        let tables = self.session.tables();
        let (function, wanted) = match choice {
            CodeChoice::Hottest => (self.functions().first()?.0, ""),
            CodeChoice::Function { name, part } => (self.function_called(name)?, part.as_str()),
            CodeChoice::File { path, line } => {
                let heaviest = |line: Option<u32>| {
                    let parts = self.parts_with(|id| {
                        let frame = tables.frame(id);
                        frame.file.is_some_and(|file| tables.string(file) == path)
                            && (line.is_none() || frame.line == line)
                    });
                    Some(parts.first()?.code)
                };
                let code = heaviest(*line).or_else(|| heaviest(None))?;
                return Some((self.owner(code), code));
            }
        };
        let parts = self.parts(function);
        let named = parts.iter().find(|part| part_key(tables.code(part.code)) == wanted);
        Some((function, named.or(parts.first())?.code))
    }
}

impl Session {
    /// Whether the bundle holds instructions of the function with this label.
    pub fn has_code(&self, label: &str) -> bool {
        let tables = self.tables();
        if tables.codes().is_empty() {
            return false;
        }
        let function = self.function_named(label);
        let origins = tables.codes().iter().flat_map(|code| &code.origins);
        let mut frames = origins.flat_map(|origin| tables.walk(origin.stack));
        frames.any(|frame| Some(self.function(frame)) == function)
    }
}
