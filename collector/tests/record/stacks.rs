//! Unwinding and symbols.

use perfolio_bundle::FrameKind;

use crate::harness::{as_each_user, as_root, succeed};
use crate::recorded::{Recorded, assert_near, weight};

#[test]
fn a_split_without_frame_pointers_is_found_within_five_points() {
    as_each_user(|stage| {
        stage.build("split", "");
        let recorded = stage.record("./split 1000");
        assert!((recorded.share(&["main", "three_quarters"]) - 0.75).abs() < 0.05);
        assert!((recorded.share(&["main", "one_quarter"]) - 0.25).abs() < 0.05);
        assert!(recorded.share(&["_start", "main"]) >= 0.95);
        assert_eq!(recorded.profile().name, "cpu-clock");
        assert_near(weight(recorded.profile().samples.iter()), 1_000_000_000, 0.1);
        let times: Vec<_> =
            recorded.profile().samples.iter().map(|sample| sample.time_ns.unwrap()).collect();
        assert!(times.is_sorted() && times.last().copied() <= recorded.run().info.duration_ns);
    });
}

/// The line of a caller must be that of its call, not that of the instruction after it.
fn assert_lines(recorded: &Recorded) {
    recorded.assert_mostly(&["main", "spin", "churn"]);
    assert!(recorded.frame("churn").inlined && !recorded.frame("three_quarters").inlined);
    let tables = recorded.0.tables();
    assert!(tables.string(recorded.frame("churn").file.expect("a file")).ends_with("/spin.h"));
    let source = include_str!("../../../tests/workloads/split.c");
    let call = source
        .lines()
        .position(|line| line.contains("three_quarters(50)"))
        .map(|index| index as u32 + 1);
    let calls = |sample: &perfolio_bundle::Sample| {
        tables
            .walk(sample.stack)
            .any(|frame| tables.frame_name(frame) == "main" && tables.frame(frame).line == call)
    };
    assert!((recorded.share_of(calls) - recorded.share(&["three_quarters"])).abs() < 0.01);
}

#[test]
fn inline_frames_and_lines_survive_every_way_of_linking() {
    as_each_user(|stage| {
        let ways = [
            "",
            "-no-pie",
            "-static",
            "-gz",
            "-gsplit-dwarf",
            "-fuse-ld=lld",
            "-Wl,--build-id=none",
            "-fno-asynchronous-unwind-tables",
        ];
        for way in ways {
            println!("built with {way}");
            if stage.can(&format!("echo 'int main() {{}}' | cc -xc {way} -")) {
                stage.build("split", &format!("-g {way}"));
                assert_lines(&stage.record("./split 200"));
            }
        }
    });
}

#[test]
fn debug_information_is_found_in_separate_files() {
    as_each_user(|stage| {
        let separate = "mkdir -p .debug && objcopy --only-keep-debug split .debug/split.debug && strip split && objcopy --add-gnu-debuglink=.debug/split.debug split";
        for flags in ["-g", "-g -Wl,--build-id=none"] {
            stage.build("split", flags);
            succeed(&mut stage.shell(separate));
            assert_lines(&stage.record("./split 200"));
        }
        succeed(&mut stage.shell("cc -g -O0 split.c -o .debug/split.debug"));
        let unnamed = stage.record("./split 200");
        assert!(
            matches!(unnamed.heaviest().unwrap()[..], ["[split]", .., caller, "[split]"] if caller != "[split]")
        );

        if stage.can("command -v llvm-dwp") {
            stage.build("split", "-g -gdwarf-4 -gsplit-dwarf");
            assert_lines(&stage.record_by(
                "llvm-dwp -e split -o split.dwp && rm *.dwo && perfolio record ./split 200",
            ));
        }
    });
}

#[test]
fn cpp_and_rust_names_are_readable() {
    as_each_user(|stage| {
        stage.workload("names.cpp");
        stage
            .record_by("c++ -O2 -g names.cpp && perfolio record ./a.out")
            .assert_mostly(&["main", "vm::Engine<long>::run"]);
        stage.workload("names.rs");
        for mangling in [&[][..], &["-Csymbol-mangling-version=v0"]] {
            succeed(
                std::process::Command::new("rustc")
                    .args(["-O", "-g"])
                    .args(mangling)
                    .arg(stage.path("names.rs"))
                    .arg("-o")
                    .arg(stage.path("names")),
            );
            stage.record("./names").assert_mostly(&["names::main", "names::vm::run"]);
        }
    });
}

#[test]
fn a_signal_handler_is_unwound_into_what_it_interrupted() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        stage.record("./scenes handler 200").assert_mostly(&[
            "_start",
            "main",
            "on_signal",
            "busy",
        ]);
    });
}

#[test]
fn kernel_time_has_frames_for_root_and_is_declared_missing_otherwise() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        let recorded = stage.record("./scenes calls 300");
        let tables = recorded.0.tables();
        if weight(recorded.unsampled()) > 200_000_000 {
            return assert!(!stage.is_root);
        }
        let in_kernel = recorded.share_of(|sample| {
            tables.walk(sample.stack).any(|frame| {
                tables.frame(frame).kind == FrameKind::Kernel
                    && tables.frame_name(frame).contains("getrandom")
            })
        });
        assert!(in_kernel > 0.7, "{:?}", recorded.heaviest());
        recorded.assert_mostly(&["main", "system_calls"]);
    });
}

#[test]
fn hidden_kernel_symbols_give_one_frame() {
    as_root(|stage| {
        if !stage.can("unshare -m mount --bind /dev/null /proc/kallsyms") {
            return;
        }
        stage.build("scenes", "");
        let recorded = stage.record_by("unshare -m sh -c 'mount --bind /dev/null /proc/kallsyms && perfolio record ./scenes calls 200'");
        recorded.assert_mostly(&["main", "[kernel]"]);
        assert_eq!(recorded.share(&["[kernel]", "[kernel]"]), 0.0);
    });
}

#[test]
fn the_vdso_is_unwound() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        let recorded = stage.record("./scenes clock 300");
        let tables = recorded.0.tables();
        let in_vdso = |frame| {
            tables.frame(frame).module.is_some_and(|module| tables.string(module) == "[vdso]")
        };
        assert!(recorded.share_of(|sample| tables.walk(sample.stack).any(in_vdso)) > 0.1);
        assert!(recorded.share(&["main", "clock_reads"]) > 0.95);
    });
}

#[test]
fn libraries_loaded_one_after_another_keep_their_own_names() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        for name in ["first", "second"] {
            stage.build("plugin", &format!("-shared -fPIC -DNAME=in_{name} -o {name}.so"));
        }
        let recorded = stage.record("./scenes plugins 2");
        for function in ["in_first", "in_second"] {
            assert!((recorded.share(&["main", function]) - 0.5).abs() < 0.1, "{function}");
        }
    });
}

#[test]
fn binaries_that_are_deleted_or_overwritten_keep_their_own_names() {
    as_each_user(|stage| {
        for flags in ["", "-Wl,--build-id=none"] {
            stage.build("scenes", flags);
            stage.build("split", flags);
            // A checkpoint shows that the samples so far have their names.
            let named = "touch ran; until test run.perfolio -nt ran; do sleep 0.5; done";
            let script = format!(
                "rm -f app; cp split app; ./app 400; {named}; cp scenes app; ./app busy 400; ./scenes vanish 400"
            );
            let recorded =
                stage.record_by(&format!("rm -f run.perfolio; perfolio record sh -c '{script}'"));
            for (function, share) in [("three_quarters", 0.25), ("busy", 0.667)] {
                assert!(
                    (recorded.share(&["main", function]) - share).abs() < 0.1,
                    "{function} with {flags}"
                );
            }
        }
    });
}

#[test]
fn code_that_node_compiles_is_named_from_its_perf_map() {
    as_each_user(|stage| {
        if !stage.can("node --version") {
            return;
        }
        stage.workload("hot.js");
        let recorded = stage.record("node --perf-basic-prof hot.js");
        let pid = recorded.run().threads[0].pid.unwrap();
        std::fs::remove_file(format!("/tmp/perf-{pid}.map")).unwrap();
        let named = recorded.share_of(|sample| {
            let names = recorded.names(sample);
            names.iter().any(|name| name.contains("hotLoop")) && names.contains(&"node::Start")
        });
        assert!(named > 0.5, "{named}: {:?}", recorded.heaviest());
    });
}
