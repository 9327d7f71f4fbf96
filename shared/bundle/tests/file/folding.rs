//! The section `FOLD`. Its fixture is frozen: when a test fails, the code is wrong.

use perfolio_bundle::*;

use crate::craft;

const FILE: &[u8] = include_bytes!("../fixtures/folding.perfolio");

fn expected() -> Bundle {
    let mut builder = Builder::new();
    let name = builder.string("main");
    let partial = Partial::TOTAL.and(Partial::FILE);
    let frame = builder.frame(Frame { partial, ..Frame::new(name, FrameKind::Native) });
    let stack = builder.stack([frame]);
    let moment = |start_ns, thread| Moment {
        thread,
        start_ns,
        duration_ns: 5,
        stack,
        is_wait: start_ns > 9,
    };
    let row = SentRow {
        name,
        pass: Some(builder.string("parse")),
        unit: Unit::nanoseconds(),
        figures: [Some(1.5), None, Some(-2.0), Some(3.0)],
        verdict: "slower".into(),
        has_change: true,
        is_exact: false,
    };
    let table = SentTable {
        topic: "subjects".into(),
        profile: Some("cpu".into()),
        wholes: [None, Some(8.0)],
        rows: vec![row],
    };
    let verdict = SentVerdict {
        summary: "Slower.".into(),
        method: "2 pairs.".into(),
        warnings: vec!["Busy.".into()],
        headlines: 1,
        tables: vec![table.clone()],
    };
    let mut run = Run::default();
    let thread = run.add_thread(Thread::default());
    run.folding = Some(Box::new(Folding {
        runs: 3,
        are_repeats: true,
        is_inverted: false,
        selection: 77,
        moments: vec![moment(20, Some(thread)), moment(2, None)],
        spread: vec![table],
        verdict: Some(verdict),
    }));
    builder.finish(vec![run, Run::default()]).expect("the bundle is valid")
}

#[test]
fn the_fixture_opens_whole_and_is_still_written_byte_for_byte() {
    assert_eq!(Bundle::from_bytes(FILE).unwrap(), expected());
    assert_eq!(craft::split(&expected().to_bytes(Effort::Quick).unwrap()), craft::split(FILE));
}

#[test]
fn a_figure_that_is_no_number_is_refused() {
    let (tables, mut runs, sources) = expected().into_parts();
    runs[0].folding.as_mut().unwrap().spread[0].rows[0].figures[0] = Some(f64::NAN);
    assert!(
        Bundle::new(tables, runs, sources).unwrap_err().to_string().contains("results in a link")
    );
}
