//! A real C program, built each way that the header offers.
#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use perfolio_bundle::Bundle;

fn libraries() -> PathBuf {
    std::env::current_exe().expect("the test binary").with_file_name("")
}

fn build_and_run(compiler: &[&str], link: &[&str], bundle: &Path) -> Output {
    let directory = tempfile::tempdir().expect("a directory");
    let program = directory.path().join("program");
    let mut build = Command::new(compiler[0]);
    build.args(&compiler[1..]).args(["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow"]);
    build.arg("-Iinclude");
    build.args(["tests/program.c", "-L"]).arg(libraries()).args(link).arg("-o").arg(&program);
    assert!(build.status().expect("a compiler").success());
    Command::new(program).arg(bundle).env("LD_LIBRARY_PATH", libraries()).output().expect("it runs")
}

fn check(compiler: &[&str], link: &[&str]) {
    let file = tempfile::NamedTempFile::new().expect("a file");
    let output = build_and_run(compiler, link, file.path());
    let text = String::from_utf8_lossy(&output.stdout);
    assert_eq!(output.status.code(), Some(0));
    assert!(
        text.contains("10  compile\n") && text.contains("10 2         18 2  main #7"),
        "{text}"
    );

    let bundle =
        Bundle::from_bytes(&std::fs::read(file.path()).expect("a file")).expect("a bundle");
    let (run, tables) = (&bundle.runs()[0], bundle.tables());
    assert_eq!(run.passes.iter().map(|row| row.calls).collect::<Vec<_>>(), [Some(10); 2]);
    let subject = run.passes[0].slowest[0].subject.expect("a subject");
    assert_eq!(tables.string(subject), "not \u{fffd} UTF-8");
    let sample = run.profiles[0].samples.iter().next().expect("a sample");
    let lines: Vec<_> = tables.walk(sample.stack).map(|frame| tables.frame(frame).line).collect();
    assert_eq!(
        (&*run.profiles[0].name, sample.weight, lines),
        ("guest: gas", 30, vec![None, Some(2)])
    );
    assert_eq!((bundle.sources().len(), run.metrics.len(), run.counters.phases.len()), (1, 2, 2));
}

#[test]
fn c_with_the_static_library() {
    check(&["cc", "-std=c99"], &["-l:libperfolio_c.a", "-lpthread", "-ldl", "-lm"]);
}

#[test]
fn cpp_with_the_shared_library() {
    check(&["c++", "-std=c++11", "-xc++"], &["-lperfolio_c"]);
}

#[test]
fn compiled_away_it_needs_no_library() {
    for compiler in [["cc", "-xc", "-DPERFOLIO_OFF"], ["c++", "-xc++", "-DPERFOLIO_OFF"]] {
        let output = build_and_run(&compiler, &[], Path::new("unused"));
        assert_eq!((output.status.code(), output.stdout.len()), (Some(0), 0));
    }
}

#[test]
fn a_bundle_that_cannot_be_written_is_an_error() {
    let output = build_and_run(&["cc"], &["-lperfolio_c"], Path::new("missing/a.perfolio"));
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write missing/a.perfolio"));
}

/// Programs are linked against these for good: the list only grows.
#[test]
fn the_library_exports_the_promised_symbols_and_no_other() {
    let promised = "
        callsite_begin callsite_end callsite_evaluate callsite_new counter_add counter_new enable
        guest_add_source guest_depth guest_enter guest_pop guest_push guest_scope_close
        guest_scope_open guest_set_line guest_set_unit guest_stack_free guest_stack_new
        guest_stack_swap guest_tail_call guest_unwind_to heap_allocated
        heap_freed heap_freed_range heap_moved heap_pause heap_resume histogram_new
        histogram_record is_enabled may_be_on op_add op_new pass_begin pass_end phase procedure_new
        snapshot_free snapshot_new snapshot_text snapshot_write_bundle";
    let promised = Vec::from_iter(promised.split_whitespace().map(|end| format!("perfolio_{end}")));
    let library = libraries().join("libperfolio_c.so");
    let listed = Command::new("nm").args(["-D", "--defined-only", "-j"]).arg(library).output();
    let symbols = String::from_utf8(listed.unwrap().stdout).unwrap();
    let mut symbols = Vec::from_iter(symbols.lines());
    symbols.sort_unstable();
    assert_eq!(symbols, promised);
}
