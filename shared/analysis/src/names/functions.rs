//! The function, library or profile that a name means.

use std::collections::BTreeSet;

use perfolio_bundle::FrameId;

use super::find::{NameError, find};
use crate::session::frame_ids;
use crate::{Session, Transform, units};

impl Session {
    /// The position of the profile that a name means.
    pub fn find_profile(&self, name: &str) -> Result<usize, NameError> {
        let known: Vec<&str> =
            self.profiles().iter().map(|profile| profile.name.as_str()).collect();
        let found = find("profile", name, &known)?;
        Ok(self.profile_named(found).unwrap_or_default())
    }

    /// The transform with the whole name of its function or library.
    pub fn resolve_transform(&self, transform: &Transform) -> Result<Transform, NameError> {
        let (tables, (_, name)) = (self.tables(), transform.kind_and_name());
        let whole = if let Transform::HideLibrary(_) = transform {
            let modules = tables.frames().iter().filter_map(|frame| frame.module);
            let known: BTreeSet<&str> =
                modules.map(|it| units::file_name(tables.string(it))).collect();
            find("library", name, &Vec::from_iter(known))?.to_owned()
        } else {
            self.resolve_function(name, &self.all_functions())?
        };
        Ok(transform.renamed(whole))
    }

    /// A text that the meant ones of `functions` [are called](Session::is_called).
    pub(crate) fn resolve_function(
        &self,
        name: &str,
        functions: &[FrameId],
    ) -> Result<String, NameError> {
        if functions.iter().any(|function| self.is_called(*function, name)) {
            return Ok(name.into());
        }
        Ok(self.label(self.find_function(name, functions)?).into())
    }

    pub(crate) fn all_functions(&self) -> Vec<FrameId> {
        frame_ids(self.tables()).filter(|id| self.function(*id) == *id).collect()
    }

    /// The one of `functions` that a name means. `parse` means `json::Reader::parse(int)` sooner
    /// than `parse_all`. An error lists functions in the order given.
    pub(crate) fn find_function(
        &self,
        name: &str,
        functions: &[FrameId],
    ) -> Result<FrameId, NameError> {
        let labels = |all: &[FrameId]| all.iter().map(|id| self.label(*id)).collect::<Vec<_>>();
        let lower = name.to_lowercase();
        let ways: [&dyn Fn(FrameId) -> bool; 5] = [
            &|function| self.label(function) == name,
            &|function| self.tables().frame_name(function) == name,
            &|function| ends_qualified_name(self.tables().frame_name(function), name),
            &|function| self.label(function).to_lowercase() == lower,
            &|function| !lower.is_empty() && self.label(function).to_lowercase().contains(&lower),
        ];
        let mut fitting = Vec::new();
        for fits in ways {
            if fitting.is_empty() {
                fitting.extend(functions.iter().filter(|function| fits(**function)));
            }
        }
        match fitting[..] {
            [only] => Ok(only),
            _ => Err(NameError::new("function", name, &labels(&fitting), &labels(functions))),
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
