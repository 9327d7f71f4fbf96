//! One module per view.

mod callsites;
mod changes;
mod counters;
mod flame;
mod function_menu;
mod functions;
mod metrics;
mod ops;
mod overview;
mod passes;
mod processes;
mod source;
mod spread;
mod subjects;
mod timeline;
mod tracks;
mod trend;
mod waterfall;

use leptos::prelude::*;
use perfolio_analysis::Facet;
use perfolio_bundle::OFF_CPU;
use perfolio_viewer_protocol::{
    DataKind, GetNotices, GetPass, Key, PATH_SEPARATOR, Scope, Summary, ViewId,
};

use crate::state::App;
use crate::widgets::{Icon, note};

pub(crate) struct Tab {
    pub(crate) id: ViewId,
    pub(crate) label: &'static str,
    pub(crate) icon: Icon,
    /// Is also told whether two profiles are open.
    pub(crate) has_data: fn(&Summary, bool) -> bool,
    /// Whether it shows one profile at a time.
    pub(crate) shows_profile: bool,
    pub(crate) view: fn(App, &Summary) -> AnyView,
}

impl PartialEq for Tab {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

macro_rules! tabs {
    ($($module:ident $id:ident $label:literal $icon:ident $shows_profile:literal $has_data:expr;)*) => {
        /// The first that has data is the one that a profile opens on.
        pub(crate) static TABS: &[Tab] = &[$(Tab {
            id: ViewId::$id,
            label: $label,
            icon: Icon::$icon,
            has_data: $has_data,
            shows_profile: $shows_profile,
            view: $module::view,
        },)*];
    };
}

tabs! {
    changes    Changes    "Changes"     COMPARE    true   |_, comparing| comparing;
    overview   Overview   "Overview"    OVERVIEW   false  |_, _| true;
    flame      Flame      "Flamegraph"  FLAME      true   |summary, _| summary.has.stacks;
    timeline   Timeline   "Timeline"    TIMELINE   false  |summary, _| summary.has.timeline;
    functions  Functions  "Functions"   FUNCTIONS  true   |summary, _| summary.has.stacks;
    processes  Processes  "Processes"   PROCESSES  true   |summary, _| summary.has.processes;
    passes     Passes     "Passes"      PASSES     false  |summary, _| summary.has.passes;
    ops        Ops        "Ops"         OPS        false  |summary, _| summary.has.ops;
    callsites  Callsites  "Callsites"   CALLSITES  false  |summary, _| summary.has.callsites;
    counters   Counters   "Counters"    COUNTERS   false  |summary, _| summary.has.counters;
    metrics    Metrics    "Metrics"     METRICS    false  |summary, _| summary.has.metrics;
    source     Source     "Source"      SOURCE     true   |summary, _| summary.has.sources || summary.has.code;
    spread     Spread     "Spread"      SPREAD     true   |summary, _| summary.has.repeats;
    trend      Trend      "Trend"       TREND      false  |summary, comparing| summary.has.history && !comparing;
}

/// Says which parts of the selection do not apply to a view.
fn notices(app: App, kind: DataKind) -> AnyView {
    let notices = app.watch(move || Some(GetNotices(app.scope.get(), kind)));
    let notes = move || {
        notices.get().map(|all| all.iter().map(|text| note(true, text.clone())).collect::<Vec<_>>())
    };
    let has_stacks = matches!(kind, DataKind::Overview | DataKind::Profile | DataKind::Changes);
    view! { {notes}{(!has_stacks).then(|| untransformed(app))} }.into_any()
}

/// For a view of stacks that transforms leave as they are: says so when there are some.
fn untransformed(app: App) -> AnyView {
    note_when(app, |scope| !scope.transforms.is_empty(), "Transforms do not apply to this view.")
}

fn note_when(app: App, holds: fn(&Scope) -> bool, text: &'static str) -> AnyView {
    (move || app.scope.with(holds).then(|| note(true, text.into()))).into_any()
}

/// What stands in a side panel for a row that the selection does not have.
fn not_here(name: &str) -> AnyView {
    let name = name.replace(PATH_SEPARATOR, " › ");
    let text = format!("{name} is not in what the chips leave. Choose a row.");
    (!name.is_empty()).then(|| note(false, text)).into_any()
}

/// A way to the flamegraph of one pass, subject or phase.
#[derive(Clone, Copy)]
struct Join {
    app: App,
    has_waits: bool,
}

impl Join {
    /// `None` when no profile can be selected by that facet.
    fn new(app: App, summary: &Summary, facet: Facet) -> Option<Self> {
        let fitting = || summary.profiles.iter().filter(|profile| profile.facets.contains(&facet));
        fitting()
            .next()
            .map(|_| Self { app, has_waits: fitting().any(|profile| profile.name == OFF_CPU) })
    }

    fn open_phase(self, name: &str) {
        self.app.show(ViewId::Flame, &[(Key::Phase, name)]);
    }

    /// A pass that mostly sleeps has next to nothing in the first profile, so it shows its waits.
    fn open_pass(self, key: &str) {
        let (scope, key) = (self.app.scope.get_untracked(), key.to_owned());
        let opened = self.app.opened.get_untracked();
        let first = opened.as_ref().and_then(|opened| opened.after.profiles.first());
        let is_usual = scope.profile.is_empty() || first.is_some_and(|it| it.name == scope.profile);
        let nested = key.contains(PATH_SEPARATOR);
        self.app.ask(GetPass { scope, key: key.clone(), nested }, move |pass| {
            let shows_waits =
                pass.is_some_and(|pass| pass.mostly_sleeps) && is_usual && self.has_waits;
            let keys = [(Key::Pass, key.as_str()), (Key::Profile, OFF_CPU)];
            self.app.show(ViewId::Flame, &keys[..1 + usize::from(shows_waits)]);
        });
    }

    fn open_subject(self, pass: &str, subject: &str) {
        self.app.show(ViewId::Flame, &[(Key::Pass, pass), (Key::Subject, subject)]);
    }
}
