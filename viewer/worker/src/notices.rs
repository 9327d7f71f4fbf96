//! What must be said above a view: which parts of the selection it does not follow.

use perfolio_analysis::{ESTIMATED_STACKS, Facet, Selection, Session};
use perfolio_viewer_protocol::{DataKind, GetNotices, Scope};

use crate::context::Answer;
use crate::document::Document;

const OVERVIEW: &str = "The figures at the top are for the whole run. Each card follows the parts \
    of the selection that its data can be selected by, and only functions follow transforms.";
const THINNED: &str =
    "The timeline of this run is thinned, so the selected time lacks short calls.";
const COARSE: &str = "A small link has only the longest calls. It has sampled stacks only for the \
    time and the selection that its sender saw here, in coarse steps.";

impl Answer for GetNotices {
    fn answer(self, document: &Document) -> Vec<String> {
        let Self(scope, kind) = self;
        let (session, selection) = (document.session(&scope), &scope.selection);
        let all_but = |followed: &[Facet]| -> Vec<Facet> {
            selection.facets().into_iter().filter(|facet| !followed.contains(facet)).collect()
        };
        let is_thinned = || document.passes(&scope).incomplete.then(|| THINNED.into());
        let notices = match kind {
            DataKind::Overview => {
                let is_restricted = !selection.facets().is_empty() || !scope.transforms.is_empty();
                vec![is_restricted.then(|| OVERVIEW.into())]
            }
            DataKind::Profile | DataKind::Changes => {
                let mut notices = of_profile(document, &scope, kind);
                if session.is_of_passes(document.profile(&scope)) {
                    notices.push(is_thinned());
                }
                notices
            }
            DataKind::Passes => {
                let mut ignored = document.passes(&scope).ignored.clone();
                ignored.extend(selection.subject.as_ref().map(|_| Facet::Subject));
                vec![is_thinned(), not_applied(&ignored, "these passes")]
            }
            DataKind::Timeline => {
                let runs = || session.runs(selection).map(|(_, run)| run);
                let has_counters =
                    runs().flat_map(|run| &run.counters.events).any(|it| !it.series.is_empty());
                let has_spans = runs().any(|run| !run.spans.is_empty());
                let of_counters = all_but(&[Facet::Time, Facet::Phase, Facet::Cpu]);
                vec![
                    runs().any(|run| run.info.abridged).then(|| COARSE.into()),
                    not_applied(&of_counters, "the counters beneath").filter(|_| has_counters),
                    selection.cpu.and(not_applied(&[Facet::Cpu], "passes")).filter(|_| has_spans),
                ]
            }
            DataKind::Repeats => of_whole_runs(session, selection),
            DataKind::Counters => {
                vec![not_applied(&session.counters(selection).ignored, "counter totals")]
            }
            DataKind::Waterfall => vec![not_applied(&selection.facets(), "the waterfall")],
            DataKind::Ops => vec![not_applied(&selection.facets(), "op counts")],
            DataKind::Callsites => vec![not_applied(&selection.facets(), "callsites")],
            DataKind::Metrics => vec![not_applied(&selection.facets(), "metrics")],
        };
        notices.into_iter().flatten().collect()
    }
}

fn of_profile(document: &Document, scope: &Scope, kind: DataKind) -> Vec<Option<String>> {
    let (session, selection) = (document.session(scope), &scope.selection);
    let profile = document.profile(scope);
    let is_mean = kind == DataKind::Changes && session.repeats().is_some();
    let one_run = session.run_labels().first().filter(|_| is_mean).cloned();
    let added = Selection { run: one_run.or(selection.run.clone()), ..selection.clone() };
    let mut notices = vec![
        session.has_estimated_stacks(profile).then(|| ESTIMATED_STACKS.into()),
        session.memory_caveat(profile, &added),
    ];
    if !selection.facets().is_empty() {
        let ignored = session.samples(profile, selection, &mut |_, _| {});
        notices.extend([
            session.subject_warning(profile, selection),
            not_applied(&ignored, "this profile"),
        ]);
        if kind == DataKind::Changes {
            notices.extend(of_whole_runs(session, selection));
        }
    }
    notices
}

fn of_whole_runs(session: &Session, selection: &Selection) -> Vec<Option<String>> {
    let has_counts = session
        .bundle()
        .runs()
        .iter()
        .any(|run| !run.ops.is_empty() || !run.callsites.is_empty() || !run.metrics.is_empty());
    let counts = if has_counts { ", or to ops, callsites and metrics" } else { "" };
    let data =
        format!("wall time, CPU time and peak memory{counts}, which are those of whole runs");
    vec![
        not_applied(&selection.facets(), &data),
        not_applied(&session.counters(selection).ignored, "counters")
            .filter(|_| session.bundle().runs().iter().any(|run| !run.counters.events.is_empty())),
    ]
}

fn not_applied(facets: &[Facet], data: &str) -> Option<String> {
    let names: Vec<&str> = facets.iter().map(|facet| facet.label()).collect();
    let verb = if names.len() == 1 { "does" } else { "do" };
    (!names.is_empty())
        .then(|| format!("The selected {} {verb} not apply to {data}.", names.join(" and ")))
}
