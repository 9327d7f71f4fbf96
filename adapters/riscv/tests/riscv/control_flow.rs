//! The shadow stack, on guests in assembly whose counts can be read off their source.

use crate::stage::{Guest, Profiled, RV32, RV32C, TARGETS, expected};

fn case(target: &str, name: &str) -> Guest {
    Guest::build(&format!("{target} -DCASE={name} guests/flow.S"))
}

/// `_start` runs four instructions, and the stacks are those below it.
fn check(name: &str, below_start: &[(&str, u64)]) {
    let mut stacks = expected(&[("_start", 4)]);
    stacks.extend(below_start.iter().map(|(stack, count)| (format!("_start;{stack}"), *count)));
    for target in TARGETS {
        assert_eq!(case(target, name).profile().stacks("instructions"), stacks, "{target}");
    }
}

fn failure(name: &str, arguments: &[&str]) -> (Profiled, String) {
    let (profiled, output) = case(RV32, name).run(arguments, 1);
    assert!(profiled.notes().contains("the execution stopped early"));
    (profiled, String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn near_far_and_indirect_calls() {
    check("calls", &[("calls", 10), ("calls;leaf", 6)]);
}

#[test]
fn a_tail_call_replaces_its_caller() {
    let (ping, pong) = (("tail_calls;ping", 2000), ("tail_calls;pong", 999 * 3 + 2));
    check("tail_calls", &[("tail_calls", 6), ping, pong, ("tail_calls;leaf", 2)]);
}

#[test]
fn a_jump_through_any_register_within_a_function_is_no_return() {
    check("jump_tables", &[("jump_tables", 10), ("jump_tables;leaf", 2)]);
}

#[test]
fn millicode_counts_for_the_function_that_uses_it() {
    let (save, restore) = (("millicode;__riscv_save_0", 2), ("millicode;__riscv_restore_0", 2));
    check("millicode", &[("millicode", 4), ("millicode;leaf", 2), save, restore]);
}

#[test]
fn longjmp_closes_the_calls_that_it_skips() {
    check(
        "long_jumps",
        &[
            ("long_jumps", 3 + 100 * 2 + 99 + 3),
            ("long_jumps;setjmp", 2),
            ("long_jumps;thrower", 99),
            ("long_jumps;thrower;longjmp", 99 * 2),
            ("long_jumps;leaf", 2),
        ],
    );
}

#[test]
fn a_return_to_an_unknown_stack_is_marked_as_cut() {
    let profiled = case(RV32, "lost").profile();
    let after = [("[cut stack];never_called", 4), ("[cut stack];never_called;leaf", 2)];
    let stacks = expected(&[("_start", 1), ("_start;lost", 3), after[0], after[1]]);
    assert_eq!(profiled.stacks("instructions"), stacks);
    assert!(profiled.notes().contains("returned to a call that was not seen"));
}

#[test]
fn a_stripped_guest_keeps_its_stacks_and_says_why_it_has_no_names() {
    let flags = "-DCASE=calls -s -Wl,-Ttext=0x80000000";
    let profiled = Guest::build(&format!("{RV32} {flags} guests/flow.S")).profile();
    let leaf = "[function at 0x80000000];[function at 0x80000018];[function at 0x80000010]";
    assert_eq!(profiled.stacks("instructions")[leaf], 6);
    assert!(profiled.notes().contains("Do not strip the guest"));
}

#[test]
fn without_symbols_a_far_tail_call_is_not_taken_for_a_longjmp() {
    let profiled = case(&format!("{RV32} -s"), "outer").profile();
    let mut by_depth = [0; 3];
    for (stack, count) in profiled.stacks("instructions") {
        assert!(!stack.contains("cut"), "{stack}");
        by_depth[stack.matches(';').count()] += count;
    }
    assert_eq!(by_depth, [4, 4, 3]);
}

#[test]
fn compressed_instructions_count_as_the_ops_that_they_stand_for() {
    let profiled = case(RV32C, "tail_calls").profile();
    assert_eq!(profiled.ops("ping"), [("addi", 1000), ("jal", 3 * 1000)].into());
}

#[test]
fn an_endless_loop_stops_at_the_limit() {
    let (profiled, said) = failure("endless_loop", &["--max-cycles", "3000"]);
    assert!(said.contains("--max-cycles"), "{said}");
    let stacks = expected(&[("_start", 1), ("_start;endless_loop", 999)]);
    assert_eq!(profiled.stacks("instructions"), stacks);
}

#[test]
fn endless_recursion_outgrows_the_shadow_stack_but_not_the_bundle() {
    let (profiled, _) = failure("endless_recursion", &["--max-cycles", "3600003"]);
    assert_eq!(profiled.total("instructions", "endless_recursion"), 1_200_000);
    assert_eq!(profiled.total("instructions", "_start"), 1_200_001);
    assert!(profiled.0.tables().stack_count() < 1100);
}

#[test]
fn a_guest_that_fails_is_profiled_up_to_there() {
    for (name, cause) in [
        ("null_call", "at 0x0, it used the null address 0x0"),
        ("illegal", "0xffffffff is not an instruction"),
        ("wild_load", "it used the null address 0x8"),
        ("unknown_call", "the unknown system call 1234"),
        ("breakpoint", "it stopped at an ebreak"),
        ("failing", "it exited with status 3"),
    ] {
        let (profiled, said) = failure(name, &[]);
        assert!(said.contains(cause), "{said}");
        assert_eq!(profiled.stacks("instructions")["_start"], 1);
    }
}
