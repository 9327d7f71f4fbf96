//! Every value and verdict in a copy equals the sender's, or is marked as folded.

use std::collections::BTreeMap;

use fastrand::Rng;
use perfolio_analysis::diff::{Comparison, Diff};
use perfolio_analysis::table::{Nesting, Table, Value};
use perfolio_analysis::tables::{Input, TableId, changes_table};
use perfolio_analysis::{Abridger, OTHER, Redaction, Redactor, Selection, Session, View};
use perfolio_bundle::{Bundle, Effort};

use crate::random::{SOURCE, random_bundle, random_view};

const DETAILS: [usize; 6] = [0, 5, 40, 200, 600, 5000];

/// The tables of the page, each with what it is about. Those of threads and runs are about the copy's own.
const TABLES: [(TableId, Option<&str>); 18] = [
    (TableId::Functions, None),
    (TableId::Callers, Some("f2")),
    (TableId::Callees, Some("f4")),
    (TableId::CallTree, None),
    (TableId::InvertedCallTree, None),
    (TableId::Holders, None),
    (TableId::Passes, None),
    (TableId::PassTree, None),
    (TableId::Programs, None),
    (TableId::Ops, None),
    (TableId::Procedures, None),
    (TableId::Callsites, None),
    (TableId::Phases, None),
    (TableId::SourceFiles, None),
    (TableId::SourceLines, Some(SOURCE)),
    (TableId::Spread, Some("totals")),
    (TableId::Spread, Some("passes")),
    (TableId::Spread, Some("functions_self")),
];

/// By the names on the way to a row, and by column.
type Cells = BTreeMap<(Vec<String>, String), Value>;

fn cells(table: &Table) -> Cells {
    let name = |row| table.value(row, 0).readable();
    let mut rows = Vec::new();
    match &table.nesting {
        Nesting::Unfolding { children, .. } => {
            let mut pending = vec![(None, Vec::new())];
            while let Some((row, path)) = pending.pop() {
                rows.extend(row.map(|row| (row, path.clone())));
                pending.extend(
                    children(row)
                        .into_iter()
                        .map(|it| (Some(it), [&path[..], &[name(it)]].concat())),
                );
            }
        }
        Nesting::Parents { parent, .. } => {
            let path =
                |row| std::iter::successors(Some(row), |row| parent(*row)).map(name).collect();
            rows.extend((0..table.row_count()).map(|row| (row, path(row))));
        }
        Nesting::Flat => rows.extend((0..table.row_count()).map(|row| (row, vec![name(row)]))),
    }
    let mut cells = Cells::new();
    for (row, path) in rows {
        for (at, column) in table.columns().iter().enumerate() {
            cells.insert((path.clone(), column.id.clone()), table.value(row, at));
        }
    }
    cells
}

/// Returns how many values are the same.
fn check(sent: &Cells, received: &Cells, case: &str) -> usize {
    let mut same = 0;
    for (key @ (path, column), value) in received {
        // A share stands in one cell with its amount, and has its mark.
        let amount =
            column.strip_suffix("-share").and_then(|id| received.get(&(path.clone(), id.into())));
        if path.iter().any(|name| name.starts_with(OTHER))
            || matches!(amount, Some(Value::AtLeast(..)))
        {
            continue;
        }
        match (value, sent.get(key)) {
            (Value::Missing, _) => {}
            (Value::AtLeast(part, _), Some(Value::Amount(whole, _))) => {
                assert!(part <= whole, "{case}: {key:?}")
            }
            // How far a change reaches in its cell depends on the other rows.
            (Value::Difference(got), Some(Value::Difference(wanted))) => {
                assert_eq!(
                    (got.amount, got.is_noise),
                    (wanted.amount, wanted.is_noise),
                    "{case}: {key:?}"
                );
            }
            (value, sent) => {
                assert_eq!(Some(value), sent, "{case}: {key:?}");
                same += 1;
            }
        }
    }
    same
}

fn check_tables(sender: &Session, receiver: &Session, view: &View, case: &str) -> usize {
    let mut same = 0;
    for (id, item) in TABLES {
        let of = |session: &Session| {
            let profile =
                view.profile.as_ref().and_then(|name| session.profile_named(name)).unwrap_or(0);
            let item = item.map(|item| if item == SOURCE { source_path(session) } else { item });
            let input = Input {
                profile,
                item,
                transforms: &view.transforms,
                ..Input::new(session, view.selection.clone())
            };
            cells(&id.make(&input))
        };
        same += check(&of(sender), &of(receiver), &format!("{case}, {id:?}"));
    }
    let facts = |session: &Session| session.overview(&view.selection).facts;
    let sent = facts(sender);
    for fact in facts(receiver) {
        assert!(
            sent.contains(&fact) || fact.label == "Total",
            "{case}: {fact:?} is not in {sent:?}"
        );
    }
    assert_eq!(receiver.repeats(), sender.repeats(), "{case}");
    same
}

fn source_path(session: &Session) -> &str {
    session.bundle().sources().first().map_or("", |source| session.tables().string(source.path))
}

fn random_redaction(rng: &mut Rng) -> Redaction {
    Redaction {
        host: rng.bool(),
        command: rng.bool(),
        paths: rng.bool(),
        sources: rng.u8(..4) == 0,
    }
}

fn through_bytes(bundle: Bundle) -> Bundle {
    Bundle::from_bytes(&bundle.to_bytes(Effort::Quick).expect("it is written")).expect("it is read")
}

#[test]
fn every_value_of_a_link_is_the_senders_or_is_marked() {
    let mut same = 0;
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let original = random_bundle(&mut rng, 1);
        let sender = Session::new(random_redaction(&mut rng).apply(&original).unwrap());
        assert_eq!(sender.repeats(), Session::new(original).repeats(), "seed {seed}");
        let view = random_view(&mut rng, &sender);
        let mut abridger = Abridger::new(&sender, &view);
        abridger.keep_repeats(rng.bool());
        let receiver =
            Session::new(through_bytes(abridger.bundle(rng.choice(DETAILS).unwrap()).unwrap()));
        same += check_tables(&sender, &receiver, &view, &format!("seed {seed}, {view:?}"));

        // The receiver removes the chips, and passes the link on.
        let bare = View { profile: view.profile.clone(), ..View::default() };
        if view.transforms.is_empty() || !view.inverted {
            check_tables(&sender, &receiver, &bare, &format!("seed {seed}, without chips"));
        }
        let third = Session::new(
            Abridger::new(&receiver, &view).bundle(rng.choice(DETAILS).unwrap()).unwrap(),
        );
        check_tables(&sender, &third, &view, &format!("seed {seed}, passed on"));
    }
    assert!(same > 50_000, "{same}");
}

fn changes(diff: &Diff, normalised: bool) -> Cells {
    let mut all = Cells::new();
    for table in &diff.tables {
        let of_table =
            cells(&changes_table(&table.title, table.rows.clone(), normalised)).into_iter();
        all.extend(of_table.map(|((path, column), value)| {
            (([vec![table.title.clone()], path].concat(), column), value)
        }));
    }
    all
}

#[test]
fn every_verdict_of_a_link_is_the_senders() {
    let mut verdicts = 0;
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let originals = [random_bundle(&mut rng, 1), random_bundle(&mut rng, 2)];
        let redactor = Redactor::new(random_redaction(&mut rng), &[&originals[0], &originals[1]]);
        let [before, after] = [0, 1].map(|side| redactor.apply(&originals[side]).unwrap());
        let sender = Comparison::new(&before, &after).unwrap();
        let mut view = random_view(&mut rng, sender.session());
        view.selection.run = None;
        let mut abridger = Abridger::of_comparison(&sender, &view);
        abridger.keep_repeats(rng.bool());
        let link = through_bytes(abridger.bundle(rng.choice(DETAILS).unwrap()).unwrap());
        let sides = link.compared_sides().unwrap();
        let receiver = Comparison::new(&sides[0], &sides[1]).unwrap();

        let unredacted =
            Comparison::new(&originals[0], &originals[1]).unwrap().diff(&view.selection);
        let (got, case) = (receiver.shown_diff(&view.selection), format!("seed {seed}"));
        assert_eq!(
            (&got.summary, &got.method),
            (&unredacted.summary, &unredacted.method),
            "{case}"
        );
        assert_eq!(got.headlines().len(), unredacted.headlines().len(), "{case}");
        for normalised in [false, true] {
            check(&changes(&unredacted, normalised), &changes(&got, normalised), &case);
        }
        verdicts += got
            .tables
            .iter()
            .flat_map(|table| &table.rows)
            .filter(|row| row.is_significant())
            .count();

        // Under another selection only exact counts have verdicts.
        let other = Selection { cpu: Some(0), ..Selection::default() };
        let sent = sender.diff(&other);
        for table in receiver.shown_diff(&other).tables {
            for row in table.rows.iter().filter(|row| row.verdict.is_some()) {
                let rows = &sent.tables.iter().find(|it| it.topic == table.topic).unwrap().rows;
                let wanted = rows.iter().find(|it| it.name == row.name).unwrap();
                assert!(row.interval.is_none() && wanted.change.is_some(), "{case}: {}", row.name);
            }
        }
        let [_, after_side] = sides.map(Session::new);
        check_tables(
            &Session::new(after),
            &after_side,
            &View { inverted: false, ..view.clone() },
            &case,
        );
    }
    assert!(verdicts > 200, "{verdicts}");
}
