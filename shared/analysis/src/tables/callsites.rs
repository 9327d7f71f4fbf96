//! How often each argument of each callsite is evaluated.

use std::rc::Rc;

use super::input::Input;
use crate::table::{Column, Table, TableBuilder};
use crate::{CallsiteRow, units};

/// One argument of a callsite. A callsite without arguments has one row all the same.
struct Row {
    site: Rc<CallsiteRow>,
    argument: usize,
    is_lazy: bool,
}

impl Row {
    /// How many calls evaluated it at all.
    fn evaluated_in(&self) -> Option<u64> {
        self.site.unique_evals.get(self.argument).copied()
    }

    fn rate(&self) -> Option<f64> {
        let calls = Some(self.site.calls).filter(|calls| *calls > 0)?;
        Some(units::share(self.evaluated_in()?, calls))
    }
}

/// With any item, only the callsites that have a lazy candidate.
pub(super) fn table<'a>(input: &Input<'a>) -> Table<'a> {
    let mut rows = Vec::new();
    for site in input.session.callsites(&input.selection).into_iter().map(Rc::new) {
        let lazy = site.lazy_candidates(input.lazy_threshold);
        if input.item.is_some() && lazy.is_empty() {
            continue;
        }
        for argument in 0..site.unique_evals.len().max(1) {
            rows.push(Row {
                site: site.clone(),
                argument,
                is_lazy: lazy.binary_search(&argument).is_ok(),
            });
        }
    }
    TableBuilder::of_rows("Callsites", rows)
        .name("Callsite", |rows, at| units::callsite(&rows[at].site.caller, rows[at].site.id))
        .count(Column::new("calls", "Calls"), |rows, at| Some(rows[at].site.calls))
        .count(Column::new("argument", "Argument"), |rows, at| {
            rows[at].evaluated_in().map(|_| rows[at].argument as u64)
        })
        .count(Column::new("evaluated-in", "Evaluated in"), |rows, at| rows[at].evaluated_in())
        .share(Column::new("rate", "Rate"), |rows, at| rows[at].rate())
        .count(Column::new("evaluations", "Evaluations"), |rows, at| {
            rows[at].site.total_evals.get(rows[at].argument).copied()
        })
        .text(Column::new("lazy-candidate", "Lazy candidate"), |rows, at| {
            Some(if rows[at].is_lazy { "yes" } else { "no" }.into())
        })
        .sorted_by("calls")
        .finish()
}
