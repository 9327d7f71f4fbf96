//! What a writer is asked to export.

use perfolio_analysis::{ProfileInfo, Selection, Session};

use super::error::ExportError;

/// The arguments of [`export`](crate::export()) that every writer needs.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) session: &'a Session,
    pub(super) profile: usize,
    pub(super) selection: &'a Selection,
}

impl<'a> Request<'a> {
    pub(super) fn info(self) -> Result<&'a ProfileInfo, ExportError> {
        self.session.profiles().get(self.profile).ok_or(ExportError::NoStacks)
    }

    pub(super) fn title(self) -> String {
        let mut labels =
            self.session.runs(self.selection).map(|(index, _)| &self.session.run_labels()[index]);
        match (labels.next(), labels.count()) {
            (Some(first), 0) => first.clone(),
            (Some(first), more) => format!("{first} and {more} more"),
            (None, _) => String::new(),
        }
    }
}
