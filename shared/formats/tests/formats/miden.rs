use crate::support::{as_log, import, text, try_import};

fn reports() -> (String, String) {
    (text("seed-tools/miden-op-histogram-global"), text("seed-tools/miden-op-histogram-proc"))
}

#[test]
fn the_two_reports_of_one_run_count_once() {
    let (global, detailed) = reports();
    let alone = import(as_log(&detailed));
    assert_eq!(alone.totals(), [("cycles", 2179)]);
    for [first, second] in [[&global, &detailed], [&detailed, &global]] {
        let two_files = try_import(&[("a", first.as_bytes()), ("b", second.as_bytes())]).unwrap();
        for imported in [two_files, import(format!("{first}{second}"))] {
            assert_eq!(imported.session.run_labels().len(), 1);
            assert_eq!(
                (&imported.report["ops"], imported.stacks(0)),
                (&alone.report["ops"], alone.stacks(0))
            );
        }
    }
}

#[test]
fn reports_of_different_runs_add_up() {
    let imported = try_import(&[
        ("a", reports().1.as_bytes()),
        ("b", b"total_cycles 100% 2\npad 100.00% 2\n"),
    ])
    .unwrap();
    assert_eq!(imported.totals(), [("cycles", 2181)]);
}

#[test]
fn a_histogram_that_does_not_add_up_is_reported() {
    import(reports().0.replace("% 387", "% 3x7"))
        .assert_warnings(&["line 2", "says 2179 and its ops add up to 1792"]);
}
