use crate::support::{as_log, import, text};

#[test]
fn a_real_report_gives_wall_times() {
    let file = text("real/gcc.time-report.txt");
    let wall = |name: &str| {
        let cells = file
            .lines()
            .find(|line| line.trim_start().starts_with(name))
            .unwrap()
            .split(':')
            .nth(1)
            .unwrap();
        cells
            .split_whitespace()
            .filter(|cell| cell.contains('.'))
            .nth(2)
            .unwrap()
            .replace('.', "")
            .parse::<u64>()
            .ok()
            .map(|centiseconds| centiseconds * 10_000_000)
    };
    let imported = import(as_log(&file));
    assert_eq!(imported.pass("phase parsing"), [None, wall("phase parsing"), None]);
    assert_eq!(imported.pass("name lookup"), [None, wall("|name lookup"), None]);
    assert_eq!(
        imported.pass("preprocessing"),
        [None, wall("preprocessing"), wall("preprocessing")]
    );
    assert_eq!(imported.run().info.duration_ns, wall("TOTAL"));
    imported.assert_warnings(&[]);
}

#[test]
fn old_and_new_layouts_add_up() {
    let imported = import(
        "Execution times (seconds)\n expand    :   0.01 ( 9%) usr   0.02 (50%) sys   0.04 (100%) wall    1179 kB ( 1%) ggc\n TOTAL :   0.01   0.02   0.04   1179 kB\n\
         Time variable      wall     GGC\n expand    :   0.10 (100%)  1576k ( 28%)\n TOTAL :   0.10  1576k\n",
    );
    assert_eq!(imported.pass("expand")[1], Some(140_000_000));
    assert_eq!(imported.run().info.duration_ns, Some(140_000_000));
}

#[test]
fn timers_that_overlap_unmarked_have_no_self_time_and_unknown_ones_are_noticed() {
    let table = |outer: &str| {
        format!(
            "Time variable  wall  GGC\n {outer} : 0.10 (100%) 1k (1%)\n \
             expand : 0.10 (100%) 1k (1%)\n TOTAL : 0.10 1k\n"
        )
    };
    for outer in ["callgraph functions expansion", "callgraph ipa passes"] {
        let imported = import(table(outer));
        assert_eq!(imported.pass(outer), [None, Some(100_000_000), None]);
        assert_eq!(imported.totals(), [("passes", 100_000_000)]);
        imported.assert_warnings(&[]);
    }
    import(table("new timer")).assert_warnings(&["more than its TOTAL"]);
}
