//! The Parquet tables, as real DuckDB reads them.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use perfolio_test_skip::{Missing, skip};
use serde_json::{Value, json};

use crate::Desk;

const QUERY: &str =
    "import duckdb, json, sys; print(json.dumps(duckdb.sql(sys.argv[1]).fetchall()))";

/// A Python with DuckDB, such as the one that `scripts/setup` makes.
fn python() -> Option<PathBuf> {
    let home = |name| env::var_os(name).map(PathBuf::from);
    let caches = home("XDG_CACHE_HOME").or_else(|| Some(home("HOME")?.join(".cache")));
    let cache = home("PERFOLIO_CACHE").or_else(|| Some(caches?.join("perfolio")))?;
    let has_duckdb = |python: &PathBuf| {
        Command::new(python)
            .args(["-c", "import duckdb"])
            .output()
            .is_ok_and(|it| it.status.success())
    };
    [cache.join("python/bin/python"), "python3".into()].into_iter().find(has_duckdb)
}

fn sql(desk: &Desk, query: &str) -> Value {
    let mut command = Command::new(python().expect("it was there"));
    let output =
        command.args(["-c", QUERY, query]).current_dir(desk.path("")).output().expect("it runs");
    assert!(output.status.success(), "{query}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).expect("it prints JSON")
}

fn desk() -> Option<Desk> {
    if python().is_none() {
        skip(Missing::Setup, "no Python has DuckDB: run scripts/setup");
        return None;
    }
    let desk = Desk::new();
    desk.write("demo", include_bytes!("../../../www/samples/demo.perfolio"));
    Some(desk)
}

#[test]
fn the_sum_of_weight_is_the_total_of_each_profile() {
    let Some(desk) = desk() else { return };
    desk.write("fractions", "a;b 0.25\na 1.5\n");
    for (at, query) in ["demo", "fractions", "demo --pass optimize --transform hide:libc.so"]
        .into_iter()
        .enumerate()
    {
        desk.run(&format!("export {query} --format parquet -o {at}")).succeeded();
        let report = desk.report(query);
        let profiles = report["profiles"].as_array().unwrap().iter().filter(|it| it["total"] != 0);
        let mut wanted: Vec<Value> =
            profiles.map(|it| json!([it["name"], it["total"].as_f64()])).collect();
        wanted.sort_by_key(|pair| pair[0].as_str().map(String::from));
        for tables in [
            format!("sum(weight) FROM '{at}/samples/*.parquet'"),
            format!(
                "sum(weight) FROM '{at}/samples/*.parquet' JOIN '{at}/stacks/*.parquet' USING (run, stack)"
            ),
        ] {
            assert_eq!(
                sql(&desk, &format!("SELECT profile, {tables} GROUP BY 1 ORDER BY 1")),
                json!(wanted),
                "{query}"
            );
        }
    }
}

#[test]
fn exports_share_a_folder_without_clashing_and_a_repeated_one_adds_nothing() {
    let Some(desk) = desk() else { return };
    desk.write("b.folded", "cc;emit 100\n");
    desk.run("import a.folded --label host=one -o one").succeeded();
    desk.run("import b.folded --label host=two --label commit=4f2a -o two").succeeded();
    for files in ["one", "two", "two one"] {
        desk.run(&format!("export {files} --format parquet -o all")).succeeded();
    }
    let query = "SELECT labels['host'], array_to_string(frames, ';'), weight FROM 'all/samples/*.parquet' \
        JOIN 'all/stacks/*.parquet' USING (run, stack) JOIN 'all/runs/*.parquet' USING (run) ORDER BY 3";
    let wanted = json!([
        ["one", "cc;parse;lex", 2.0],
        ["one", "cc;parse", 3.0],
        ["one", "cc;lex", 5.0],
        ["two", "cc;emit", 100.0]
    ]);
    assert_eq!(sql(&desk, query), wanted);
    assert_eq!(
        sql(&desk, "SELECT count(DISTINCT stack) FROM 'all/stacks/*.parquet'"),
        json!([[4]])
    );
    desk.run("export one --format parquet").refused(&["-o"]);
    desk.run("export one --format parquet -o b.folded").refused(&["cannot write b.folded"]);
}

#[test]
fn the_manual_has_every_column_and_its_queries_have_answers() {
    let Some(desk) = desk() else { return };
    let manual = include_str!("../../../docs/sql.md");
    desk.run("import demo --label commit=4f2a -o labelled").succeeded();
    desk.run("export labelled --format parquet -o fleet").succeeded();
    for table in std::fs::read_dir(desk.path("fleet")).unwrap() {
        let table = table.unwrap().file_name().into_string().unwrap();
        let row =
            manual.lines().find(|line| line.starts_with(&format!("| `{table}`"))).expect(&table);
        let columns = sql(&desk, &format!("DESCRIBE FROM 'fleet/{table}/*.parquet'"));
        for column in &columns.as_array().unwrap()[1..] {
            assert!(
                row.contains(&format!("`{}`", column[0].as_str().unwrap())),
                "{table}: {column}"
            );
        }
    }
    let queries: Vec<&str> =
        manual.split("```sql").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert_eq!(queries.len(), 3);
    for query in queries {
        assert_ne!(sql(&desk, query), json!([]), "{query}");
    }
}
