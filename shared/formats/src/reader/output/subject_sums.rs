//! Adding up one thread's calls by pass and subject.

use indexmap::IndexMap;
use perfolio_analysis::OrderByKey;
use perfolio_bundle::{
    FrameId, OpenSubjects, PassTimes, Span, StackId, StrId, SubjectTimes, Tables,
};

/// Is told of each call as it begins and as it ends.
#[derive(Default)]
pub(super) struct SubjectSums {
    open: OpenSubjects,
    sums: IndexMap<(StackId, StrId), SubjectTimes, hashbrown::DefaultHashBuilder>,
}

impl SubjectSums {
    pub(super) fn enter(&mut self, pass: FrameId, subject: Option<StrId>, tables: &Tables) {
        if let Some(subject) = subject {
            self.open.enter(pass, tables.string(subject));
        }
    }

    pub(super) fn leave(&mut self, span: &Span, self_ns: u64) {
        if let Some(subject) = span.subject {
            let blank = SubjectTimes { subject: span.subject, ..SubjectTimes::default() };
            let sum = self.sums.entry((span.path, subject)).or_insert(blank);
            sum.add(&self.open.leave(span.duration_ns, self_ns));
        }
    }

    /// Gives the sums to the totals of their paths.
    pub(super) fn store(self, totals: &mut IndexMap<StackId, PassTimes>) {
        let mut sums: Vec<_> = self.sums.into_iter().collect();
        sums.order_by_key(|(key, _)| *key);
        for of_path in sums.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
            let ((path, _), _) = of_path[0];
            if let Some(pass) = totals.get_mut(&path) {
                pass.subjects = of_path.iter().map(|(_, times)| *times).collect();
            }
        }
    }
}
