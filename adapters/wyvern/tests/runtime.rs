//! A C program that knows only Wyvern's symbols.
#![cfg(target_os = "linux")]

use std::process::Command;

use perfolio_bundle::{Builder, Run, Thread};
use perfolio_instrument_host::Host;

/// Builds and runs the program, and checks its CSV.
fn run(library: &str, collector: Option<&Host>) {
    let libraries = std::env::current_exe().expect("the test binary").with_file_name("");
    let directory = tempfile::tempdir().expect("a directory");
    let program = directory.path().join("program");
    let mut build = Command::new("cc");
    build.args(["-Wall", "-Wextra", "-Werror", "tests/instrumented.c", "-pthread", "-L"]);
    build.arg(&libraries).args([library, "-ldl", "-lm", "-o"]).arg(&program);
    assert!(build.status().expect("a compiler").success());

    let mut command = Command::new(&program);
    command.arg(&program).env("LD_LIBRARY_PATH", libraries).envs(collector.map(Host::environment));
    assert!(command.status().expect("it runs").success());
    let expected = format!(
        "fun_name,call_id,total_calls,num_args,unique_evals,total_evals\n\
         at_exit,1,1,2,1,0,1,0,\n\
         main,3,5,2,5,2,5,4,\n\
         main,4,3,1,3,3,\n\
         main,5,3,2,0,3,0,3,\n\
         main,6,3,34,{unused}3,{unused}6,\n\
         sort,2,3,2,0,0,0,0,\n\
         wide,1,1,40,{}\n\
         worker,1,40000,2,40000,10000,40000,20000,\n",
        "1,".repeat(80),
        unused = "0,".repeat(33)
    );
    assert_eq!(std::fs::read_to_string(program.with_extension("csv")).expect("a CSV"), expected);
}

#[test]
fn the_static_library_writes_true_counts() {
    run("-l:libperfolio_wyvern.a", None);
}

#[test]
fn under_a_collector_the_shared_library_fills_the_bundle_too() {
    let mut host = Host::create(&[]).unwrap();
    run("-lperfolio_wyvern", Some(&host));
    let (mut builder, mut run) = (Builder::new(), Run::default());
    host.fill(&mut builder, &mut run, 0, u64::MAX, |run, _| run.add_thread(Thread::default()));
    let calls = run.callsites.iter().map(|site| (builder.tables().string(site.caller), site.calls));
    assert_eq!(
        calls.collect::<Vec<_>>(),
        [
            ("at_exit", 1),
            ("main", 5),
            ("main", 3),
            ("main", 3),
            ("main", 3),
            ("sort", 3),
            ("wide", 1),
            ("worker", 40_000)
        ]
    );
    assert_eq!(run.notes, []);
}

#[test]
fn the_library_exports_wyverns_six_symbols_and_no_other() {
    let library = std::env::current_exe().unwrap().with_file_name("libperfolio_wyvern.so");
    let listed = Command::new("nm").args(["-D", "--defined-only", "-j"]).arg(library).output();
    let expected = ["dump", "end_call", "init_call", "init_prof", "initbits", "mark_eval"];
    let symbols = String::from_utf8(listed.unwrap().stdout).unwrap();
    let mut symbols = Vec::from_iter(symbols.lines());
    symbols.sort_unstable();
    assert_eq!(symbols, expected.map(|name| format!("_wyinstr_{name}")));
}
