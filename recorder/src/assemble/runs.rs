//! The finished runs of a recording, kept within one budget however often the command is repeated.

use perfolio_bundle::Run;

use super::budget::Budget;
use super::coarsen::{Coarseness, Setting};

#[derive(Default)]
pub(crate) struct Runs {
    pub(crate) list: Vec<Run>,
    /// For each run.
    coarseness: Vec<Coarseness>,
    /// How many samples the last coarsening left.
    left: usize,
}

impl Runs {
    /// What is left of the budget for the next run.
    pub(crate) fn budget_for_next(&self, budget: Budget) -> Budget {
        let listed: usize = self.list.iter().map(|run| run.threads.len()).sum();
        Budget { threads: budget.threads.saturating_sub(listed), ..budget }
    }

    /// Adds a run. Past the budget, all runs are coarsened alike, so that they can be compared.
    pub(crate) fn push(&mut self, run: Run, coarseness: Coarseness, budget: Budget) {
        self.list.push(run);
        self.coarseness.push(coarseness);
        let count = self.sample_count();
        if self.list.len() == 1 || count <= budget.samples.max(self.left / 2 * 3) {
            return;
        }
        for (run, coarseness) in self.list.iter_mut().zip(&mut self.coarseness) {
            let duration_ns = run.info.duration_ns.unwrap_or(0);
            let old_note = coarseness.note(duration_ns);
            let later_phases = run.counters.phases.iter().skip(1);
            let marks_ns: Vec<u64> = later_phases.filter_map(|phase| phase.start_ns).collect();
            let mut setting = Setting { marks_ns: &marks_ns, threads: &mut run.threads };
            // The profiles of the instruments have no times, and are exact counts.
            for profile in &mut run.profiles {
                if profile.samples.iter().any(|sample| sample.time_ns.is_some()) {
                    let target = profile.samples.len() * (budget.samples / 2) / count;
                    coarseness.coarsen(profile, target, &mut setting);
                }
            }
            run.notes.retain(|note| Some(&note.text) != old_note.as_ref());
            if let Some(note) = coarseness.note(duration_ns) {
                run.warn(note);
            }
        }
        self.left = self.sample_count();
    }

    /// Drops all but the first `count` runs.
    pub(crate) fn truncate(&mut self, count: usize) {
        self.list.truncate(count);
        self.coarseness.truncate(count);
    }

    fn sample_count(&self) -> usize {
        self.list.iter().flat_map(|run| &run.profiles).map(|profile| profile.samples.len()).sum()
    }
}
