//! Real programs, and other tools.

use super::{MB, Report, named, number};
use crate::harness::{Stage, as_root, succeed};
use crate::recorded::assert_near;

/// A size as heaptrack prints it, such as `38.63M`.
fn size(text: &str) -> u64 {
    let (digits, suffix) = text.split_at(text.len() - 1);
    let power = "BKMG".find(suffix).expect("a known suffix") as i32;
    (digits.parse::<f64>().expect("a number") * 1000f64.powi(power)) as u64
}

/// Compares the peak, and the bytes in it of the first function that calls `malloc` most.
fn assert_agrees_with_heaptrack(stage: &Stage, command: &str) {
    succeed(&mut stage.shell(&format!("rm -f peer.*; heaptrack -o peer {command}")));
    let flags = "--print-peaks 1 --print-allocators 0 --print-temporary 0";
    let printed = succeed(&mut stage.shell(&format!("heaptrack_print {flags} peer.*")));
    let peak = printed.split_once("peak heap memory consumption: ").expect("a peak").1;
    let heap = Report::record(stage, &format!("--heap=16k {command}"));
    assert_near(heap.total("heap-peak"), size(peak.lines().next().expect("a line")), 0.08);

    let lines: Vec<&str> = printed.lines().collect();
    let at =
        lines.iter().position(|line| line.contains("peak memory consumed over")).expect("a caller");
    let (bytes, caller) = (size(lines[at].split(' ').next().expect("a size")), lines[at + 1]);
    let mut functions = heap.profile("heap-peak")["functions"].as_array().expect("a list").iter();
    let name = caller.split('(').next().expect("a name");
    if !name.starts_with("0x") && name != "<unresolved function>" {
        let found =
            functions.find(|row| row["name"].as_str().is_some_and(|it| it.starts_with(name)));
        assert_near(number(&found.expect(caller)["total"]), bytes, 0.2);
    }
}

#[test]
fn the_peaks_of_clang_and_python_agree_with_heaptrack() {
    as_root(|stage| {
        if !stage.can("heaptrack --version && clang++ --version") {
            return;
        }
        stage.workload("heavy.cpp");
        assert_agrees_with_heaptrack(stage, "clang++ -std=c++17 -fsyntax-only heavy.cpp");
        let job =
            "'import json; rows = [bytes(n) for n in range(9000)]; json.dumps(list(range(99999)))'";
        assert_agrees_with_heaptrack(stage, &format!("python3 -c {job}"));
    });
}

#[test]
fn clangs_memory_has_its_passes() {
    as_root(|stage| {
        if !stage.can("clang++ --version") {
            return;
        }
        stage.workload("heavy.cpp");
        let heap =
            Report::record(stage, "--heap --compiler-passes clang++ -std=c++17 -c heavy.cpp");
        let pass = |name| named(&heap.0["passes"], name).expect("the pass ran");
        let growth = pass("Frontend")["growth_bytes"].as_i64().unwrap();
        assert!(
            growth > 10 * MB as i64 && number(&pass("Frontend")["allocated_bytes"]) > growth as u64
        );
        let clang = heap.0["memory"].as_array().unwrap().iter();
        let clang = clang.max_by_key(|process| process["heap_peak_bytes"].as_u64()).unwrap();
        assert!(clang["heap_peak_pass"].is_string(), "{clang}");
        assert!(!heap.top_holder("heap-peak").starts_with("operator new"));

        let inside = Report::read(stage, "--pass InstantiateFunction");
        let functions = inside.profile("allocated")["functions"].as_array().unwrap().iter();
        let own = functions
            .filter(|row| row["name"].to_string().contains("InstantiateFunctionDefinition"));
        assert_near(
            own.map(|row| number(&row["total"])).max().unwrap(),
            inside.total("allocated"),
            0.1,
        );
    });
}

#[test]
fn gos_pprof_shows_bytes_and_counts() {
    as_root(|stage| {
        if !stage.can("go version") {
            return;
        }
        stage.build("heap", "-fno-builtin");
        stage.record("--heap=1 ./heap family");
        succeed(&mut stage.shell("perfolio export run.perfolio --format pprof -o heap.pb.gz"));
        for (profile, expected) in [("heap-end", "683.59kB"), ("allocations", "3")] {
            let pprof =
                format!("go tool pprof -symbolize=none -top -sample_index={profile} heap.pb.gz");
            let table = succeed(&mut stage.shell(&pprof));
            assert!(table.starts_with("File: heap\n"), "{table}");
            let row = table.lines().find(|line| line.ends_with(" by_realloc")).expect(&table);
            assert_eq!(row.split_whitespace().next(), Some(expected), "{table}");
        }
    });
}
