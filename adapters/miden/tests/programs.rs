//! Real programs on the real VM.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;

use miden_assembly::{Assembler, DefaultSourceManager};
use miden_core::serde::Serializable;
use miden_debug_engine::Executor;
use miden_debug_engine::profiling::ProfilerCliArgs;
use perfolio_bundle::Bundle;

const PRIMES: &str = include_str!("../examples/primes.masm");

/// A new directory that holds these files.
fn directory(name: &str, files: &[(&str, &[u8])]) -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::remove_dir_all(&directory).ok();
    std::fs::create_dir_all(&directory).expect("a directory");
    files
        .iter()
        .for_each(|(name, bytes)| std::fs::write(directory.join(name), bytes).expect("a file"));
    directory
}

fn profile(directory: &Path, args: &[&str]) -> (Output, Option<Bundle>) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_perfolio-miden"));
    let output = command.current_dir(directory).args(args).output().expect("it runs");
    let bytes = std::fs::read(directory.join("miden.perfolio")).ok();
    (output, bytes.map(|bytes| Bundle::from_bytes(&bytes).expect("a bundle")))
}

fn ops(bundle: &Bundle) -> BTreeMap<(&str, &str), u64> {
    let text = |id| bundle.tables().string(id);
    let rows = bundle.runs()[0].ops.iter();
    rows.map(|row| ((row.procedure.map_or("", text), text(row.op)), row.count)).collect()
}

/// The cycle count, and the report of Miden's own instrument.
fn run_with_midens_instrument(directory: &Path) -> (u64, String) {
    let sources = Arc::new(DefaultSourceManager::default());
    let package = Assembler::new(sources.clone()).assemble_program("p", PRIMES).expect("a program");
    let instruments = vec!["op-histogram-proc".into()];
    let options = ProfilerCliArgs { reports_dir: Some(directory.into()), instruments };
    let mut executor = Executor::new(Vec::new());
    executor.with_profiler_config(options.try_into().expect("a configuration"));
    let mut executor = executor.into_debug(package.into(), sources);
    while !executor.stopped {
        executor.step().expect("a step");
    }
    let report = std::fs::read_to_string(directory.join("op-histogram-proc")).expect("a report");
    (executor.cycle as u64, report)
}

#[test]
fn counts_equal_midens_own_and_add_up_to_its_cycles() {
    let directory = directory("primes", &[("primes.masm", PRIMES.as_bytes())]);
    let (cycles, report) = run_with_midens_instrument(&directory);
    let (mut procedure, mut expected) = ("", BTreeMap::new());
    for line in report.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["procedure:", name] => procedure = name.trim_start_matches("::"),
            [op, _, count] if op != "total_cycles" => {
                expected.insert((procedure, op), count.parse().unwrap());
            }
            _ => {}
        }
    }

    let bundle = profile(&directory, &["primes.masm"]).1.unwrap();
    let mut ours = ops(&bundle);
    assert_eq!(ours.values().sum::<u64>(), cycles);
    ours.retain(|(_, op), _| *op != "<control flow>");
    assert_eq!(ours, expected);

    let (tables, samples) = (bundle.tables(), &bundle.runs()[0].profiles[0].samples);
    assert_eq!(samples.iter().map(|sample| sample.weight).sum::<u64>(), cycles);
    assert!(tables.frames().iter().all(|frame| !tables.string(frame.name).starts_with("::")));
    let path = ["$exec::$main", "$exec::count_prime", "$exec::absorb", "hperm"];
    let hashing = samples.iter().find(|sample| tables.names(sample.stack) == path).unwrap();
    let place = tables.frame(tables.walk(hashing.stack).nth(1).unwrap());
    assert_eq!(hashing.weight, 25 * 3);
    assert_eq!(PRIMES.lines().nth(place.line.unwrap() as usize - 1).unwrap().trim(), "hperm");
    assert_eq!(place.file, Some(bundle.sources()[0].path));
}

#[test]
fn a_failed_execution_keeps_what_ran() {
    let program = b"begin repeat.5 hperm end push.0 assert end";
    let (output, bundle) = profile(&directory("fails", &[("a.masm", program)]), &["a.masm"]);
    assert_eq!(output.status.code(), Some(1));
    let bundle = bundle.unwrap();
    assert_eq!(ops(&bundle)[&("$exec::$main", "hperm")], 5);
    let wrote = format!("Wrote {} cycles", ops(&bundle).values().sum::<u64>());
    assert!(String::from_utf8_lossy(&output.stderr).contains(&wrote));
    let [note] = &bundle.runs()[0].notes[..] else { panic!("one warning") };
    assert!(note.text.starts_with("the execution stopped early: assertion failed"), "{note:?}");
}

#[test]
fn a_program_takes_inputs_and_libraries() {
    let library = "namespace demo::math\npub proc cube dup dup mul mul end";
    let library = Assembler::default().assemble_library("demo", library, None::<&str>).unwrap();
    let files = [
        ("demo.masp", &library.to_bytes()[..]),
        ("in.toml", b"[inputs]\nstack = [3]"),
        ("a.masm", b"use demo::math\nbegin exec.math::cube push.27 assert_eq end"),
    ];
    let args = ["a.masm", "--inputs", "in.toml", "--link", "demo.masp"];
    let (output, bundle) = profile(&directory("linked", &files), &args);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(ops(&bundle.unwrap())[&("demo::math::cube", "mul")], 2);
}

#[test]
fn bad_assembly_names_the_place() {
    let directory = directory("bad", &[("a.masm", b"begin\n  nonsense\nend")]);
    let (output, bundle) = profile(&directory, &["a.masm"]);
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(error.contains("a.masm:2:3"), "{error}");
    assert_eq!((output.status.code(), bundle), (Some(2), None));
}
