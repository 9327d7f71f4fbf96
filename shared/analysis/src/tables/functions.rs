//! The functions of a profile, and the callers and callees of one.

use perfolio_bundle::Partial;

use super::input::Input;
use super::spread::variation_by_name;
use crate::diff::Topic;
use crate::table::{Column, Table, TableBuilder, Whole};
use crate::{FunctionRow, Neighbours, tiers_in_words, units};

pub(super) fn table<'a>(input: &Input<'a>) -> Table<'a> {
    let (session, outline, unit) = (input.session, input.top_down(), input.unit());
    let total = outline.borrow().tree().total();
    let rows = input.results.functions(input, &outline.borrow());
    let whole = Whole { unit: &unit, amount: Some(total) };
    let title =
        format!("Profile {}: {}", input.profile_name(), units::amount_with_unit(total, &unit));
    let variation = variation_by_name(input, Topic::Functions(input.profile));
    let has_tiers = rows.iter().any(|row| !row.tiers.is_empty());
    let mut table = TableBuilder::of_rows(title, rows)
        .name("Function", move |rows, at| rows[at].label(session).into())
        .part(Column::new("self", "Self").self_weight(), Some("self %"), whole, |rows, at| {
            Some(rows[at].own)
        })
        .partial_if(move |rows, at| session.is_partial(rows[at].frame, Partial::OWN))
        .part(Column::new("total", "Total").lesser(), Some("total %"), whole, |rows, at| {
            Some(rows[at].total)
        })
        .partial_if(move |rows, at| session.is_partial(rows[at].frame, Partial::TOTAL))
        .share(Column::new("self-spread", "Self ±").minor().not_in_report(), move |rows, at| {
            variation(rows[at].label(session))
        })
        .text(Column::new("library", "Library").in_report_as("module").minor(), move |rows, at| {
            rows[at].module(session).map(Into::into)
        });
    if has_tiers {
        table = table.text(Column::new("tiers", "Tiers").minor(), move |rows, at| {
            let is_whole = !session.is_partial(rows[at].frame, Partial::OWN);
            tiers_in_words(&rows[at].tiers, rows[at].own).filter(|_| is_whole)
        });
    }
    table.sorted_by("self").finish()
}

/// The functions that call the input's item.
pub(super) fn callers<'a>(input: &Input<'a>) -> Table<'a> {
    neighbours(input, "Called by", |all| all.callers)
}

/// The functions that the input's item calls.
pub(super) fn callees<'a>(input: &Input<'a>) -> Table<'a> {
    neighbours(input, "Calls", |all| all.callees)
}

fn neighbours<'a>(
    input: &Input<'a>,
    label: &str,
    side: fn(Neighbours) -> Vec<FunctionRow>,
) -> Table<'a> {
    let (session, outline) = (input.session, input.top_down());
    let outline = outline.borrow();
    let name = input.item.unwrap_or_default();
    let all = outline.tree().neighbours(session, name);
    let is_partial = session.is_folded()
        && (all.callers.iter().chain(&all.callees).any(|row| session.is_other(row.frame))
            || session
                .function_named(name)
                .is_none_or(|it| session.is_partial(it, Partial::OWN.and(Partial::TOTAL))));
    let rows = side(all);
    let whole = Whole { unit: &input.unit(), amount: Some(outline.tree().total()) };
    TableBuilder::of_rows(label, rows)
        .name(label, move |rows, at| rows[at].label(session).into())
        .part(Column::new("total", "Total"), Some("total %"), whole, |rows, at| {
            Some(rows[at].total)
        })
        .partial_if(move |rows, at| is_partial && !session.is_other(rows[at].frame))
        .sorted_by("total")
        .finish()
}
