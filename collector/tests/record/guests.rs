//! The profile `guest-time`, on the virtual machine of `tests/workloads/vm.c` and on one in Rust.

use std::collections::BTreeSet;
use std::hint::black_box;
use std::path::Path;
use std::process::Command;

use perfolio_analysis::{Selection, Session};
use perfolio_instrument::guest::{self, Procedure};
use perfolio_instrument::{Op, guest_scope};

use crate::harness::{Stage, as_each_user, as_root, succeed};
use crate::instruments::bring_program;
use crate::recorded::Recorded;

fn build_vm(stage: &Stage) {
    stage.build_instrumented("vm");
}

/// The stacks of `guest-time` with their weights, outermost name first.
fn guest_time(recorded: &Recorded) -> Vec<(Vec<&str>, u64)> {
    let profile = recorded.run().profiles.iter().find(|profile| profile.name == "guest-time");
    let samples = profile.expect("the run has guest time").samples.iter();
    samples.map(|sample| (recorded.names(&sample), sample.weight)).collect()
}

/// For each host function `work_X`, all that it was ever beneath.
fn above_the_work(recorded: &Recorded) -> Vec<String> {
    // The kernel has names such as `irq_work_queue`.
    let is_work = |name: &str| name.trim_start_matches("record::guests::").starts_with("work_");
    let up_to_work = |(names, _): (Vec<&str>, u64)| {
        let work = names.iter().position(|name| is_work(name))?;
        Some(names[..=work].join(" "))
    };
    let stacks: BTreeSet<String> =
        guest_time(recorded).into_iter().filter_map(up_to_work).collect();
    stacks.into_iter().collect()
}

#[test]
fn one_op_in_a_thousand_can_take_three_quarters_of_the_time() {
    as_each_user(|stage| {
        build_vm(stage);
        let session = Session::new(stage.record("./vm builtin 1500").0);
        let (all, profile) = (Selection::default(), session.guest_time().unwrap());
        let total = session.profiles()[profile].total as f64;
        let is_three_quarters = |time_ns: u64| (time_ns as f64 / total - 0.75).abs() < 0.08;

        let table = session.ops(&all);
        let op = table.ops.iter().find(|op| op.name == "op_builtin").unwrap();
        assert_eq!(op.count * 1000, table.total);
        assert!(is_three_quarters(op.time_ns.unwrap()), "{table:?}");
        let procedure = table.procedures.iter().find(|it| it.name == "builtin").unwrap();
        assert!(is_three_quarters(procedure.time_ns.unwrap()), "{table:?}");
        let functions = session.call_tree(profile, &all, &[]).functions(&session);
        let host = functions.iter().find(|row| row.label(&session) == "work_builtin").unwrap();
        assert!(is_three_quarters(host.total), "{}", host.total);
        let lines = session.source("guest.vm", profile, &all, &[]).unwrap().lines;
        assert_eq!(lines.last().map(|it| (it.line, Some(it.own))), Some((7, procedure.time_ns)));
        assert!(functions.iter().all(|row| !["main", "run"].contains(&row.label(&session))));
    });
}

#[test]
fn each_sample_has_the_guest_of_its_own_microsecond_under_both_samplers() {
    as_each_user(|stage| {
        build_vm(stage);
        for sampler in ["perf", "trace"] {
            let recorded = stage.record(&format!("--sampler {sampler} -F 999 ./vm threads 400"));
            let expected = [
                "script nested left op_left work_left",
                "script nested op_nested work_nested",
                "script right op_right work_right",
            ];
            assert_eq!(above_the_work(&recorded), expected, "{sampler}");
        }
    });
}

#[test]
fn a_longjmp_or_a_freed_native_stack_leaves_the_program_unharmed_and_the_guest_right() {
    as_root(|stage| {
        build_vm(stage);
        let expected = [
            "script catch op_catch work_catch",
            "script right op_right work_right",
            // What runs between two dispatch functions is left out too.
            "script catch throw op_throw work_throw",
        ];
        let found = above_the_work(&stage.record("./vm exceptions 700"));
        assert_eq!(BTreeSet::from_iter(found), expected.map(String::from).into());
    });
}

#[test]
fn a_coroutine_keeps_its_stack_on_another_thread() {
    as_root(|stage| {
        build_vm(stage);
        let found = above_the_work(&stage.record("./vm coroutines 300"));
        // Only the thread that counted the op knows it.
        let expected = [
            "resume op_resume work_resume",
            "resume work_resume",
            "script right op_right work_right",
        ];
        assert_eq!(found, expected);
    });
}

#[test]
fn a_forked_child_goes_on_in_its_parents_scope_with_a_stack_of_its_own() {
    as_root(|stage| {
        build_vm(stage);
        assert_eq!(above_the_work(&stage.record("./vm fork 300")), ["left op_left work_left"]);
    });
}

#[test]
fn a_scope_beyond_the_copy_is_shown_as_not_reached() {
    as_root(|stage| {
        build_vm(stage);
        let recorded = stage.record("./vm deep 500");
        let mut found = above_the_work(&recorded);
        // A sample may fall just before the function makes its room, or just after it frees it.
        found.retain(|stack| stack != "script deep op_deep work_deep");
        assert_eq!(found, ["[guest not reached] work_deep"]);
        recorded.assert_notes("--stack-size");
    });
}

#[test]
fn the_chosen_instruments_are_the_only_ones_in_the_stacks() {
    as_root(|stage| {
        build_vm(stage);
        let found = |chosen| {
            above_the_work(&stage.record(&format!("--instruments {chosen} ./vm fork 200")))
        };
        assert_eq!(found("ops"), ["op_left work_left"]);
        assert_eq!(found("stacks"), ["left work_left"]);
        assert!(found_no_guest(&stage.record("--instruments passes ./vm fork 100")));
        succeed(&mut stage.shell("./vm exceptions 10"));
    });
}

fn found_no_guest(recorded: &Recorded) -> bool {
    recorded.run().profiles.iter().all(|profile| !profile.name.starts_with("guest"))
}

#[inline(never)]
fn work_inner() {
    (0..2000).for_each(|turn| _ = black_box(turn));
}

#[inline(never)]
fn work_outer() {
    (0..2001).for_each(|turn| _ = black_box(turn));
}

fn dispatch(is_outer: bool) {
    static OPS: [Op; 2] = [Op::new("op_inner"), Op::new("op_outer")];
    guest_scope!();
    OPS[usize::from(is_outer)].count();
    if is_outer {
        Procedure::new("replaced").enter();
        Procedure::new("inner").tail_call();
        dispatch(false);
        guest::pop();
        work_outer();
    } else {
        work_inner();
    }
}

#[test]
#[ignore = "the program that the test beside it records"]
fn program() {
    guest::push("outer");
    (0..6000).for_each(|_| dispatch(true));
}

#[test]
fn a_scope_in_rust_does_the_same() {
    as_root(|stage| {
        bring_program(stage);
        let recorded = stage.record("./tests --ignored --exact --quiet guests::program");
        let found = above_the_work(&recorded);
        let expected = ["outer inner op_inner work_inner", "outer op_outer work_outer"];
        let unqualified = found.iter().map(|stack| stack.replace("record::guests::", ""));
        assert_eq!(Vec::from_iter(unqualified), expected);
    });
}

#[test]
fn real_lua_has_the_right_stacks_and_its_hot_function_comes_first() {
    as_root(|stage| {
        let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/lua");
        let library = std::env::current_exe().unwrap().with_file_name("libperfolio_c.a");
        succeed(Command::new(example.join("build")).arg(stage.path("lua")).arg(library).arg("-O1"));

        stage.workload("control.lua");
        let recorded = stage.record("./lua control.lua");
        let counts = recorded.run().profiles.iter().find(|it| it.name == "guest: ops").unwrap();
        let stacks = counts.samples.iter().map(|sample| recorded.names(&sample).join(" > "));
        let in_leaf =
            stacks.filter_map(|it| Some(it.strip_suffix(" > leaf control.lua:2 > BXOR")?.into()));
        let expected = [
            "control.lua",
            "control.lua > gsub [C] > function control.lua:14",
            "control.lua > pcall [C] > function control.lua:3",
            "function control.lua:5",
        ];
        assert_eq!(BTreeSet::<String>::from_iter(in_leaf), expected.map(String::from).into());

        stage.bring(&example.join("words.lua"), "words.lua");
        // The work of `distance` grows with the square, which outweighs a debug build's slow hooks.
        let table = Session::new(stage.record("./lua words.lua 1100").0).ops(&Selection::default());
        let hottest = table.procedures.iter().max_by_key(|procedure| procedure.time_ns).unwrap();
        assert_eq!(hottest.name, "distance words.lua:47");
    });
}
