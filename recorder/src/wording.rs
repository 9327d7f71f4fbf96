//! Words that several notes share.

use std::collections::BTreeSet;

/// How many items of a list a note names.
const NAMED: usize = 5;

/// `a, b, c, d, e, and 2 more`.
pub(crate) fn first_few(items: &BTreeSet<String>) -> String {
    let mut names: Vec<_> = items.iter().take(NAMED).cloned().collect();
    if items.len() > NAMED {
        names.push(format!("and {} more", items.len() - NAMED));
    }
    names.join(", ")
}
