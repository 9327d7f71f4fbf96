//! A history's steps in sentences.

use super::history::History;
use super::step::{Change, Step};
use crate::diff::Topic;
use crate::diff::summary::{how_much, percent};
use crate::units;
use crate::view::short_name;

/// What changed at one point, from its steps: `CPU time +10%, most of it in regalloc`.
pub(super) fn change(history: &History, steps: &[Step]) -> Change {
    let series = |step: &Step| &history.series[step.series];
    let topic = |step: &Step| &history.tables[series(step).table].topic;
    let amount = |step: &Step| step.after - step.before;
    let totals = || steps.iter().filter(|step| *topic(step) == Topic::Totals);
    let lead = (totals().find(|step| series(step).behaviour.is_exact))
        .or_else(|| totals().find(|step| series(step).name == "CPU time"))
        .unwrap_or(&steps[0]);
    let text = match lead.relative() {
        Some(change) => format!("{} {}", short_name(&series(lead).name), percent(change)),
        None => format!("{} is new", short_name(&series(lead).name)),
    };
    if *topic(lead) != Topic::Totals {
        return Change { step: lead.clone(), text };
    }
    let part = |step: &Step| amount(step) / amount(lead);
    let is_cause = |step: &&Step| {
        let is_counted_alike = series(step).unit() == series(lead).unit()
            || series(step).behaviour.is_exact && series(lead).behaviour.is_exact;
        is_counted_alike && part(step) > 0.0
    };
    let of_topic = |is_wanted: fn(&Topic) -> bool| {
        steps.iter().filter(is_cause).filter(move |step| is_wanted(topic(step)))
    };
    // A pass inside another is the shorter of the two.
    let passes = of_topic(|topic| *topic == Topic::Passes).filter(|step| part(step) >= 0.5);
    let cause = (passes.min_by(|a, b| a.after.total_cmp(&b.after)))
        .or_else(|| of_topic(|topic| *topic == Topic::Procedures).next())
        .or_else(|| of_topic(|topic| matches!(topic, Topic::Functions(_) | Topic::Ops)).next());
    let text = match cause {
        Some(step) => {
            format!("{text}, {} in {}", how_much(part(step)), short_name(&series(step).name))
        }
        None => text,
    };
    Change { step: lead.clone(), text }
}

pub(super) fn summary(history: &History, changes: &[Change], is_too_short: bool) -> String {
    let runs = units::counted(history.runs as u64, "run");
    let Some(Change { step, text: latest }) = changes.last() else {
        return match is_too_short || history.points.len() < 2 {
            true => format!("No step can be told from noise in only {runs}."),
            false => format!("No step in {runs}."),
        };
    };
    let place = &history.points[step.later.start].name;
    match changes.len() {
        1 => format!("One step in {runs}, at {place}: {latest}."),
        count => format!("{count} steps in {runs}. The latest is at {place}: {latest}."),
    }
}
