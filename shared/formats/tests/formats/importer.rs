use std::io::Read;

use perfolio_bundle::Effort;
use perfolio_formats::{Cause, Importer};

use crate::support::{Imported, assert_refused, bytes, gzip, import, text, try_import};

#[test]
fn files_stay_apart_by_label_and_add_up() {
    let files = [
        ("east/cc.folded", &b"a 1"[..]),
        ("west/cc.folded", b"a 2"),
        ("/x/ld.folded", b"a 4"),
        ("/x/ld.folded", b"a 0.5"),
    ];
    let imported = try_import(&files).unwrap();
    assert_eq!(
        imported.session.run_labels(),
        ["east/cc.folded", "west/cc.folded", "ld.folded", "ld.folded (2)"]
    );
    assert_eq!(imported.report["profiles"][0]["total"], 7.5);
}

#[test]
fn weights_that_do_not_fit_with_another_files_decimals_are_refused() {
    let files = [("whole", &b"a 18446744073709551615"[..]), ("fraction", b"a 0.5")];
    let error = try_import(&files).err().unwrap();
    let message = error.to_string();
    assert!(matches!(error.cause, Cause::Limit(_)), "{message}");
    assert!(message.starts_with("whole, fraction: "), "{message}");
    assert!(message.contains("weights") && message.contains("64 bits"), "{message}");
}

#[test]
fn a_bundle_passes_through_alone_and_merges_with_others() {
    let original = import(bytes("written/devtools.trace.json"));
    let stored = original.session.bundle().to_bytes(Effort::Quick).unwrap();
    assert_eq!(import(&stored).session.bundle(), original.session.bundle());
    let merged = try_import(&[("a", &stored), ("b", b"lex 3"), ("c", &gzip(&stored))]).unwrap();
    assert_eq!(merged.totals(), [("cpu", 760_000), ("samples", 3), ("passes", 600_000)]);
    assert_refused(&stored[..stored.len() / 2], &["cut short"]);
}

#[test]
fn a_refused_file_leaves_the_others() {
    let mut importer = Importer::new();
    importer.add("good", &b"a 1"[..]).unwrap();
    importer.add("bad", format!("a 2\n{} 1", "n".repeat(2 << 20)).as_bytes()).unwrap_err();
    assert_eq!(Imported::new(importer).unwrap().stacks(0), ["a 1"]);
}

#[test]
fn a_file_with_no_data_says_so() {
    for empty in
        ["", "\u{feff}", " \n\n", "# perf header\n", "[]", "{}", "{\"traceEvents\":[]}", "a;b 0\n"]
    {
        assert_refused(empty, &["input: ", "no data"]);
    }
}

#[test]
fn other_files_are_named_for_what_they_are() {
    assert_refused("Dear reader,\nthis is a letter.\n", &["not recognised", "Dear reader"]);
    assert_refused(r#"{"name":"package"}"#, &["not recognised", "JSON"]);
    assert_refused(b"\x7fELF\x02\x01", &["perfolio record"]);
    assert_refused("<!doctype html>\n<html>", &["web page", "export the bundle"]);
    assert_refused([0; 100], &["binary"]);
    assert_refused(&gzip(&bytes("real/clang.trace.json"))[..900], &["cut short"]);
    let error = try_import(&[("perf.data", b"PERFILE2\x68\0\0\0")]).err().unwrap();
    assert!(
        matches!(error.cause, Cause::PerfData) && error.to_string().contains("perfolio import")
    );
}

#[test]
fn json_below_a_prompt_keeps_its_line_numbers() {
    let trace = text("everyday/equal-spans.trace.json");
    let imported = import(format!("$ cat trace.json\n{trace}\n$ "));
    assert_eq!(imported.totals(), [("passes", 100_000)]);
    imported.assert_warnings(&["follows the end of the JSON"]);
    assert_refused(
        format!("$ cat trace.json\n{}", trace.replace("100}", "1x0}")),
        &["line 5, column"],
    );
}

#[test]
fn a_second_format_in_a_log_is_reported() {
    let log = text("everyday/nested.rustc-time-passes.txt") + &text("real/opt.time-passes.txt");
    import(log).assert_warnings(&["LLVM pass timing from line 14"]);
}

#[test]
fn reads_from_a_source_that_gives_one_byte_at_a_time() {
    struct Trickle<'a>(&'a [u8]);
    impl Read for Trickle<'_> {
        fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
            self.0.read(&mut out[..1])
        }
    }
    let mut importer = Importer::new();
    importer.add("pipe", Trickle(&gzip(&bytes("everyday/utf16-crlf.folded")))).unwrap();
    assert_eq!(Imported::new(importer).unwrap().totals(), [("samples", 13)]);
}

#[test]
fn among_several_files_one_that_is_no_profile_is_skipped() {
    let commands = br#"[{"directory": "/b", "command": "cc -DSECRET -c a.c", "file": "a.c"}]"#;
    let trace = bytes("everyday/equal-spans.trace.json");
    let files =
        [("b/compile_commands.json", &commands[..]), ("b/a.json", &trace), ("b/b.json", &trace)];
    let imported = try_import(&files).unwrap();
    assert_eq!(imported.session.run_labels(), ["a.json", "b.json"]);
    let warning = "Skipped compile_commands.json, which is no profile that Perfolio reads.";
    assert_eq!(imported.report["warnings"], serde_json::json!([warning]));

    let stored = imported.session.bundle().to_bytes(Effort::Quick).unwrap();
    let beside_bundle = try_import(&[("empty", b""), ("run", &stored), ("a.out", b"\x7fELF\x02")]);
    let warnings = beside_bundle.unwrap().report["warnings"].to_string();
    assert!(warnings.contains("2 files") && warnings.contains("empty, a.out"), "{warnings}");
}

#[test]
fn a_damaged_or_packed_profile_among_others_fails_and_so_does_no_profile_at_all() {
    let others: [&[u8]; 3] =
        [b"a;b -1", br#"{"traceEvents":[{"ph":"X","na"#, b"\x28\xb5\x2f\xfd.."];
    for other in others {
        assert_eq!(try_import(&[("good", b"a 1"), ("bad", other)]).err().unwrap().file, "bad");
    }
    assert_eq!(try_import(&[("first", b"{}"), ("second", b"")]).err().unwrap().file, "first");
}

/// As a script leaves a file that it has loaded and saved, if it holds every number as a float.
fn with_floats(value: &mut serde_json::Value) {
    let mut unvisited = vec![value];
    while let Some(value) = unvisited.pop() {
        match value {
            serde_json::Value::Number(number) => *value = number.as_f64().into(),
            serde_json::Value::Array(items) => unvisited.extend(items),
            serde_json::Value::Object(fields) => unvisited.extend(fields.values_mut()),
            _ => {}
        }
    }
}

#[test]
fn a_whole_number_may_be_saved_as_a_float_in_any_json() {
    for file in [
        "written/two-kinds.speedscope.json",
        "written/devtools.trace.json",
        "written/noir-accents.gates.json",
        "real/node.cpuprofile",
        "real/clang.trace.json",
        "seed-tools/joule-procfs.json",
    ] {
        let mut document = serde_json::from_slice(&bytes(file)).unwrap();
        with_floats(&mut document);
        let (saved, original) = (import(document.to_string()), import(bytes(file)));
        assert_eq!(saved.report, original.report, "{file}");
        assert_eq!(saved.run().threads, original.run().threads, "{file}");
    }
}
