//! The flamegraph's queries.

use std::ops::Range;

use perfolio_analysis::diff::Comparison;
use perfolio_analysis::view::{
    Colours, FlameBox, Matches, Outline, OutlineNode, Part, Viewport, digest, short_name,
};
use perfolio_analysis::{OrderByKey, Session, units};
use perfolio_bundle::{FrameId, FrameKind, Unit};
use perfolio_viewer_protocol::*;

use crate::context::Answer;
use crate::document::Document;
use crate::functions::{self, with_share};
use crate::summary::figures;

const ROOT_LABEL: &str = "all";
const CRUMBS: usize = 5;
/// A graph with no more rows than this fits a screen without folding.
const SHALLOW: u32 = 20;
/// A box gets a label when it is this many columns wide.
const LABEL_COLUMNS: f64 = 10.0;

pub(crate) fn category(session: &Session, colours: &Colours, frame: FrameId) -> Paint {
    let (tables, colour) = (session.tables(), colours.of(frame));
    let name = tables.frame_name(frame);
    match tables.frame(frame).kind {
        FrameKind::Marker => Paint::Quiet,
        FrameKind::Pass => Paint::Category { colour: Colours::of_name(name), shade: 0 },
        _ => Paint::Category { colour, shade: (digest(name) % 3) as u8 },
    }
}

/// A node's amount per repeat, before and after.
fn amounts(both: &Comparison, weights: &[u64], unit: &Unit) -> [String; 2] {
    both.change(weights, None).sides.map(|side| units::measure(side.unwrap_or(0.0), unit))
}

fn both_sides(both: &Comparison, outline: &Outline, node: u32, unit: &Unit) -> Figures {
    let (weights, wholes) = (outline.group_totals(node), outline.group_totals(Outline::ROOT));
    let (amounts, shares) =
        (amounts(both, weights, unit), both.change(weights, Some(wholes)).sides);
    let side =
        |at: usize| format!("{} · {}", amounts[at], units::percent(shares[at].unwrap_or(0.0)));
    let change = both.change(weights, None);
    let difference = units::difference(change.amount.unwrap_or(0.0), unit);
    figures([
        ("Before", Some(side(0))),
        ("After", Some(side(1))),
        ("Change", Some(format!("{difference} · {}", change.relative_in_words()))),
    ])
}

fn label(session: &Session, node: &OutlineNode) -> String {
    node.frame.map_or(ROOT_LABEL.into(), |frame| short_name(session.label(frame)))
}

fn span(weights: &Range<u64>, whole: u64) -> Range<f64> {
    units::share(weights.start, whole)..units::share(weights.end, whole)
}

impl Answer for Locate {
    fn answer(self, document: &Document) -> Located {
        let (scope, outline) = (&self.graph.scope, document.outline(&self.graph));
        let (session, mut outline) = (document.session(scope), outline.borrow_mut());
        let id = outline.at_address(session, &self.address);
        let max_depth = outline.max_depth();
        let can_fold = max_depth > SHALLOW && !self.graph.inverted && outline.has_trunk(session);
        let folded_row =
            (can_fold && !self.unfolded).then(|| outline.row_when_folded(session, id, id));
        let node = outline.node(id).expect("an address leads to a node");
        let (whole, unit) = (outline.tree().total(), document.unit(scope));
        let lineage = std::iter::successors(Some(id), |id| Some(outline.node(*id)?.parent));
        let crumb = |id| Some((label(session, outline.node(id)?), outline.address(session, id)));
        let mut crumbs: Vec<_> =
            lineage.take(CRUMBS.min(node.depth as usize)).filter_map(crumb).collect();
        crumbs.reverse();
        Located {
            node: id,
            depth: node.depth,
            span: if whole == 0 {
                0.0..1.0
            } else {
                span(&(node.start..node.start + node.total), whole)
            },
            weight: units::at_least(
                outline.is_partial(session, id),
                match document.compared(scope) {
                    Some(both) => amounts(both, outline.group_totals(id), &unit).join(" → "),
                    None => with_share(node.total, whole, &unit),
                },
            ),
            is_empty: whole == 0,
            max_depth,
            row: folded_row.unwrap_or(node.depth),
            can_fold,
            is_folded: folded_row.is_some(),
            crumbs,
            graph: self.graph,
        }
    }
}

/// A mark of the least width for each match that is too thin to have a box.
fn thin_matches(
    session: &Session,
    outline: &mut Outline,
    matches: &Matches,
    viewport: &Viewport,
) -> Vec<Tile> {
    let whole = outline.tree().total();
    let column = (viewport.span.end - viewport.span.start) / f64::from(viewport.columns.max(1));
    let mut marks = Vec::new();
    for id in outline.light_matches(session, matches, column * whole as f64) {
        let Some((start, depth)) =
            outline.node(id).map(|it| (units::share(it.start, whole), it.depth))
        else {
            continue;
        };
        if !viewport.span.contains(&start) {
            continue;
        }
        let row = viewport
            .folded_around
            .map_or(depth, |around| outline.row_when_folded(session, id, around));
        let start = start.min(viewport.span.end - column);
        if viewport.rows.contains(&row) {
            marks.push(Tile {
                part: Part::Thin,
                row,
                span: start..start + 1.5 * column,
                paint: Paint::Matched,
                label: String::new(),
            });
        }
    }
    marks
}

impl Answer for GetPicture {
    fn answer(self, document: &Document) -> Picture {
        let Self { graph, viewport, search, .. } = &self;
        let (session, colours) =
            (document.session(&graph.scope), document.colours(&graph.scope, self.colour_by));
        let matches = (!search.text.is_empty()).then(|| document.matches(graph, search));
        let matches = matches.as_deref().and_then(|matches| matches.as_ref().ok());
        let outline = document.outline(graph);
        let boxes = outline.borrow_mut().flame(session, viewport);
        let whole = outline.borrow().tree().total();
        let marks = matches
            .map(|matches| thin_matches(session, &mut outline.borrow_mut(), matches, viewport));
        let outline = outline.borrow();
        let wholes = self.normalised.then(|| outline.group_totals(Outline::ROOT));
        let column = (viewport.span.end - viewport.span.start) / f64::from(viewport.columns);
        let is_match = |node: &OutlineNode| {
            node.frame.zip(matches).is_some_and(|(frame, all)| all.contains(frame))
        };
        let paint =
            |id: u32, node: &OutlineNode| match (node.frame, document.compared(&graph.scope)) {
                _ if is_match(node) => Paint::Matched,
                (None, _) => Paint::Quiet,
                _ if matches.is_some() => Paint::Quiet,
                (_, Some(both)) => {
                    let change = both.change(outline.group_totals(id), wholes);
                    Paint::Change((change.strength() * 8.0).round() as i8)
                }
                (Some(frame), None) => category(session, &colours, frame),
            };
        let tile = |FlameBox { part, row, weights }| {
            let span = span(&weights, whole);
            let has_room = span.end - span.start >= column * LABEL_COLUMNS;
            let (paint, label) = match part {
                Part::Thin => (Paint::Quiet, None),
                Part::Node(id) => outline.node(id).map_or((Paint::Quiet, None), |node| {
                    (paint(id, node), has_room.then(|| label(session, node)))
                }),
                Part::Folded { last, count } => {
                    let hidden =
                        std::iter::successors(outline.node(last), |node| outline.node(node.parent));
                    let found = hidden.take(count as usize).any(is_match);
                    let label = format!("⋯ {} folded", units::counted(count.into(), "frame"));
                    (if found { Paint::Matched } else { Paint::Quiet }, Some(label))
                }
            };
            Tile { part, row, span, paint, label: label.unwrap_or_default() }
        };
        let mut tiles: Vec<Tile> = boxes.into_iter().map(tile).collect();
        tiles.extend(marks.into_iter().flatten());
        tiles.order_by_key(|tile| tile.paint);
        Picture { graph: self.graph, tiles }
    }
}

impl Answer for Describe {
    fn answer(self, document: &Document) -> Described {
        let (scope, outline) = (&self.graph.scope, document.outline(&self.graph));
        let (session, outline, unit) =
            (document.session(scope), outline.borrow(), document.unit(scope));
        let root = outline.node(Outline::ROOT).expect("an outline has a root");
        let (id, node) =
            outline.node(self.node).map_or((Outline::ROOT, root), |node| (self.node, node));
        let is_partial = outline.is_partial(session, id);
        let weight =
            |weight: u64| units::at_least(is_partial, with_share(weight, root.total, &unit));
        let frame = node.frame.map(|frame| session.tables().frame(frame));
        let function = node.frame.map(|frame| functions::describe(session, frame));
        let place = frame.and_then(|frame| {
            let file = session.tables().string(frame.file?);
            Some(frame.line.map_or(file.into(), |line| format!("{file}:{line}")))
        });
        let mut rows = match document.compared(scope) {
            Some(both) => both_sides(both, &outline, id, &unit),
            None => figures([
                ("Total", Some(weight(node.total))),
                ("Self", (!self.graph.inverted || node.depth == 1).then(|| weight(node.own))),
            ]),
        };
        rows.extend(figures([
            ("Folded", is_partial.then(|| "a part of its weight is in [other]".into())),
            ("Library", function.as_ref().and_then(|function| function.library.clone())),
            ("Source", place),
            ("Inlined", frame.filter(|frame| frame.inlined).map(|_| "into its caller".into())),
        ]));
        Described { address: outline.address(session, self.node), function, figures: rows }
    }
}

impl Answer for CarryZoom {
    fn answer(self, document: &Document) -> String {
        let Self(from, to, address) = self;
        document.address_of(&to, &document.zoomed_path(&from, &address))
    }
}

impl Answer for GetLegend {
    fn answer(self, document: &Document) -> Vec<(String, u8)> {
        document.colours(&self.0, self.1).legend.clone()
    }
}

impl Answer for CountMatches {
    fn answer(self, document: &Document) -> Result<MatchCount, String> {
        let whole = document.outline(&self.0).borrow().tree().total();
        match &*document.matches(&self.0, &self.1) {
            Ok(found) => Ok(MatchCount {
                count: found.stops() as u32,
                share: units::share(found.weight, whole),
                is_partial: found.is_partial,
            }),
            Err(error) => Err(error.clone()),
        }
    }
}

impl Answer for FindMatch {
    fn answer(self, document: &Document) -> Option<String> {
        let Self(graph, search, index) = self;
        let (matches, outline) = (document.matches(&graph, &search), document.outline(&graph));
        let (session, mut outline) = (document.session(&graph.scope), outline.borrow_mut());
        let node = outline.stop(session, matches.as_ref().as_ref().ok()?, index as usize)?;
        Some(outline.address(session, node))
    }
}
