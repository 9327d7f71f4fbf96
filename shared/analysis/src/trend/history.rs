//! The values of many runs, without their stacks.

use hashbrown::HashMap;
use perfolio_bundle::{Unit, WALL_SHARE};

use super::points::{self, RunSet};
use crate::diff::behaviour::{Behaviour, Clock};
use crate::diff::machine::lost_millionths;
use crate::diff::observation::{Observation, Values};
use crate::diff::{Measured, Topic, names, stats};
use crate::session::run_name;
use crate::sorting::OrderByKey;
use crate::{Selection, Session};

/// Only so many of a table's heaviest rows are kept of each run, which bounds the memory.
const ROWS_PER_TABLE: usize = 200;

/// A run lacks the label that the runs are grouped by.
#[derive(Debug, thiserror::Error)]
#[error("the run `{run}` has no label `{key}`; `--label {key}=VALUE` gives one")]
pub struct MissingLabel {
    run: String,
    key: String,
}

/// One version of the program.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// Its label's value, or the name of its run or its file.
    pub name: String,
    /// The positions of its runs among all that were added.
    pub runs: Vec<usize>,
    /// The part of its wall time that each run lost to other programs.
    pub(super) lost_millionths: Vec<u64>,
}

/// The series of one topic.
#[derive(Clone, Debug)]
pub struct SeriesTable {
    /// What it is about. A profile's position in it means nothing here.
    pub topic: Topic,
    /// The name of the profile that it is about.
    pub profile: Option<String>,
    /// Its heading.
    pub title: String,
    /// The observations that have this table.
    observations: Vec<u32>,
    /// The largest value that was left out for being light.
    pub(super) cutoff: u64,
}

/// One row in every observation that has it.
#[derive(Clone, Debug)]
pub struct Series {
    /// The position of its table.
    pub table: usize,
    /// What to call it.
    pub name: String,
    pub(super) behaviour: Behaviour,
    /// Whether it is the wall time or the CPU time of the run.
    pub(super) is_run_time: bool,
    /// The largest share of its table's whole that it ever had; 1 where there is no whole.
    pub(super) share: f64,
    /// Pairs of an observation and its value.
    values: Vec<(u32, u64)>,
}

impl Series {
    /// The unit of its values.
    pub fn unit(&self) -> &Unit {
        &self.behaviour.unit
    }

    /// Whether it is a count that needs no repeats.
    pub fn is_exact(&self) -> bool {
        self.behaviour.is_exact
    }
}

/// Takes in bundles one at a time, oldest first, and keeps only the values of their rows.
#[derive(Debug, Default)]
pub struct History {
    /// The key of the label that runs are grouped by.
    by: Option<String>,
    /// Oldest first.
    pub points: Vec<Point>,
    /// In the order in which they first came.
    pub tables: Vec<SeriesTable>,
    /// Likewise.
    pub series: Vec<Series>,
    /// The position of each series, by its table, unit and name.
    positions: HashMap<String, usize>,
    /// For each observation, its point.
    point_of: Vec<usize>,
    /// How many runs were added.
    pub runs: usize,
}

impl History {
    /// With `by`, runs with the same value of that label are one point.
    pub fn new(by: Option<String>) -> Self {
        Self { by, ..Self::default() }
    }

    /// Adds a bundle's runs. `file` is its name, or `None` if it holds the whole history.
    pub fn add(
        &mut self,
        session: &Session,
        file: Option<&str>,
        selection: &Selection,
    ) -> Result<(), MissingLabel> {
        let runs = session.bundle().runs();
        let sets = points::sets(runs, file.is_none());
        for set in &sets {
            let first = &runs[set.runs.start];
            let name = match (&self.by, file) {
                (Some(key), _) => match first.info.label_value(key) {
                    Some(value) => value.into(),
                    None => return Err(MissingLabel { run: run_name(first), key: key.clone() }),
                },
                (None, _) if !first.info.labels.is_empty() => run_name(first),
                (None, Some(file)) if sets.len() == 1 => file.into(),
                (None, _) => session.run_labels()[set.runs.start].clone(),
            };
            self.add_set(session, set, name, selection);
        }
        self.runs += runs.len();
        Ok(())
    }

    fn add_set(&mut self, session: &Session, set: &RunSet, name: String, selection: &Selection) {
        let known =
            self.by.as_ref().and_then(|_| self.points.iter().position(|it| it.name == name));
        let point = known.unwrap_or_else(|| {
            self.points.push(Point { name, runs: Vec::new(), lost_millionths: Vec::new() });
            self.points.len() - 1
        });
        let mut observation = Observation::default();
        for run in set.runs.clone() {
            self.points[point].runs.push(self.runs + run);
            self.points[point]
                .lost_millionths
                .extend(lost_millionths(&session.bundle().runs()[run]));
            observation.add_run(session, run, selection);
            if !set.are_parts || run + 1 == set.runs.end {
                for (topic, values) in std::mem::take(&mut observation).0 {
                    self.add_table(session, topic, &values);
                }
                self.point_of.push(point);
            }
        }
    }

    fn add_table(&mut self, session: &Session, topic: Topic, values: &Values) {
        let profile = topic.profile().map(|at| session.profiles()[at].name.clone());
        // These would only repeat the steps of other tables.
        if matches!(topic, Topic::Subjects | Topic::Templates | Topic::FunctionTotals(_))
            || profile.as_deref() == Some(WALL_SHARE)
        {
            return;
        }
        let (title, observation) = (topic.title(session), self.point_of.len() as u32);
        let table =
            self.tables.iter().position(|table| table.title == title).unwrap_or_else(|| {
                self.tables.push(SeriesTable {
                    topic,
                    profile,
                    title,
                    observations: Vec::new(),
                    cutoff: 0,
                });
                self.tables.len() - 1
            });
        self.tables[table].observations.push(observation);

        let mut rows: Vec<_> = values.rows.iter().collect();
        rows.retain(|(_, (_, behaviour))| behaviour.clock != Clock::Scheduler);
        if rows.len() > ROWS_PER_TABLE {
            rows.order_by_key(|(_, (value, _))| u64::MAX - value);
            self.tables[table].cutoff = self.tables[table].cutoff.max(rows[ROWS_PER_TABLE].1.0);
            rows.truncate(ROWS_PER_TABLE);
        }
        for (key, (value, behaviour)) in rows {
            let name = names::stable(&key.name(session)).into_owned();
            if matches!(key, Measured::ProfileTotal(_)) && name == WALL_SHARE {
                continue;
            }
            let series = self.series_for(table, name, behaviour);
            series.is_run_time = matches!(key, Measured::WallTime | Measured::CpuTime);
            let share = values.whole.map_or(1.0, |whole| crate::units::share(*value, whole));
            series.share = series.share.max(share);
            match series.values.last_mut() {
                // Two names may differ only in what `stable` took off.
                Some((last, sum)) if *last == observation => *sum = sum.saturating_add(*value),
                _ => series.values.push((observation, *value)),
            }
        }
    }

    fn series_for(&mut self, table: usize, name: String, behaviour: &Behaviour) -> &mut Series {
        let Unit { name: unit, decimals } = &behaviour.unit;
        let key = format!("{table} {decimals} {unit}\0{name}");
        let at = *self.positions.entry(key).or_insert(self.series.len());
        if at == self.series.len() {
            let (behaviour, values) = (behaviour.clone(), Vec::new());
            self.series.push(Series {
                table,
                name,
                behaviour,
                is_run_time: false,
                share: 0.0,
                values,
            });
        }
        &mut self.series[at]
    }

    /// For each point, a series' value in each repeat that measured it.
    pub(super) fn repeats(&self, series: &Series) -> Vec<Vec<u64>> {
        let (table, mut by_point) =
            (&self.tables[series.table], vec![Vec::new(); self.points.len()]);
        let mut values = series.values.iter().peekable();
        for observation in &table.observations {
            let value = values.next_if(|(at, _)| at == observation).map(|(_, value)| *value);
            let value = value.or(table.topic.absent_is_zero().then_some(0));
            by_point[self.point_of[*observation as usize]].extend(value);
        }
        by_point
    }

    /// A series' value at each point; `None` where it was not measured, or was too light to keep.
    pub fn values(&self, series: &Series) -> Vec<Option<f64>> {
        let is_complete = self.tables[series.table].cutoff == 0;
        let centre =
            |values: &Vec<u64>| stats::centre(values).filter(|it| *it > 0.0 || is_complete);
        self.repeats(series).iter().map(centre).collect()
    }
}
