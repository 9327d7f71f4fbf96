//! rustc and cargo.

use std::path::Path;
use std::process::Command;

use super::{RECORD, assert_joined, assert_nothing_is_left, checksums, processes_with, write};
use crate::harness::{Stage, as_root, stderr, succeed};
use crate::report::{Report, named};

/// A prefix that finds cargo and rustc. A stage has a home of its own, where rustup finds nothing.
fn toolchain() -> String {
    let root = succeed(Command::new("rustc").args(["--print", "sysroot"]));
    let programs = Path::new(root.trim()).join("bin");
    let unset = "unset RUSTC_BOOTSTRAP RUSTC_WRAPPER RUSTFLAGS CARGO_TARGET_DIR CARGO_HOME";
    format!("{unset}; export PATH={}:$PATH CARGO_INCREMENTAL=0;", programs.display())
}

/// A crate that keeps the borrow checker busy, and whose build script looks for nightly features.
fn write_crate(stage: &Stage) {
    write(stage, "Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n[workspace]\n");
    let body = "if let Some(last) = all.last_mut() { last.push_str(&text.clone()); }\n".repeat(12);
    let function =
        |number| format!("pub fn f{number}(all: &mut Vec<String>, text: String) {{ {body} }}\n");
    write(stage, "src/lib.rs", &(0..40).map(function).collect::<String>());
    write(stage, "feature.rs", "#![feature(never_type)]\n");
    write(stage, "empty.rs", "");
    let script = r#"fn main() {
        println!("cargo:rerun-if-changed=build.rs");
        for probe in ["feature.rs", "empty.rs -Zunstable-options"] {
            let mut rustc = std::process::Command::new(std::env::var("RUSTC").unwrap());
            rustc.args(probe.split(' ')).args(["--crate-type=lib", "--emit=metadata", "--out-dir=probed"]);
            println!("cargo:warning=probe {probe}: {}", rustc.output().unwrap().status.success());
        }
    }"#;
    write(stage, "build.rs", script);
}

#[test]
fn cargo_check_is_joined_and_builds_the_same_with_the_users_wrapper() {
    as_root(|stage| {
        write_crate(stage);
        write(stage, "wrap", "#!/bin/sh\necho \"$3\" >>wrapped\nexec \"$@\"\n");
        write(
            stage,
            ".cargo/config.toml",
            &format!("build.rustc-wrapper = '{}'\n", stage.path("wrap").display()),
        );
        let run = |script: &str| {
            let output = stage.run(&format!("{} {script}", toolchain()));
            assert!(output.status.success(), "{}", stderr(&output));
            stderr(&output)
        };
        let probes = |log: &str| {
            log.lines()
                .filter(|line| line.contains(": probe "))
                .map(String::from)
                .collect::<Vec<_>>()
        };
        let outputs = "target/debug/deps target/debug/build/*/build-script-build";
        let usual_log = run("chmod +x wrap; cargo check --offline");
        let usual = checksums(stage, outputs);

        let fresh = run(&format!("{RECORD} -- cargo check --offline"));
        assert!(!fresh.contains("Checking") && !fresh.contains("Compiling"), "{fresh}");

        let log = run(&format!("rm -r target wrapped; {RECORD} -- cargo check --offline"));
        assert_eq!(checksums(stage, outputs), usual);
        assert_eq!((probes(&log).len(), probes(&log)), (2, probes(&usual_log)));
        run("grep -qx app wrapped");
        assert!(!run("cargo check --offline").contains("Checking"));
        assert_nothing_is_left(stage);

        let recorded = stage.bundle();
        assert_joined(&recorded, "mir_borrowck", "rustc_borrowck::mir_borrowck");
        assert_joined(&recorded, "typeck", "rustc_hir_typeck");
        assert_eq!(processes_with(&recorded, "typeck"), ["rustc app", "rustc build_script_build"]);
    });
}

#[test]
fn each_codegen_unit_has_llvms_passes_in_its_own_thread() {
    as_root(|stage| {
        let module = |kind| {
            format!(
                "pub mod of_{kind} {{ pub fn sort(all: &mut [{kind}]) {{ all.sort_unstable() }} }}\n"
            )
        };
        write(stage, "units.rs", &["u8", "u32"].map(module).concat());
        let rustc = "rustc -O -Ccodegen-units=4 --crate-type=lib units.rs";
        let output = stage.run(&format!("{} {RECORD} -- {rustc}", toolchain()));
        let recorded = stage.bundle();
        let (run, tables) = (recorded.run(), recorded.0.tables());
        let mut units = 0;
        for span in
            run.spans.iter().filter(|span| tables.names(span.path) == ["codegen_module_optimize"])
        {
            let (unit, thread) =
                (tables.string(span.subject.expect("a unit")), &run.threads[span.thread.index()]);
            // A worker that lasts a few milliseconds may not be seen at all.
            if thread.tid.is_some() {
                assert!(
                    unit.ends_with(thread.name.trim_start_matches("opt ")),
                    "{unit} in {thread:?}"
                );
                units += 1;
            }
        }
        assert!(units >= 2, "{units}");
        assert_joined(&recorded, "InstCombinePass", "InstCombine");
        assert!(!stderr(&output).contains("finish_ongoing_codegen is the slowest"));
    });
}

#[test]
fn a_heap_that_is_not_seen_is_neither_zero_nor_the_wrappers() {
    as_root(|stage| {
        write_crate(stage);
        let rustc = "rustc --emit=metadata --crate-type=lib src/lib.rs";
        stage.record_by(&format!("{} {RECORD} --heap=1 -- {rustc}", toolchain()));
        let report = Report::read(stage, "");
        let typeck = named(&report.0["passes"], "typeck").expect("the pass ran");
        assert_ne!(typeck["allocated_bytes"], 0, "{typeck}");
        assert_eq!(
            report.under("allocated", "perfolio_recorder::compilers::wrapper::run_compiler"),
            0
        );
    });
}
