//! Findings in the counters: the longest phases and the load of the CPUs.

use super::finding::{BARS, Bar, Evidence, Finding};
use crate::CounterTable;
use crate::sorting::OrderByKey;
use crate::units::{self, counted, percent, share};

pub(super) fn phases(counters: &CounterTable) -> Option<Finding> {
    let whole = counters.whole.duration_ns.filter(|_| counters.phases.len() > 1)?;
    let mut timed: Vec<_> =
        counters.phases.iter().filter_map(|phase| Some((&phase.key, phase.duration_ns?))).collect();
    timed.order_by_key(|(_, duration)| std::cmp::Reverse(*duration));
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

pub(super) fn cpu_load(counters: &CounterTable) -> Option<Finding> {
    let wall = counters.whole.duration_ns.filter(|wall| *wall > 0)?;
    let clock = counters.whole.task_clock()?;
    let mut loads: Vec<(u32, u64)> =
        clock.per_cpu.iter().filter_map(|&(cpu, time)| Some((cpu, time?))).collect();
    loads.order_by_key(|(_, time)| std::cmp::Reverse(*time));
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
