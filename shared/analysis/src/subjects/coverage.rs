//! What a selected subject lacks when the timeline has not kept all its calls.

use hashbrown::HashMap;
use perfolio_bundle::{Run, StackId, Tables, ThreadId};

use super::calls::{SubjectFilter, hold};
use super::name::Instantiations;
use crate::selection::RunFilter;
use crate::session::Origin;
use crate::sorting::OrderByKey;
use crate::{Selection, Session, TimeRange, units};

/// Less than this share of a subject is not worth a word.
const NOTED_SHARE: f64 = 0.02;

impl Session {
    /// Says so if the selected subject's spans lack a part of its time. Its places and the profile
    /// of passes then lack that part too.
    pub fn subject_calls_warning(&self, selection: &Selection) -> Option<String> {
        let subject = SubjectFilter::new(self, selection)?;
        let (missing_ns, total_ns) = self.time_without_spans(&subject, selection);
        let missing = units::share(missing_ns, total_ns);
        (missing >= NOTED_SHARE).then(|| {
            format!(
                "The timeline did not keep this subject's short calls, so its list of calls and its \
                 profile of passes lack {} of its time.",
                units::percent(missing)
            )
        })
    }

    /// Says so if a profile may lack samples of the selected subject.
    pub fn subject_warning(&self, profile: usize, selection: &Selection) -> Option<String> {
        if let Origin::Passes = self.origins.get(profile)? {
            return self.subject_calls_warning(selection);
        }
        let subject = SubjectFilter::new(self, selection)?;
        let (mut missing_ns, total_ns) = self.time_without_spans(&subject, selection);
        // A recording may have dropped only spans in which no sample fell.
        match self.weight_without_spans(&subject, profile, selection) {
            0 => return None,
            weight if self.profiles()[profile].unit.is_time() => {
                missing_ns = missing_ns.min(weight)
            }
            _ => {}
        }
        let missing = units::share(missing_ns, total_ns);
        (missing >= NOTED_SHARE).then(|| {
            format!(
                "The timeline did not keep this subject's short calls, so profile {} may lack the \
                 samples of up to {} of its time.",
                self.profiles()[profile].name,
                units::percent(missing)
            )
        })
    }

    /// The subject's time that has no spans, and all its time.
    fn time_without_spans(&self, subject: &SubjectFilter, selection: &Selection) -> (u64, u64) {
        let (mut total_ns, mut missing_ns) = (0, 0);
        for (_, run) in self.runs(selection).filter(|(_, run)| !run.info.abridged) {
            let filter = RunFilter::new(run, selection);
            let in_run_ns = stored_total_ns(self.tables(), subject, run, &filter);
            total_ns += in_run_ns;
            if run.spans.dropped > 0 {
                let calls = subject.calls(run);
                let threads = (0..run.threads.len() as u32).map(ThreadId);
                let threads = threads.filter(|thread| filter.has_thread(Some(*thread)));
                missing_ns +=
                    in_run_ns.saturating_sub(threads.map(|of| calls.duration_ns(of)).sum());
            }
        }
        (missing_ns, total_ns)
    }

    /// The weight of the samples that lie in a pass path on which the subject was worked on, but in
    /// no span of that path. Nothing tells what their subject was.
    fn weight_without_spans(
        &self,
        subject: &SubjectFilter,
        profile: usize,
        selection: &Selection,
    ) -> u64 {
        let tables = self.tables();
        // Per stack, the innermost of those paths that it lies in.
        let mut nearest: Vec<Option<StackId>> = vec![None; tables.stack_count()];
        for row in self.runs(selection).flat_map(|(_, run)| &run.passes) {
            if row.subjects.iter().any(|times| subject.has(row.path, times.subject)) {
                nearest[row.path.index()] = Some(row.path);
            }
        }
        for (stack, parent, _) in tables.stacks() {
            nearest[stack.index()] = nearest[stack.index()].or(nearest[parent.index()]);
        }
        let mut calls: HashMap<_, Vec<TimeRange>> = HashMap::new();
        for (index, run) in self.runs(selection) {
            for span in
                run.spans.iter().filter(|span| nearest[span.path.index()] == Some(span.path))
            {
                let during = TimeRange::lasting(span.start_ns, span.duration_ns);
                calls.entry((index, Some(span.thread), span.path)).or_default().push(during);
            }
        }
        calls.values_mut().for_each(|times| times.order_by(Ord::cmp));
        let mut weight = 0;
        self.samples(
            profile,
            &Selection { subject: None, ..selection.clone() },
            &mut |run, sample| {
                let Some(path) = sample.pass.and_then(|pass| nearest[pass.index()]) else { return };
                let known = calls.get(&(run, sample.thread, path)).zip(sample.time_ns);
                if !known
                    .is_some_and(|(times, time_ns)| hold(times, TimeRange::lasting(time_ns, 1)))
                {
                    weight += sample.weight;
                }
            },
        );
        weight
    }
}

/// The subject's time in the pass that has most of it, since passes may lie inside each other.
fn stored_total_ns(tables: &Tables, subject: &SubjectFilter, run: &Run, filter: &RunFilter) -> u64 {
    let listed = Instantiations::of_name(subject.name());
    let mut by_pass = HashMap::new();
    for row in run.passes.iter().filter(|row| filter.has_thread(row.thread)) {
        for times in row.subjects.iter().filter(|times| subject.has(row.path, times.subject)) {
            let pass = tables.split(row.path).map(|(_, frame)| frame);
            *by_pass.entry(pass).or_insert(0) += listed.total_ns(times);
        }
    }
    by_pass.into_values().max().unwrap_or(0)
}
