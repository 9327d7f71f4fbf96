//! The open profiles, and the costly results that several queries share.

use std::cell::RefCell;
use std::rc::Rc;

use perfolio_analysis::diff::{Comparison, Diff, SpreadTable};
use perfolio_analysis::trend::{History, Trend};
use perfolio_analysis::view::{ColourBy, Colours, Matches, Outline, Pattern, Timeline};
use perfolio_analysis::{FunctionRow, PassTable, Selection, Session};
use perfolio_bundle::{Bundle, Invalid, Unit};
use perfolio_viewer_protocol::{Graph, Scope, Search, Side, TableQuery};

use crate::sheet::Sheet;

/// The results for the last `N` keys.
pub(crate) struct Recent<K, V, const N: usize>(RefCell<Vec<(K, Rc<V>)>>);

impl<K, V, const N: usize> Default for Recent<K, V, N> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: PartialEq + Clone, V, const N: usize> Recent<K, V, N> {
    pub(crate) fn get(&self, key: &K, make: impl FnOnce() -> V) -> Rc<V> {
        let known = self.0.borrow_mut().extract_if(.., |entry| entry.0 == *key).next();
        // Room is made first, since a tree can take hundreds of megabytes.
        self.0.borrow_mut().truncate(N - 1);
        let entry = known.unwrap_or_else(|| (key.clone(), Rc::new(make())));
        let value = entry.1.clone();
        self.0.borrow_mut().insert(0, entry);
        value
    }
}

#[derive(Default)]
pub(crate) struct Caches {
    outlines: Recent<Graph, RefCell<Outline>, 2>,
    matches: Recent<(Graph, Search), Result<Matches, String>, 1>,
    colours: Recent<(Side, usize, ColourBy), Colours, 2>,
    functions: Recent<Scope, Vec<FunctionRow>, 1>,
    passes: Recent<Scope, PassTable, 1>,
    timelines: Recent<Scope, Option<Timeline>, 1>,
    diffs: Recent<Selection, Option<Diff>, 1>,
    spreads: Recent<Scope, Vec<SpreadTable>, 1>,
    pub(crate) histories: Recent<(Selection, String), Result<(History, Trend), String>, 1>,
    pub(crate) sheets: Recent<TableQuery, Sheet, 4>,
}

pub(crate) struct Document {
    pub(crate) before: Option<Session>,
    pub(crate) after: Session,
    pub(crate) comparison: Option<Comparison>,
    pub(crate) caches: Caches,
}

impl Document {
    pub(crate) fn new(before: Option<Session>, after: Session) -> Result<Self, Invalid> {
        let comparison =
            before.as_ref().map(|before| Comparison::new(before.bundle(), after.bundle()));
        Ok(Self { comparison: comparison.transpose()?, before, after, caches: Caches::default() })
    }

    pub(crate) fn session(&self, scope: &Scope) -> &Session {
        match (scope.side, &self.before, &self.comparison) {
            (Side::Before, Some(before), _) => before,
            (Side::Both, _, Some(comparison)) => comparison.session(),
            _ => &self.after,
        }
    }

    pub(crate) fn profile(&self, scope: &Scope) -> usize {
        self.session(scope).profile_named(&scope.profile).unwrap_or(0)
    }

    pub(crate) fn unit(&self, scope: &Scope) -> Unit {
        let profile = self.session(scope).profiles().get(self.profile(scope));
        profile.map_or_else(Unit::count, |profile| profile.unit.clone())
    }

    pub(crate) fn outline(&self, graph: &Graph) -> Rc<RefCell<Outline>> {
        self.caches.outlines.get(graph, || {
            let Graph { scope, inverted } = graph;
            let (session, profile) = (self.session(scope), self.profile(scope));
            let tree = session.call_tree(profile, &scope.selection, &scope.transforms);
            RefCell::new(Outline::new(tree, *inverted))
        })
    }

    /// The names on the way to the frame at an address.
    pub(crate) fn zoomed_path(&self, graph: &Graph, address: &str) -> Vec<String> {
        let (session, outline) = (self.session(&graph.scope), self.outline(graph));
        let node = outline.borrow_mut().at_address(session, address);
        outline.borrow().path(session, node)
    }

    /// The address of the frame that some names led to in another graph.
    pub(crate) fn address_of(&self, graph: &Graph, path: &[String]) -> String {
        let (session, outline) = (self.session(&graph.scope), self.outline(graph));
        let node = outline.borrow_mut().find_again(session, path);
        outline.borrow().address(session, node)
    }

    pub(crate) fn top_down(&self, scope: &Scope) -> Rc<RefCell<Outline>> {
        self.outline(&Graph { scope: scope.clone(), inverted: false })
    }

    pub(crate) fn matches(&self, graph: &Graph, search: &Search) -> Rc<Result<Matches, String>> {
        self.caches.matches.get(&(graph.clone(), search.clone()), || {
            let pattern = Pattern::new(&search.text, search.is_regex);
            let pattern = pattern.map_err(|error| error.to_string())?;
            Ok(self.outline(graph).borrow().search(self.session(&graph.scope), &pattern))
        })
    }

    pub(crate) fn colours(&self, scope: &Scope, by: ColourBy) -> Rc<Colours> {
        let profile = self.profile(scope);
        let make = || Colours::new(self.session(scope), profile, by);
        self.caches.colours.get(&(scope.side, profile, by), make)
    }

    pub(crate) fn functions(&self, scope: &Scope) -> Rc<Vec<FunctionRow>> {
        let make = || self.top_down(scope).borrow().tree().functions(self.session(scope));
        self.caches.functions.get(scope, make)
    }

    pub(crate) fn passes(&self, scope: &Scope) -> Rc<PassTable> {
        self.caches.passes.get(scope, || self.session(scope).passes(&scope.selection))
    }

    pub(crate) fn diff(&self, selection: &Selection) -> Rc<Option<Diff>> {
        self.caches.diffs.get(selection, || Some(self.comparison.as_ref()?.shown_diff(selection)))
    }

    pub(crate) fn spread(&self, scope: &Scope) -> Rc<Vec<SpreadTable>> {
        self.caches.spreads.get(scope, || self.session(scope).spread(&scope.selection))
    }

    /// The comparison, for a scope that is about both sides.
    pub(crate) fn compared(&self, scope: &Scope) -> Option<&Comparison> {
        self.comparison.as_ref().filter(|_| scope.side == Side::Both)
    }

    /// The open bundles, before first.
    pub(crate) fn bundles(&self) -> Vec<&Bundle> {
        self.before.iter().chain([&self.after]).map(Session::bundle).collect()
    }

    pub(crate) fn timeline(&self, scope: &Scope) -> Rc<Option<Timeline>> {
        let make = || Timeline::new(self.session(scope), self.profile(scope), &scope.selection);
        self.caches.timelines.get(scope, make)
    }
}
