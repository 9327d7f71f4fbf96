//! Real `tracing` spans become passes.

use perfolio_bundle::Bundle;
use tracing::info_span;
use tracing_subscriber::prelude::*;

#[test]
fn spans_nest_and_their_fields_are_the_subject() {
    tracing_subscriber::registry().with(perfolio_tracing::layer()).init();
    let early = info_span!("entered while off").entered();
    perfolio_instrument::enable();
    let compile = info_span!("compile", function = "main", size = tracing::field::Empty);
    compile.record("size", 3);
    compile.in_scope(|| (0..4).for_each(|_| info_span!("parse").in_scope(|| {})));
    drop(early);
    std::thread::spawn(move || compile.in_scope(|| {})).join().unwrap();

    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("tracing.perfolio");
    perfolio_instrument::snapshot().write_bundle(&path).unwrap();
    let bundle = Bundle::from_bytes(&std::fs::read(path).unwrap()).unwrap();
    let (run, tables) = (&bundle.runs()[0], bundle.tables());
    let rows = run.passes.iter().map(|row| {
        let subject = row.slowest[0].subject.map_or("", |subject| tables.string(subject));
        format!("{} {} {subject}", tables.names(row.path).join("/"), row.calls.unwrap())
    });
    let compiled = "compile 1 function=main size=3";
    assert_eq!(rows.collect::<Vec<_>>(), [compiled, "compile/parse 4 ", compiled]);
    assert_eq!(run.notes, []);
}
