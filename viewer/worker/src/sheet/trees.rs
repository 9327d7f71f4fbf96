//! The call tree and the tree of passes.

use std::collections::{BTreeMap, BTreeSet};

use perfolio_analysis::PassRow;
use perfolio_analysis::diff::Topic;
use perfolio_analysis::view::{Colours, Outline};
use perfolio_bundle::Unit;
use perfolio_viewer_protocol::{ColumnKind, Graph, Need, PATH_SEPARATOR, Search, Table};

use super::nesting::{Twig, nested, unfold};
use super::{Field, Line, Sheet, Value, spread};
use crate::document::Document;

/// A large tree starts with the nodes open that hold this share of it.
const OPEN_SHARE: f64 = 0.1;
/// A tree with no more rows than this starts all open.
const SMALL_TREE: usize = 40;
/// How many of a filter's heaviest matches a call tree shows.
const FILTER_MATCHES: usize = 200;

pub(super) fn call_tree(document: &Document, table: &Table, inverted: bool) -> Sheet {
    let graph = Graph { scope: table.scope.clone(), inverted };
    let wanted = (!table.filter.is_empty()).then(|| on_the_way(document, &graph, &table.filter));
    let (session, outline) = (document.session(&table.scope), document.outline(&graph));
    let (tables, mut outline) = (session.tables(), outline.borrow_mut());
    let (whole, unit) = (outline.tree().total().all, document.unit(&table.scope));
    let colours = document.colours(&table.scope, table.colour_by);
    let fields = vec![
        Field::name("Function"),
        Field::share("Total", &unit, Some(whole)),
        Field::number("Self", &unit).need(Need::Lesser),
        Field::new("Library", ColumnKind::Text).need(Need::Minor),
    ];
    unfold(table, fields, &mut |parent| {
        let ids = outline.children(session, parent.unwrap_or(Outline::ROOT));
        let is_wanted = |id: &u32| wanted.as_ref().is_none_or(|wanted| wanted.contains(id));
        let line = |id: u32| {
            let has_children = outline.children(session, id).any(|child| is_wanted(&child));
            let node = outline.node(id)?;
            let (frame, heavy) = (node.frame?, node.total.all as f64 >= whole as f64 * OPEN_SHARE);
            let open = has_children.then_some(wanted.is_some() || (heavy && !inverted));
            let library = crate::functions::describe(session, frame).library;
            let own = Some(node.own.all).filter(|_| !inverted || parent.is_none());
            let values = [node.total.all.into(), own.into(), library.into()];
            let line = Line::new(tables.frame_name(frame), values);
            let (key, colour) = (Some(id.to_string()), Some(colours.of(frame)));
            Some(Twig { line: Line { key, colour, node: id, ..line }, open })
        };
        ids.filter(is_wanted).filter_map(line).collect()
    })
}

/// The heaviest nodes that match, with all above them.
fn on_the_way(document: &Document, graph: &Graph, filter: &str) -> BTreeSet<u32> {
    let matches = document.matches(graph, &Search { text: filter.into(), is_regex: false });
    let (outline, mut wanted) = (document.outline(graph), BTreeSet::new());
    let (session, mut outline) = (document.session(&graph.scope), outline.borrow_mut());
    let Ok(matches) = &*matches else { return wanted };
    for index in 0..matches.stops().min(FILTER_MATCHES) {
        let mut at = outline.stop(session, matches, index);
        while let Some(id) = at.filter(|id| wanted.insert(*id)) {
            at = outline.node(id).map(|node| node.parent);
        }
    }
    wanted
}

/// A pass's name, after those of the nearest passes around it.
pub(crate) fn pass_key(rows: &[PassRow], at: usize) -> String {
    let lineage = std::iter::successors(Some(at), |at| rows[*at].parent).take(32);
    let mut names: Vec<&str> = lineage.map(|at| rows[at].name.as_str()).collect();
    names.reverse();
    names.join(PATH_SEPARATOR)
}

pub(super) fn passes(document: &Document, table: &Table, as_tree: bool) -> Sheet {
    let (passes, time) = (document.passes(&table.scope), Unit::nanoseconds());
    let fields = vec![
        Field::name("Pass"),
        Field::share("Total", &time, passes.total_ns),
        Field::percent("Total ±").need(Need::Minor),
        Field::number("Self", &time).need(Need::Lesser),
        Field::number("On CPU", &time).need(Need::Lesser),
        Field::number("Waiting", &time).need(Need::Minor),
        Field::number("Calls", &Unit::count()).need(Need::Minor),
    ];
    let rows = if as_tree { &passes.tree } else { &passes.flat };
    let noise = spread::noise(document, &table.scope, Topic::Passes);
    let totals: BTreeMap<_, _> =
        passes.flat.iter().map(|row| (row.name.as_str(), row.total_ns)).collect();
    let line = |at: usize| {
        let row = &rows[at];
        // The spread is by name, so it fits a place in the tree only if the pass has no other.
        let is_whole = totals.get(row.name.as_str()) == Some(&row.total_ns);
        let spread = if is_whole { noise(&row.name) } else { Value::Missing };
        let rest = [row.self_ns, row.cpu_ns, row.waiting_ns, row.calls].map(Value::from);
        let (key, colour) = (Some(pass_key(rows, at)), Some(Colours::of_name(&row.name)));
        Line {
            key,
            colour,
            ..Line::new(&row.name, [row.total_ns.into(), spread].into_iter().chain(rest))
        }
    };
    let heavy = passes.total_ns.unwrap_or(0) as f64 * OPEN_SHARE;
    let starts_open = |at: usize| rows.len() <= SMALL_TREE || rows[at].total_ns as f64 >= heavy;
    let parents: Vec<_> = rows.iter().map(|row| row.parent).collect();
    nested(table, fields, &parents, &line, &starts_open)
}
