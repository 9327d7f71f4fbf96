//! The queries of the pass, callsite, counter, metric and source views.

use perfolio_analysis::annotate::{CodeChoice, CodePage, CodeWeights};
use perfolio_analysis::view::Pattern;
use perfolio_analysis::{
    CounterTable, Instantiations, MetricRow, OTHER, OrderByKey, PassRow, Selection, units,
};
use perfolio_viewer_protocol::*;

use crate::context::Answer;
use crate::document::Document;
use crate::summary::figures;

/// How many subjects stand beside a pass.
const SUBJECTS: usize = 8;

fn pass_key(rows: &[PassRow], at: usize) -> String {
    PassRow::path(rows, at).join(PATH_SEPARATOR)
}

impl Answer for GetPass {
    fn answer(self, document: &Document) -> Option<PassDetail> {
        let table = document.passes(&self.scope);
        let rows = if self.nested { &table.tree } else { &table.flat };
        let name = self.key.rsplit(PATH_SEPARATOR).next().unwrap_or_default();
        let named = || (0..rows.len()).filter(|at| rows[*at].name == name);
        let at = named().find(|at| pass_key(rows, *at) == self.key).or_else(|| named().next())?;
        let row = rows.get(at)?.clone();
        let mut details = table.details(document.session(&self.scope), &row);
        details.threads.order_by_key(|thread| std::cmp::Reverse(thread.total_ns));
        let mut figures = figures([
            ("Total", Some(units::duration(row.total_ns))),
            ("Self", row.self_ns.map(units::duration)),
            ("Calls", row.calls.map(units::count)),
            ("On CPU", row.cpu_ns.map(units::duration)),
            ("Waiting", row.waiting_ns.map(units::duration)),
            ("Wall share", row.wall_share_ns.map(units::duration)),
            ("Allocated", row.allocated_bytes.map(units::bytes)),
            (
                "Open at the end",
                (details.unfinished > 0).then(|| units::counted(details.unfinished, "call")),
            ),
        ]);
        for count in &row.counts {
            let [total, own] =
                [count.total, count.own].map(|it| units::amount(it, &count.counter.unit()));
            figures.push((count.counter.event().into(), format!("{total}, self {own}")));
        }
        figures.extend(row.ipc().map(|ipc| ("IPC".into(), units::three_digits(ipc))));
        let subjects = table.subjects(document.session(&self.scope), &row, Instantiations::Apart);
        let subjects = (subjects.into_iter().filter(|subject| !subject.is_rest()).take(SUBJECTS))
            .map(|subject| (subject.name.into(), subject.total_ns))
            .collect();
        let key = pass_key(rows, at);
        let mut inside = self.scope.selection.clone();
        inside.pass = key.split(PATH_SEPARATOR).map(String::from).collect();
        let mostly_sleeps = document.session(&self.scope).mostly_sleeps(&inside);
        Some(PassDetail { key, row, details, mostly_sleeps, figures, subjects })
    }
}

impl Answer for GetCallsites {
    fn answer(self, document: &Document) -> CallsitePage {
        let mut rows = document.session(&self.scope).callsites(&self.scope.selection);
        let pattern = Pattern::plain(&self.filter);
        let lazy =
            |row: &perfolio_analysis::CallsiteRow| row.lazy_candidates(self.threshold).len() as u32;
        let is_partial = rows.iter().any(|row| row.caller == OTHER);
        rows.retain(|row| {
            pattern.matches(&units::callsite(&row.caller, row.id))
                && (!self.only_lazy || lazy(row) > 0)
        });
        let (count, lazy_arguments) = (rows.len() as u32, rows.iter().map(lazy).sum());
        rows.order_by_key(|row| lazy(row) == 0);
        rows.truncate(self.limit as usize);
        CallsitePage { rows, count, lazy_arguments, is_partial }
    }
}

impl Answer for GetCounters {
    fn answer(self, document: &Document) -> CounterTable {
        document.session(&self.0).counters(&self.0.selection)
    }
}

impl Answer for GetMetrics {
    fn answer(self, document: &Document) -> Vec<MetricRow> {
        document.session(&self.0).metrics(&self.0.selection)
    }
}

impl Answer for GetSource {
    fn answer(self, document: &Document) -> Option<SourcePage> {
        let Self(scope, path) = self;
        let (session, profile) = (document.session(&scope), document.profile(&scope));
        let page = |path: String| {
            let source = session.source(&path, profile, &scope.selection, &scope.transforms)?;
            Some(SourcePage { path, source })
        };
        let files = || session.source_files(profile, &scope.selection, &scope.transforms);
        page(if path.is_empty() { files().into_iter().next()?.path } else { path })
    }
}

impl Answer for GetCode {
    fn answer(self, document: &Document) -> Option<CodePage> {
        let Self(scope, choice) = self;
        let (session, profile) = (document.session(&scope), document.profile(&scope));
        CodeWeights::new(session, profile, &scope.selection, &scope.transforms).page(&choice)
    }
}

impl Answer for GetSourceProfile {
    fn answer(self, document: &Document) -> Option<String> {
        let session = document.session(&self.0);
        let has_costs = |profile: &usize| {
            let all = Selection::default();
            session.source_files(*profile, &all, &[]).iter().any(|file| file.total > 0)
                || CodeWeights::new(session, *profile, &all, &[])
                    .page(&CodeChoice::Hottest)
                    .is_some()
        };
        if has_costs(&document.profile(&self.0)) {
            return None;
        }
        Some(session.profiles()[(0..session.profiles().len()).find(has_costs)?].name.clone())
    }
}
