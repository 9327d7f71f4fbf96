//! Code whose unwind tables are unusual, elsewhere or missing.

use crate::harness::{Stage, as_each_user, succeed};
use crate::recorded::Recorded;

const CUT: &str = "[cut stack]";

#[track_caller]
fn assert_whole(recorded: &Recorded, functions: &[&str]) {
    recorded.assert_mostly(functions);
    let cut = recorded.share(&[CUT]);
    assert!(cut < 0.03, "{cut} is cut; the heaviest stack is {:?}", recorded.heaviest());
}

fn run(stage: &Stage, script: &str) {
    succeed(&mut stage.shell(script));
}

#[test]
fn a_realigned_frame_is_left_by_its_dwarf_expression() {
    as_each_user(|stage| {
        stage.build("unwinding", "");
        assert_whole(
            &stage.record("./unwinding realign"),
            &["main", "realign", "realigned", "work"],
        );
    });
}

#[test]
fn tables_are_found_wherever_they_are_kept() {
    const FOR_DEBUGGERS: &str = "-g -fno-asynchronous-unwind-tables";
    let separate = "objcopy --only-keep-debug unwinding tables && strip -g unwinding && objcopy --add-gnu-debuglink=tables unwinding";
    // The number of section headers is at byte 60.
    let no_sections = r"printf '\0\0\0\0' | dd of=unwinding bs=1 seek=60 conv=notrunc && printf '\0\0\0\0\0\0\0\0' | dd of=unwinding bs=1 seek=40 conv=notrunc";
    as_each_user(|stage| {
        for (flags, change) in [
            (FOR_DEBUGGERS, "true"),
            (FOR_DEBUGGERS, "objcopy --compress-debug-sections=zlib-gnu unwinding"),
            (FOR_DEBUGGERS, separate),
            ("-Wl,--no-eh-frame-hdr", "true"),
            ("", no_sections),
        ] {
            println!("{flags}; {change}");
            stage.build("unwinding", flags);
            run(stage, change);
            assert_whole(&stage.record("./unwinding doomed"), &["__libc_start_main"]);
        }
    });
}

#[test]
fn a_stack_that_no_table_leads_through_is_marked() {
    as_each_user(|stage| {
        stage.build("unwinding", "-fno-asynchronous-unwind-tables");
        stage.record("./unwinding doomed").assert_mostly(&[CUT, "doomed", "work"]);
    });
}

#[test]
fn musl_is_unwound_without_tables() {
    as_each_user(|stage| {
        if !stage.can("command -v musl-gcc") {
            return;
        }
        stage.workload("unwinding.c");
        for linking in ["", "-static"] {
            run(stage, &format!("musl-gcc -O2 -pthread {linking} unwinding.c -o unwinding"));
            let recorded = stage.record("./unwinding sort");
            assert_whole(&recorded, &["_start", "main", "sort"]);
            assert!(recorded.share(&["compare"]) > 0.0);
            assert_eq!(recorded.share(&["compare"]), recorded.share(&["sort", "compare"]));
            let has_false_root = |sample: &_| {
                let names = recorded.names(sample);
                names.contains(&"sort") && !matches!(names[0], "_start" | CUT)
            };
            assert_eq!(recorded.share_of(has_false_root), 0.0);
            assert_whole(&stage.record("./unwinding thread"), &["sort"]);
            assert_whole(&stage.record("./unwinding same-stack"), &["interrupted", "handler"]);
        }
    });
}

#[test]
fn a_handler_is_under_the_code_that_it_interrupted_on_any_stack() {
    as_each_user(|stage| {
        stage.build("unwinding", "");
        for scene in ["same-stack", "stack-below", "stack-above"] {
            println!("{scene}");
            let recorded = stage.record(&format!("./unwinding {scene}"));
            recorded.assert_mostly(&["main", "interrupted", "handler"]);
            let is_whole_or_marked = |sample: &_| {
                let names = recorded.names(sample);
                !names.contains(&"handler") || matches!(names[0], "_start" | CUT)
            };
            assert_eq!(recorded.share_of(is_whole_or_marked), 1.0);
        }
    });
}
