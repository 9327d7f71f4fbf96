use crate::support::{assert_refused, import, text};

#[test]
fn only_the_last_build_is_read_even_from_a_rewritten_log() {
    let log = text("real/two-builds.ninja_log");
    let last_line = |output: &str| {
        let line = log.lines().rfind(|line| line.contains(output)).unwrap();
        let mut times = line.split('\t').map(|cell| cell.parse::<u64>().unwrap() * 1_000_000);
        (times.next().unwrap(), times.next().unwrap())
    };
    let time = |output| last_line(output).1 - last_line(output).0;
    for file in [log.clone(), text("real/rewritten.ninja_log")] {
        let imported = import(file);
        assert_eq!(imported.pass("my app"), [Some(1), Some(time("my app")), Some(time("my app"))]);
        assert_eq!(
            imported.totals(),
            [("passes", time("my app") + time("lex.o") + time("tables"))]
        );
        assert_eq!(imported.run().info.duration_ns, Some(last_line("my app").1));
        assert_eq!(imported.run().threads.len(), 2);
        imported.assert_warnings(&["earlier builds"]);
    }
    let first_build: Vec<_> = log.lines().take(6).collect();
    let imported = import(first_build.join("\r\n").replace('\t', "  "));
    assert_eq!(imported.run().spans.len(), 4);
    imported.assert_warnings(&[]);
}

#[test]
fn a_build_is_told_from_a_shorter_one_before_it() {
    let now = 1_700_000_000_123_456_789_u64;
    let later = now + 60_000_000_000;
    for (modified, output) in [(now, "a.o"), (0, "b.o")] {
        let log =
            format!("# ninja log v7\n0\t5\t{modified}\t{output}\t1\n0\t90\t{later}\tb.o\t2\n");
        assert_eq!(import(log).stacks(0), ["b.o 90000000"]);
    }
    // A step that leaves its output as it was starts no build.
    let log = format!("# ninja log v5\n0\t5\t{later}\ta.o\t1\n5\t9\t{now}\tb.h\t2\n");
    assert_eq!(import(log).stacks(0), ["a.o 5000000", "b.h 4000000"]);
}

#[test]
fn steps_never_nest_and_damage_is_reported() {
    let imported = import("# ninja log v5\n2\t2\t0\ta\t1\n3\t5\t0\tb\t2\n2\t9\t0\tc\t3\n9\t1");
    assert_eq!(imported.stacks(0), ["b 2000000", "c 7000000"]);
    assert_eq!(
        imported.report["pass_tree"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|row| row["depth"] == 0)
            .count(),
        3
    );
    imported.assert_warnings(&["line 5"]);
    assert_refused("# ninja log v5\n", &["no step has finished"]);
    assert_refused("# ninja log v5\n9\t1\t0\ta\t1\n", &["line 2"]);
}
