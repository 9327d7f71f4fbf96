//! The names that scripts and addresses know the tables by.

use perfolio_analysis::table::Place;
use perfolio_analysis::tables::{Input, TableId, report_table_names};

use crate::model::*;

#[test]
fn the_names_of_a_reports_tables_stay() {
    let names: Vec<_> = report_table_names().collect();
    assert_eq!(
        names.join(" "),
        "runs stretches critical-path waterfall passes subjects calls slowest processes functions \
         waits memory holders unnamed ops procedures callsites instruments counters"
    );
}

#[test]
fn the_ids_that_addresses_sort_by_stay() {
    let session = session_of(&[]);
    for (id, expected) in [
        (TableId::Functions, "name self total self-spread library"),
        (TableId::CallTree, "name total self library"),
        (
            TableId::PassTree,
            "name total total-spread self on-cpu waiting wall-share allocated growth calls in-spans",
        ),
        (TableId::Ops, "name count"),
        (TableId::ProcessTree, "name total wall-share elapsed when"),
        (TableId::Phases, "name duration"),
        (TableId::Changes, "name before after change 95-interval verdict"),
        (TableId::Spread, "name mean deviation spread-of-mean least most"),
    ] {
        let table = id.make(&Input::new(&session, all()));
        let shown = table.columns_in(Place::Page).into_iter().map(|at| &table.columns()[at]);
        let ids: Vec<_> =
            shown.filter(|column| !column.is_aside).map(|column| column.id.as_str()).collect();
        assert_eq!(ids.join(" "), expected);
    }
}

#[test]
fn a_tables_columns_have_distinct_ids_and_its_order_names_one() {
    let session = session_of(&[]);
    for id in TableId::ALL {
        let table = id.make(&Input::new(&session, all()));
        let with_id = |id: &str| table.columns().iter().filter(|column| column.id == id).count();
        assert!(table.columns().iter().all(|column| with_id(&column.id) == 1), "{id:?}");
        assert!(table.sorted_by.is_none_or(|id| with_id(id) == 1), "{id:?}");
    }
}
