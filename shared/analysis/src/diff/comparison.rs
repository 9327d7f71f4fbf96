//! Several bundles as one session, in which each bundle's runs are a group.

use perfolio_bundle::{
    Builder, Bundle, Exit, Frame, FrameId, Invalid, Rewriter, Run, StrId, Tables,
};

use super::design::Design;
use super::measure::{MeasuredTable, are_repeats, measure};
use super::{moved_files, names};
use crate::folded::run_count;
use crate::namesakes::stored_label;
use crate::{ESTIMATED_STACKS, Selection, Session, align_decimals, units};

/// Groups of runs to compare, such as before and after a change, with their names made to match.
///
/// Its call trees hold the weight of all groups, so a flamegraph also shows what only one of them
/// has. [`Outline::group_totals`](crate::view::Outline::group_totals) gives each group's part.
#[derive(Debug)]
pub struct Comparison {
    session: Session,
}

impl Comparison {
    /// The comparison of two groups.
    pub fn new(before: &Bundle, after: &Bundle) -> Result<Self, Invalid> {
        Self::of_groups(&[before, after])
    }

    /// Makes a group of each bundle's runs, in time linear in their size.
    pub fn of_groups(bundles: &[&Bundle]) -> Result<Self, Invalid> {
        let mut builder = Builder::new();
        let (mut runs, mut groups) = (Vec::new(), Vec::new());
        for bundle in bundles {
            let mut rewriter = Rewriter::new(bundle.tables(), &mut builder)
                .editing_text(&names::stable)
                .copying_code(false);
            if bundle.runs().iter().any(|run| run.info.abridged) {
                rewriter = rewriter.editing_frames(|id, to| without_label(bundle.tables(), id, to));
            }
            groups.push(runs.len()..runs.len() + bundle.runs().len());
            runs.extend(bundle.runs().iter().map(|run| rewriter.run(run)));
        }
        let (earlier, last) = runs.split_at_mut(groups.last().map_or(0, |last| last.start));
        pair_lone_profiles(earlier, last);
        moved_files::follow(builder.tables(), earlier, last);
        align_decimals(&mut runs)?;
        Ok(Self { session: Session::with_groups(builder.finish(runs)?, groups) })
    }

    /// All groups, for call trees and flamegraphs.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// How many times a group was measured.
    pub fn repeats(&self, group: usize) -> usize {
        let runs = self.runs(group);
        if are_repeats(runs) { run_count(runs) } else { 1 }
    }

    /// The name that a run of one group has among the runs of all. It is given by position in its group.
    pub fn run_label(&self, group: usize, run: usize) -> Option<&String> {
        self.session.run_labels()[self.group(group)].get(run)
    }

    /// Every comparable value in each repeat of these groups, which are given by position.
    ///
    /// The selection's run is ignored, and its other facets apply to every group.
    pub fn measure(&self, groups: &[usize], selection: &Selection) -> Vec<MeasuredTable> {
        let runs: Vec<_> = groups.iter().map(|group| self.group(*group)).collect();
        measure(&self.session, &runs, selection)
    }

    /// Why two groups may not be comparable.
    pub(super) fn warnings(&self, groups: [usize; 2], design: Design) -> Vec<String> {
        let sides = groups.map(|group| self.runs(group));
        type Property = (&'static str, fn(&Run) -> Option<String>);
        let properties: [Property; 6] = [
            ("sampled events", |run| run.profiles.first().map(|profile| profile.name.clone())),
            ("units", |run| run.profiles.first().map(|profile| profile.unit.name.clone())),
            ("sampling rates", |run| {
                Some(format!("{} Hz", run.profiles.first()?.quality.frequency_hz?))
            }),
            ("hosts", |run| run.info.host.name.clone()),
            ("processors", |run| run.info.host.processor.clone()),
            ("commands", |run| {
                Some(units::command_line(&run.info.command)).filter(|line| !line.is_empty())
            }),
        ];
        let differs = |(what, of): Property| {
            let [before, after] = sides.map(|runs| runs.first().and_then(of));
            let (before, after) = before.zip(after).filter(|(before, after)| before != after)?;
            Some(format!("The {what} differ: {before} before, {after} after."))
        };
        // Pairs are of two commands on purpose.
        let is_suspect = |(what, _): &Property| *what != "commands" || design == Design::Blocks;
        let mut warnings: Vec<String> =
            properties.into_iter().filter(is_suspect).filter_map(differs).collect();
        for (side, runs) in ["Before", "After"].into_iter().zip(sides) {
            warnings.extend(
                DOUBTS
                    .iter()
                    .filter(|(_, holds)| runs.iter().any(holds))
                    .map(|(doubt, _)| format!("{side}, {doubt}.")),
            );
        }
        let mut profiles = sides.into_iter().flatten().flat_map(|run| &run.profiles);
        if profiles.any(|profile| profile.quality.has_estimated_stacks) {
            warnings.push(ESTIMATED_STACKS.into());
        }
        warnings
    }

    pub(super) fn runs(&self, group: usize) -> &[Run] {
        &self.session.bundle().runs()[self.group(group)]
    }

    /// The positions of a group's runs. A group that does not exist has none.
    pub(super) fn group(&self, group: usize) -> std::ops::Range<usize> {
        self.session.groups.get(group).cloned().unwrap_or_default()
    }
}

/// A small link stores labels as names. The other group may have other labels for its functions, so
/// they are taken off, and chosen anew for all groups.
fn without_label(tables: &Tables, id: FrameId, builder: &mut Builder) -> Frame {
    let old = tables.frame(id);
    let text = |id: Option<StrId>| id.map(|id| tables.string(id));
    let (name, qualifier) = stored_label(tables, old).unwrap_or((tables.string(old.name), ""));
    let defined_in = if qualifier.contains('/') { Some(qualifier) } else { text(old.defined_in) };
    let mut copy = |text: &str| builder.string(&names::stable(text));
    Frame {
        name: copy(name),
        module: text(old.module).map(&mut copy),
        defined_in: defined_in.map(&mut copy),
        file: text(old.file).map(&mut copy),
        line: old.line,
        kind: old.kind,
        inlined: old.inlined,
        partial: old.partial,
    }
}

/// A reason to distrust a group, and whether a run gives it.
type Doubt = (&'static str, fn(&Run) -> bool);

const DOUBTS: [Doubt; 3] = [
    ("the command failed", |run| run.info.exit.is_some_and(|exit| exit != Exit::Code(0))),
    ("samples were lost", |run| {
        run.profiles.iter().any(|profile| profile.quality.lost.is_some_and(|lost| lost > 0))
    }),
    ("light stacks were folded to fit a link", |run| run.info.abridged),
];

/// Files that name their only profile after themselves would otherwise have nothing in common.
fn pair_lone_profiles(earlier: &mut [Run], last: &[Run]) {
    let Some([wanted]) = last.first().map(|run| run.profiles.as_slice()) else { return };
    for run in earlier {
        if let [only] = run.profiles.as_mut_slice()
            && only.unit.name == wanted.unit.name
            && only.quality.frequency_hz.is_none()
            && only.unit.is_time()
        {
            only.name.clone_from(&wanted.name);
        }
    }
}
