//! Names stay text, and numbers stay exact, in every kind of table.

use std::cell::Cell;

use perfolio_analysis::table::{Column, ColumnType, Table, TableBuilder, Value};
use perfolio_bundle::Unit;
use perfolio_formats::tables::Printout;

fn table_of<const N: usize>(columns: [&str; N], rows: Vec<[Value; N]>) -> Table<'static> {
    let mut table = TableBuilder::of_rows("t", rows);
    for (position, label) in columns.into_iter().enumerate() {
        table = table.column(Column::new(label, label), ColumnType::Mixed, move |rows, at| {
            rows[at][position].clone()
        });
    }
    table.finish()
}

fn of_name(name: &str) -> Table<'static> {
    table_of(["n", "name"], vec![[Value::Count(1), Value::Text(name.into())]])
}

fn csv(table: &Table) -> String {
    Printout::for_report(table).csv().to_string()
}

fn time(nanoseconds: u64) -> Value {
    Value::amount(Some(nanoseconds), &Unit::nanoseconds())
}

#[test]
fn a_spreadsheet_runs_no_name() {
    for (name, field) in [
        ("=1+1", "'=1+1"),
        ("+a", "'+a"),
        ("-a", "'-a"),
        (" @a", "' @a"),
        ("a,\"b\"", "\"a,\"\"b\"\"\""),
        ("a;=b", "\"a;=b\""),
        ("\t=a", "\\t=a"),
    ] {
        assert_eq!(csv(&of_name(name)), format!("n,name\n1,{field}\n"));
    }
}

#[test]
fn markdown_draws_no_name() {
    let table = of_name("<img src=x>|[a](b) `c` *d* __e__ f_g \\| &amp;\n# h");
    let row = Printout::for_report(&table).markdown().to_string();
    let escaped = r"&lt;img src=x&gt;\|\[a\](b) \`c\` \*d\* \_\_e\_\_ f_g \\\| &amp;amp;\\n\# h";
    assert_eq!(row, format!("| n | name |\n| ---: | --- |\n| 1 | {escaped} |\n"));
}

#[test]
fn a_terminal_obeys_no_name() {
    assert_eq!(
        Printout::for_report(&of_name("\x1b[2J\u{202e}a\nb")).terminal().to_string(),
        "  n  name\n  1  \\u{1b}[2J\\u{202e}a\\nb\n"
    );
}

#[test]
fn csv_has_every_digit_and_names_its_units() {
    let thousandths = Unit { name: "gas".into(), decimals: 3 };
    let rows = vec![[time(u64::MAX), Value::Share(0.125)], [Value::Missing, Value::Missing]];
    assert_eq!(
        csv(&table_of(["total", "share"], rows)),
        "total (nanoseconds),share (%)\n18446744073709551615,12.500\n,\n"
    );
    let mixed = table_of(["total"], vec![[time(5)], [Value::amount(Some(1250), &thousandths)]]);
    assert_eq!(csv(&mixed), "total,unit\n5,nanoseconds\n1.25,gas\n");
}

#[test]
fn wide_characters_keep_the_columns_aligned_and_a_cut_is_told() {
    let rows =
        ["日本語", "ab", "c"].map(|name| [Value::Text(name.into()), time(1500), Value::Missing]);
    let table = table_of(["name", "time", "never"], rows.into());
    assert_eq!(
        Printout::for_report(&table).truncated(2).without_empty_columns().terminal().to_string(),
        "  name       time\n  日本語  1.50 µs\n  ab      1.50 µs\n  … and 1 more row\n"
    );
}

#[test]
fn rows_that_are_cut_are_never_worked_out() {
    let last_asked = Cell::new(0);
    let table = TableBuilder::of_rows("t", vec![(); 1000])
        .count(Column::new("n", "n"), |_, at| {
            last_asked.set(last_asked.get().max(at));
            Some(at as u64)
        })
        .finish();
    let text =
        Printout::for_report(&table).truncated(3).without_empty_columns().terminal().to_string();
    assert_eq!(
        (text.as_str(), last_asked.get()),
        ("  n\n  0\n  1\n  2\n  … and 997 more rows\n", 2)
    );
}
