//! The JSON of `report --callers` and `--callees`. Its keys are promised.

use serde::Serialize;

use super::entries::Number;
use crate::{Direction, Query, Relatives, Session};

/// The trees that were asked for.
#[derive(Serialize)]
pub struct RelativesReport<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    callers: Option<Tree<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    callees: Option<Tree<'a>>,
    warnings: Vec<String>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Tree<'a> {
    profile: &'a str,
    unit: &'a str,
    profile_total: Number,
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    depth: u32,
    total: Number,
    #[serde(rename = "self")]
    own: Number,
}

impl<'a> RelativesReport<'a> {
    /// Takes at most one tree of each direction.
    pub fn new(session: &'a Session, query: &Query, trees: &'a [Relatives]) -> Self {
        let tree = |direction: Direction| {
            let tree = trees.iter().find(|tree| tree.direction == direction)?;
            let info = &session.profiles()[tree.profile];
            let rows = tree.rows.iter().map(|row| Row {
                name: if row.depth == 0 { &tree.name } else { session.label(row.frame) },
                depth: row.depth,
                total: Number::new(row.total, &info.unit),
                own: Number::new(row.own, &info.unit),
            });
            let profile_total = Number::new(tree.whole, &info.unit);
            Some(Tree {
                profile: &info.name,
                unit: &info.unit.name,
                profile_total,
                rows: rows.collect(),
            })
        };
        let (warnings, notes) = session.remarks(query);
        Self {
            callers: tree(Direction::Callers),
            callees: tree(Direction::Callees),
            warnings,
            notes,
        }
    }
}
