use std::fs;

use crate::Desk;

#[test]
fn a_bad_bundle_is_told_for_what_it_is() {
    let desk = Desk::new();
    desk.run("import a.folded -o a.perfolio").succeeded();
    let good = desk.read("a.perfolio");
    let changed = |at: usize| {
        let mut bytes = good.clone();
        bytes[at] ^= 0x40;
        bytes
    };
    let cases = [
        (good[..good.len() / 2].to_vec(), "cut short"),
        (changed(32), "damaged"),
        (changed(8), "newer"),
        (b"\x7fELF\0\0".to_vec(), "not recognised"),
    ];
    for (bytes, cause) in cases {
        desk.write("bad.perfolio", bytes);
        desk.run("report bad.perfolio").refused(&["bad.perfolio", cause]);
    }
    desk.run("report missing.perfolio").refused(&["missing.perfolio", "No such file"]);
    desk.run("report .").refused(&["directory"]);
}

#[test]
fn a_failed_import_leaves_the_old_bundle_and_nothing_else() {
    let desk = Desk::new();
    desk.write("out.perfolio", "old");
    desk.write("bad.folded", "a;b -1");
    desk.run("import a.folded bad.folded -o out.perfolio").refused(&["bad.folded"]);
    assert_eq!(desk.read("out.perfolio"), b"old");
    assert_eq!(fs::read_dir(desk.path(".")).unwrap().count(), 3);
    desk.run("import a.folded -o missing/out.perfolio")
        .refused(&["cannot write missing/out.perfolio"]);
}

#[test]
fn an_input_is_not_replaced_by_its_own_export() {
    let desk = Desk::new();
    desk.run("export a.folded --format svg -o ./a.folded").refused(&["also an input"]);
    desk.run("import a.folded -o a.folded").refused(&["also an input"]);
    assert_eq!(desk.read("a.folded"), crate::FOLDED.as_bytes());
}

#[cfg(unix)]
#[test]
fn links_and_devices_are_written_through() {
    let desk = Desk::new();
    desk.write("real.perfolio", "old");
    std::os::unix::fs::symlink("real.perfolio", desk.path("link.perfolio")).unwrap();
    desk.run("import a.folded -o link.perfolio").succeeded();
    assert!(desk.path("link.perfolio").is_symlink());
    assert_eq!(desk.report("real.perfolio")["profiles"][0]["total"], 10);
    desk.run("import a.folded -o /dev/full").refused(&["cannot write /dev/full", "No space"]);
}

#[test]
fn several_files_stay_apart_by_label_and_add_up() {
    let desk = Desk::new();
    desk.write("b.folded", "cc;emit 7\n");
    let told = desk.run("import a.folded b.folded -o both.perfolio").succeeded();
    assert!(
        told.stdout.is_empty()
            && told.stderr.contains("folded stacks")
            && told.stderr.contains("perfolio view both.perfolio")
    );
    assert_eq!(desk.report("both.perfolio")["profiles"][0]["total"], 17);
    assert_eq!(desk.report("both.perfolio --run b.folded")["profiles"][0]["total"], 7);
}

#[test]
fn usage_errors_exit_with_two_and_every_command_has_examples() {
    let desk = Desk::new();
    desk.run("report").refused(&["Usage"]);
    desk.run("frobnicate").refused(&["frobnicate"]);
    for command in [
        "",
        "record",
        "view",
        "report",
        "import",
        "export",
        "share",
        "diff",
        "site",
        "demo",
        "completions",
    ] {
        assert!(
            desk.run(&format!("{command} --help")).succeeded().stdout.contains("Example"),
            "{command}"
        );
    }
    assert!(desk.run("completions bash").succeeded().stdout.contains("--fail-above"));
}
