//! What the sender of a link is looking at, which an abridged copy must keep.

use std::ops::Range;

use crate::{Instantiations, Selection, Session, TimeRange, Transform};

/// What the sender is looking at.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    /// The profile's name; `None` for the default one.
    pub profile: Option<String>,
    /// The selection.
    pub selection: Selection,
    /// The transforms.
    pub transforms: Vec<Transform>,
    /// What fills the screen, and so gets most of a small copy's room.
    pub screen: Screen,
    /// Whether the flamegraph or the call tree is inverted.
    pub inverted: bool,
    /// The names on the way to the zoomed frame.
    pub zoom: Vec<String>,
    /// The visible part of the flamegraph, where `0.0..1.0` is the zoomed frame; `None` for that.
    pub span: Option<Range<f64>>,
    /// Functions, ops, procedures, callsites, subjects or passes that are chosen or found. Their
    /// totals stay exact.
    pub pinned: Vec<String>,
}

/// The kinds of view that need different parts of a bundle.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Screen {
    /// The overview, or a table that needs nothing special.
    #[default]
    Rows,
    /// A flamegraph or a call tree.
    Stacks,
    /// The table of functions.
    Functions,
    /// The ranking of subjects, listed in this way.
    Subjects(Instantiations),
    /// The callsites, with this threshold for lazy arguments.
    Callsites(f64),
    /// This part of the timeline.
    Timeline(TimeRange),
    /// Source text or machine code.
    Source {
        /// The path of the file, and the marked line.
        place: Option<(String, u32)>,
        /// The [key](crate::annotate::CodePage::part) of the machine code, which stays whole.
        code: Option<String>,
    },
    /// The table of a comparison, or of a spread, with this key.
    Repeats(String),
}

impl View {
    /// The position of the profile on screen.
    pub(super) fn shown_profile(&self, session: &Session) -> usize {
        self.profile.as_ref().and_then(|name| session.profile_named(name)).unwrap_or(0)
    }

    /// How subjects are listed, if their ranking is on screen.
    pub(super) fn subjects(&self) -> Option<Instantiations> {
        if let Screen::Subjects(listed) = self.screen { Some(listed) } else { None }
    }

    /// The visible time, if the timeline is on screen.
    pub(super) fn window(&self) -> Option<TimeRange> {
        if let Screen::Timeline(window) = self.screen { Some(window) } else { None }
    }

    /// The path and the marked line of the source file on screen.
    pub(super) fn source_place(&self) -> Option<&(String, u32)> {
        if let Screen::Source { place, .. } = &self.screen { place.as_ref() } else { None }
    }
}
