//! Smaller copies of a bundle, for links.
//!
//! # The problem
//!
//! A link carries the profile itself, and a chat message allows about 3,000 characters. A bundle
//! may take megabytes. The receiver should still see what the sender was looking at, with the same
//! numbers.
//!
//! # The approach
//!
//! Whatever is light is *folded*: it loses its name and becomes `[other]`, but keeps its weight.
//! Samples and rows that have become equal are then added up, which is what saves the space.
//!
//! ```text
//! main              100            main              100
//! ├─ optimise        70            ├─ optimise        70
//! │  ├─ inline       60    ──▶     │  ├─ inline       60
//! │  ├─ hoist         6            │  └─ [other]      10
//! │  └─ sink          4            ├─ parse           27
//! ├─ parse           27            └─ [other]          3
//! ├─ open             2
//! └─ close            1
//! ```
//!
//! Dropping light samples, or keeping a random few, would be simpler. But it would change the
//! weight of every caller, and the receiver could not tell. After folding, each profile's total is
//! exact, in all and per phase, and so is the weight of each frame that remains above `[other]`.
//! The sums that do change, such as a function's total, are marked: see [`crate::folded`].
//!
//! The two sides of a comparison are folded as one bundle, so that a name stays on both or on none.
//!
//! The size of a copy is known only once it is compressed, so the caller tries several. One number,
//! the *detail*, sets that size: it is about the number of frames that stay. Ranking the frames is
//! the costly step and does not depend on the detail, so it is done once.
//!
//! ```text
//! once            session + view ──▶ priority: the frames in order of importance
//!                                    code: the machine code in order of importance
//!                                    subjects: the subjects in order of importance
//! for each copy   kept: which passes, processes, ops and callsites keep their names
//!                 join: which runs stay apart
//!   for each run  run ──▶ samples, stacks, threads, passes, instruments, counters
//!                 join: adds up the runs that do not stay apart
//!                 results: the sender's verdicts, and the spread of repeats that were added up
//!                 partial: marks the sums that have become too small
//! ```
//!
//! A run's *room* is its share of the detail. It decides how many threads, spans, slowest calls and
//! points of a counter that run keeps.

mod code;
mod copier;
mod counters;
mod instruments;
mod join;
mod kept;
mod memory;
mod moments;
mod on_screen;
mod partial;
mod passes;
mod priority;
mod results;
mod run;
mod samples;
mod sources;
mod stacks;
mod subjects;
mod threads;
mod view;
mod wall;

use std::cell::OnceCell;
use std::ops::Range;

use hashbrown::HashSet;
use perfolio_bundle::{
    Builder, Bundle, Folding, Frame, FrameId, Invalid, KindMeaning, Partial, Rewriter, Run, StrId,
};

use self::code::RankedCode;
use self::copier::{PassPaths, RunCopier};
use self::kept::KeptRows;
use self::partial::Sums;
use self::priority::Priorities;
use self::results::Results;
use self::stacks::StackFolder;
use self::subjects::RankedSubjects;
use self::threads::MergedThreads;
pub use self::view::{Screen, View};
use crate::diff::{Comparison, Diff, SpreadTable, are_repeats};
use crate::folded::{run_count, selection_digest};
use crate::session::run_name;
use crate::subjects::calls::SubjectFilter;
use crate::view::{Timeline, digest};
use crate::{Numbering, ProfileInfo, Session, units};

/// Below this detail, a copy for a view of stacks spends all its room on stacks.
const LEAST_DETAIL_FOR_ROWS: usize = 256;

const LEAST_DETAIL_FOR_MEMORY: usize = 32;
/// Past this many bytes, a function's name is cut, and a digest tells it from others.
const LONGEST_NAME: usize = 16 << 10;

/// Ranks a session's stacks once, and then makes copies of any size.
pub struct Abridger<'a> {
    session: &'a Session,
    view: &'a View,
    /// One, or the two of a comparison.
    sides: Vec<Side>,
    diff: Option<Diff>,
    priorities: Priorities,
    code: RankedCode,
    subjects: RankedSubjects<'a>,
    /// Without the profiles of memory, and with them.
    sums: [OnceCell<Sums<'a>>; 2],
    timeline: Option<Timeline>,
    /// Whether repeats stay apart however little room there is.
    keeps_repeats: bool,
}

/// Runs that are never added to others.
struct Side {
    runs: Range<usize>,
    are_repeats: bool,
    /// By run, the names by which a selection knows them when this side is shown alone.
    labels: Vec<String>,
    spread: OnceCell<Vec<SpreadTable>>,
}

impl Side {
    fn new(session: &Session, runs: Range<usize>) -> Self {
        let (own, mut numbering) = (&session.bundle().runs()[runs.clone()], Numbering::default());
        let labels = own.iter().map(|run| numbering.unique(&run_name(run))).collect();
        Self { runs, are_repeats: are_repeats(own), labels, spread: OnceCell::new() }
    }
}

impl<'a> Abridger<'a> {
    /// Builds each profile's call tree.
    pub fn new(session: &'a Session, view: &'a View) -> Self {
        let shown_time = view.window().and_then(|_| Timeline::new(session, 0, &view.selection));
        Self {
            session,
            view,
            sides: vec![Side::new(session, 0..session.bundle().runs().len())],
            diff: None,
            priorities: Priorities::new(session, view),
            code: RankedCode::new(session, view),
            subjects: RankedSubjects::new(session, view),
            sums: Default::default(),
            timeline: shown_time,
            keeps_repeats: false,
        }
    }

    /// The same for both sides of a comparison. Its copies open as that comparison.
    pub fn of_comparison(comparison: &'a Comparison, view: &'a View) -> Self {
        let session = comparison.session();
        Self {
            sides: session.groups.iter().map(|runs| Side::new(session, runs.clone())).collect(),
            diff: Some(comparison.shown_diff(&view.selection)),
            ..Self::new(session, view)
        }
    }

    /// Says whether repeats stay apart even in the smallest copies. Returns whether there are any.
    pub fn keep_repeats(&mut self, keeps_repeats: bool) -> bool {
        self.keeps_repeats = keeps_repeats;
        self.sides.iter().any(|side| side.are_repeats)
    }

    /// Whether a copy of this detail has every frame.
    pub fn keeps_all_frames(&self, detail: usize) -> bool {
        self.priorities.keeps_all(detail)
    }

    /// A copy with about `detail` frames, and rows in proportion. It grows with `detail`.
    pub fn bundle(&self, detail: usize) -> Result<Bundle, Invalid> {
        let Self { session, view, priorities, .. } = self;
        let tables = session.tables();
        let only_stacks = detail < LEAST_DETAIL_FOR_ROWS
            && !matches!(view.screen, Screen::Rows | Screen::Subjects(_) | Screen::Timeline(_));
        let kept = KeptRows::new(session, view, &self.code, &self.subjects, detail, only_stacks);
        let mut files = code::files(tables, &kept.codes);
        let mut builder = Builder::new();
        for (path, text) in sources::kept(session, view, detail) {
            builder.source(tables.string(path), text);
            files.insert(path);
        }
        let mut rewriter = Rewriter::new(tables, &mut builder)
            .editing_frames(|frame, builder| short_frame(session, &files, frame, builder));
        let mut sides = self.copy_sides(&kept, detail, only_stacks, &mut rewriter);
        drop(rewriter);

        let mut warning =
            priorities.describe(detail) + &code::warning(tables, &kept.codes).unwrap_or_default();
        let with_memory = self.keeps_memory(detail);
        if !with_memory {
            for run in sides.iter_mut().flatten() {
                run.profiles.retain(|it| !KindMeaning::of(it.kind).weights.are_memory());
            }
            warning += " The profiles of memory are left out.";
        }
        let first_after = sides[0].len();
        let mut runs = Vec::new();
        for (at, mut side) in sides.into_iter().enumerate() {
            self.add_results(at, &mut side, detail, &mut builder);
            side.iter_mut().for_each(|run| run.warn(warning.as_str()));
            runs.append(&mut side);
        }
        let mut copy = builder.finish(runs)?;
        if self.diff.is_some() {
            copy.mark_sides(first_after);
        }
        let sums = self.sums[usize::from(with_memory)]
            .get_or_init(|| Sums::new(session, &view.transforms, with_memory));
        Ok(sums.mark(copy, &view.transforms))
    }

    /// `--heap` makes seven profiles, which would take most of a small copy that is about time.
    /// Results over repeats refer to their profiles, so those keep all.
    fn keeps_memory(&self, detail: usize) -> bool {
        let (session, profiles) = (self.session, self.session.profiles());
        let is_memory = |info: &ProfileInfo| info.meaning().weights.are_memory();
        detail >= LEAST_DETAIL_FOR_MEMORY
            || profiles.get(self.view.shown_profile(session)).is_none_or(is_memory)
            || !profiles.iter().any(is_memory)
            || self.diff.is_some()
            || self.sides[0].are_repeats
    }

    /// The runs of each side.
    fn copy_sides<'copy>(
        &self,
        kept: &KeptRows,
        detail: usize,
        only_stacks: bool,
        rewriter: &mut Rewriter<'copy>,
    ) -> Vec<Vec<Run>> {
        let Self { session, view, .. } = *self;
        let selected_subject = SubjectFilter::new(session, &view.selection);
        let mut stacks = StackFolder::new(session, &self.priorities, detail);
        let mut paths = PassPaths::new(session.tables());
        let all_room = if only_stacks { 0 } else { detail };
        let mut sides = Vec::new();
        for side in &self.sides {
            let stays_apart = side.are_repeats && self.keeps_repeats;
            let shown = self.timeline.as_ref().map(|timeline| timeline.position);
            let groups = join::groups(
                session,
                &view.selection,
                side.runs.clone(),
                shown,
                detail,
                stays_apart,
            );
            let mut runs = Vec::new();
            for group in &groups {
                let mut parts = Vec::new();
                for &index in group {
                    let (old, is_joined) = (&session.bundle().runs()[index], group.len() > 1);
                    let window = view.window().filter(|_| shown == Some(index));
                    let room = match window {
                        Some(_) => all_room,
                        None => all_room / self.sides.len() / groups.len() / group.len(),
                    };
                    let mut copier = RunCopier {
                        old,
                        tables: session.tables(),
                        selection: &view.selection,
                        selected_subject: selected_subject.as_ref(),
                        kept,
                        room,
                        only_stacks,
                        is_joined,
                        window,
                        threads: MergedThreads::new(
                            old,
                            &view.selection,
                            kept,
                            room,
                            is_joined,
                            self.timeline.as_ref().filter(|_| window.is_some()),
                        ),
                        paths: &mut paths,
                        rewriter,
                    };
                    let moments = self.timeline.as_ref().zip(window).map(|(timeline, window)| {
                        moments::in_window(&mut copier, &mut stacks, timeline, window)
                    });
                    let folding = Folding {
                        runs: run_count([old]) as u32,
                        are_repeats: side.are_repeats,
                        is_inverted: view.inverted && session.has_whole_callers(),
                        selection: selection_digest(&view.selection),
                        moments: moments.unwrap_or_default(),
                        ..Folding::default()
                    };
                    let label = &side.labels[index - side.runs.start];
                    parts.push(run::abridge(copier, &mut stacks, label, folding));
                }
                runs.push(join::runs(parts));
            }
            // Repeats have one name, which is the page's title.
            if let ([only], true) = (&mut runs[..], side.are_repeats) {
                only.info.label.clone_from(&side.labels[0]);
            }
            sides.push(runs);
        }
        sides
    }

    /// Gives the first run of a side the results that the receiver could not work out.
    fn add_results(&self, side_at: usize, runs: &mut [Run], detail: usize, builder: &mut Builder) {
        let (session, view, side) = (self.session, self.view, &self.sides[side_at]);
        let is_joined = run_count(&*runs) > runs.len();
        let Some(folding) = runs.first_mut().and_then(|run| run.folding.as_mut()) else { return };
        let results = Results { session, view, detail };
        if side.are_repeats && is_joined {
            let spread =
                side.spread.get_or_init(|| session.spread_of(side.runs.clone(), &view.selection));
            folding.spread = results.spread(spread, builder);
        }
        if let Some(diff) = self.diff.as_ref().filter(|_| side_at > 0) {
            folding.verdict = Some(results.verdict(diff, builder));
        }
    }
}

/// A frame with its module's file name alone, and with a file and line only if that is one of
/// `files`. Lines split each function into many frames, and only the Source view needs them.
///
/// Its label becomes its name, which then stays the same when its namesakes are folded away.
/// A name with the mark of a tier is kept, since the split by tier is read from it.
fn short_frame(
    session: &Session,
    files: &HashSet<StrId>,
    old: FrameId,
    builder: &mut Builder,
) -> Frame {
    let tables = session.tables();
    let Frame { name: _, module, defined_in: _, file, line, kind, inlined, partial: _ } =
        *tables.frame(old);
    let has_tier = session.namesakes.tier(old).is_some();
    let label = if has_tier { tables.frame_name(old) } else { session.label(old) };
    let name = match &label[..label.floor_char_boundary(LONGEST_NAME)] {
        start if start.len() < label.len() => format!("{start}… #{:08x}", digest(label)),
        whole => whole.to_owned(),
    };
    let file = file.filter(|file| files.contains(file));
    let sums = [Partial::OWN, Partial::TOTAL, Partial::LINE, Partial::FILE].into_iter();
    Frame {
        name: builder.string(&name),
        module: module.map(|module| builder.string(units::file_name(tables.string(module)))),
        defined_in: session.namesakes.short_file(old).map(|file| builder.string(file)),
        file: file.map(|file| builder.string(tables.string(file))),
        line: file.and(line),
        kind,
        inlined,
        partial: sums.filter(|sum| session.is_partial(old, *sum)).fold(Partial::NONE, Partial::and),
    }
}
