//! Runs that the user has labelled.

use fastrand::Rng;
use perfolio_analysis::{Abridger, Disclosure, Redaction, Selection, Session, View};
use perfolio_bundle::*;

use crate::compiler::{USUAL, runs};

fn labelled() -> Bundle {
    runs(&mut Rng::with_seed(1), [USUAL; 4], |at, run| {
        let branch = ["/home/ann/main", "acme-fix"][at as usize / 2];
        run.info.set_label(Label { key: "branch".into(), value: branch.into() });
    })
}

#[test]
fn a_label_names_runs_and_selects_them() {
    let session = Session::new(labelled());
    assert_eq!(session.run_labels()[2..], ["cc branch=acme-fix", "cc branch=acme-fix (2)"]);
    let selected = |text: &str| {
        let selection = Selection { run: Some(text.into()), ..Selection::default() };
        let mut sampled = Vec::new();
        session.samples(0, &selection, &mut |run, _| sampled.push(run));
        sampled.dedup();
        assert!(session.runs(&selection).map(|(at, _)| at).eq(sampled.iter().copied()));
        session.resolve(&selection).map(|_| sampled).map_err(|error| error.to_string())
    };
    assert_eq!(
        [selected("branch=acme-fix"), selected("acme-fix")],
        [Ok(vec![2, 3]), Ok(vec![2, 3])]
    );
    assert_eq!(selected("cc branch=acme-fix"), Ok(vec![2]));
    assert!(selected("branch=other").unwrap_err().contains("`branch=acme-fix`"));
}

#[test]
fn redaction_hides_the_values_and_keeps_the_groups() {
    let session = Session::new(labelled());
    let link = Abridger::new(&session, &View::default()).bundle(1000).unwrap();
    assert_eq!(Session::new(link.clone()).run_labels(), session.run_labels());
    assert!(Disclosure::of(&[&link]).commands.contains(&"branch=acme-fix".into()));
    for bundle in [session.bundle(), &link] {
        let redacted = Session::new(Redaction::ALL.apply(bundle).unwrap());
        let expected = ["cc branch=#1", "cc branch=#1 (2)", "cc branch=#2", "cc branch=#2 (2)"];
        assert_eq!(redacted.run_labels(), expected);
    }
    let without_folders =
        Redaction { paths: true, ..Redaction::default() }.apply(session.bundle()).unwrap();
    assert_eq!(without_folders.runs()[0].info.label_value("branch"), Some("main"));
}

#[test]
fn the_smallest_link_keeps_the_sides_of_a_comparison_apart() {
    let both = runs(&mut Rng::with_seed(1), [USUAL; 40], |at, run| {
        run.info.pairing = Some(Pairing { is_after: at >= 20, ..Pairing::default() });
    });
    let [before, after] = both.compared_sides().unwrap();
    let comparison = perfolio_analysis::diff::Comparison::new(&before, &after).unwrap();
    let link = Abridger::of_comparison(&comparison, &View::default()).bundle(10).unwrap();
    assert_eq!(link.compared_sides().unwrap().map(|side| side.runs().len()), [1, 1]);
}
