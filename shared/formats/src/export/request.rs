//! What a writer is asked to export.

use perfolio_analysis::diff::Comparison;
use perfolio_analysis::{CallTree, ProfileInfo, Selection, Session, Transform};

use super::error::ExportError;

/// The data to export.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The bundle.
    pub session: &'a Session,
    /// A position in [`Session::profiles`]: the one to write, or the default one of a format that
    /// holds them all.
    pub profile: usize,
    /// Which part of the bundle.
    pub selection: &'a Selection,
    /// The changes to its stacks.
    pub transforms: &'a [Transform],
    /// The comparison that `session` is of, for a format that [shows one](super::Export::compares).
    pub comparison: Option<&'a Comparison>,
}

impl<'a> Request<'a> {
    /// The selected part of the default profile, with its stacks as they are.
    pub fn new(session: &'a Session, selection: &'a Selection) -> Self {
        Self { session, profile: 0, selection, transforms: &[], comparison: None }
    }

    pub(super) fn info(self) -> Result<&'a ProfileInfo, ExportError> {
        self.session.profiles().get(self.profile).ok_or(ExportError::NoStacks)
    }

    pub(super) fn call_tree(self) -> CallTree {
        self.session.call_tree(self.profile, self.selection, self.transforms)
    }

    pub(super) fn title(self) -> String {
        let mut labels =
            self.session.runs(self.selection).map(|(index, _)| &self.session.run_labels()[index]);
        match (labels.next(), labels.count()) {
            (Some(first), _) if self.comparison.is_some() => format!("{first}, before and after"),
            (Some(first), 0) => first.clone(),
            (Some(first), more) => format!("{first} and {more} more"),
            (None, _) => String::new(),
        }
    }
}
