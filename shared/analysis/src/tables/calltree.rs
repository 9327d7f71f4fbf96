//! A profile's call tree. A row's number is the id of its node in the outline.

use std::cell::{Ref, RefCell};
use std::collections::BTreeSet;

use perfolio_bundle::FrameId;

use super::input::Input;
use crate::table::{Column, Table, TableBuilder, Whole};
use crate::view::{Outline, OutlineNode, Pattern};
use crate::{Session, units};

/// A large tree starts with the nodes open that hold this share of it.
pub(super) const OPEN_SHARE: f64 = 0.1;
/// How many of a filter's heaviest matches a call tree shows.
const FILTER_MATCHES: usize = 200;

/// From callers to callees.
pub(super) fn top_down<'a>(input: &Input<'a>) -> Table<'a> {
    table(input, false)
}

/// From the functions that have self weight to their callers.
pub(super) fn inverted<'a>(input: &Input<'a>) -> Table<'a> {
    table(input, true)
}

fn table<'a>(input: &Input<'a>, inverted: bool) -> Table<'a> {
    let (session, tables, unit) = (input.session, input.session.tables(), input.unit());
    let (outline, colours) = (input.results.outline(input, inverted), input.results.colours(input));
    let total = outline.borrow().tree().total();
    let is_filtered = !input.filter.is_empty();
    let wanted = is_filtered
        .then(|| on_the_way_to_matches(session, &mut outline.borrow_mut(), input.filter));
    let children = move |outline: &RefCell<Outline>, parent: Option<usize>| {
        let ids =
            outline.borrow_mut().children(session, parent.map_or(Outline::ROOT, |at| at as u32));
        ids.filter(|id| wanted.as_ref().is_none_or(|wanted| wanted.contains(id)))
            .map(|id| id as usize)
            .collect()
    };
    let starts_open = move |outline: &RefCell<Outline>, at| {
        is_filtered || (!inverted && node(outline, at).total as f64 >= total as f64 * OPEN_SHARE)
    };
    let is_partial =
        move |outline: &RefCell<Outline>, at| outline.borrow().is_partial(session, at as u32);
    let whole = Whole { unit: &unit, amount: Some(total) };
    TableBuilder::new("Call tree", 0, outline)
        .name("Function", move |outline, at| session.label(frame(outline, at)).into())
        .part(Column::new("total", "Total"), Some("total %"), whole, |outline, at| {
            Some(node(outline, at).total)
        })
        .partial_if(is_partial)
        .amount(Column::new("self", "Self").lesser(), &unit, move |outline, at| {
            let node = node(outline, at);
            (!inverted || node.depth == 1).then_some(node.own)
        })
        .partial_if(is_partial)
        .text(Column::new("library", "Library").minor(), move |outline, at| {
            Some(units::file_name(tables.string(tables.frame(frame(outline, at)).module?)).into())
        })
        .coloured(move |outline, at| colours.of(frame(outline, at)))
        .unfolding(children, starts_open)
        .sorted_by("total")
        .finish()
}

fn node(outline: &RefCell<Outline>, row: usize) -> Ref<'_, OutlineNode> {
    Ref::map(outline.borrow(), |outline| outline.made(row as u32))
}

fn frame(outline: &RefCell<Outline>, row: usize) -> FrameId {
    node(outline, row).frame.expect("only the root has no frame, and it is no row")
}

/// The heaviest nodes that match, with all above them.
fn on_the_way_to_matches(session: &Session, outline: &mut Outline, filter: &str) -> BTreeSet<u32> {
    let matches = outline.search(session, &Pattern::plain(filter));
    let mut wanted = BTreeSet::new();
    for index in 0..matches.stops().min(FILTER_MATCHES) {
        let mut at = outline.stop(session, &matches, index);
        while let Some(id) = at.filter(|id| wanted.insert(*id)) {
            at = Some(outline.made(id).parent);
        }
    }
    wanted
}
