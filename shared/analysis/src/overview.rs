//! Where the time went, in sentences that point to their evidence.

use perfolio_bundle::{Note, ProfileKind};
use serde::{Deserialize, Serialize};

use crate::units::{self, counted, percent, share};
use crate::view::short_name;
use crate::{CounterTable, DEFAULT_LAZY_THRESHOLD, Selection, Session};

const BARS: usize = 6;
const PROFILES: usize = 3;

/// The first thing to read about a bundle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// The headline figures.
    pub facts: Vec<Fact>,
    /// What stands out, one finding per kind of data.
    pub findings: Vec<Finding>,
    /// How far to trust it.
    pub notes: Vec<Note>,
}

/// One headline figure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    /// What it is.
    pub label: String,
    /// Its value with its unit.
    pub value: String,
}

/// One sentence and the small chart behind it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// A heading.
    pub title: String,
    /// What stands out.
    pub sentence: String,
    /// The view that has all of it.
    pub evidence: Evidence,
    /// The largest few.
    pub bars: Vec<Bar>,
}

/// One line of a small chart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    /// Whose it is.
    pub name: String,
    /// Its value with its unit.
    pub value: String,
    /// Its share of the whole, from 0 to 1; `None` when the whole is not known.
    pub share: Option<f64>,
    /// Where to see more.
    pub evidence: Evidence,
}

/// A view, and perhaps one thing in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Evidence {
    /// A profile's flamegraph.
    Profile(String),
    /// One function of a profile.
    Function {
        /// The profile's name.
        profile: String,
        /// The function's name.
        name: String,
    },
    /// The pass table.
    Passes,
    /// One pass.
    Pass(String),
    /// The op histograms.
    Ops,
    /// One op.
    Op(String),
    /// The callsites.
    Callsites,
    /// The counters.
    Counters,
    /// One phase.
    Phase(String),
    /// One CPU.
    Cpu(u32),
}

impl Session {
    /// The overview of a selection. Scans the samples of the first few profiles.
    pub fn overview(&self, selection: &Selection) -> Overview {
        let counters = self.counters(selection);
        let stored =
            (0..self.profiles().len()).filter(|profile| self.parts(*profile).next().is_some());
        let mut findings: Vec<Finding> = self.top_passes(selection).into_iter().collect();
        findings.extend(
            stored.take(PROFILES).filter_map(|profile| self.top_functions(profile, selection)),
        );
        findings.extend(
            [
                self.top_ops(selection),
                phases(&counters),
                self.lazy_arguments(selection),
                cpu_load(&counters),
            ]
            .into_iter()
            .flatten(),
        );
        Overview { facts: self.facts(selection, &counters), findings, notes: self.notes(selection) }
    }

    fn facts(&self, selection: &Selection, counters: &CounterTable) -> Vec<Fact> {
        let runs = || self.runs(selection).map(|(_, run)| run);
        let usages = || runs().filter_map(|run| run.info.usage);
        let wall = runs().filter_map(|run| run.info.duration_ns).reduce(u64::saturating_add);
        let clock = counters
            .whole
            .counter("task-clock")
            .filter(|clock| clock.unit.is_time())
            .and_then(|clock| clock.total);
        let charged = usages()
            .map(|usage| usage.user_ns.saturating_add(usage.system_ns))
            .reduce(u64::saturating_add);
        let several = |count: usize| (count > 1).then(|| units::count(count as u64));
        let profile = self.profiles().first();
        let total = profile.filter(|_| clock.or(charged).is_none() && selection.run.is_none());
        let facts = [
            ("Runs", several(runs().count())),
            ("Wall time", wall.map(units::duration)),
            ("CPU time", clock.or(charged).map(units::duration)),
            ("Total", total.map(|profile| units::amount_with_unit(profile.total, &profile.unit))),
            (
                "Samples",
                profile
                    .filter(|_| selection.run.is_none())
                    .and_then(|profile| profile.samples)
                    .map(units::count),
            ),
            (
                "Threads",
                several(runs().filter(|run| !run.info.abridged).map(|run| run.threads.len()).sum()),
            ),
            ("Peak memory", usages().map(|usage| usage.max_rss_bytes).max().map(units::bytes)),
            (
                "IPC",
                counters
                    .whole
                    .ratios
                    .iter()
                    .find(|ratio| ratio.name == "IPC")
                    .map(|ipc| units::three_digits(ipc.value)),
            ),
        ];
        facts
            .into_iter()
            .filter_map(|(label, value)| Some(Fact { label: label.into(), value: value? }))
            .collect()
    }

    fn top_passes(&self, selection: &Selection) -> Option<Finding> {
        let table = self.passes(selection);
        let by_self = table.flat.iter().any(|row| row.self_ns.is_some());
        let mut rows: Vec<_> = table
            .flat
            .iter()
            .filter_map(|row| Some((row, if by_self { row.self_ns? } else { row.total_ns })))
            .collect();
        rows.sort_by_key(|(_, time)| std::cmp::Reverse(*time));
        let bar = |&(row, time): &(&crate::PassRow, u64)| Bar {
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
        let mut sentence =
            format!("{} is the slowest pass: {}{own}{of_all}.", short_name(&top.name), top.value);
        if let Some(waiting) =
            row.waiting_ns.map(|ns| share(ns, row.total_ns)).filter(|waiting| *waiting > 0.5)
        {
            sentence +=
                &format!(" It spends {} of its time off the CPU.", percent(waiting.min(1.0)));
        }
        Some(Finding { title: "Passes".into(), sentence, evidence: Evidence::Passes, bars })
    }

    fn top_functions(&self, profile: usize, selection: &Selection) -> Option<Finding> {
        let info = &self.profiles()[profile];
        let (whole, heaviest) = self.heaviest_leaves(profile, selection, BARS);
        let bar = |(name, own): (&str, u64)| Bar {
            name: name.into(),
            value: units::amount(own, &info.unit),
            share: Some(share(own, whole)),
            evidence: Evidence::Function { profile: info.name.clone(), name: name.into() },
        };
        let bars: Vec<Bar> = heaviest.into_iter().map(bar).collect();
        let top = bars.first()?;
        let (name, part) = (short_name(&top.name), percent(top.share?));
        let total = match info.unit.name.as_str() {
            "count" => format!("{} {}", units::amount(whole, &info.unit), info.name),
            _ => units::amount_with_unit(whole, &info.unit),
        };
        let (title, sentence) = match info.kind {
            ProfileKind::Waiting => (
                "Waiting",
                format!("Threads were off the CPU for {total}, {part} of it in {name}."),
            ),
            ProfileKind::Exact => ("Costs", format!("{name} costs most: {part} of {total}.")),
            // Code without symbols is named after its file, in brackets.
            _ if name.starts_with('[') && name.ends_with(']') => (
                "Functions",
                format!("{part} of {total} is in {name}, which names no single function."),
            ),
            _ => (
                "Functions",
                format!("{name} is the hottest function: {part} of {total} is its own."),
            ),
        };
        Some(Finding {
            title: format!("{title} · {}", info.name),
            sentence,
            evidence: Evidence::Profile(info.name.clone()),
            bars,
        })
    }

    fn top_ops(&self, selection: &Selection) -> Option<Finding> {
        let table = self.ops(selection);
        let bar = |row: &crate::OpRow| Bar {
            name: row.name.clone(),
            value: units::count(row.count),
            share: Some(share(row.count, table.total)),
            evidence: Evidence::Op(row.name.clone()),
        };
        let top = table.ops.first()?;
        let part = percent(share(top.count, table.total));
        let mut sentence = format!(
            "{} is the heaviest op: {part} of {}.",
            short_name(&top.name),
            units::count(table.total)
        );
        if let [first, _, ..] = &table.procedures[..] {
            let part = percent(share(first.total, table.total));
            sentence +=
                &format!(" {} is the heaviest procedure, with {part}.", short_name(&first.name));
        }
        Some(Finding {
            title: "Ops".into(),
            sentence,
            evidence: Evidence::Ops,
            bars: table.ops.iter().take(BARS).map(bar).collect(),
        })
    }

    fn lazy_arguments(&self, selection: &Selection) -> Option<Finding> {
        let table = self.callsites(selection);
        let mut bars = Vec::new();
        for row in &table.rows {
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
        let sentence = match bars.len() as u64 {
            0 => format!("No argument is evaluated in under {limit} of its calls."),
            count => format!(
                "{} could be lazy: evaluated in under {limit} of the calls.",
                counted(count, "argument")
            ),
        };
        bars.truncate(BARS);
        (!table.rows.is_empty()).then(|| Finding {
            title: "Lazy candidates".into(),
            sentence,
            evidence: Evidence::Callsites,
            bars,
        })
    }
}

fn phases(counters: &CounterTable) -> Option<Finding> {
    let whole = counters.whole.duration_ns.filter(|_| counters.phases.len() > 1)?;
    let mut timed: Vec<_> = counters
        .phases
        .iter()
        .filter_map(|phase| Some((&phase.name, phase.duration_ns?)))
        .collect();
    timed.sort_by_key(|(_, duration)| std::cmp::Reverse(*duration));
    let bar = |&(name, duration): &(&String, u64)| Bar {
        name: name.clone(),
        value: units::duration(duration),
        share: Some(share(duration, whole)),
        evidence: Evidence::Phase(name.clone()),
    };
    let bars: Vec<Bar> = timed.iter().take(BARS).map(bar).collect();
    let top = bars.first()?;
    let sentence = format!(
        "{} is the longest phase: {}, {} of the run.",
        top.name,
        top.value,
        percent(top.share?)
    );
    Some(Finding { title: "Phases".into(), sentence, evidence: Evidence::Counters, bars })
}

fn cpu_load(counters: &CounterTable) -> Option<Finding> {
    let wall = counters.whole.duration_ns.filter(|wall| *wall > 0)?;
    let clock = counters.whole.counter("task-clock").filter(|clock| clock.unit.is_time())?;
    let mut loads: Vec<(u32, u64)> =
        clock.per_cpu.iter().filter_map(|&(cpu, time)| Some((cpu, time?))).collect();
    loads.sort_by_key(|(_, time)| std::cmp::Reverse(*time));
    let load = |time: u64| share(time, wall).min(1.0);
    let (&(busiest, most), &(_, least)) = (loads.first()?, loads.last()?);
    let (busy, cpus) = (share(clock.total?, wall), counted(loads.len() as u64, "CPU"));
    let idle = loads.iter().filter(|(_, time)| load(*time) < 0.05).count() as u64;
    let remark = match (load(most), load(least)) {
        (_, 0.9..) if loads.len() > 1 => " Every CPU is saturated.".into(),
        (0.9.., _) if idle > 0 => {
            format!(" CPU {busiest} is saturated, with {} idle.", counted(idle, "CPU"))
        }
        _ if busy < 0.5 => " For most of the run it was waiting.".into(),
        _ if idle > 0 => format!(" {} stayed idle.", counted(idle, "CPU")),
        _ => String::new(),
    };
    let bar = |&(cpu, time): &(u32, u64)| Bar {
        name: format!("CPU {cpu}"),
        value: units::duration(time),
        share: Some(load(time)),
        evidence: Evidence::Cpu(cpu),
    };
    let sentence =
        format!("It kept {} of {cpus} busy on average.{remark}", units::three_digits(busy));
    Some(Finding {
        title: "CPUs".into(),
        sentence,
        evidence: Evidence::Counters,
        bars: loads.iter().take(BARS).map(bar).collect(),
    })
}
