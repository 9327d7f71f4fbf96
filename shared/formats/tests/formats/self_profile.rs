use crate::support::{Imported, assert_refused, bytes, import, text};

fn subjects<'a>(imported: &'a Imported, pass: &str) -> Vec<&'a str> {
    let tables = imported.session.tables();
    let spans = imported.run().spans.iter();
    spans
        .filter(|span| tables.names(span.path).last() == Some(&pass))
        .map(|span| span.subject.map_or("", |subject| tables.string(subject)))
        .collect()
}

#[test]
fn calls_and_times_agree_with_measuremes_own_reader() {
    let imported = import(bytes("real/rustc.mm_profdata.gz"));
    imported.assert_warnings(&[]);
    let summary = text("real/rustc.summary.tsv");
    assert_eq!(imported.report["passes"].as_array().unwrap().len(), summary.lines().count());
    let mut hashed_apart = Vec::new();
    for row in summary.lines() {
        let (name, figures) = row.split_once('\t').unwrap();
        let stated: Vec<u64> = figures.split('\t').map(|cell| cell.parse().unwrap()).collect();
        let [calls, total_ns, self_ns] = imported.pass(name).map(Option::unwrap);
        assert_eq!(self_ns, stated[1], "{name}");
        // Where rustc hashes a result that it did not compute, measureme counts only a self time.
        if calls > stated[0] {
            hashed_apart.push(name);
            continue;
        }
        assert_eq!(calls, stated[0], "{name}");
        // measureme counts the time of a call inside another of the same query twice.
        assert!(total_ns == stated[2] || calls > 1 && total_ns < stated[2], "{name}");
    }
    assert!(hashed_apart.len() < summary.lines().count() / 20, "{hashed_apart:?}");
    assert!(!hashed_apart.contains(&"typeck") && !hashed_apart.contains(&"mir_borrowck"));
}

#[test]
fn queries_activities_and_llvm_passes_have_their_subjects() {
    let imported = import(bytes("real/rustc.mm_profdata.gz"));
    assert_eq!(subjects(&imported, "mir_borrowck"), ["sum::sum"]);
    assert_eq!(subjects(&imported, "mir_pass_known_panics_lint"), ["sum::sum"]);
    assert_eq!(subjects(&imported, "analysis"), [""]);
    assert_eq!(subjects(&imported, "codegen_module"), subjects(&imported, "LLVM_module_optimize"));
    assert_eq!(subjects(&imported, "InstCombinePass")[0], "sum::sum");
}

/// A file of the given version with one string for each of `strings`, and `events` as their kind's
/// and their own position among those, a start and an end.
fn written(version: u8, strings: &[&[u8]], events: &[(usize, usize, u64, u64)]) -> Vec<u8> {
    let id = |id: usize| id.to_le_bytes()[..if version == 8 { 4 } else { 8 }].to_vec();
    let header = |magic: &[u8]| [magic, &[version, 0, 0, 0]].concat();
    let metadata = r#"{ "start_time": 1700000000000000250, "process_id": 7, "cmd": "/bin/rustc it\'s \u{e9}.rs " }"#;
    let (mut table, mut ids) = ([&header(b"MMSD"), metadata.as_bytes(), b"\xff"].concat(), vec![]);
    for string in strings {
        ids.push(id(100_000_003 + table.len()));
        table.extend([string, &b"\xff"[..]].concat());
    }
    let mut stream = header(b"MMES");
    for &(kind, label, start, end) in events {
        let (start, end) = (start.to_le_bytes(), end.to_le_bytes());
        let times = [&start[..4], &end[..4], &end[4..6], &start[4..6]].concat();
        stream.extend([&ids[kind], &ids[label], &[3, 0, 0, 0][..], &times].concat());
    }
    let index = [header(b"MMSI"), id(100_000_001), id(8)].concat();
    let mut file = header(b"MMPD");
    for (tag, page) in (0..).zip([stream, table, index]) {
        file.extend([&[tag][..], &(page.len() as u32).to_le_bytes(), &page].concat());
    }
    file
}

#[test]
fn both_versions_give_the_process_and_exact_times_of_day() {
    let strings: [&[u8]; 3] = [b"Query", b"QueryBlocked", b"typeck"];
    let (start, end) = (5 << 32, 9 << 32);
    for version in [8, 9] {
        let imported = import(written(version, &strings, &[(1, 2, 0, 40), (0, 2, start, end)]));
        let run = imported.run();
        assert_eq!(run.info.command, ["/bin/rustc", "it's", "é.rs"]);
        assert_eq!((run.threads[0].pid, run.threads[0].tid), (Some(7), Some(3)));
        assert_eq!(run.info.started_unix_ms, Some(1_700_000_000_000));
        assert_eq!(run.spans.iter().last().unwrap().start_ns, start + 250);
        assert_eq!(imported.pass("typeck")[1], Some(end - start));
        assert_eq!(subjects(&imported, "query_blocked"), ["typeck"]);
    }
}

#[test]
fn a_damaged_file_is_refused_with_the_cause() {
    let file = bytes("real/rustc-empty.mm_profdata");
    for length in [6, 8, 11, file.len() / 2, file.len() - 1] {
        assert_refused(&file[..length], &["cut short", &format!("byte {length}")]);
    }
    assert_refused(written(10, &[], &[]), &["version is 10"]);
    assert_refused(written(9, &[], &[]), &["no timed events"]);
    let sound = written(9, &[b"\xfe________"], &[(0, 0, 0, 1)]);
    let at = memchr::memmem::find(&sound, b"________").unwrap();
    // The first event starts after the headers of the file, its page and its stream.
    let circular = [&sound[..at], &sound[21..29], &sound[at + 8..]].concat();
    assert_refused(circular, &["contains itself"]);
    assert_refused(sound, &["past the end"]);
}
