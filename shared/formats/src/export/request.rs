//! What a writer is asked to export.

use perfolio_analysis::diff::Comparison;
use perfolio_analysis::view::Pattern;
use perfolio_analysis::{
    CallTree, Order, ProfileInfo, Query, Selection, Session, Shape, Transform,
};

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
    /// Keeps the stacks, or in a timeline the passes, in which a name matches.
    pub filter: Option<&'a Pattern>,
    /// What comes first, in a format that has an order. The default is the format's own.
    pub order: Option<Order>,
    /// The comparison that `session` is of, for a format that [shows one](super::Export::compares).
    pub comparison: Option<&'a Comparison>,
}

impl<'a> Request<'a> {
    /// The selected part of the default profile, with its stacks as they are.
    pub fn new(session: &'a Session, selection: &'a Selection) -> Self {
        Self {
            session,
            profile: 0,
            selection,
            transforms: &[],
            filter: None,
            order: None,
            comparison: None,
        }
    }

    /// What a query asks for.
    pub fn answering(session: &'a Session, query: &'a Query) -> Self {
        Self {
            profile: query.profile.unwrap_or(0),
            transforms: &query.transforms,
            filter: query.filter.as_ref(),
            order: query.order,
            ..Self::new(session, &query.selection)
        }
    }

    /// The stacks after the transforms and the filter.
    pub fn shape(self) -> Shape {
        let shape = Shape::new(self.session, self.transforms);
        match self.filter {
            Some(filter) => shape.keeping(self.session, |label| filter.matches(label)),
            None => shape,
        }
    }

    pub(super) fn keeps(self, name: &str) -> bool {
        self.filter.is_none_or(|filter| filter.matches(name))
    }

    pub(super) fn info(self) -> Result<&'a ProfileInfo, ExportError> {
        self.session.profiles().get(self.profile).ok_or(ExportError::NoStacks)
    }

    pub(super) fn call_tree(self) -> CallTree {
        self.session.shaped_tree(self.profile, self.selection, self.shape())
    }

    /// Each part of the selection, each transform and the filter, in words.
    pub fn restrictions(self) -> Vec<String> {
        let transforms = self.transforms.iter().map(Transform::kind_and_name);
        let mut all = self.selection.in_words();
        all.extend(transforms.map(|(kind, name)| format!("{kind} {name}")));
        all.extend(self.filter.map(|filter| format!("stacks with {}", filter.text())));
        all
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
