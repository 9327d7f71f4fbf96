use perfolio_bundle::FrameKind;

use crate::support::{import, text};

const PERIOD_NS: u64 = 2_000_000;

#[test]
fn call_chains_are_the_same_with_any_fields() {
    let file = text("real/chains.perf.txt");
    let (plain, samples) = (import(&file), file.matches("cpu-clock").count() as u64);
    assert_eq!(plain.totals(), [("cpu-clock", samples * PERIOD_NS)]);
    assert!(
        plain.run().profiles[0].unit.is_time()
            && plain.stacks(0).iter().any(|stack| stack.contains("main|fib|fib"))
    );
    for variant in [
        text("real/chains-srcline.perf.txt"),
        file.replace('\t', "        "),
        file.replace("\n\n", "\n"),
    ] {
        let imported = import(variant);
        assert_eq!(imported.stacks(0), plain.stacks(0));
        imported.assert_warnings(&[]);
    }
    assert_eq!(import(text("real/chains-bare.perf.txt")).totals(), [("samples", samples)]);
}

#[test]
fn source_lines_reach_the_frames() {
    let imported = import(text("real/chains-srcline.perf.txt"));
    let tables = imported.session.tables();
    let leaf = tables.frame(
        tables
            .walk(imported.run().profiles[0].samples.iter().last().unwrap().stack)
            .next()
            .unwrap(),
    );
    assert_eq!((tables.string(leaf.name), tables.string(leaf.file.unwrap())), ("mix", "toy.c"));
    assert!(matches!(leaf.line, Some(3 | 4)));
}

#[test]
fn samples_without_chains_keep_their_events_apart() {
    let file = text("real/flat.perf.txt");
    let count = |event| file.matches(event).count() as u64;
    let (timed, untimed) = (import(&file), import(text("real/flat-untimed.perf.txt")));
    assert_eq!(
        timed.totals(),
        [("page-faults", 20 * count("page-faults")), ("cpu-clock", PERIOD_NS * count("cpu-clock"))]
    );
    assert_eq!(timed.stacks(1), untimed.stacks(1));
    timed.assert_warnings(&[]);
}

#[test]
fn time_thread_and_cpu_are_kept() {
    let imported = import(text("everyday/spaces.perf.txt"));
    let (run, last) = (imported.run(), imported.run().profiles[0].samples.iter().last().unwrap());
    assert_eq!((last.time_ns, last.cpu), (Some(2_000_000), Some(0)));
    let thread = &run.threads[last.thread.unwrap().index()];
    assert_eq!(
        (thread.name.as_str(), thread.pid, thread.tid),
        ("Tier 2 Worker", Some(410), Some(412))
    );
}

#[test]
fn a_command_that_looks_like_an_address_is_a_command() {
    let line = |time| {
        format!(
            "             cc1   100     {time}:       1000 cycles:u:            401000 lex+0x4 (/bin/cc1)\n"
        )
    };
    let imported = import(line("1.000000") + &line("1.001000"));
    assert_eq!(
        (imported.stacks(0), imported.run().threads[0].name.as_str()),
        (vec!["lex 2000".to_owned()], "cc1")
    );
}

#[test]
fn awkward_frames_tracepoints_and_losses() {
    let imported = import(
        "# hostname : builder\n\
         sleep 9 [001]  2.5: sched:sched_switch: prev_comm=sleep prev_pid=9 ==> next_pid=0\n\
         \tffffffff823e9b3e __schedule+0xbae ([kernel.kallsyms])\n\
         \t            1199 std::function<void (int)>::operator()(int) const+0x1f (/lib/a b.so (deleted))\n\
         \t            11b8 tiny+0x2 (inlined)\n\
         \t            11b8 [unknown] (/lib/libc.so.6)\n\n\
         sleep 9 [001]  2.6: PERF_RECORD_LOST lost 12\n\
         Warning:\n",
    );
    assert_eq!(
        imported.stacks(0),
        ["[libc.so.6]|tiny|std::function<void (int)>::operator()(int) const|__schedule 1"]
    );
    assert_eq!(imported.totals(), [("sched:sched_switch", 1)]);
    assert_eq!(imported.session.tables().frames()[0].kind, FrameKind::Kernel);
    assert_eq!(
        (imported.run().profiles[0].quality.lost, imported.run().info.host.name.as_deref()),
        (Some(12), Some("builder"))
    );
    imported.assert_warnings(&["line 9"]);
}

#[test]
fn one_event_with_two_modifiers_is_two_profiles() {
    let imported = import(
        "x 1 1.0: 5 cycles:u: \n\t401000 a (/x)\n\nx 1 1.1: 7 cycles:k: \n\t401000 a (/x)\n",
    );
    assert_eq!(imported.totals(), [("cycles:u", 5), ("cycles:k", 7)]);
}

#[test]
fn fields_after_the_module_are_no_part_of_the_name() {
    let line = "  toy 7  1.5:  9 cycles:      55b1ff658172 mix+0x39 (/opt/toy) ABI:2    AX:0x1f  insn: 48 89";
    assert_eq!(import(line).stacks(0), ["mix 9"]);
}

#[test]
fn metrics_source_code_and_instructions_are_no_samples() {
    let imported = import(
        "toy 7 1.5: 9 cycles/call-graph=fp/: \n\t1164 mix+0x3b (/opt/toy)\n ilen: 2 insn: 76 d5\n\
         |4        value = value * 31;\n\ntoy 7 1.5: \tmetric:    2.000 G/sec\n",
    );
    assert_eq!(imported.totals(), [("cycles", 9)]);
    imported.assert_warnings(&[]);
}

#[test]
fn a_headers_line_counts_for_the_function_whose_symbol_holds_it() {
    let frames = [("1104", 4, "a.c:2"), ("1208", 8, "b.c:2"), ("1209", 9, "mix.h:1")];
    let sample = |(address, offset, source)| {
        format!("cc 7 1.5: 10 cycles:\n\t{address} work+0x{offset} (/cc)\n  {source}\n\n")
    };
    let imported = import(frames.map(sample).concat());
    let rows = imported.report["profiles"][0]["functions"].as_array().unwrap().iter();
    let rows = rows.map(|row| format!("{} {} {}", row["name"], row["label"], row["self"]));
    assert_eq!(Vec::from_iter(rows), [r#""work" "work (b.c)" 20"#, r#""work" "work (a.c)" 10"#]);
}

#[test]
fn one_event_on_two_kinds_of_core_is_one_profile() {
    let totals = |events: [&str; 2]| {
        let sample =
            |event| format!("cc  7 1.001000:         10 {event}: \n\t  1139 f+0x10 (/bin/cc)\n\n");
        format!("{:?}", import(events.map(sample).concat()).totals())
    };
    for events in [
        ["cpu_atom/cycles/P", "cpu_core/cycles/P"],
        ["cpu_atom/cycles:Pu/", "cpu_core/cycles:Pu/"],
        ["cpu_lowpower/cycles/", "cpu_core/cycles/"],
        ["cpu_atom/cycles,period=10/u", "cpu_core/cycles,period=10/u"],
        ["armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles/"],
        ["apple_icestorm_pmu/cycles/", "apple_firestorm_pmu/cycles/"],
    ] {
        assert_eq!(totals(events), r#"[("cycles", 20)]"#);
    }
    assert_eq!(
        totals(["cpu_core/cycles/u", "cpu_atom/cycles/k"]),
        r#"[("cycles:u", 10), ("cycles:k", 10)]"#
    );
    let codes = ["cpu_core/event=0x3c/", "cpu_atom/event=0x3c/"];
    assert_eq!(totals(codes), format!("{:?}", codes.map(|code| (code, 10))));
}
