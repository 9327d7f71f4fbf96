//! What the sender of a link is looking at, which an abridged copy must keep.

use serde::{Deserialize, Serialize};

use crate::{Instantiations, Redaction, Selection, Session, Transform};

/// What the sender is looking at.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// The profile's name; `None` for the default one.
    pub profile: Option<String>,
    /// The selection.
    pub selection: Selection,
    /// The transforms.
    pub transforms: Vec<Transform>,
    /// Whether stacks are on screen rather than tables, so that a small copy spends its room on them.
    pub shows_stacks: bool,
    /// Whether the flamegraph is inverted.
    pub inverted: bool,
    /// The names on the way to the zoomed frame.
    pub zoom: Vec<String>,
    /// How subjects are listed, if their ranking is on screen.
    pub subjects: Option<Instantiations>,
    /// Functions, ops, procedures, subjects or passes that are chosen or found; their totals stay exact.
    pub pinned: Vec<String>,
    /// The [key](crate::annotate::CodePage::part) of the machine code on screen, which stays whole.
    pub code: Option<String>,
}

impl View {
    /// The same view on the redacted copy of a bundle, whose names may have changed.
    #[must_use]
    pub fn redacted(mut self, redaction: Redaction, session: &Session) -> Self {
        self.selection.process =
            self.selection.process.map(|name| redaction.process(session.bundle(), &name));
        let transformed = self.transforms.iter_mut().map(|transform| match transform {
            Transform::Focus(name)
            | Transform::Merge(name)
            | Transform::Drop(name)
            | Transform::CollapseRecursion(name)
            | Transform::HideLibrary(name) => name,
        });
        let Selection { run, phase, pass, subject, .. } = &mut self.selection;
        for label in transformed.chain(&mut self.zoom).chain(&mut self.pinned) {
            *label = redaction.label(session, label);
        }
        let names = self.profile.iter_mut().chain(run).chain(phase).chain(pass).chain(subject);
        names.for_each(|name| *name = redaction.name(name).into_owned());
        self
    }
}
