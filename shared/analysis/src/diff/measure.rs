//! Everything comparable in a run, as named values in tables.

use std::collections::BTreeMap;

use perfolio_bundle::{Phase, ProfileKind, Run, Unit};

use super::Topic;
use crate::counters::perf_name;
use crate::{Selection, Session, units};

/// How a row's values behave.
#[derive(Clone, Debug)]
pub(super) struct Nature {
    pub(super) unit: Unit,
    /// Whether it is a count that needs no repeats.
    pub(super) exact: bool,
    /// The least step that it can take, such as one sample's weight.
    pub(super) step: u64,
    /// Whether more of it is the program's doing, rather than the machine's.
    pub(super) is_cost: bool,
}

impl Nature {
    fn noisy(unit: Unit) -> Self {
        Self { unit, exact: false, step: 1, is_cost: true }
    }

    fn exact() -> Self {
        Self { exact: true, ..Self::noisy(Unit::count()) }
    }
}

#[derive(Default)]
pub(super) struct Values {
    /// What the rows are shares of, where that means something.
    pub(super) whole: Option<u64>,
    pub(super) rows: BTreeMap<String, (u64, Nature)>,
}

/// One measurement of a program: one repeat, or all runs of a bundle that has no repeats.
#[derive(Default)]
pub(super) struct Observation(pub(super) BTreeMap<Topic, Values>);

/// Runs of one command are repeats; the files of one build are parts of a whole.
pub(super) fn are_repeats(runs: &[Run]) -> bool {
    let is_repeat = |run: &Run| {
        run.info.command == runs[0].info.command
            && (run.info.repeat.is_some() || !run.info.command.is_empty())
    };
    runs.len() > 1 && runs.iter().all(is_repeat)
}

pub(super) fn observe(
    session: &Session,
    runs: std::ops::Range<usize>,
    selection: &Selection,
) -> Vec<Observation> {
    let repeats = are_repeats(&session.bundle().runs()[runs.clone()]);
    let mut observations = Vec::new();
    for run in runs {
        if repeats || observations.is_empty() {
            observations.push(Observation::default());
        }
        let selection =
            Selection { run: Some(session.run_labels()[run].clone()), ..selection.clone() };
        if let Some(observation) = observations.last_mut() {
            observation.add_profiles(session, run, &selection);
            observation.add_instruments(session, &selection);
            observation.add_counters(session, run, &selection);
        }
    }
    observations
}

impl Observation {
    fn add(&mut self, topic: Topic, name: String, value: u64, nature: &Nature) {
        let (sum, _) = self
            .0
            .entry(topic)
            .or_default()
            .rows
            .entry(name)
            .or_insert_with(|| (0, nature.clone()));
        *sum = sum.saturating_add(value);
    }

    fn add_whole(&mut self, topic: Topic, value: u64) {
        let whole = self.0.entry(topic).or_default().whole.get_or_insert(0);
        *whole = whole.saturating_add(value);
    }

    fn add_profiles(&mut self, session: &Session, run: usize, selection: &Selection) {
        for (profile, info) in session.profiles().iter().enumerate() {
            // The pass table says all that the profile derived from it would.
            let Some((_, part)) = session.parts(profile).find(|(owner, _)| *owner == run) else {
                continue;
            };
            let least =
                part.samples.iter().map(|sample| sample.weight).filter(|weight| *weight > 0).min();
            let nature = Nature {
                unit: info.unit.clone(),
                exact: info.kind == ProfileKind::Exact,
                step: least.filter(|_| info.kind == ProfileKind::Sampled).unwrap_or(1),
                is_cost: info.kind != ProfileKind::Waiting,
            };
            let tree = session.call_tree(profile, selection, &[]);
            if profile == 0 && session.has_several_programs() {
                for part in session.processes(profile, selection) {
                    self.add_whole(Topic::Processes, part.weight);
                    self.add(Topic::Processes, part.name, part.weight, &nature);
                }
            }
            self.add(Topic::Totals, info.name.clone(), tree.total().all, &nature);
            self.add_whole(Topic::Functions(profile), tree.total().all);
            self.add_whole(Topic::FunctionTotals(profile), tree.total().all);
            for row in tree.functions(session) {
                if row.own > 0 {
                    self.add(Topic::Functions(profile), row.name.clone(), row.own, &nature);
                }
                self.add(Topic::FunctionTotals(profile), row.name, row.total, &nature);
            }
        }
    }

    fn add_instruments(&mut self, session: &Session, selection: &Selection) {
        let (passes, ops, exact) =
            (session.passes(selection), session.ops(selection), Nature::exact());
        if let Some(longest) = passes.flat.first() {
            self.add_whole(Topic::Passes, passes.total_ns.unwrap_or(longest.total_ns));
        }
        passes.flat.into_iter().for_each(|row| {
            self.add(Topic::Passes, row.name, row.total_ns, &Nature::noisy(Unit::nanoseconds()))
        });
        if !ops.ops.is_empty() {
            self.add(Topic::Totals, "ops".into(), ops.total, &exact);
            self.add_whole(Topic::Ops, ops.total);
        }
        ops.ops.into_iter().for_each(|row| self.add(Topic::Ops, row.name, row.count, &exact));
        for row in ops.procedures {
            self.add_whole(Topic::Procedures, row.total);
            self.add(Topic::Procedures, row.name, row.total, &exact);
        }
        for site in session.callsites(selection).rows {
            let name = units::callsite(&site.caller, site.id);
            self.add(Topic::Callsites, format!("{name}: calls"), site.calls, &exact);
            for (argument, evaluations) in site.total_evals.into_iter().enumerate() {
                self.add(
                    Topic::Callsites,
                    format!("{name}: evaluations of argument {argument}"),
                    evaluations,
                    &exact,
                );
            }
        }
        for metric in session.metrics(selection) {
            // Whether more of it is worse is the program's own knowledge.
            self.add(
                Topic::Instruments,
                metric.name,
                metric.total,
                &Nature { is_cost: false, ..Nature::noisy(metric.unit) },
            );
        }
    }

    fn add_counters(&mut self, session: &Session, run: usize, selection: &Selection) {
        let time = Nature::noisy(Unit::nanoseconds());
        if let Some(duration) = session.bundle().runs()[run].info.duration_ns {
            self.add(Topic::Totals, "wall time".into(), duration, &time);
        }
        let table = session.counters(selection);
        let marked = table.phases.iter().filter(|phase| phase.name != Phase::WHOLE_RUN);
        for phase in marked.clone() {
            phase.duration_ns.into_iter().for_each(|duration| {
                self.add(Topic::Totals, format!("wall time in {}", phase.name), duration, &time)
            });
        }
        for (phase, suffix) in marked
            .map(|phase| (phase, format!(" in {}", phase.name)))
            .chain([(&table.whole, String::new())])
        {
            for counter in &phase.counters {
                let is_cost = suffix.is_empty()
                    && !["context-switches", "cpu-migrations"]
                        .contains(&perf_name(&counter.event).as_str());
                let nature = Nature { is_cost, ..Nature::noisy(counter.unit.clone()) };
                counter.total.into_iter().for_each(|total| {
                    self.add(Topic::Counters, format!("{}{suffix}", counter.event), total, &nature)
                });
            }
        }
    }
}

/// One row's value in each observation that measured it.
pub(super) fn series(observations: &[Observation], topic: &Topic, name: &str) -> Vec<u64> {
    let tables = observations.iter().filter_map(|observation| observation.0.get(topic));
    tables
        .filter_map(|table| {
            table.rows.get(name).map(|(value, _)| *value).or(topic.absent_is_zero().then_some(0))
        })
        .collect()
}

/// Every row of any of the observations.
pub(super) fn all_rows<'a>(
    observations: impl Iterator<Item = &'a Observation>,
) -> BTreeMap<&'a Topic, BTreeMap<&'a str, &'a Nature>> {
    let mut all: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for (topic, values) in observations.flat_map(|observation| &observation.0) {
        all.entry(topic)
            .or_default()
            .extend(values.rows.iter().map(|(name, (_, nature))| (name.as_str(), nature)));
    }
    all
}
