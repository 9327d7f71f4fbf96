//! Totals by subject, and the section `SUBJ`. Its fixture is frozen: when a test fails, the code is
//! wrong.

use perfolio_bundle::*;

use crate::craft;

const FILE: &[u8] = include_bytes!("../fixtures/subjects.perfolio");

fn entry(subject: Option<StrId>, figures: [u64; 4]) -> SubjectTimes {
    let [calls, total_ns, self_ns, grouped_ns] = figures;
    SubjectTimes { subject, calls, total_ns, self_ns, grouped_ns }
}

fn expected() -> Bundle {
    let mut builder = Builder::new();
    let subject = Some(builder.string("List<int>"));
    let plain = PassTimes::new(builder.named_stack(["parse"], FrameKind::Pass), 50);
    let subjects = vec![entry(subject, [2, 30, 20, 10]), entry(None, [3, 7, 6, 7])];
    let passes = vec![plain.clone(), PassTimes { subjects, ..plain.clone() }];
    let runs = [vec![plain], passes].map(|passes| Run { passes, ..Run::default() });
    builder.finish(runs.into()).expect("the bundle is valid")
}

#[test]
fn the_fixture_opens_whole_and_is_still_written_byte_for_byte() {
    assert_eq!(Bundle::from_bytes(FILE).unwrap(), expected());
    let sections = craft::split(&expected().to_bytes(Effort::Quick).unwrap());
    assert_eq!(sections, craft::split(FILE));
    let content = vec![2, 0, 2, 0, 2, 1, 0, 2, 30, 20, 1, 10, 0, 3, 7, 6, 0];
    assert!(sections.contains(&(*b"SUBJ", content)));
}

#[test]
fn wrong_entries_are_refused() {
    let most = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1];
    let too_long = [&[2, 1, 2, 0, 1, 1, 1, 0, 0, 1][..], &most, &[1, 0, 0]].concat();
    let cases: [(&[u8], &str); 4] = [
        (&[1, 0], "each run"),
        (&[2, 0, 1, 0], "each row"),
        (&[2, 1, 1, 1, 9, 1, 1, 1, 0, 0], "subjects"),
        (&too_long, "subject times"),
    ];
    for (content, cause) in cases {
        let mut sections = craft::split(FILE);
        sections.retain(|(tag, _)| tag != b"SUBJ");
        sections.push((*b"SUBJ", content.into()));
        let refusal = craft::refusal(&craft::join(&sections)).to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_call_inside_one_of_its_own_pass_and_subject_or_template_counts_once() {
    let mut open = OpenSubjects::default();
    open.enter("class", "List<List<int>>");
    open.enter("function", "List<int>");
    open.enter("class", "List<int>");
    open.enter("class", "List<int>");
    assert_eq!(open.leave(2, 2), entry(None, [1, 0, 2, 0]));
    assert_eq!(open.leave(4, 2), entry(None, [1, 4, 2, 0]));
    assert_eq!(open.leave(5, 1), entry(None, [1, 5, 1, 5]));
    assert_eq!(open.leave(9, 4), entry(None, [1, 9, 4, 9]));
    open.enter("class", "List<int>");
    assert_eq!(open.leave(3, 3), entry(None, [1, 3, 3, 3]));
}

#[test]
fn light_subjects_become_one_entry_in_each_row() {
    let named = |id, time| entry(Some(StrId(id)), [1, time, time, time]);
    let mut rows = [vec![named(0, 9), named(1, 2), named(2, 1)], vec![named(0, 5), named(1, 5)]]
        .map(|subjects| PassTimes { subjects, ..PassTimes::new(StackId(1), 12) });
    for row in &mut rows {
        row.retain_subjects(|times| times.subject == Some(StrId(0)));
    }
    assert_eq!(rows[0].subjects, [named(0, 9), entry(None, [2, 3, 3, 3])]);
    assert_eq!(rows[1].subjects, [named(0, 5), entry(None, [1, 5, 5, 5])]);
}
