//! Smaller copies of a bundle, for links: light stacks and rows are folded into `[other]`.
//!
//! Every profile's total stays exact, in all and per phase, and so do the numbers of the frames that
//! remain in the sender's view.

mod priority;
mod rows;
mod runs;
mod stacks;
mod threads;
mod timeline;

use perfolio_bundle::{Builder, Bundle, Frame, Host, Invalid, Rewriter, Run, Severity};
use serde::{Deserialize, Serialize};

use self::priority::Priorities;
use self::stacks::Pruner;
use self::threads::Threads;
use crate::{Redaction, Selection, Session, Transform};

/// The name of whatever was folded.
pub(crate) const OTHER: &str = "[other]";

/// Below this detail, a copy keeps no more than the sender's view needs.
const LEAN: usize = 256;

/// What the sender is looking at.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// The profile's name; `None` for the default one.
    pub profile: Option<String>,
    /// The selection.
    pub selection: Selection,
    /// The transforms.
    pub transforms: Vec<Transform>,
    /// Whether stacks are on screen rather than tables, so that a small copy spends its room on them.
    pub shows_stacks: bool,
    /// Whether the flamegraph is inverted.
    pub inverted: bool,
    /// The names on the way to the zoomed frame.
    pub zoom: Vec<String>,
    /// Functions, ops, procedures or passes that are chosen or found; their totals stay exact.
    pub pinned: Vec<String>,
}

impl View {
    /// The same view on the redacted copy of a bundle, whose names may have changed.
    #[must_use]
    pub fn redacted(mut self, redaction: Redaction, bundle: &Bundle) -> Self {
        self.selection.process =
            self.selection.process.map(|name| redaction.process(bundle, &name));
        let transformed = self.transforms.iter_mut().map(|transform| match transform {
            Transform::Focus(name)
            | Transform::Merge(name)
            | Transform::Drop(name)
            | Transform::CollapseRecursion(name)
            | Transform::HideLibrary(name) => name,
        });
        let Selection { run, phase, pass, .. } = &mut self.selection;
        let names = transformed
            .chain(&mut self.profile)
            .chain(run)
            .chain(phase)
            .chain(pass)
            .chain(&mut self.zoom)
            .chain(&mut self.pinned);
        names.for_each(|name| *name = redaction.name(name).into_owned());
        self
    }
}

/// Ranks a session's stacks once, and then makes copies of any size.
pub struct Abridger<'a> {
    session: &'a Session,
    view: &'a View,
    priorities: Priorities,
}

impl<'a> Abridger<'a> {
    /// Builds each profile's call tree.
    pub fn new(session: &'a Session, view: &'a View) -> Self {
        Self { session, view, priorities: Priorities::new(session, view) }
    }

    /// A copy with about `detail` frames, and rows in proportion. It grows with `detail`.
    pub fn bundle(&self, detail: usize) -> Result<Bundle, Invalid> {
        let session = self.session;
        let tables = session.tables();
        let only_stacks = self.view.shows_stacks && detail < LEAN;
        let row_detail = if only_stacks { 0 } else { detail };
        let mut builder = Builder::new();
        let sources = session.bundle().sources();
        sources
            .iter()
            .for_each(|source| builder.source(tables.string(source.path), source.text.as_str()));
        // Lines would split each function into many frames, and only the source view needs them.
        let frame = |old: &Frame, builder: &mut Builder| {
            let file = old.file.filter(|file| sources.iter().any(|source| source.path == *file));
            Frame {
                name: builder.string(tables.string(old.name)),
                module: old
                    .module
                    .map(|module| builder.string(crate::units::file_name(tables.string(module)))),
                file: file.map(|file| builder.string(tables.string(file))),
                line: file.and(old.line),
                ..*old
            }
        };
        let mut copier = Copier {
            session,
            view: self.view,
            only_stacks,
            rewriter: Rewriter::new(tables, &mut builder).editing_frames(frame),
        };
        let mut pruner = Pruner::new(session, &self.priorities, detail);
        let kept = rows::Kept::new(session, self.view, row_detail);
        let groups = runs::groups(session, self.view, detail);
        let per_run = row_detail / groups.len().max(1);
        let runs = groups.into_iter().map(|group| {
            let parts = group.iter().map(|run| {
                copier.run(*run, &kept, &mut pruner, per_run / group.len(), group.len() > 1)
            });
            runs::join(parts.collect())
        });
        let mut runs: Vec<Run> = runs.collect();
        let note = self.priorities.describe(detail);
        runs.iter_mut().for_each(|run| run.warn(note.as_str()));
        drop(copier);
        builder.finish(runs)
    }
}

/// Makes one abridged copy.
struct Copier<'a> {
    session: &'a Session,
    view: &'a View,
    /// Whether samples lose the times and passes that the sender has not selected by.
    only_stacks: bool,
    rewriter: Rewriter<'a>,
}

impl Copier<'_> {
    /// `room` is this run's part of the detail. Runs that will be joined keep no times or threads.
    fn run(
        &mut self,
        index: usize,
        kept: &rows::Kept,
        pruner: &mut Pruner,
        room: usize,
        joined: bool,
    ) -> Run {
        let old = &self.session.bundle().runs()[index];
        let mut threads = Threads::new(old, &self.view.selection, kept, room, joined);
        let mut run = Run { info: old.info.clone(), notes: old.notes.clone(), ..Run::default() };
        run.info.abridged = true;
        run.info.label.clone_from(&self.session.run_labels()[index]);
        run.profiles = old
            .profiles
            .iter()
            .map(|profile| self.profile(old, profile, kept, pruner, &mut threads))
            .collect();
        run.passes = self.passes(old, kept, &mut threads, room);
        run.spans = self.spans(old, kept, &mut threads, room);
        run.ops = self.ops(old, kept);
        run.callsites = self.callsites(old, kept);
        run.metrics = old.metrics.iter().map(|metric| rows::metric(metric, room)).collect();
        run.counters = timeline::counters(&old.counters, &self.view.selection, room);
        if self.only_stacks {
            run.notes.retain(|note| note.severity == Severity::Warning);
            run.info.host = Host { name: run.info.host.name.take(), ..Host::default() };
        }
        run.threads = threads.finish();
        run
    }
}
