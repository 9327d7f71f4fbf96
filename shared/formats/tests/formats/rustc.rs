use crate::support::{as_log, import, text};

#[test]
fn real_text_and_json_have_a_pass_for_each_line() {
    for name in ["real/rustc.time-passes.txt", "real/rustc-json.time-passes.txt"] {
        let file = text(name);
        let imported = import(as_log(&file));
        assert_eq!(
            imported.run().passes.iter().filter_map(|pass| pass.calls).sum::<u64>(),
            file.lines().count() as u64 - 1
        );
        assert!(
            imported.pass("run_linker")[1] <= imported.pass("link")[1]
                && imported.pass("link")[1] < imported.run().info.duration_ns
        );
        assert!(imported.totals().is_empty());
    }
}

#[test]
fn crates_add_up_and_old_layouts_are_read() {
    let imported = import(
        text("everyday/nested.rustc-time-passes.txt").repeat(2)
            + "  time: 0.005; rss: 50MB\tlink\ntime:   0.001\tlink\n",
    );
    assert_eq!(imported.pass("link"), [Some(4), Some(646_000_000), None]);
    assert_eq!(imported.run().info.duration_ns, Some(1_000_000_000));
}

#[test]
fn a_cut_log_is_reported() {
    import(&text("everyday/nested.rustc-time-passes.txt")[..110])
        .assert_warnings(&["no `total`", "line 3"]);
}
