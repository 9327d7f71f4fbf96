//! Making sure that a click on a link between views lands on something.
//!
//! The view that the link is in may not follow every chip, and so may show what a chip hides in the
//! view that it leads to. Such a chip is removed, and a profile that has nothing to show is changed,
//! unless the link names it.

use perfolio_viewer_protocol::*;

use crate::context::Answer;
use crate::document::Document;

/// Of two chips that hide the target together, the later one goes.
const CHIPS: [Key; 9] = [
    Key::Run,
    Key::Process,
    Key::Thread,
    Key::Pass,
    Key::Subject,
    Key::Phase,
    Key::Time,
    Key::Cpu,
    Key::Transform,
];

impl Answer for Reveal {
    fn answer(self, document: &Document) -> String {
        let (mut route, clicked) = (Route::parse(&self.route), Route::parse(&self.clicked));
        let shows = |route: &Route| shows_target(document, route, &clicked);
        if shows(&route) {
            return self.route;
        }
        let inherited = CHIPS.into_iter().filter(|key| !clicked.has(*key));
        let chips: Vec<Route> = inherited.map(|key| route.take(&[key])).collect();
        let mut profiles = document.session(&route.scope()).profiles().iter();
        while !shows(&route) {
            let Some(profile) = profiles.next().filter(|_| !clicked.has(Key::Profile)) else {
                return self.route;
            };
            route.set(Key::Profile, &profile.name);
        }
        for chip in chips.iter().filter(|chip| **chip != Route::default()) {
            route = Some(route.clone().with(chip)).filter(shows).unwrap_or(route);
        }
        route.fragment()
    }
}

fn shows_target(document: &Document, route: &Route, clicked: &Route) -> bool {
    let graph = route.graph(document.comparison.is_some());
    let scope = &graph.scope;
    let has_stacks = || {
        let outline = document.outline(&graph);
        let (outline, wanted) = (outline.borrow(), clicked.scope().selection.facets());
        outline.tree().total() > 0 && !outline.tree().ignored().iter().any(|it| wanted.contains(it))
    };
    match route.view() {
        Some(ViewId::Flame | ViewId::Changes) if clicked.has(Key::Search) => document
            .matches(&graph, &route.search())
            .as_ref()
            .as_ref()
            .is_ok_and(|it| it.stops() > 0),
        Some(ViewId::Flame) => has_stacks(),
        Some(ViewId::Functions) if clicked.has(Key::Item) => {
            GetFunction(scope.clone(), route.get(Key::Item).into()).answer(document).is_some()
        }
        Some(ViewId::Functions | ViewId::Source) => has_stacks(),
        Some(ViewId::Passes) if clicked.has(Key::Item) && route.subject_listing().is_none() => {
            let key = route.get(Key::Item).into();
            GetPass { scope: scope.clone(), key, nested: false }.answer(document).is_some()
        }
        Some(ViewId::Timeline) => {
            let scope =
                Scope { side: scope.side, selection: scope.selection.clone(), ..Scope::default() };
            GetLanes(scope).answer(document).is_some_and(|lanes| !lanes.lanes.is_empty())
        }
        _ => true,
    }
}
