//! The chart of one row over a history of runs.

use std::fmt::Write;
use std::ops::Range;

use perfolio_analysis::trend::{History, Series, Step, Trend};
use perfolio_analysis::view::short_name;
use perfolio_analysis::{Selection, Session, units};
use perfolio_viewer_protocol::{GetTrend, TrendPage, TrendStep};

use crate::context::Answer;
use crate::document::Document;
use crate::run_list;

/// The most steps that are listed or marked, and the most rows that can be chosen from.
const MOST_STEPS: usize = 100;
const MOST_ROWS: usize = 1000;
/// The comparison of a step takes at most this many points on each side.
const POINTS_COMPARED: usize = 20;

impl Answer for GetTrend {
    fn answer(self, document: &Document) -> TrendPage {
        let session = document.session(&self.scope);
        // Only a label that every run has can group them.
        let runs = session.bundle().runs();
        let keys = runs.iter().take(1).flat_map(|run| &run.info.labels).map(|label| &label.key);
        let keys: Vec<&String> =
            keys.filter(|key| runs.iter().all(|run| run.info.label_value(key).is_some())).collect();
        let by = if keys.contains(&&self.by) { self.by } else { String::new() };
        let key = (Selection { run: None, ..self.scope.selection }, by.clone());
        let found = document.caches.histories.get(&key, || {
            let mut history = History::new(Some(by.clone()).filter(|by| !by.is_empty()));
            history.add(session, None, &key.0).map_err(|error| error.to_string())?;
            let trend = history.trend();
            Ok((history, trend))
        });
        let (history, trend) = match &*found {
            Ok(found) => found,
            Err(cause) => return TrendPage { summary: cause.clone(), ..TrendPage::default() },
        };
        let chart = Chart { session, history, trend };
        let mut page = chart.page(&self.table, &self.row).unwrap_or_default();
        let groupings = keys.into_iter().map(|key| (key.clone(), format!("By {key}")));
        let groupings = [(String::new(), "In the order given".into())].into_iter().chain(groupings);
        page.choices.insert(0, (by, groupings.collect()));
        TrendPage { summary: trend.summary.clone(), warnings: trend.warnings.clone(), ..page }
    }
}

struct Chart<'a> {
    session: &'a Session,
    history: &'a History,
    trend: &'a Trend,
}

impl Chart<'_> {
    fn page(&self, table: &str, row: &str) -> Option<TrendPage> {
        let Self { history, trend, .. } = *self;
        // Without a choice, the chart shows what the latest step leads with.
        let latest = trend.changes.last().map(|change| change.step.series);
        let table = (history.tables.iter().position(|known| known.title == table))
            .unwrap_or(latest.map_or(0, |series| history.series[series].table));
        let rows = || history.series.iter().enumerate().filter(|(_, series)| series.table == table);
        let steps_of = |series: usize| trend.steps.iter().filter(move |step| step.series == series);
        let (at, series) = (rows().find(|(_, series)| series.name == row))
            .or_else(|| rows().find(|(at, _)| Some(*at) == latest))
            .or_else(|| rows().find(|(at, _)| steps_of(*at).next().is_some()))
            .or_else(|| rows().next())?;

        let steps: Vec<&Step> = steps_of(at).collect();
        let (paths, [top, bottom]) = self.paths(series, &steps);
        let (first, last) = (history.points.first()?, history.points.last()?);
        let tables = history.tables.iter().map(|table| (table.title.clone(), table.title.clone()));
        let options =
            rows().enumerate().filter(|(nth, (other, _))| *nth < MOST_ROWS || *other == at);
        let options =
            options.map(|(_, (_, series))| (series.name.clone(), short_name(&series.name)));
        let mark =
            |step: &&Step| self.step(step, step.relative().map_or("new".into(), units::change));
        let changes = trend.changes.iter().rev().take(MOST_STEPS);
        Some(TrendPage {
            choices: vec![
                (history.tables[table].title.clone(), tables.collect()),
                (series.name.clone(), options.collect()),
            ],
            paths,
            axes: [top, bottom, first.name.clone(), last.name.clone()],
            marks: steps.iter().rev().take(MOST_STEPS).map(mark).collect(),
            steps: changes.map(|change| self.step(&change.step, change.text.clone())).collect(),
            ..TrendPage::default()
        })
    }

    /// The middle of a point's column. The columns fill the box.
    fn x(&self, point: f64) -> f64 {
        (point + 0.5) / self.history.points.len() as f64 * 100.0
    }

    /// The paths, and the values at the top and the bottom of their box.
    fn paths(&self, series: &Series, steps: &[&Step]) -> ([String; 3], [String; 2]) {
        let values = self.history.values(series);
        let measured = || values.iter().flatten().copied();
        let most = measured().fold(0.0, f64::max);
        let least = measured().fold(most, f64::min);
        let room = ((most - least) / 8.0).max(most / 100.0).max(1.0);
        let (top, bottom) = ((most + room).ceil(), (least - room).max(0.0).floor());
        let y = |value: f64| (top - value) / (top - bottom) * 100.0;
        let [mut line, mut dots, mut levels] = <[String; 3]>::default();
        for (point, value) in values.iter().enumerate() {
            let Some(value) = value else { continue };
            let place = format!("{:.2} {:.2}", self.x(point as f64), y(*value));
            let continues = point > 0 && values[point - 1].is_some();
            let _ = write!(line, "{}{place}", if continues { 'L' } else { 'M' });
            let _ = write!(dots, "M{place}h0");
        }
        let mut level = |points: &Range<usize>, value: f64| {
            let [left, right] = [points.start, points.end].map(|point| self.x(point as f64 - 0.5));
            let _ = write!(levels, "M{left:.2} {:.2}H{right:.2}", y(value));
        };
        steps.iter().take(1).for_each(|step| level(&step.earlier, step.before));
        steps.iter().for_each(|step| level(&step.later, step.after));
        ([line, dots, levels], [top, bottom].map(|value| units::measure(value, series.unit())))
    }

    fn step(&self, step: &Step, text: String) -> TrendStep {
        let (earlier, later) = (&step.earlier, &step.later);
        let runs_of = |count: usize| {
            let before = earlier.end.saturating_sub(count).max(earlier.start)..earlier.end;
            [before, later.start..later.end.min(later.start + count)].map(|points| {
                self.history.points[points]
                    .iter()
                    .flat_map(|it| &it.runs)
                    .copied()
                    .collect::<Vec<_>>()
            })
        };
        // Only runs of one command count as repeats. Others would be added up.
        let command = |run: &usize| &self.session.bundle().runs()[*run].info.command;
        let is_one_command = |runs: &Vec<usize>| {
            runs.iter().all(|run| !command(run).is_empty() && command(run) == command(&runs[0]))
        };
        let levels = runs_of(POINTS_COMPARED);
        let takes_levels =
            !self.history.series[step.series].is_exact() && levels.iter().all(is_one_command);
        let [before, after] = if takes_levels { levels } else { runs_of(1) };
        TrendStep {
            text,
            place: self.history.points[later.start].name.clone(),
            x: self.x(later.start as f64 - 0.5) as f32,
            is_growth: step.after > step.before,
            runs: run_list::text([&before, &after]),
        }
    }
}
