//! The embedded source files and machine code, by their self weight.

use super::input::Input;
use crate::annotate::CodeWeights;
use crate::table::{Column, RowKey, Table, TableBuilder, Whole};
use crate::units;

pub(super) fn table<'a>(input: &Input<'a>) -> Table<'a> {
    let files = input.session.source_files(input.profile, &input.selection, input.transforms);
    let total = input.top_down().borrow().tree().total().all;
    let whole = Whole { unit: &input.unit(), amount: Some(total) };
    TableBuilder::of_rows("Source files", files)
        .name("File", |files, at| units::file_name(&files[at].path).into())
        .part(Column::new("self", "Self").self_weight(), Some("self %"), whole, |files, at| {
            Some(files[at].own)
        })
        .keyed(|files, at| RowKey::Text(files[at].path.clone()))
        .sorted_by("self")
        .finish()
}

/// The functions that have machine code, by the weight of that code.
pub(super) fn code<'a>(input: &Input<'a>) -> Table<'a> {
    let session = input.session;
    let weights = CodeWeights::new(session, input.profile, &input.selection, input.transforms);
    let whole = Whole { unit: &input.unit(), amount: Some(weights.whole) };
    TableBuilder::of_rows("Machine code", weights.functions())
        .name("Machine code", move |rows, at| session.label(rows[at].0).into())
        .part(Column::new("self", "Self").self_weight(), Some("self %"), whole, |rows, at| {
            Some(rows[at].1)
        })
        .sorted_by("self")
        .finish()
}
