//! What the passes worked on.

use perfolio_bundle::Unit;

use super::input::Input;
use crate::table::{Column, ColumnType, RowKey, Table, TableBuilder, Value, Whole};
use crate::view::Colours;
use crate::{Instantiations, SubjectRow};

/// One row per pass and subject.
pub(super) fn each<'a>(input: &Input<'a>) -> Table<'a> {
    ranking(input, "Subjects", Instantiations::Apart)
}

/// The same, with one row for all instantiations of a template.
pub(super) fn by_template<'a>(input: &Input<'a>) -> Table<'a> {
    ranking(input, "Subjects, by template", Instantiations::Grouped)
}

fn ranking<'a>(input: &Input<'a>, title: &str, listed: Instantiations) -> Table<'a> {
    let rows = input.session.subjects(&input.selection, listed);
    let time_in_passes = || input.results.passes(input, false).total_ns;
    let amount = if rows.is_empty() { None } else { time_in_passes() };
    let whole = Whole { unit: &Unit::nanoseconds(), amount };
    let name = |rows: &Vec<SubjectRow>, at: usize| Value::Text(rows[at].name.to_string());
    TableBuilder::of_rows(title, rows)
        .column(Column::new("name", "Subject").of_subjects(), ColumnType::Name, name)
        .part(Column::new("total", "Total"), None, whole, |rows, at| Some(rows[at].total_ns))
        .time(Column::new("self", "Self").lesser(), |rows, at| Some(rows[at].self_ns))
        .count(Column::new("calls", "Calls").minor(), |rows, at| Some(rows[at].calls))
        .count(Column::new("files", "Files").minor(), |rows, at| rows[at].files)
        .text(Column::new("pass", "Pass").lesser(), |rows, at| Some(rows[at].pass.into()))
        .keyed(|rows, at| RowKey::Path(vec![rows[at].pass.into(), rows[at].name.to_string()]))
        .coloured(|rows, at| Colours::of_name(rows[at].pass))
        .sorted_by("total")
        .finish()
}

/// Where the selected subject was worked on.
pub(super) fn places<'a>(input: &Input<'a>) -> Table<'a> {
    let title = format!("Calls on {}", input.selection.subject.as_deref().unwrap_or("a subject"));
    TableBuilder::of_rows(title, input.session.subject_places(&input.selection))
        .name("Inside", |places, at| places[at].chain().unwrap_or_default())
        .time(Column::new("total", "Total"), |places, at| Some(places[at].total_ns))
        .count(Column::new("calls", "Calls"), |places, at| Some(places[at].calls))
        .text(Column::new("file", "File"), |places, at| Some(places[at].file.clone()))
        .sorted_by("total")
        .finish()
}
