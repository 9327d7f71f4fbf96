//! Every comparable value of some groups of runs, lined up by what it is.

use std::collections::BTreeMap;
use std::ops::Range;

use perfolio_bundle::{Run, Unit};

use super::behaviour::Behaviour;
use super::key::Measured;
use super::observation::{Observation, Values};
use super::topic::Topic;
use crate::folded::run_count;
use crate::sorting::OrderByKey;
use crate::{Numbering, Selection, Session};

/// The values of one topic in some groups of runs.
#[derive(Clone, Debug)]
pub struct MeasuredTable {
    /// What it is about.
    pub topic: Topic,
    /// Its heading.
    pub title: String,
    /// For each group, what the rows are shares of in each repeat that has such a whole.
    pub wholes: Vec<Vec<u64>>,
    /// What any of the groups measured, by name.
    pub rows: Vec<MeasuredRow>,
}

/// One value in some groups of runs.
#[derive(Clone, Debug)]
pub struct MeasuredRow {
    /// What was measured.
    pub key: Measured,
    /// What to call it, which no other row of its table is called.
    pub name: String,
    /// For each group, its stored value in each repeat that measured it.
    pub values: Vec<Vec<u64>>,
    pub(super) behaviour: Behaviour,
}

impl MeasuredRow {
    /// The unit of its values.
    pub fn unit(&self) -> &Unit {
        &self.behaviour.unit
    }

    /// A count is exact only if it really is the same in each repeat.
    pub(super) fn is_exact(&self) -> bool {
        self.behaviour.is_exact
            && self.values.iter().all(|values| values.windows(2).all(|pair| pair[0] == pair[1]))
    }
}

/// Runs of one command are repeats; the files of one build are parts of a whole.
pub(crate) fn are_repeats(runs: &[Run]) -> bool {
    let is_repeat = |run: &Run| {
        let has_command = run.info.repeat.is_some() || !run.info.command.is_empty();
        let was_repeat = match &run.folding {
            Some(folding) if folding.runs > 1 => folding.are_repeats,
            Some(folding) => folding.are_repeats || has_command,
            None => has_command,
        };
        was_repeat && run.info.command == runs[0].info.command
    };
    run_count(runs) > 1 && runs.iter().all(is_repeat)
}

/// One table for each topic that any group has. A group is given by the positions of its runs.
pub(super) fn measure(
    session: &Session,
    groups: &[Range<usize>],
    selection: &Selection,
) -> Vec<MeasuredTable> {
    let observed: Vec<_> =
        groups.iter().map(|runs| observe(session, runs.clone(), selection)).collect();
    let mut topics: BTreeMap<&Topic, BTreeMap<&Measured, &Behaviour>> = BTreeMap::new();
    for (topic, values) in observed.iter().flatten().flat_map(|observation| &observation.0) {
        let rows = values.rows.iter().map(|(key, (_, behaviour))| (key, behaviour));
        topics.entry(topic).or_default().extend(rows);
    }
    let mut tables = Vec::new();
    for (topic, keys) in topics {
        let mut numbering = Numbering::default();
        let mut rows = Vec::with_capacity(keys.len());
        for (key, behaviour) in keys {
            let mut all =
                observed.iter().flatten().filter_map(|observation| observation.0.get(topic));
            if key.is_other() && session.bundle().runs().iter().any(|run| run.info.abridged)
                || all.any(|values| values.is_folded && !values.rows.contains_key(key))
            {
                continue;
            }
            let absent = topic.absent_is_zero().then_some(0);
            let value = |values: &Values| values.rows.get(key).map(|(value, _)| *value).or(absent);
            rows.push(MeasuredRow {
                key: key.clone(),
                name: numbering.unique(&key.name(session)),
                values: in_each_repeat(&observed, topic, value),
                behaviour: behaviour.clone(),
            });
        }
        rows.order_by(|a, b| a.name.cmp(&b.name));
        let wholes = in_each_repeat(&observed, topic, |values| values.whole);
        tables.push(MeasuredTable {
            topic: topic.clone(),
            title: topic.title(session),
            wholes,
            rows,
        });
    }
    tables
}

fn observe(session: &Session, positions: Range<usize>, selection: &Selection) -> Vec<Observation> {
    let runs = &session.bundle().runs()[positions.clone()];
    // Of repeats that a link has added up, only the mean is known.
    let added_up = (are_repeats(runs) && run_count(runs) > runs.len()).then(|| run_count(runs));
    let runs_each = if are_repeats(runs) && added_up.is_none() { 1 } else { runs.len().max(1) };
    let mut observations = Vec::new();
    for first in positions.step_by(runs_each) {
        let mut observation = Observation::default();
        for run in first..first + runs_each {
            observation.add_run(session, run, selection);
        }
        if let Some(count) = added_up {
            observation.take_mean(count as u64);
        }
        observations.push(observation);
    }
    observations
}

/// For each group, one value from each observation that has it.
fn in_each_repeat(
    groups: &[Vec<Observation>],
    topic: &Topic,
    value: impl Fn(&Values) -> Option<u64>,
) -> Vec<Vec<u64>> {
    let of_group = |group: &Vec<Observation>| {
        group.iter().filter_map(|observation| value(observation.0.get(topic)?)).collect()
    };
    groups.iter().map(of_group).collect()
}
