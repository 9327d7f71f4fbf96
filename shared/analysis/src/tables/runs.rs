//! The runs, with what the kernel charged each.

use perfolio_bundle::Unit;

use super::input::Input;
use crate::table::{Column, Table, TableBuilder};

pub(super) fn table<'a>(input: &Input<'a>) -> Table<'a> {
    let labels = input.session.run_labels();
    let runs: Vec<_> =
        input.session.runs(&input.selection).map(|(at, run)| (&labels[at], &run.info)).collect();
    TableBuilder::of_rows("Runs", runs)
        .name("Run", |runs, at| runs[at].0.clone())
        .time(Column::new("wall", "Wall"), |runs, at| runs[at].1.duration_ns)
        .time(Column::new("user", "User"), |runs, at| Some(runs[at].1.usage?.user_ns))
        .time(Column::new("system", "System"), |runs, at| Some(runs[at].1.usage?.system_ns))
        .amount(Column::new("peak-memory", "Peak memory"), &Unit::new("bytes"), |runs, at| {
            Some(runs[at].1.usage?.max_rss_bytes)
        })
        .text(Column::new("host", "Host"), |runs, at| runs[at].1.host.name.clone())
        .finish()
}
