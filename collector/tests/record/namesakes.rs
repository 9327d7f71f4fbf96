//! Functions of one name in real programs.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::harness::{Stage, as_each_user};

const LOOP: &str = "for (long n = 0; n < 40000000; n++) sink += n;\n";

/// Each of two files has a static `work`, a copy of the header's `mix`, and a loop from a third.
fn write_sources(stage: &Stage) {
    let write = |name: &str, text: &str| fs::write(stage.path(name), text).expect("it is writable");
    write("loop.c", LOOP);
    write("mix.h", &format!("static volatile long sink;\nstatic void mix(void) {{\n{LOOP}}}\n"));
    for name in ["a", "b"] {
        let work = format!("static HOW void work(void) {{\n{LOOP}#include \"loop.c\"\n}}\n");
        let text = format!("#include \"mix.h\"\n{work}void {name}(void) {{ work(); mix(); }}\n");
        write(&format!("{name}.c"), &text);
    }
    write("main.c", "void a(void), b(void);\nint main(void) { a(); b(); }\n");
}

fn labels(stage: &Stage, name: &str) -> BTreeSet<String> {
    let report = stage.run("perfolio report *.perfolio --format json").stdout;
    let report: Value = serde_json::from_slice(&report).expect("the report is JSON");
    let functions = report["profiles"][0]["functions"].as_array().expect("it lists functions");
    let named = functions.iter().filter(|row| row["name"] == name);
    named.map(|row| row["label"].as_str().unwrap_or(name).to_owned()).collect()
}

#[test]
fn static_functions_of_one_name_stay_apart_and_whole() {
    as_each_user(|stage| {
        write_sources(stage);
        let (called, inlined) =
            ("__attribute__((noinline))", "inline __attribute__((always_inline))");
        for (flags, how) in [("-g", called), ("-gdwarf-4", inlined), ("", called)] {
            stage.run(&format!("cc -O1 {flags} '-DHOW={how}' main.c a.c b.c -o program"));
            stage.record("./program");
            assert_eq!(Vec::from_iter(labels(stage, "work")), ["work (a.c)", "work (b.c)"]);
            if !flags.is_empty() {
                assert_eq!(Vec::from_iter(labels(stage, "mix")), ["mix"]);
            }
        }
    });
}
