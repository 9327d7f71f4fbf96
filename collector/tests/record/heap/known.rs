//! The scenes of `heap.c`.

use super::{MB, Report, named, number, sampler};
use crate::harness::{as_each_user, as_root, stderr, succeed};
use crate::recorded::assert_near;

#[test]
fn the_peak_holds_its_two_functions_and_next_to_nothing_of_the_churn() {
    as_each_user(|stage| {
        stage.build("heap", "");
        let heap = Report::record(stage, &format!("--heap {} ./heap peak", sampler(stage)));
        assert_eq!(heap.0["profiles"][0]["name"], "cpu-clock");
        assert_near(heap.under("allocated", "churn"), 1280 * MB, 0.02);
        assert_near(heap.under("allocations", "churn"), 10 * MB, 0.02);
        assert_near(heap.under("heap-peak", "hold_large"), 150 * MB, 0.02);
        assert_near(heap.under("heap-peak", "hold_small"), 50 * MB, 0.02);
        assert!(heap.under("heap-peak", "churn") < MB);
        assert_near(heap.total("heap-end"), 50 * MB, 0.02);
        assert_near(heap.under("allocated", "main"), heap.total("allocated"), 0.001);
        assert_eq!(
            (heap.top_holder("heap-peak"), heap.top_holder("short-lived")),
            ("hold_large", "churn")
        );
        assert!(
            heap.says("estimates") && !heap.says("adds up") && !heap.says("allocator of its own")
        );

        assert_eq!(heap.total("heap-live"), heap.total("heap-peak"));
        let process = &heap.0["memory"][0];
        assert_eq!(process["max_rss_bytes"], heap.0["runs"][0]["max_rss_bytes"]);
    });
}

#[test]
fn every_size_is_estimated_without_bias_at_every_interval() {
    as_root(|stage| {
        stage.build("heap", "");
        for flag in ["--heap", "--heap=64k", "--heap=100000"] {
            let heap = Report::record(stage, &format!("{flag} ./heap sizes"));
            for (size, count) in
                [(16, 2000 * 4096), (25_536, 2000), (40_000, 2000), (300_000, 2000)]
            {
                let function = format!("size_{size}");
                // The smallest has about 390 samples, so this is five standard deviations.
                assert_near(heap.under("allocated", &function), size * count, 0.25);
                assert_near(heap.under("allocations", &function), count, 0.25);
            }
            assert_eq!(heap.under("allocated", "size_300000"), 600 * MB);
        }
    });
}

#[test]
fn at_one_byte_each_function_of_the_family_is_exact() {
    as_each_user(|stage| {
        stage.build("heap", "-fno-builtin");
        stage.build("forbid", "-DTRACING_TOO");
        // The last has no sampler at all.
        for start in ["perfolio record", "perfolio record --no-sample", "./forbid perfolio record"]
        {
            stage.record_by(&format!("{start} --heap=1 ./heap family"));
            let heap = Report::read(stage, "");
            for (function, allocated, count, kept) in [
                ("by_malloc", 1000, 1, 1000),
                ("by_calloc", 2000, 1, 2000),
                ("by_aligned_alloc", 3008, 1, 3008),
                ("by_memalign", 4000, 1, 4000),
                ("by_valloc", 5000, 1, 5000),
                ("by_posix_memalign", 6000, 1, 6000),
                ("by_strdup", 16, 1, 16),
                ("by_realloc", 700_190, 3, 700_000),
                ("by_nothing", 0, 1, 0),
            ] {
                let found =
                    ["allocated", "allocations", "heap-end"].map(|of| heap.under(of, function));
                assert_eq!(found, [allocated, count, kept], "{function} by `{start}`");
            }
            assert!(!heap.says("estimates"));
        }
    });
}

#[test]
fn threads_free_each_others_blocks_and_coroutines_have_their_callers() {
    as_each_user(|stage| {
        stage.build("heap", "");
        let recorded = stage.record(&format!("--heap=16k {} ./heap threads", sampler(stage)));
        assert_eq!(recorded.run().threads.len(), 5);
        let heap = Report::read(stage, "");
        assert_near(
            heap.under("allocated", "in_thread") + heap.under("heap-peak", "hold_small"),
            80 * MB,
            0.05,
        );
        assert_near(heap.total("heap-end"), 10 * MB, 0.05);
        let heap = Report::record(stage, "--heap ./heap coroutine");
        assert_near(heap.under("heap-peak", "hold_small"), 5 * MB, 0.05);
    });
}

#[test]
fn a_forked_child_starts_from_nothing_and_an_exec_frees_all() {
    as_each_user(|stage| {
        stage.build("heap", "-fno-builtin");
        let heap = Report::record(stage, &format!("--heap {} ./heap children", sampler(stage)));
        let mut peaks: Vec<u64> = (heap.0["memory"].as_array().unwrap().iter())
            .map(|process| (number(&process["heap_peak_bytes"]) + MB / 2) / MB)
            .collect();
        peaks.sort_unstable();
        assert_eq!(peaks, [10, 30]);
        assert_near(heap.under("heap-end", "hold_small"), 10 * MB, 0.05);
        assert_eq!(
            [heap.under("heap-end", "hold_large"), heap.under("heap-end", "by_realloc")],
            [0, 700_000]
        );
        assert!(heap.says("heap-peak adds up 2 processes") && !heap.says("allocator of its own"));
    });
}

#[test]
fn memory_that_malloc_does_not_see_is_found_by_its_page_faults() {
    as_each_user(|stage| {
        for (flags, scene, function) in
            [("", "own", "touch_own_memory"), ("-static", "peak", "main")]
        {
            stage.build("heap", flags);
            for sampler in ["auto", "trace"] {
                let heap =
                    Report::record(stage, &format!("--heap --sampler {sampler} ./heap {scene}"));
                assert_near(heap.under("first-touch", function), 200 * MB, 0.35);
                assert!(heap.total("allocated") < MB && heap.says("first-touch is the answer"));
            }
        }
    });
}

#[test]
fn a_comparison_names_the_function_whose_memory_grew() {
    as_root(|stage| {
        stage.build("heap", "");
        for (name, megabytes) in [("before", 5), ("after", 15)] {
            let record = format!("perfolio record --heap --repeat 4 -o {name}.perfolio");
            succeed(&mut stage.shell(&format!("{record} ./heap hold {megabytes}")));
        }
        let text =
            succeed(&mut stage.shell("perfolio diff before.perfolio after.perfolio --format json"));
        let diff: serde_json::Value = serde_json::from_str(&text).unwrap();
        let is_it = |table: &&serde_json::Value| {
            table["table"] == "functions_self" && table["profile"] == "heap-peak"
        };
        let rows = &diff["tables"].as_array().unwrap().iter().find(is_it).expect(&text)["rows"];
        assert_eq!(named(rows, "hold_small").unwrap()["verdict"], "slower");
        assert_ne!(named(rows, "hold_large").unwrap()["verdict"], "slower");
    });
}

#[test]
fn without_the_flag_the_peak_memory_still_names_its_process() {
    as_each_user(|stage| {
        stage.build("heap", "");
        let script = "sh -c 'sleep 0.1; ./heap own; sleep 0.1'";
        for flags in ["", "--sampler trace"] {
            let said = stderr(&stage.run(&format!("perfolio record {flags} {script}")));
            assert!(said.contains("Peak memory 20") && said.contains(" MB (heap)"), "{said}");
        }
    });
}

#[test]
fn time_namespaces_around_perfolio_and_inside_the_job_change_nothing() {
    as_root(|stage| {
        stage.build("heap", "");
        let shifted = |seconds| format!("unshare -T --fork --monotonic {seconds}");
        stage.record_by(&format!(
            "{} perfolio record --heap {} ./heap hold 5",
            shifted(-9),
            shifted(90_000)
        ));
        let report = Report::read(stage, "");
        assert_near(report.under("heap-peak", "main"), 25 * MB, 0.03);
        let last = report.0["processes"].as_array().unwrap().last().unwrap();
        assert!(number(&last["start_ns"]) < number(&report.0["duration_ns"]), "{last}");
    });
}

#[test]
fn a_traced_program_that_starts_slowly_and_never_allocates_keeps_its_stacks() {
    as_root(|stage| {
        // This runs before any library's constructor, so the tracer meets the program before the hook does.
        let early = "static void early(void) { spin(100); }\n\
            __attribute__((section(\".preinit_array\"), used)) static void (*const run)(void) = early;";
        let text = format!("#include \"spin.h\"\n{early}\nint main(void) {{ spin(600); }}\n");
        stage.workload("spin.h");
        std::fs::write(stage.path("slow.c"), text).unwrap();
        succeed(&mut stage.shell("cc -O2 slow.c -o slow"));
        let recorded = stage.record("--heap --sampler trace ./slow");
        assert!(recorded.share(&["_start", "main"]) > 0.7, "{:?}", recorded.heaviest());
    });
}
