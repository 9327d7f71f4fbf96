use std::io::Read;

use perfolio_bundle::Sample;

use crate::support::{assert_refused, bytes, import};

fn plain(fixture: &str) -> Vec<u8> {
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(&bytes(fixture)[..]).read_to_end(&mut plain).expect("it is gzip");
    plain
}

#[test]
fn a_real_go_heap_profile_has_its_types_and_inlined_frames() {
    let imported = import(bytes("real/go-heap.pb.gz"));
    let names: Vec<_> = imported.totals().into_iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["inuse_space", "alloc_objects", "alloc_space", "inuse_objects"]);
    assert!(
        imported
            .stacks(0)
            .contains(&"runtime.main|main.main|main.parse|main.intern 3145728".to_owned())
    );
    let tables = imported.session.tables();
    assert!(
        tables
            .frames()
            .iter()
            .any(|frame| frame.inlined && tables.string(frame.name) == "main.intern")
    );
}

#[test]
fn negative_values_get_a_profile_of_their_own() {
    let mut file = plain("everyday/default-type.pb.gz");
    file.extend(b"\x12\x0f\x08\x01\x10\xfb\xff\xff\xff\xff\xff\xff\xff\xff\x01\x10\x00");
    let imported = import(file);
    assert_eq!(imported.totals(), [("space", 4608), ("space (negative)", 5), ("objects", 11)]);
    imported.assert_warnings(&["negative"]);
}

#[test]
fn damage_is_refused_with_its_place() {
    let file = plain("everyday/default-type.pb.gz");
    assert_refused(&file[..100], &["cut short"]);
    assert_refused(
        [&file[..], b"\x12\x06\x08\x09\x10\x01\x10\x01"].concat(),
        &["byte 136", "location 9"],
    );
}

#[test]
fn labels_give_the_thread_and_the_pass_and_the_others_are_named() {
    let imported = import(bytes("real/go-labels.pb.gz"));
    let (run, tables) = (imported.run(), imported.session.tables());
    let labels = |sample: Sample| {
        Some((run.threads[sample.thread?.index()].name.as_str(), tables.names(sample.pass?)))
    };
    let mut found: Vec<_> = run.profiles[0].samples.iter().filter_map(labels).collect();
    found.sort();
    found.dedup();
    assert_eq!(found, [("emit worker", vec!["emit"]), ("parse worker", vec!["parse"])]);
    assert!(run.notes.iter().any(|note| note.text.ends_with("passed over: `tenant`.")));
}

#[test]
fn a_field_past_the_limit_is_refused() {
    let string = [&b"\x32\x80\x80\x80\x04"[..], &[b'n'; 8 << 20]].concat();
    assert_refused([plain("everyday/default-type.pb.gz"), string].concat(), &["byte 136", "4 MiB"]);
}
