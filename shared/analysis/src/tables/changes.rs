//! The rows of a comparison: before, after, change and verdict.

use super::input::Input;
use crate::diff::{DiffRow, Measured, Verdict};
use crate::table::{
    Column, ColumnType, Difference, Interval, Place, RowKey, Table, TableBuilder, Value,
};

/// The changes in the topic whose key is the input's item.
pub(super) fn table<'a>(input: &Input<'a>) -> Table<'a> {
    let diff = input.results.diff(input);
    let mut tables = diff.iter().flat_map(|diff| &diff.tables);
    match tables
        .find(|table| Some(table.topic.key()) == input.item && table.topic.goes_with(input.profile))
    {
        Some(table) => changes_table(&table.title, table.rows.clone(), input.normalised),
        None => changes_table("", Vec::new(), input.normalised),
    }
}

/// Some rows of a comparison. Normalised, the values are shares of their topic's whole.
pub fn changes_table<'a>(title: &str, rows: Vec<DiffRow>, normalised: bool) -> Table<'a> {
    // Changes in different units can share a scale only as ratios.
    let has_one_unit = rows.windows(2).all(|pair| pair[0].unit == pair[1].unit);
    let size = move |row: &DiffRow| {
        let change = row.as_change(normalised);
        if has_one_unit { change.amount } else { change.relative() }.unwrap_or(0.0).abs()
    };
    let largest = rows.iter().map(size).fold(f64::MIN_POSITIVE, f64::max);
    let side = move |side: usize| {
        move |rows: &Vec<DiffRow>, at: usize| {
            let change = rows[at].as_change(normalised);
            match change.sides[side] {
                Some(share) if change.is_shares => Value::Share(share),
                amount => Value::mean(amount, &rows[at].unit),
            }
        }
    };
    let relative = move |rows: &Vec<DiffRow>, at: usize| {
        rows[at].as_change(normalised).relative().map_or(Value::Missing, Value::Relative)
    };
    let bound = |side: usize| {
        move |rows: &Vec<DiffRow>, at: usize| {
            Value::mean(rows[at].interval.map(|(low, high)| [low, high][side]), &rows[at].unit)
        }
    };
    // People read words such as `new` and `5% to 8%`. A copy is for spreadsheets, and has numbers.
    let in_words = |id, label| Column::new(id, label).only_in(&[Place::Report, Place::Page]);
    let in_numbers = |id, label| Column::new(id, label).only_in(&[Place::Copy]);
    named_rows(title, rows)
        .column(Column::new("before", "Before").lesser(), ColumnType::Mixed, side(0))
        .column(Column::new("after", "After").lesser(), ColumnType::Mixed, side(1))
        .column(Column::new("change", "Change"), ColumnType::Difference, move |rows, at| {
            let Some(difference) = difference(&rows[at], normalised) else { return Value::Missing };
            Value::Difference(Box::new(Difference {
                size: size(&rows[at]) / largest,
                ..difference
            }))
        })
        .column(in_words("relative", "Relative").aside(), ColumnType::Mixed, move |rows, at| {
            match rows[at].as_change(normalised).one_sided() {
                Some(word) => Value::Text(word.into()),
                None => relative(rows, at),
            }
        })
        .column(in_numbers("change-share", "Change %"), ColumnType::Mixed, relative)
        .column(
            in_words("95-interval", "95% interval").minor(),
            ColumnType::Interval,
            |rows, at| interval(&rows[at]),
        )
        .column(in_numbers("95-interval-low", "95% interval low"), ColumnType::Mixed, bound(0))
        .column(in_numbers("95-interval-high", "95% interval high"), ColumnType::Mixed, bound(1))
        .column(Column::new("verdict", "Verdict"), ColumnType::Verdict, |rows, at| {
            let verdict = rows[at].verdict.zip(rows[at].verdict_in_words());
            verdict.map_or(Value::Missing, |(verdict, word)| Value::Verdict(verdict, word))
        })
        .finish()
}

/// The columns that say what each row is about. Subjects have one for their pass.
fn named_rows<'a>(title: &str, rows: Vec<DiffRow>) -> TableBuilder<'a, Vec<DiffRow>> {
    fn subject(row: &DiffRow) -> Option<[&String; 2]> {
        let Measured::Subject { pass, subject } = &row.key else { return None };
        Some([pass, subject])
    }
    if rows.is_empty() || !rows.iter().all(|row| subject(row).is_some()) {
        return TableBuilder::of_rows(title, rows).name("Name", |rows, at| rows[at].name.clone());
    }
    let text = |part: usize| {
        move |rows: &Vec<DiffRow>, at: usize| {
            subject(&rows[at]).map_or(Value::Missing, |parts| Value::Text(parts[part].clone()))
        }
    };
    TableBuilder::of_rows(title, rows)
        .column(Column::new("name", "Subject").of_subjects(), ColumnType::Name, text(1))
        .column(Column::new("pass", "Pass").lesser(), ColumnType::Text, text(0))
        .keyed(|rows, at| RowKey::Path(subject(&rows[at]).into_iter().flatten().cloned().collect()))
}

/// A row's change, taken by itself; `None` when one side did not measure it.
pub fn difference(row: &DiffRow, normalised: bool) -> Option<Difference> {
    let change = row.as_change(normalised);
    Some(Difference {
        amount: change.amount?,
        unit: (!change.is_shares).then(|| row.unit.clone()),
        // The verdict is about amounts, and says nothing of shares.
        is_noise: matches!(row.verdict, Some(Verdict::NoEvidence | Verdict::Inconclusive))
            && !change.is_shares,
        size: 1.0,
    })
}

fn interval(row: &DiffRow) -> Value {
    let Some((low, high)) = row.interval else { return Value::Missing };
    let base = row.before.filter(|before| *before > 0.0);
    Value::Interval(Box::new(Interval { bounds: [low, high], unit: row.unit.clone(), base }))
}
