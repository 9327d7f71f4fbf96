//! The embedded source files and machine code, by their self weight.

use super::input::Input;
use crate::annotate::{Annotation, CodeWeights};
use crate::table::{Column, RowKey, Table, TableBuilder, Whole};
use crate::units;

pub(super) fn table<'a>(input: &Input<'a>) -> Table<'a> {
    let files = input.session.source_files(input.profile, &input.selection, input.transforms);
    let total = input.top_down().borrow().tree().total();
    let whole = Whole { unit: &input.unit(), amount: Some(total) };
    TableBuilder::of_rows("Source files", files)
        .name("File", |files, at| units::file_name(&files[at].path).into())
        .part(Column::new("self", "Self").self_weight(), Some("self %"), whole, |files, at| {
            Some(files[at].own)
        })
        .partial_if(|files, at| files[at].is_partial)
        .keyed(|files, at| RowKey::Text(files[at].path.clone()))
        .sorted_by("self")
        .finish()
}

/// The lines that have a cost, of the file whose path is the input's item.
pub(super) fn lines<'a>(input: &Input<'a>) -> Table<'a> {
    let path = input.item.unwrap_or_default();
    let source = input.session.source(path, input.profile, &input.selection, input.transforms);
    let (text, costs) = source.map(|source| (source.text, source.lines)).unwrap_or_default();
    let lines: Vec<&str> = text.lines().collect();
    let code =
        |number: u32| lines.get((number as usize).wrapping_sub(1)).map_or("", |it| it.trim());
    let rows: Vec<_> = costs.into_iter().map(|cost| (code(cost.line).to_owned(), cost)).collect();
    TableBuilder::of_rows(path, rows)
        .name("Code", |rows, at| rows[at].0.clone())
        .count(Column::new("line", "Line"), |rows, at| Some(rows[at].1.line.into()))
        .amount(Column::new("self", "Self"), &input.unit(), |rows, at| Some(rows[at].1.own))
        .partial_if(|rows, at| rows[at].1.is_partial)
        .amount(Column::new("total", "Total"), &input.unit(), |rows, at| Some(rows[at].1.total))
        .partial_if(|rows, at| rows[at].1.is_partial)
        .unranked()
        .finish()
}

/// The instructions of the function that is the input's item, as `report --annotate` lists them.
pub(super) fn instructions<'a>(input: &Input<'a>) -> Table<'a> {
    let (name, profile) = (input.item.unwrap_or_default(), Some(input.profile));
    let (selection, transforms) = (input.selection.clone(), input.transforms.to_vec());
    let query = crate::Query { selection, profile, transforms, ..Default::default() };
    let annotation = Annotation::new(input.session, name, &query);
    let table = annotation.ok().and_then(|annotation| annotation.first_code_table());
    table.unwrap_or_else(|| TableBuilder::of_rows(name, Vec::<()>::new()).finish())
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
