//! The callers or callees of one function, several levels deep.

use perfolio_bundle::Partial;

use crate::table::{Column, Table, TableBuilder, Whole};
use crate::{Direction, Relatives, Session, units};

/// How a table shows the depth of its rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// By marks before the name, for people.
    Marked,
    /// By a column, for programs.
    InColumn,
}

/// The rows of a tree of relatives, in its order.
pub fn relatives_table<'a>(session: &'a Session, tree: &Relatives, depth: Depth) -> Table<'a> {
    let info = &session.profiles()[tree.profile];
    let whole = Whole { unit: &info.unit, amount: Some(tree.whole) };
    let kind = match tree.direction {
        Direction::Callers => "Callers",
        Direction::Callees => "Callees",
    };
    let all = units::amount_with_unit(tree.whole, &info.unit);
    let title = format!("{kind} of {}, in {}: {all}", crate::shortened(&tree.name), info.name);
    let name = tree.name.clone();
    let is_partial = move |rows: &Vec<crate::Relative>, at: usize| match at {
        0 => session.is_partial(rows[at].frame, Partial::OWN.and(Partial::TOTAL)),
        _ => session.is_folded() && !session.is_other(rows[at].frame),
    };
    let table = TableBuilder::of_rows(title, tree.rows.clone())
        .name("Function", move |rows, at| match (at, depth) {
            (0, _) => name.clone(),
            (_, Depth::InColumn) => session.label(rows[at].frame).into(),
            (_, Depth::Marked) => {
                "· ".repeat(rows[at].depth as usize) + session.label(rows[at].frame)
            }
        })
        .part(Column::new("total", "Total"), Some("total %"), whole, |rows, at| {
            Some(rows[at].total)
        })
        .partial_if(is_partial)
        .amount(Column::new("self", "Self"), &info.unit, |rows, at| Some(rows[at].own))
        .partial_if(is_partial)
        .unranked();
    match depth {
        Depth::Marked => table.finish(),
        Depth::InColumn => table
            .count(Column::new("depth", "Depth"), |rows, at| Some(rows[at].depth.into()))
            .finish(),
    }
}
