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
mod passes;
mod priority;
mod run;
mod samples;
mod stacks;
mod subjects;
mod threads;
mod view;
mod wall;

use hashbrown::HashSet;
use perfolio_bundle::{
    Builder, Bundle, Frame, FrameId, Invalid, MAX_NAME_BYTES, Rewriter, SourceFile, StrId,
};

use self::code::RankedCode;
use self::copier::RunCopier;
use self::kept::KeptRows;
use self::priority::Priorities;
use self::stacks::StackFolder;
use self::subjects::RankedSubjects;
use self::threads::MergedThreads;
pub use self::view::View;
use crate::subjects::calls::SubjectFilter;
use crate::{Session, units};

/// Below this detail, a copy for a view of stacks spends all its room on stacks.
const LEAST_DETAIL_FOR_ROWS: usize = 256;

/// Ranks a session's stacks once, and then makes copies of any size.
pub struct Abridger<'a> {
    session: &'a Session,
    view: &'a View,
    priorities: Priorities,
    code: RankedCode,
    subjects: RankedSubjects<'a>,
}

impl<'a> Abridger<'a> {
    /// Builds each profile's call tree.
    pub fn new(session: &'a Session, view: &'a View) -> Self {
        Self {
            session,
            view,
            priorities: Priorities::new(session, view),
            code: RankedCode::new(session, view),
            subjects: RankedSubjects::new(session, view),
        }
    }

    /// A copy with about `detail` frames, and rows in proportion. It grows with `detail`.
    pub fn bundle(&self, detail: usize) -> Result<Bundle, Invalid> {
        let Self { session, view, priorities, code, subjects } = self;
        let (tables, old_runs) = (session.tables(), session.bundle().runs());
        let only_stacks = view.shows_stacks && detail < LEAST_DETAIL_FOR_ROWS;
        let row_detail = if only_stacks { 0 } else { detail };
        let kept = KeptRows::new(session, view, code, subjects, row_detail);
        let selected_subject = SubjectFilter::new(session, &view.selection);
        let groups = join::groups(session, &view.selection, detail);
        let warning =
            priorities.describe(detail) + &code::warning(tables, &kept.codes).unwrap_or_default();
        let mut files = code::files(tables, &kept.codes);
        files.extend(session.bundle().sources().iter().map(|source| source.path));

        let mut builder = Builder::new();
        for SourceFile { path, text } in session.bundle().sources() {
            builder.source(tables.string(*path), text.as_str());
        }
        let mut rewriter = Rewriter::new(tables, &mut builder)
            .editing_frames(|frame, builder| short_frame(session, &files, frame, builder));
        let mut stacks = StackFolder::new(session, priorities, detail);
        let mut runs = Vec::new();
        for group in &groups {
            let room = row_detail / groups.len() / group.len();
            let is_joined = group.len() > 1;
            let mut parts = Vec::new();
            for &index in group {
                let old = &old_runs[index];
                let copier = RunCopier {
                    old,
                    tables,
                    selection: &view.selection,
                    selected_subject: selected_subject.as_ref(),
                    kept: &kept,
                    room,
                    only_stacks,
                    is_joined,
                    threads: MergedThreads::new(old, &view.selection, &kept, room, is_joined),
                    rewriter: &mut rewriter,
                };
                parts.push(run::abridge(copier, &mut stacks, &session.run_labels()[index]));
            }
            let mut run = join::runs(parts);
            run.warn(warning.as_str());
            runs.push(run);
        }
        drop(rewriter);
        builder.finish(runs)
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
    let Frame { name: _, module, defined_in: _, file, line, kind, inlined } = *tables.frame(old);
    let has_tier = session.namesakes.tier(old).is_some();
    let label = if has_tier { tables.frame_name(old) } else { session.label(old) };
    let file = file.filter(|file| files.contains(file));
    Frame {
        name: builder.string(&label[..label.floor_char_boundary(MAX_NAME_BYTES)]),
        module: module.map(|module| builder.string(units::file_name(tables.string(module)))),
        defined_in: session.namesakes.short_file(old).map(|file| builder.string(file)),
        file: file.map(|file| builder.string(tables.string(file))),
        line: file.and(line),
        kind,
        inlined,
    }
}
