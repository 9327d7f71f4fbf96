//! Names stay text, and numbers stay exact, in every kind of table.

use perfolio_bundle::Unit;
use perfolio_formats::tables::{Cell, Table};

fn of_name(name: &str) -> Table {
    Table::new("t", &["n", "name"], [vec![Cell::Count(1), Cell::text(name)]])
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
        assert_eq!(of_name(name).csv(), format!("n,name\n1,{field}\n"));
    }
}

#[test]
fn markdown_draws_no_name() {
    let row = of_name("<img src=x>|[a](b) `c` *d* __e__ f_g \\| &amp;\n# h").markdown();
    let escaped = r"&lt;img src=x&gt;\|\[a\](b) \`c\` \*d\* \_\_e\_\_ f_g \\\| &amp;amp;\\n\# h";
    assert_eq!(row, format!("| n | name |\n| ---: | --- |\n| 1 | {escaped} |\n"));
}

#[test]
fn a_terminal_obeys_no_name() {
    assert_eq!(
        of_name("\x1b[2J\u{202e}a\nb").terminal(),
        "  n  name\n  1  \\u{1b}[2J\\u{202e}a\\nb\n"
    );
}

#[test]
fn csv_has_every_digit_and_names_its_units() {
    let thousandths = Unit { name: "gas".into(), decimals: 3 };
    let rows =
        [vec![Cell::time(u64::MAX), Cell::share(1, 8)], vec![Cell::time(None), Cell::Missing]];
    assert_eq!(
        Table::new("t", &["total", "share"], rows).csv(),
        "total (nanoseconds),share (%)\n18446744073709551615,12.500\n,\n"
    );
    let mixed =
        Table::new("t", &["total"], [vec![Cell::time(5)], vec![Cell::amount(1250, &thousandths)]]);
    assert_eq!(mixed.csv(), "total,unit\n5,nanoseconds\n1.25,gas\n");
}

#[test]
fn wide_characters_keep_the_columns_aligned_and_a_cut_is_told() {
    let rows =
        ["日本語", "ab", "c"].map(|name| vec![Cell::text(name), Cell::time(1500), Cell::Missing]);
    let mut table = Table::new("t", &["name", "time", "never"], rows);
    table.truncate(2);
    table.drop_empty_columns();
    assert_eq!(
        table.terminal(),
        "  name       time\n  日本語  1.50 µs\n  ab      1.50 µs\n  … and 1 more row\n"
    );
}
