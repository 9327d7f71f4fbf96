use crate::Desk;

#[test]
fn what_is_exported_reads_back_with_the_same_weights() {
    let desk = Desk::new();
    for format in ["folded", "pprof", "speedscope"] {
        desk.run(&format!("export a.folded --format {format} -o out")).succeeded();
        let profile = &desk.report("out")["profiles"][0];
        assert_eq!(
            (&profile["total"], &profile["functions"][0]["self"]),
            (&10.into(), &7.into()),
            "{format}"
        );
    }
}

#[test]
fn the_svg_goes_to_standard_output_with_names_as_text() {
    let desk = Desk::new();
    desk.write("evil.folded", "main;<img src=x onerror=y> 4\n");
    let svg = desk.run("export evil.folded --format svg").succeeded().stdout;
    assert!(svg.contains("<svg") && svg.contains("&lt;img src=x") && !svg.contains("<img"));
}

#[test]
fn the_html_file_holds_the_viewer_and_the_bundle() {
    let page = Desk::new().run("export a.folded --format html").succeeded().stdout;
    assert!(page.contains(r#"data-file="0.perfolio""#) && page.contains("_bg.wasm"));
}

#[test]
fn what_a_format_cannot_carry_is_refused_and_no_file_is_left() {
    let desk = Desk::new();
    desk.run("export a.folded --format wyvern-csv -o out.csv").refused(&["no callsites"]);
    desk.run("export a.folded --format svg --profile x -o out.csv")
        .refused(&["no profile", "`samples`"]);
    assert!(!desk.path("out.csv").exists());
}

#[test]
fn redaction_takes_the_folders_out() {
    let desk = Desk::new();
    desk.write("paths.folded", "main;(lambda at /home/secret/a.cc:1:2) 4\n");
    let exported = desk.run("export paths.folded --format folded --redact").succeeded().stdout;
    assert_eq!(exported, "main;(lambda at a.cc:1:2) 4\n");
}
