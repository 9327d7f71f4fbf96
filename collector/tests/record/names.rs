//! Names from every place where a binary keeps them, while the binary is moved or deleted.

use std::fs;

use crate::harness::{Stage, as_each_user, as_root, succeed};
use crate::recorded::Recorded;

/// Runs a copy of a program, which is deleted as soon as the recorder has seen it start.
fn record_vanishing(stage: &Stage, program: &str, arguments: &str) -> Recorded {
    let job = format!("cp {program} app; ./app {arguments} & sleep 0.1; rm app; wait");
    stage.record(&format!("sh -c '{job}'"))
}

fn file_of<'a>(recorded: &'a Recorded, name: &str) -> Option<&'a str> {
    recorded.frame(name).file.map(|file| recorded.0.tables().string(file))
}

#[test]
fn a_stripped_go_program_has_names_lines_and_inlined_calls() {
    as_root(|stage| {
        if !stage.can("go version") {
            return;
        }
        stage.workload("inlined.go");
        let source = fs::read_to_string(stage.path("inlined.go")).unwrap();
        let call = source.lines().position(|line| line.contains("stir(150")).unwrap() as u32 + 1;
        for flags in ["", "-ldflags='-s -w'", "-buildmode=pie -ldflags='-s -w -linkmode=external'"]
        {
            succeed(&mut stage.shell(&format!("go build {flags} inlined.go")));
            let recorded = record_vanishing(stage, "inlined", "");
            recorded.assert_mostly(&["runtime.main", "main.cold", "main.stir"]);
            assert!(recorded.frame("main.stir").inlined);
            assert!(file_of(&recorded, "main.stir").unwrap().ends_with("/inlined.go"));
            let tables = recorded.0.tables();
            let is_call = |frame| {
                tables.frame_name(frame) == "main.cold" && tables.frame(frame).line == Some(call)
            };
            assert!(recorded.share_of(|sample| tables.walk(sample.stack).any(is_call)) > 0.8);
        }
    });
}

#[test]
fn symbols_in_gnu_debugdata_join_the_exported_ones() {
    as_each_user(|stage| {
        if !stage.can("xz --version") {
            return;
        }
        stage.build("split", "-Wl,--export-dynamic-symbol=main");
        succeed(&mut stage.shell(
            "objcopy --only-keep-debug split mini && objcopy -S -K three_quarters -K one_quarter mini \
             && xz mini && strip split && objcopy --add-section .gnu_debugdata=mini.xz split",
        ));
        let recorded = record_vanishing(stage, "split", "400");
        assert!(recorded.share(&["main", "three_quarters"]) > 0.6, "{:?}", recorded.heaviest());
    });
}

#[test]
fn code_that_was_moved_keeps_its_names_and_its_callers() {
    as_each_user(|stage| {
        stage.build("moved", "-DLIBRARY -shared -fPIC -o library.so");
        stage.build("moved", "");
        for how in ["anonymous", "memfd", "file"] {
            let recorded = stage.record(&format!("./moved {how}"));
            recorded.assert_mostly(&["_start", "main", "hot"]);
        }
        for how in ["anonymous", "from-memory"] {
            let recorded = stage.record(&format!("./moved {how} ./library.so"));
            recorded.assert_mostly(&["_start", "main", "plugin"]);
        }
        stage.record("--sampler trace ./moved anonymous").assert_mostly(&["main", "hot"]);
    });
}

#[test]
fn code_that_was_moved_before_the_recording_keeps_its_names() {
    as_root(|stage| {
        for linker in ["", "-fuse-ld=lld", "-no-pie"] {
            stage.build("moved", linker);
            let mut running = stage.spawn("env FOREVER=1 ./moved memfd");
            assert_eq!(running.read_line(), "ready\n");
            let recorded = stage.record(&format!("--pid {} --duration 0.5", running.pid()));
            recorded.assert_mostly(&["main", "hot"]);
        }
    });
}

#[test]
fn generated_code_does_not_take_the_names_of_an_unloaded_library() {
    as_each_user(|stage| {
        stage.build("moved", "-DLIBRARY -shared -fPIC -o library.so");
        stage.build("moved", "");
        let recorded = stage.record("./moved unloaded ./library.so");
        recorded.assert_mostly(&["[jit]"]);
        assert_eq!(recorded.share(&["plugin"]), 0.0);
    });
}
