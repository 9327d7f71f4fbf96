//! What a route looks at, which a small link must keep.

use perfolio_analysis::annotate::CodeChoice;
use perfolio_analysis::view::Pattern;
use perfolio_analysis::{OrderByKey, Screen, View, units};
use perfolio_viewer_protocol::*;

use crate::context::Answer;
use crate::document::Document;

/// How many of the matches of a search or a filter keep their exact totals.
const PINNED_MATCHES: usize = 20;
/// The same for the slowest rows of the Ops view.
const PINNED_OPS: usize = 10;
const PINNED_PROCEDURES: usize = 3;

/// Also changes the route to one that finds the same place in a folded copy.
pub(super) fn of_route(document: &Document, route: &mut Route) -> View {
    let graph = route.graph(document.comparison.is_some());
    let screen = screen(document, route, &graph);
    let shows_graph = screen == Screen::Stacks && route.view() != Some(ViewId::Functions);
    if shows_graph {
        anchor_span(document, route, &graph);
    }
    let inverted = match route.view() {
        Some(ViewId::Functions) => route.get(Key::Mode) == "inverted",
        _ => graph.inverted && shows_graph,
    };
    let has_zoom = inverted == graph.inverted;
    let session = document.session(&graph.scope);
    let mut selection = graph.scope.selection.clone();
    if let (Screen::Timeline(_), Some(timeline)) = (&screen, &*document.timeline(&graph.scope)) {
        selection.run = Some(timeline.run.clone())
            .filter(|_| session.run_labels().len() > 1 || document.before.is_some());
    }
    // Both sides are folded as one bundle, in which a run has another name.
    let position = session.run_labels().iter().position(|it| Some(it) == selection.run.as_ref());
    if let Some((comparison, position)) = document.comparison.as_ref().zip(position) {
        selection.run =
            comparison.run_label(usize::from(graph.scope.side != Side::Before), position).cloned();
    }
    View {
        profile: session.profile_named(&graph.scope.profile).map(|_| graph.scope.profile.clone()),
        selection,
        transforms: graph.scope.transforms.clone(),
        screen,
        inverted,
        zoom: if has_zoom {
            document.zoomed_path(&graph, route.get(Key::Zoom))
        } else {
            Vec::new()
        },
        span: route.span().filter(|_| has_zoom),
        pinned: pinned(document, route, &graph),
    }
}

fn screen(document: &Document, route: &mut Route, graph: &Graph) -> Screen {
    let (scope, mode) = (&graph.scope, route.get(Key::Mode).to_owned());
    match route.view() {
        _ if scope.side == Side::Both && mode.is_empty() => Screen::Stacks,
        _ if scope.side == Side::Both => Screen::Repeats(mode),
        Some(ViewId::Spread) if mode.is_empty() => Screen::Repeats("totals".into()),
        Some(ViewId::Spread) => Screen::Repeats(mode),
        Some(ViewId::Functions) if mode.is_empty() => Screen::Functions,
        Some(ViewId::Flame | ViewId::Functions) => Screen::Stacks,
        Some(ViewId::Callsites) => Screen::Callsites(route.lazy_threshold()),
        Some(ViewId::Timeline) => {
            let lanes = GetLanes(scope.clone()).answer(document);
            lanes.map_or(Screen::Rows, |lanes| Screen::Timeline(lanes.visible(route)))
        }
        Some(ViewId::Source) => source(document, route, scope),
        _ => route.subject_listing().map_or(Screen::Rows, Screen::Subjects),
    }
}

/// Writes the file and the function on screen into the route, since a copy may rank them otherwise.
fn source(document: &Document, route: &mut Route, scope: &Scope) -> Screen {
    let code = GetCode(scope.clone(), route.code_choice()).answer(document);
    let mut line = route.get(Key::Line).parse().ok();
    let mut path = route.get(Key::Item).to_owned();
    if let Some(page) = code.as_ref().filter(|_| path.is_empty())
        && let Some(hottest) = page.embedded_place(page.listing.hottest_row, "")
    {
        (path, line) = (hottest.file.clone().unwrap_or_default(), hottest.line);
    }
    let place = GetSource(scope.clone(), path).answer(document).map(|page| {
        let hottest = page.source.lines.iter().rev().max_by_key(|cost| (cost.own, cost.total));
        (page.path, line.or(hottest.map(|cost| cost.line)).unwrap_or(1))
    });
    match (&code, &place) {
        (Some(page), _) if route.code_choice() == CodeChoice::Hottest => {
            route.set(Key::Function, &page.function)
        }
        (None, Some((path, line))) => {
            route.set(Key::Item, path);
            route.set(Key::Line, &line.to_string());
        }
        _ => {}
    }
    Screen::Source { place, code: code.map(|page| page.part) }
}

fn anchor_span(document: &Document, route: &mut Route, graph: &Graph) {
    let Some(span) = route.span() else { return };
    let (session, outline) = (document.session(&graph.scope), document.outline(graph));
    let mut outline = outline.borrow_mut();
    let zoomed = outline.at_address(session, route.get(Key::Zoom));
    let (anchor, span) = outline.anchor(session, zoomed, span);
    route.set(Key::Zoom, &outline.address(session, anchor));
    route.set_span(span);
    route.clear(&[Key::Row]);
}

/// The names that are chosen, found by the search, or left by the filter.
fn pinned(document: &Document, route: &Route, graph: &Graph) -> Vec<String> {
    let (session, selection) = (document.session(&graph.scope), &graph.scope.selection);
    let chosen =
        [Key::Item, Key::Procedure, Key::Function].map(|key| route.get(key).split(PATH_SEPARATOR));
    let mut pinned: Vec<String> =
        chosen.into_iter().flatten().filter(|it| !it.is_empty()).map(Into::into).collect();
    if route.has(Key::Search)
        && let Ok(matches) = &*document.matches(graph, &route.search())
    {
        let outline = document.outline(graph);
        let mut outline = outline.borrow_mut();
        for index in 0..PINNED_MATCHES {
            let frame =
                outline.stop(session, matches, index).and_then(|id| outline.node(id)?.frame);
            pinned.extend(frame.map(|frame| session.label(frame).into()));
        }
    }
    // The times of ops come from stacks, in which they would be folded like any frame.
    if route.view() == Some(ViewId::Ops) && session.guest_time().is_some() {
        let all = session.ops(selection);
        for (mut rows, count) in [(all.procedure_sums(), PINNED_PROCEDURES), (all.ops, PINNED_OPS)]
        {
            rows.order_by_key(|row| std::cmp::Reverse(row.time_ns));
            pinned.extend(rows.into_iter().take(count).map(|row| row.name));
        }
    }
    let names: Vec<String> = match route.view() {
        _ if !route.has(Key::Filter) => Vec::new(),
        _ if graph.scope.side == Side::Both => {
            let diff = document.diff(selection);
            let tables = diff.iter().flat_map(|diff| &diff.tables);
            let shown = tables.filter(|table| table.topic.key() == route.get(Key::Mode));
            shown.flat_map(|table| &table.rows).map(|row| row.name.clone()).collect()
        }
        Some(ViewId::Passes) => {
            document.passes(&graph.scope).flat.iter().map(|row| row.name.clone()).collect()
        }
        Some(ViewId::Ops) => session.ops(selection).ops.into_iter().map(|row| row.name).collect(),
        Some(ViewId::Callsites) => session
            .callsites(selection)
            .iter()
            .map(|row| units::callsite(&row.caller, row.id))
            .collect(),
        _ => document.functions(&graph.scope).iter().map(|row| row.label(session).into()).collect(),
    };
    let pattern = Pattern::plain(route.get(Key::Filter));
    pinned.extend(names.into_iter().filter(|name| pattern.matches(name)).take(PINNED_MATCHES));
    pinned
}
