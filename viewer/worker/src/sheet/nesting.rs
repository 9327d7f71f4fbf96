//! Turning a tree into the lines that are visible.

use perfolio_analysis::view::digest;
use perfolio_viewer_protocol::{Branch, Table};

use super::{Field, Line, Sheet, sort_lines, wanted_order};

/// A line of a tree, before it has its place.
pub(super) struct Twig {
    pub(super) line: Line,
    /// Whether it starts open; `None` for a leaf.
    pub(super) open: Option<bool>,
}

/// The visible lines in preorder. `children` gives those beneath a node, or the outermost ones.
pub(super) fn unfold(
    table: &Table,
    fields: Vec<Field>,
    children: &mut dyn FnMut(Option<u32>) -> Vec<Twig>,
) -> Sheet {
    let order = wanted_order(table, &fields);
    let mut beneath = |node: Option<u32>, around: Option<Branch>| {
        let (outer, depth) = around.map_or((0, 0), |branch| (branch.id, branch.depth + 1));
        let place = |Twig { line, open }| {
            let id = digest(&format!("{outer:x};{}", line.name()));
            let toggled = table.toggled.iter().find(|entry| entry.0 == id);
            let open = open.map(|at_first| toggled.map_or(at_first, |entry| entry.1));
            Line { branch: Some(Branch { id, depth, open }), ..line }
        };
        let mut lines: Vec<Line> = children(node).into_iter().map(place).collect();
        sort_lines(&mut lines, order);
        lines.reverse();
        lines
    };
    let (mut lines, mut pending) = (Vec::new(), beneath(None, None));
    while let Some(line) = pending.pop() {
        if line.branch.is_some_and(|branch| branch.open == Some(true)) {
            pending.append(&mut beneath(Some(line.node), line.branch));
        }
        lines.push(line);
    }
    Sheet::arranged(table, fields, lines, Some(1))
}

/// A sheet of rows that name their parents. A filter makes it flat.
pub(super) fn nested(
    table: &Table,
    fields: Vec<Field>,
    parents: &[Option<usize>],
    line: &dyn Fn(usize) -> Line,
    starts_open: &dyn Fn(usize) -> bool,
) -> Sheet {
    if !table.filter.is_empty() || parents.iter().all(Option::is_none) {
        let mut lines: Vec<Line> = (0..parents.len()).map(line).collect();
        sort_lines(&mut lines, Some((1, false)));
        return Sheet::flat(table, fields, lines, Some(1));
    }
    let mut children = vec![Vec::new(); parents.len() + 1];
    for (at, parent) in parents.iter().enumerate() {
        children[parent.map_or(0, |parent| parent + 1)].push(at);
    }
    let twig = |&at: &usize| {
        let open = (!children[at + 1].is_empty()).then(|| starts_open(at));
        Twig { line: Line { node: at as u32, ..line(at) }, open }
    };
    unfold(table, fields, &mut |parent| {
        children[parent.map_or(0, |parent| parent as usize + 1)].iter().map(twig).collect()
    })
}
