//! Findings in the program's own terms: passes, ops and callsites.

use perfolio_bundle::GUEST_TIME;

use super::finding::{BARS, Bar, Evidence, Finding};
use crate::ops::by_time;
use crate::sorting::OrderByKey;
use crate::units::{self, counted, percent, share};
use crate::view::short_name;
use crate::{DEFAULT_LAZY_THRESHOLD, OTHER, OpRow, PassRow, Selection, Session};

/// The pass in which rustc writes its self-profile. A usual build has none.
const PROFILERS_OWN: &str = "self_profile_alloc_query_strings";
/// The start of the name of a row that holds the short calls of many passes.
const MANY_PASSES: &str = "[short ";

impl Session {
    pub(super) fn top_passes(&self, selection: &Selection) -> Option<Finding> {
        let table = self.passes_by_name(selection);
        let by_self = table.flat.iter().any(|row| row.self_ns.is_some());
        let mut rows: Vec<_> = table
            .flat
            .iter()
            .filter_map(|row| Some((row, if by_self { row.self_ns? } else { row.total_ns })))
            .collect();
        rows.retain(|(row, _)| row.name != OTHER);
        rows.order_by_key(|(_, time)| std::cmp::Reverse(*time));
        let longest = rows.first()?.0;
        let waiting = self.waiting_passes(&table.flat, selection);
        let works = |row: &PassRow| {
            !waiting.contains(&&*row.name)
                && row.name != PROFILERS_OWN
                && !row.name.starts_with(MANY_PASSES)
        };
        if rows.iter().any(|(row, _)| works(row)) {
            rows.retain(|(row, _)| works(row));
        }
        let bar = |&(row, time): &(&PassRow, u64)| Bar {
            name: row.name.clone(),
            value: units::duration(time),
            share: table.total_ns.map(|total| share(time, total)),
            evidence: Evidence::Pass(row.name.clone()),
        };
        let bars: Vec<Bar> = rows.iter().take(BARS).map(bar).collect();
        let (top, (row, _)) = (bars.first()?, rows.first()?);
        let (own, base) =
            if by_self { (" of its own", "the time in passes") } else { ("", "the run") };
        let of_all =
            top.share.map(|share| format!(", {} of {base}", percent(share))).unwrap_or_default();
        let among =
            if table.flat.iter().any(|row| row.name == OTHER) { " in this link" } else { "" };
        let (name, runs) = (short_name(&top.name), self.over_repeats(selection));
        let mut sentence =
            format!("{name} is the slowest pass{among}: {}{own}{runs}{of_all}.", top.value);
        if by_self && table.share_in_spans(self, row).is_some() {
            sentence += " That is an estimate, since short calls have no spans.";
        }
        if let Some(waiting) =
            row.waiting_ns.map(|ns| share(ns, row.total_ns)).filter(|waiting| *waiting > 0.5)
        {
            sentence +=
                &format!(" It spends {} of its time off the CPU.", percent(waiting.min(1.0)));
        }
        if longest.name != row.name && waiting.contains(&&*longest.name) {
            sentence += &format!(" {} lasts longer, but only waits.", short_name(&longest.name));
        }
        Some(Finding { title: "Passes".into(), sentence, evidence: Evidence::Passes, bars })
    }

    /// Where the guest's time went.
    pub(super) fn top_procedures(&self, selection: &Selection) -> Option<Finding> {
        // What a link has folded may be the time of any procedure.
        let (profile, table) =
            (self.guest_time().filter(|_| !self.is_folded())?, self.ops(selection));
        let (procedures, ops) = (by_time(table.procedure_sums()), by_time(table.ops));
        let total_ns: u64 = ops.iter().map(|row| row.time_ns).sum::<Option<_>>()?;
        let time = |row: &OpRow| row.time_ns.unwrap_or(0);
        let (procedure, op) = (procedures.first()?, ops.first()?);
        let mut sentence = format!(
            "{} takes most time: {} of the guest's {}. The costliest op is {}, with {} of the time",
            short_name(&procedure.name),
            percent(share(time(procedure), total_ns)),
            units::duration(total_ns),
            short_name(&op.name),
            percent(share(time(op), total_ns)),
        );
        if table.ignored.is_empty() {
            sentence += &format!(" and {} of the count", percent(share(op.count, table.total)));
        }
        sentence += ".";
        if self.has_few_samples(profile, total_ns, time(procedure)) == Some(true) {
            sentence = "There are too few samples to name the guest's hottest procedure.".into();
        }
        let bar = |row: &OpRow| Bar {
            name: row.name.clone(),
            value: units::duration(time(row)),
            share: Some(share(time(row), total_ns)),
            evidence: Evidence::Procedure(row.name.clone()),
        };
        Some(Finding {
            title: format!("Guest procedures · {GUEST_TIME}"),
            sentence,
            evidence: Evidence::Profile(GUEST_TIME.into()),
            bars: procedures.iter().filter(|row| time(row) > 0).take(BARS).map(bar).collect(),
        })
        .filter(|_| total_ns > 0)
    }

    pub(super) fn top_ops(&self, selection: &Selection) -> Option<Finding> {
        let mut table = self.ops(selection);
        table.ops.retain(|row| row.name != OTHER);
        table.procedures.retain(|row| row.name != OTHER);
        let bar = |row: &OpRow| Bar {
            name: row.name.clone(),
            value: units::count(row.count),
            share: Some(share(row.count, table.total)),
            evidence: Evidence::Op(row.name.clone()),
        };
        let top = table.ops.first()?;
        let part = percent(share(top.count, table.total));
        let is_timed = self.guest_time().is_some();
        let most = if is_timed { "most frequent" } else { "heaviest" };
        let mut sentence = format!(
            "{} is the {most} op: {part} of {}.",
            short_name(&top.name),
            units::count(table.total)
        );
        if let [first, _, ..] = &table.procedures[..] {
            let part = percent(share(first.total, table.total));
            let most = if is_timed { "runs most ops" } else { "is the heaviest procedure" };
            sentence += &format!(" {} {most}, with {part}.", short_name(&first.name));
        }
        Some(Finding {
            title: "Ops".into(),
            sentence,
            evidence: Evidence::Ops,
            bars: table.ops.iter().take(BARS).map(bar).collect(),
        })
    }

    pub(super) fn lazy_arguments(&self, selection: &Selection) -> Option<Finding> {
        let rows = self.callsites(selection);
        let mut bars = Vec::new();
        for row in &rows {
            bars.extend(row.lazy_candidates(DEFAULT_LAZY_THRESHOLD).into_iter().map(|argument| {
                Bar {
                    name: format!("{}, argument {argument}", units::callsite(&row.caller, row.id)),
                    value: format!(
                        "{} of {}",
                        units::count(row.unique_evals[argument]),
                        units::count(row.calls)
                    ),
                    share: Some(share(row.unique_evals[argument], row.calls)),
                    evidence: Evidence::Callsites,
                }
            }));
        }
        let limit = format!("{:.0}%", DEFAULT_LAZY_THRESHOLD * 100.0);
        let is_cut = rows.iter().any(|row| row.caller == OTHER);
        let sentence = match bars.len() as u64 {
            0 => format!("No argument is evaluated in under {limit} of its calls."),
            count => format!(
                "{} could be lazy: evaluated in under {limit} of the calls.",
                units::at_least(is_cut, counted(count, "argument"))
            ),
        };
        bars.truncate(BARS);
        (!rows.is_empty()).then(|| Finding {
            title: "Lazy candidates".into(),
            sentence,
            evidence: Evidence::Callsites,
            bars,
        })
    }
}
