//! Which passes, processes, ops and callsites keep their names, and which machine code stays.

use hashbrown::HashSet;
use perfolio_bundle::CodeId;

use super::code::RankedCode;
use super::subjects::RankedSubjects;
use super::{Screen, View};
use crate::sorting::OrderByKey;
use crate::{DEFAULT_LAZY_THRESHOLD, Selection, Session, units};

/// Each process that stays apart has its own copy of the stacks that it shares with others.
const MOST_PROCESSES: usize = 12;

/// The heaviest rows of each table, and those that the sender has chosen.
///
/// They are chosen over all runs at once. A row that stayed in one run and was folded in another
/// would show a wrong sum.
pub(super) struct KeptRows<'a> {
    pub(super) passes: HashSet<String>,
    pub(super) processes: HashSet<String>,
    pub(super) ops: HashSet<String>,
    pub(super) procedures: HashSet<String>,
    /// By caller and id.
    pub(super) callsites: HashSet<(String, i64)>,
    pub(super) codes: HashSet<CodeId>,
    /// The subjects, and the detail that says how many stay; `None` if none does.
    pub(super) subjects: Option<(&'a RankedSubjects<'a>, usize)>,
}

impl<'a> KeptRows<'a> {
    pub(super) fn new(
        session: &Session,
        view: &View,
        code: &RankedCode,
        subjects: &'a RankedSubjects<'a>,
        whole_detail: usize,
        only_stacks: bool,
    ) -> Self {
        let detail = if only_stacks { 0 } else { whole_detail };
        let all = Selection::default();
        let heaviest = |names: &mut dyn Iterator<Item = String>, count: usize| {
            names
                .take(count)
                .chain(view.pinned.iter().chain(&view.selection.pass).cloned())
                .collect::<HashSet<_>>()
        };
        let (passes, ops) = (session.passes(&all), session.ops(&all));
        let mut kept_passes =
            heaviest(&mut passes.flat.into_iter().map(|row| row.name), 2 + detail / 2);
        kept_passes.extend(subjects.passes(detail).map(String::from));
        // A pass is only reached through those around it. Keeping one of those may bring in more
        // places of its name, and so more passes around them.
        let mut count = 0;
        while std::mem::replace(&mut count, kept_passes.len()) < kept_passes.len() {
            for row in passes.tree.iter().rev() {
                if let Some(parent) = row.parent.filter(|_| kept_passes.contains(&row.name)) {
                    kept_passes.insert(passes.tree[parent].name.clone());
                }
            }
        }
        Self {
            passes: kept_passes,
            processes: (session.processes(0, &all).into_iter())
                .take((detail / 16).min(MOST_PROCESSES))
                .map(|part| part.name)
                .collect(),
            ops: heaviest(&mut ops.ops.into_iter().map(|row| row.name), 2 + detail / 4),
            procedures: heaviest(
                &mut ops.procedures.into_iter().map(|row| row.name),
                1 + detail / 8,
            ),
            callsites: callsites(session, view, whole_detail, detail),
            codes: code.kept(
                session.tables(),
                if let Screen::Source { .. } = view.screen { whole_detail } else { detail },
            ),
            subjects: subjects.passes(detail).next().map(|_| (subjects, detail)),
        }
    }
}

/// Those with lazy candidates come first, as they do on the page.
fn callsites(
    session: &Session,
    view: &View,
    whole_detail: usize,
    row_detail: usize,
) -> HashSet<(String, i64)> {
    let (threshold, count) = match view.screen {
        Screen::Callsites(threshold) => (threshold, 1 + 2 * whole_detail),
        _ => (DEFAULT_LAZY_THRESHOLD, 1 + row_detail / 8),
    };
    let mut rows = session.callsites(&view.selection);
    rows.order_by_cached_key(|row| {
        let is_pinned = view.pinned.contains(&units::callsite(&row.caller, row.id));
        (!is_pinned, row.lazy_candidates(threshold).is_empty())
    });
    rows.into_iter().take(count).map(|row| (row.caller, row.id)).collect()
}
