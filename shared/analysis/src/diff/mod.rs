//! What changed between two bundles, and whether noise can explain it.

mod measure;
mod names;
mod rows;
mod spread;
mod stats;
mod topic;

use perfolio_bundle::{Builder, Bundle, Exit, Invalid, Rewriter, Run};

pub use self::rows::{Diff, DiffRow, DiffTable, Verdict};
pub use self::spread::{Spread, SpreadTable};
pub use self::topic::Topic;
use crate::{Session, Weight, align_decimals, units};

/// Two bundles as one session, with their names made to match.
///
/// In its call trees [`Weight::before`] is the first bundle's part, so a flamegraph's widths are the
/// sum of both sides and what exists on one side only is still seen.
#[derive(Debug)]
pub struct Comparison {
    session: Session,
}

impl Comparison {
    /// Joins two bundles, in time linear in their size.
    pub fn new(before: &Bundle, after: &Bundle) -> Result<Self, Invalid> {
        let mut builder = Builder::new();
        let mut runs = Vec::new();
        for bundle in [before, after] {
            let mut rewriter =
                Rewriter::new(bundle.tables(), &mut builder).editing_text(&names::stable);
            runs.extend(bundle.runs().iter().map(|run| rewriter.run(run)));
        }
        let (before_runs, after_runs) = runs.split_at_mut(before.runs().len());
        pair_lone_profiles(before_runs, after_runs);
        align_decimals(&mut runs)?;
        let mut session = Session::new(builder.finish(runs)?);
        session.before_runs = before.runs().len();
        Ok(Self { session })
    }

    /// Both sides, for call trees and flamegraphs.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// A weight as before and after, per repeat. Normalised, they are shares of `whole`'s two sides.
    pub fn sides(&self, weight: Weight, normalised_to: Option<Weight>) -> (f64, f64) {
        let after = weight.all - weight.before;
        match normalised_to {
            Some(whole) => (
                units::share(weight.before, whole.before),
                units::share(after, whole.all - whole.before),
            ),
            None => {
                let [before_repeats, after_repeats] = self.repeats();
                (weight.before as f64 / before_repeats as f64, after as f64 / after_repeats as f64)
            }
        }
    }

    /// How many times each side was measured.
    pub fn repeats(&self) -> [usize; 2] {
        self.runs().map(|runs| if measure::are_repeats(runs) { runs.len() } else { 1 })
    }

    /// Why the two sides may not be comparable.
    pub fn warnings(&self) -> Vec<String> {
        type Trait = (&'static str, fn(&Run) -> Option<String>);
        let traits: [Trait; 6] = [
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
        let differs = |(what, of): Trait| {
            let [before, after] = self.runs().map(|runs| runs.first().and_then(of));
            let (before, after) = before.zip(after).filter(|(before, after)| before != after)?;
            Some(format!("The {what} differ: {before} before, {after} after."))
        };
        let mut warnings: Vec<String> = traits.into_iter().filter_map(differs).collect();
        for (side, runs) in ["Before", "After"].into_iter().zip(self.runs()) {
            warnings.extend(
                DOUBTS
                    .iter()
                    .filter(|(_, holds)| runs.iter().any(holds))
                    .map(|(doubt, _)| format!("{side}, {doubt}.")),
            );
        }
        warnings
    }

    fn runs(&self) -> [&[Run]; 2] {
        self.session.bundle().runs().split_at(self.session.before_runs).into()
    }
}

type Doubt = (&'static str, fn(&Run) -> bool);

const DOUBTS: [Doubt; 3] = [
    ("the command failed", |run| run.info.exit.is_some_and(|exit| exit != Exit::Code(0))),
    ("samples were lost", |run| {
        run.profiles.iter().any(|profile| profile.quality.lost.is_some_and(|lost| lost > 0))
    }),
    ("light stacks were folded to fit a link", |run| run.info.abridged),
];

/// Files that name their only profile after themselves would otherwise have nothing in common.
fn pair_lone_profiles(before: &mut [Run], after: &[Run]) {
    let Some([wanted]) = after.first().map(|run| run.profiles.as_slice()) else { return };
    for run in before {
        if let [only] = run.profiles.as_mut_slice()
            && only.unit.name == wanted.unit.name
            && only.quality.frequency_hz.is_none()
            && only.unit.is_time()
        {
            only.name.clone_from(&wanted.name);
        }
    }
}
