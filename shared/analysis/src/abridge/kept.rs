//! Which passes, processes, ops and callsites keep their names, and which machine code stays.

use hashbrown::HashSet;
use perfolio_bundle::CodeId;

use super::View;
use super::code::RankedCode;
use super::subjects::RankedSubjects;
use crate::{Selection, Session};

/// The name of whatever was folded.
pub(super) const OTHER: &str = "[other]";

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
        detail: usize,
    ) -> Self {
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
        // A pass is only reached through those around it.
        for row in passes.tree.iter().rev() {
            if let Some(parent) = row.parent.filter(|_| kept_passes.contains(&row.name)) {
                kept_passes.insert(passes.tree[parent].name.clone());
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
            callsites: session
                .callsites(&all)
                .rows
                .into_iter()
                .take(1 + detail / 8)
                .map(|row| (row.caller, row.id))
                .collect(),
            codes: code.kept(session.tables(), detail),
            subjects: subjects.passes(detail).next().map(|_| (subjects, detail)),
        }
    }
}
