use crate::support::{as_log, assert_refused, import, text};

const TITLE: &str = " Performance counter stats for ";

/// Each table of a file, from its title on.
fn tables(fixture: &str) -> Vec<String> {
    text(fixture).split(TITLE).skip(1).map(|table| format!("{TITLE}{table}")).collect()
}

/// The sum of the digits that stand in the last columns before `name`, over the lines that have it.
fn digits_before(name: &str, table: &str) -> u64 {
    let digits = |line: &str| {
        let before = line.split_once(name)?.0.trim_end().rsplit("  ").next()?;
        before.replace(|character: char| !character.is_ascii_digit(), "").parse::<u64>().ok()
    };
    table.lines().filter_map(digits).sum()
}

#[test]
fn whole_repeated_and_per_core_also_in_a_log() {
    for table in tables("real/tables.perfstat.txt") {
        for imported in [import(&table), import(as_log(&format!("output 1\n{table}$ ls\n")))] {
            let total = |event| &imported.counter(0, event)["total"];
            assert_eq!(total("page-faults"), digits_before("page-faults", &table));
            assert_eq!(total("task-clock"), digits_before("msec", &table) * 10_000);
            assert!(total("cycles").is_null() && imported.run().info.duration_ns.is_some());
            imported.assert_warnings(&[]);
        }
    }
}

#[test]
fn the_title_and_the_last_lines_describe_the_run() {
    let table = &tables("real/tables.perfstat.txt")[0];
    let imported = import(table);
    assert_eq!(imported.run().info.command, ["./toy"]);
    assert_eq!(imported.report["duration_ns"], digits_before("seconds time", table));
    assert_eq!(imported.counter(0, "user_time")["total"], digits_before("seconds user", table));
    assert_eq!(imported.counter(0, "system_time")["total"], digits_before("seconds sys", table));
}

#[test]
fn every_locale_is_read_without_being_known() {
    let file = tables("real/locales.perfstat.txt");
    assert_eq!(file.len(), 5);
    for table in file {
        for saved in [table.clone(), table.replace('\u{202f}', " ")] {
            let imported = import(saved);
            let total = |event| &imported.counter(0, event)["total"];
            assert_eq!(total("cpu-clock"), digits_before("msec", &table) * 10_000, "{table}");
            assert_eq!(total("page-faults"), digits_before("page-faults", &table), "{table}");
            assert_eq!(total("duration_time"), digits_before("seconds time", &table), "{table}");
            imported.assert_warnings(&[]);
        }
    }
}

#[test]
fn intervals_add_up_to_the_summary_which_is_not_counted_again() {
    let file = text("real/intervals.perfstat.txt");
    let (imported, summary) = (import(&file), import(&tables("real/intervals.perfstat.txt")[0]));
    assert_eq!(imported.session.run_labels().len(), 1);
    assert_eq!(imported.counter(0, "page-faults"), summary.counter(0, "page-faults"));
    assert!(imported.counter(0, "page-faults")["per_cpu"]["0"].is_u64());
    assert!(imported.run().counters.events[1].series[0].points.len() > 1);
    imported.assert_warnings(&[]);
}

#[test]
fn tables_are_repeats_only_if_their_command_is_the_same() {
    let table =
        |command| format!("{TITLE}'{command}':\n 1,234  cycles\n 0.5 seconds time elapsed\n");
    let repeats = |file: String| -> Vec<_> {
        import(file).session.bundle().runs().iter().map(|run| run.info.repeat).collect()
    };
    assert_eq!(repeats(table("a") + &table("a")), [Some(0), Some(1)]);
    assert_eq!(repeats(table("a") + &table("b")), [None, None]);
    import(table("a") + &table("b")).assert_warnings(&["2 runs"]);
}

#[test]
fn hardware_events_and_the_layouts_of_other_versions() {
    let imported = import(format!(
        "{TITLE}'cc -c a.c':

       1255.538611      task-clock (msec)     #    0.998 CPUs utilized
         2,500,000      cpu-clock:u           #    0.998 CPUs utilized
             1.234      faults                #    0,983 K/sec          [75.00%]
     4,000,000,000      cpu_core/cycles/      #    3.186 GHz   ( +-  0.11% )  (50.00%)
     6,000,000,000      instructions          #    1.50  insn per cycle
                                              #    0.08  stalled cycles per insn  (25.00%)
     <not counted>      cpu_atom/cycles/                                       (0.00%)
            TopdownL1 (cpu_core)              #     23.1 %  tma_backend_bound  (10.00%)
             80.58 Joules power/energy-pkg/
                 7      cs       system.slice
  GC Thread#0 (a)-4815      9      migrations

       1.258 +- 0.002 seconds time elapsed  ( +-  0.16% )

Some events weren't counted. Try disabling the NMI watchdog:
"
    ));
    let counters = &imported.run().counters;
    let readings = counters.events.iter().zip(&counters.phases[0].readings);
    let found: Vec<_> = readings
        .map(|(counter, read)| (counter.event.as_str(), read.value, read.coverage))
        .collect();
    assert_eq!(
        found,
        [
            ("task-clock", Some(1_255_538_611), None),
            ("cpu-clock:u", Some(2_500_000), None),
            ("faults", Some(1234), Some(0.75)),
            ("cpu_core/cycles/", Some(4_000_000_000), Some(0.5)),
            ("instructions", Some(6_000_000_000), Some(0.25)),
            ("cpu_atom/cycles/", None, None),
            ("power/energy-pkg/", Some(80_580_000), None),
            ("cs in system.slice", Some(7), None),
            ("migrations", Some(9), None),
            ("cycles", Some(4_000_000_000), Some(0.5)),
        ]
    );
    assert_eq!(imported.run().info.duration_ns, Some(1_258_000_000));
    imported.assert_warnings(&[]);
}

#[test]
fn damage_is_reported() {
    for damaged in ["1x3", "12,3456", "1,23,4.5"] {
        import(format!("{TITLE}'a':\n 5  faults\n {damaged}  cycles  # 1 GHz\n"))
            .assert_warnings(&["cut short", "line 3"]);
    }
    assert_refused(format!("{TITLE}'a':\n"), &["no data"]);
}

#[test]
fn intervals_need_no_header_but_totals_need_their_title() {
    let file = text("real/intervals.perfstat.txt");
    let headless = file.split_once('\n').unwrap().1.split(TITLE).next().unwrap();
    assert_eq!(import(headless).report["phases"], import(&file).report["phases"]);
    let table = &tables("real/tables.perfstat.txt")[0];
    import(table.replace(TITLE, "") + table).assert_warnings(&["no title"]);
}
