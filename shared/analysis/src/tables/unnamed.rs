//! The time in code without symbols, by the named function that it lies under.

use std::cmp::Reverse;

use super::input::Input;
use crate::sorting::OrderByKey;
use crate::table::{Column, Place, Table, TableBuilder, Whole};
use crate::{FunctionRow, NamedCaller, units};

/// Unnamed code with less than this share of a profile is listed only when it is asked for.
const LISTED_SHARE: f64 = 0.01;

/// Of the unnamed code that is the input's item, or else of all that matters.
pub(super) fn table<'a>(input: &Input<'a>) -> Table<'a> {
    // Most reports have no such rows, and are spared a second call tree.
    let is_wanted = input.item.is_some()
        || input.session.unnamed_share(input.profile, &input.selection) >= LISTED_SHARE;
    let (rows, total) = if is_wanted { rows_and_total(input) } else { (Vec::new(), 0) };
    let whole = Whole { unit: &input.unit(), amount: Some(total) };
    let is_folded = input.session.is_folded();
    let title = format!("Unnamed code in {}, by nearest named caller", input.profile_name());
    TableBuilder::of_rows(title, rows)
        .name("Nearest named caller", |rows, at| {
            rows[at].1.label.as_deref().unwrap_or("[no named caller]").into()
        })
        .part(Column::new("self", "Self").self_weight(), Some("self %"), whole, |rows, at| {
            Some(rows[at].1.own)
        })
        .partial_if(move |_, _| is_folded)
        .text(Column::new("code", "Code").only_in(&[Place::Report, Place::Copy]), |rows, at| {
            Some(rows[at].0.clone())
        })
        .sorted_by("self")
        .finish()
}

/// Each named caller with the label of its unnamed code, and the weight of the whole profile.
fn rows_and_total(input: &Input) -> (Vec<(String, NamedCaller)>, u64) {
    let outline = input.top_down();
    let total = outline.borrow().tree().total();
    let functions = input.results.functions(input, &outline.borrow());
    let is_listed = |row: &&FunctionRow| match input.item {
        Some(label) => row.label(input.session) == label,
        None => units::share(row.own, total) >= LISTED_SHARE,
    };
    let mut rows = Vec::new();
    for row in functions.iter().filter(is_listed) {
        let code = row.label(input.session);
        rows.extend(row.named_callers.iter().map(|caller| (code.to_owned(), caller.clone())));
    }
    rows.order_by_key(|(_, caller)| Reverse(caller.own));
    (rows, total)
}
