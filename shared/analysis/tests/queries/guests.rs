//! Time by the guest's procedure and op.

use perfolio_analysis::Session;
use perfolio_analysis::table::Place;
use perfolio_analysis::tables::{Input, TableId};
use perfolio_bundle::*;

use crate::model::*;

/// `main` runs `add` often and cheaply, and calls the builtin `find`, which spends its time in `memchr`.
fn guest() -> Session {
    session(|builder, run| {
        let mut sample = |guest: &[&str], op: &str, host: &[&str], time_ns, weight| {
            let mut stack = builder.named_stack(guest.iter().copied(), FrameKind::Guest);
            let host = host.iter().map(|name| (*name, FrameKind::Native));
            for (name, kind) in [(op, FrameKind::Op)].into_iter().chain(host) {
                let frame = builder.named_frame(name, kind);
                stack = builder.push(stack, frame);
            }
            Sample { time_ns: Some(time_ns), ..Sample::new(stack, weight) }
        };
        let samples = [
            sample(&["main"], "add", &[], 0, 200),
            sample(&["main"], "call", &["grow", "memchr"], 10, 50),
            sample(&["main", "find"], "call", &["memchr"], 20, 750),
        ];
        run.profiles.push(profile(GUEST_TIME, ProfileKind::GuestTime, samples));
        for (op, count) in [("add", 1000), ("call", 2), ("return", 1)] {
            let (procedure, op) = (Some(builder.string("main")), builder.string(op));
            run.ops.push(OpCount { procedure, op, count });
        }
    })
}

fn lines(id: TableId, input: &Input) -> Vec<String> {
    let table = id.make(input);
    let columns = table.columns_in(Place::Page);
    let shown = columns.iter().filter(|at| !table.columns()[**at].is_aside);
    let cells = |row| shown.clone().map(|at| table.value(row, *at).readable()).collect::<Vec<_>>();
    (0..table.row_count()).map(|row| cells(row).join(" | ")).collect()
}

#[test]
fn ops_and_procedures_are_ranked_by_time_with_the_time_of_one_op() {
    let session = guest();
    let input = Input::new(&session, all());
    assert_eq!(
        lines(TableId::Ops, &input),
        ["call | 2 | 800 ns | 400 ns", "add | 1,000 | 200 ns | 0.20 ns", "return | 1 | 0 ns | –"]
    );
    assert_eq!(
        lines(TableId::Procedures, &input),
        ["find | 0 | 750 ns | –", "main | 1,003 | 250 ns | 0.25 ns"]
    );
    let finding = session.overview(&all()).findings.remove(0);
    assert!(finding.sentence.starts_with("find takes most time: 75.0%"), "{}", finding.sentence);
}

#[test]
fn times_follow_a_selection_and_are_then_not_divided_by_the_counts_of_the_whole_run() {
    let session = guest();
    assert_eq!(
        lines(TableId::Ops, &Input::new(&session, between(0, 15))),
        ["add | 1,000 | 200 ns", "call | 2 | 50 ns", "return | 1 | 0 ns"]
    );
}

#[test]
fn a_host_function_leads_to_the_guest_code_that_it_ran_for() {
    let session = guest();
    let of = |item| lines(TableId::GuestCode, &Input { item, ..Input::new(&session, all()) });
    assert_eq!(of(Some("memchr")), ["find · call | 750 ns", "main · call | 50 ns"]);
    assert_eq!(of(Some("grow")), ["main · call | 50 ns"]);
    assert!(of(Some("main")).is_empty());
}
