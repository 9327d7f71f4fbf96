use std::collections::BTreeMap;

use perfolio_bundle::FrameKind;

use crate::support::{assert_refused, import};

#[test]
fn marks_become_kinds() {
    let imported = import("main;run_[j];write_[k] 3\nmain;a_[0x10] 1\n");
    assert_eq!(imported.stacks(0), ["main|a_[0x10] 1", "main|run|write 3"]);
    let kinds: Vec<_> = imported.session.tables().frames().iter().map(|frame| frame.kind).collect();
    assert_eq!(kinds, [FrameKind::Native, FrameKind::Jit, FrameKind::Kernel, FrameKind::Native]);
}

#[test]
fn fractional_weights_are_exact() {
    let imported = import("a 0.1\na 0.2\nb 1e-3\nc 2,5\n");
    assert_eq!(imported.stacks(0), ["a 300", "b 1", "c 2500"]);
    assert_eq!(imported.run().profiles[0].unit.decimals, 3);
}

#[test]
fn a_name_may_end_in_a_number_or_start_with_a_hash_or_bracket() {
    let imported =
        import("[unknown];worker 1 5\n#<Class:P>;parse\t2\n{closure};f                  7\n 4\n");
    assert_eq!(
        imported.stacks(0),
        ["#<Class:P>|parse 2", "[no stack] 4", "[unknown]|worker 1 5", "{closure}|f 7"]
    );
}

#[test]
fn a_spaced_semicolon_separates_only_outside_balanced_brackets() {
    let imported = import("f<[[u8; 2]; 3]>;g 1\nop[;h 2\nop[; i 4\n");
    assert_eq!(imported.stacks(0), ["f<[[u8; 2]; 3]>|g 1", "op[| i 4", "op[|h 2"]);
}

#[test]
fn what_is_skipped_or_repaired_is_reported() {
    let imported = import(b"a;b 1\ra;caf\xe9 2\ra;cut");
    assert_eq!(imported.stacks(0), ["a|b 1", "a|café 2"]);
    imported.assert_warnings(&["line 3, `a;cut`", "line 2"]);
}

#[test]
fn counts_that_could_be_misread_are_refused() {
    assert_refused("a;b 1\na;c -2\n", &["line 2", "negative"]);
    assert_refused("a;b 1,234\n", &["line 1", "thousands"]);
}

#[test]
fn any_stacks_come_back_with_their_sums() {
    let names = ["a", "ab", "a b", "[u8; 4]", "é", "a<b>"];
    for seed in 0..50 {
        let (mut rng, mut file, mut sums) =
            (fastrand::Rng::with_seed(seed), String::new(), BTreeMap::new());
        for _ in 0..200 {
            let stack: Vec<_> =
                (0..rng.u8(1..5)).map(|_| names[rng.usize(..names.len())]).collect();
            let weight = rng.u64(1..1000);
            file += &format!("{} {weight}\n", stack.join(";"));
            *sums.entry(stack.join("|")).or_insert(0) += weight;
        }
        let expected: Vec<_> = sums.iter().map(|(stack, sum)| format!("{stack} {sum}")).collect();
        assert_eq!(import(file).stacks(0), expected, "seed {seed}");
    }
}

#[test]
fn other_text_that_ends_in_numbers_is_not_taken_for_stacks() {
    for line in [
        r#"host-0 - - [26/Dec/2026:04:00:00 +0000] "GET /page/0 HTTP/1.1" 200"#,
        r#"::1 [26/Dec/2026:04:00:00] "Mozilla/5.0 (X11;Linux)" 200"#,
        "2026-03-01T10:00:00Z worker::run(job) took 12",
        "GET /index.html HTTP/1.1 200",
        "Epoch 3 of 9, loss 0.53",
        "It was late; we stopped at mile 12",
        "threads = 4",
        "MemTotal: 16318412",
        "10 20 30 40",
    ] {
        assert_refused(format!("{line}\n{line}\n"), &["not recognised"]);
    }
}

#[test]
fn stacks_of_one_frame_are_still_stacks() {
    for name in [
        "main",
        "0x4005d0",
        "Web Content",
        "X86 DAG->DAG Instruction Selection",
        "<module> (my app.py:3)",
        "unsigned long sum<int>(int const*, int) const",
        "non-virtual thunk to A::f",
        "<T as core::fmt::Debug>::fmt",
    ] {
        assert_eq!(import(format!("{name} 3\n")).stacks(0), [format!("{name} 3")]);
    }
    assert_eq!(import("a: 1 b 1\nmain;f 2\n").totals(), [("samples", 3)]);
    assert_eq!(import("process 7:\"job --at 10:00:00\";f 2\n").totals(), [("samples", 2)]);
}
