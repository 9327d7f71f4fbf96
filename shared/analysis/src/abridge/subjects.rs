//! Which subjects keep their names.

use std::borrow::Cow;
use std::cmp::Reverse;

use hashbrown::HashMap;
use perfolio_bundle::{PassTimes, Rewriter, SubjectTimes, Tables};

use super::View;
use crate::sorting::OrderByKey;
use crate::subjects::name::means;
use crate::{Instantiations, Selection, Session};

/// The detail that one subject takes when the ranking is on screen, and when it is not.
const DETAIL_ON_SCREEN: usize = 2;
const DETAIL_OFF_SCREEN: usize = 16;

/// Each subject's place in order of importance, by its pass and its name.
///
/// Where the sender sees templates, the copy has those as its subjects.
pub(super) struct RankedSubjects<'a> {
    listed: Instantiations,
    detail_each: usize,
    /// Those that the sender has chosen have the rank 0, and always stay.
    ranks: HashMap<(&'a str, Cow<'a, str>), usize>,
}

impl<'a> RankedSubjects<'a> {
    pub(super) fn new(session: &'a Session, view: &View) -> Self {
        let listed = view.subjects().unwrap_or_default();
        let mut ranks = HashMap::new();
        for selection in [&view.selection, &Selection::default()] {
            let mut by_total = session.subjects(selection, listed);
            by_total.retain(|row| !row.is_rest());
            let mut by_self: Vec<_> = by_total.iter().collect();
            by_self.order_by_key(|row| Reverse(row.self_ns));
            for row in by_total.iter().zip(by_self).flat_map(<[_; 2]>::from) {
                let is_chosen = view.subjects().is_some()
                    && view.pinned.iter().any(|name| means(name, &row.name));
                let rank = if is_chosen { 0 } else { ranks.len() + 1 };
                ranks.entry((row.pass, row.name.clone())).or_insert(rank);
            }
        }
        let detail_each =
            if view.subjects().is_some() { DETAIL_ON_SCREEN } else { DETAIL_OFF_SCREEN };
        Self { listed, detail_each, ranks }
    }

    /// The passes of the subjects that stay. They must stay too.
    pub(super) fn passes(&self, detail: usize) -> impl Iterator<Item = &'a str> {
        let kept = self.ranks.iter().filter(move |(_, rank)| self.stays(**rank, detail));
        kept.map(|((pass, _), _)| *pass)
    }

    /// Copies the subjects of one row. Those that do not stay lose their names.
    pub(super) fn copy(
        &self,
        tables: &'a Tables,
        old: &PassTimes,
        detail: usize,
        rewriter: &mut Rewriter,
    ) -> Vec<SubjectTimes> {
        let Some((_, pass)) = tables.split(old.path) else { return Vec::new() };
        let mut new = Vec::new();
        for &SubjectTimes { subject, calls, total_ns, self_ns, grouped_ns } in &old.subjects {
            let key =
                subject.map(|id| (tables.frame_name(pass), self.listed.name(tables.string(id))));
            let key =
                key.filter(|key| self.ranks.get(key).is_some_and(|rank| self.stays(*rank, detail)));
            let subject = key.map(|(_, name)| rewriter.builder().string(&name));
            let total_ns = if self.listed == Instantiations::Apart { total_ns } else { grouped_ns };
            new.push(SubjectTimes { subject, calls, total_ns, self_ns, grouped_ns });
        }
        new
    }

    fn stays(&self, rank: usize, detail: usize) -> bool {
        rank <= detail / self.detail_each
    }
}
