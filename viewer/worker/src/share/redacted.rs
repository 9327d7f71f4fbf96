//! The open profiles and the view, with private details removed from both.

use perfolio_analysis::view::Wanted;
use perfolio_analysis::{Redaction, Redactor, Session, has_only_known_words};
use perfolio_bundle::Invalid;
use perfolio_viewer_protocol::{Key, PATH_SEPARATOR, Route, ViewId};

use crate::document::Document;

pub(super) struct Redacted {
    pub(super) document: Document,
    pub(super) route: Route,
    /// Whether a search or a filter stayed behind, because it tells of what was removed.
    pub(super) lost_text: bool,
}

impl Redacted {
    pub(super) fn new(
        old: &Document,
        route: &Route,
        redaction: Redaction,
    ) -> Result<Self, Invalid> {
        let redactor = Redactor::new(redaction, &old.bundles());
        let copy = |side: &Session| redactor.apply(side.bundle()).map(Session::new);
        let document =
            Document::new(old.before.as_ref().map(copy).transpose()?, copy(&old.after)?)?;
        let mut redacted = Self { document, route: route.clone(), lost_text: false };
        if redaction.edits_texts() {
            redacted.rename(old, route, &redactor);
        }
        Ok(redacted)
    }

    /// Gives the route the names that the copies have.
    fn rename(&mut self, old: &Document, route: &Route, redactor: &Redactor) {
        let graph = route.graph(old.comparison.is_some());
        let (session, scope) = (old.session(&graph.scope), route.scope());
        let label = |name: &str| redactor.label(session, name);
        let clean = &mut self.route;
        for key in
            [Key::Profile, Key::Phase, Key::Subject, Key::Procedure, Key::Search, Key::Filter]
        {
            clean.set(key, &redactor.name(route.get(key)));
        }
        for key in [Key::Pass, Key::Item, Key::Function] {
            let names: Vec<String> = route.get(key).split(PATH_SEPARATOR).map(label).collect();
            clean.set(key, &names.join(PATH_SEPARATOR));
        }
        if let Wanted::Whole(name) = Wanted::new(route.get(Key::Search)) {
            clean.set(Key::Search, &format!("\"{}\"", label(&name)));
        }
        clean.set(Key::Process, &redactor.process(route.get(Key::Process)));
        let transforms = scope.transforms.iter().map(|it| it.renamed(label(it.kind_and_name().1)));
        clean.set_transforms(&transforms.collect::<Vec<_>>());

        // Runs and source files keep their order.
        let (old_side, new_side) = (old.session(&scope), self.document.session(&scope));
        if let Some((at, run)) =
            old_side.runs(&scope.selection).next().filter(|_| route.has(Key::Run))
        {
            let text = route.get(Key::Run);
            let mut labels = run.info.labels.iter().zip(&new_side.bundle().runs()[at].info.labels);
            let label = labels.find(|(old, _)| old.value == text || old.to_string() == text);
            let label = label.filter(|_| old_side.run_labels()[at] != text);
            clean.set(
                Key::Run,
                &label.map_or(new_side.run_labels()[at].clone(), |it| it.1.to_string()),
            );
        }
        if route.view() == Some(ViewId::Source) {
            let mut paths = source_paths(old_side).zip(source_paths(new_side));
            clean.set(
                Key::Item,
                paths.find(|it| it.0 == route.get(Key::Item)).map_or("", |it| it.1),
            );
        }

        let bundles = self.document.bundles();
        for key in [Key::Search, Key::Filter, Key::Item, Key::Run, Key::Process, Key::Subject] {
            let is_our_own = key == Key::Item && route.view() == Some(ViewId::Trend);
            if !is_our_own && !has_only_known_words(clean.get(key), &bundles) {
                clean.clear(&[key]);
                self.lost_text = true;
            }
        }
        if route.has(Key::Zoom) {
            let path = old.zoomed_path(&graph, route.get(Key::Zoom));
            let path: Vec<String> = path.iter().map(|name| label(name)).collect();
            let graph = clean.graph(old.comparison.is_some());
            clean.set(Key::Zoom, &self.document.address_of(&graph, &path));
        }
    }
}

fn source_paths(session: &Session) -> impl Iterator<Item = &str> {
    session.bundle().sources().iter().map(|source| session.tables().string(source.path))
}
