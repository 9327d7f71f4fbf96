//! The report as tables.

use perfolio_analysis::report::{CounterEntry, PassEntry, PhaseEntry, ProfileEntry};
use perfolio_analysis::view::Order;
use perfolio_analysis::{Report, units};
use perfolio_bundle::Unit;

use super::{Cell, Table};

type Maker = fn(&Report) -> Vec<Table>;

/// Each kind of table by name, in the order of a full report.
pub const REPORT_TABLES: [(&str, Maker); 10] = [
    ("runs", |report| vec![runs(report)]),
    ("passes", |report| vec![passes(report)]),
    ("slowest", |report| vec![slowest(report)]),
    ("processes", |report| report.profiles.first().map(processes).into_iter().collect()),
    ("functions", |report| report.profiles.iter().map(functions).collect()),
    ("ops", |report| vec![ops(report)]),
    ("procedures", |report| vec![procedures(report)]),
    ("callsites", |report| vec![callsites(report)]),
    ("instruments", |report| vec![instruments(report)]),
    ("counters", |report| vec![counters(report)]),
];

/// The tables that have rows: of one kind, or of all.
pub fn report_tables(report: &Report, kind: Option<&str>) -> Vec<Table> {
    let wanted = REPORT_TABLES.iter().filter(|(name, _)| kind.is_none_or(|kind| kind == *name));
    let tables = wanted.flat_map(|(name, make)| {
        // A single run or process is in the report's heading already.
        let least = if kind.is_none() && ["runs", "processes"].contains(name) { 2 } else { 1 };
        make(report).into_iter().filter(move |table| table.rows.len() >= least)
    });
    tables.collect()
}

fn optional(text: Option<&String>) -> Cell {
    text.map_or(Cell::Missing, Cell::text)
}

fn runs(report: &Report) -> Table {
    let rows = report.runs.iter().map(|run| {
        let memory = Cell::amount(run.max_rss_bytes, &Unit::new("bytes"));
        let times = [run.duration_ns, run.user_ns, run.system_ns].map(Cell::time);
        times
            .into_iter()
            .chain([memory, optional(run.host.as_ref()), Cell::text(&run.label)])
            .collect()
    });
    Table::new("Runs", &["wall", "user", "system", "peak memory", "host", "run"], rows)
}

fn processes(profile: &ProfileEntry) -> Table {
    let rows = profile.processes.iter().map(|process| {
        vec![
            Cell::amount(process.total.stored, &profile.unit),
            Cell::share(process.total.stored, profile.total.stored),
            Cell::count(process.count),
            Cell::text(&process.name),
        ]
    });
    let title = format!("Processes, {}", profile.name);
    Table::new(title, &["total", "share", "processes", "name"], rows)
}

fn functions(profile: &ProfileEntry) -> Table {
    let (unit, whole) = (&profile.unit, profile.total.stored);
    let rows = profile.functions.iter().map(|function| {
        let (own, total) = (function.own.stored, function.total.stored);
        let numbers = [
            Cell::amount(own, unit),
            Cell::share(own, whole),
            Cell::amount(total, unit),
            Cell::share(total, whole),
        ];
        numbers
            .into_iter()
            .chain([optional(function.module.as_ref()), Cell::text(&function.name)])
            .collect()
    });
    let title = format!("Profile {}: {}", profile.name, units::amount_with_unit(whole, unit));
    Table::new(title, &["self", "self %", "total", "total %", "module", "function"], rows)
}

fn passes(report: &Report) -> Table {
    let row = |pass: &PassEntry| {
        let spread = pass.durations_ns.as_ref();
        let times =
            [Some(pass.total_ns), pass.self_ns, pass.cpu_ns, pass.waiting_ns].map(Cell::time);
        let spread = [spread.map(|of| of.p50), spread.map(|of| of.p99), spread.map(|of| of.max)]
            .map(Cell::time);
        times
            .into_iter()
            .chain([Cell::count(pass.calls)])
            .chain(spread)
            .chain([Cell::text(&pass.name)])
            .collect()
    };
    let columns = ["total", "self", "CPU", "waiting", "calls", "median", "p99", "max", "pass"];
    Table::new("Passes", &columns, report.passes.iter().map(row))
}

fn slowest(report: &Report) -> Table {
    let calls =
        report.passes.iter().flat_map(|pass| pass.slowest.iter().map(move |call| (pass, call)));
    let mut named: Vec<_> = calls
        .filter_map(|(pass, call)| Some((call.duration_ns, &pass.name, call.subject.as_ref()?)))
        .collect();
    named.order_by_key(|(duration, ..)| std::cmp::Reverse(*duration));
    let rows = named.into_iter().map(|(duration, pass, subject)| {
        vec![Cell::time(duration), Cell::text(pass), Cell::text(subject)]
    });
    Table::new("Slowest calls", &["time", "pass", "subject"], rows)
}

fn ops(report: &Report) -> Table {
    let whole = report.ops.iter().map(|op| op.count).sum();
    let rows = report
        .ops
        .iter()
        .map(|op| vec![Cell::Count(op.count), Cell::share(op.count, whole), Cell::text(&op.name)]);
    Table::new(format!("Ops: {}", units::count(whole)), &["count", "share", "op"], rows)
}

fn procedures(report: &Report) -> Table {
    let rows = report.procedures.iter().flat_map(|procedure| {
        procedure.ops.iter().map(|op| {
            let numbers = [
                Cell::Count(procedure.total),
                Cell::Count(op.count),
                Cell::share(op.count, procedure.total),
            ];
            numbers.into_iter().chain([Cell::text(&op.name), Cell::text(&procedure.name)]).collect()
        })
    });
    Table::new("Ops per procedure", &["all ops", "count", "share", "op", "procedure"], rows)
}

fn callsites(report: &Report) -> Table {
    let mut rows = Vec::new();
    for site in &report.callsites {
        let name = Cell::Text(units::callsite(&site.caller, site.id));
        for at in 0..site.unique_evals.len().max(1) {
            let (unique, total) =
                (site.unique_evals.get(at).copied(), site.total_evals.get(at).copied());
            let rate = unique
                .filter(|_| site.calls > 0)
                .map_or(Cell::Missing, |unique| Cell::share(unique, site.calls));
            let lazy = Cell::text(if site.lazy_candidates.contains(&at) { "yes" } else { "no" });
            let argument = Cell::count(unique.map(|_| at as u64));
            rows.push(vec![
                Cell::Count(site.calls),
                argument,
                Cell::count(unique),
                rate,
                Cell::count(total),
                lazy,
                name.clone(),
            ]);
        }
    }
    Table::new(
        "Callsites",
        &["calls", "argument", "evaluated in", "rate", "evaluations", "lazy candidate", "callsite"],
        rows,
    )
}

fn instruments(report: &Report) -> Table {
    let rows = report.instruments.iter().map(|instrument| {
        let (values, unit) = (instrument.values.as_ref(), &instrument.unit);
        let spread = [
            values.map(|of| of.min),
            values.map(|of| of.p50),
            values.map(|of| of.p99),
            values.map(|of| of.max),
        ];
        let first =
            [Cell::amount(instrument.total.stored, unit), Cell::count(values.map(|of| of.count))];
        first
            .into_iter()
            .chain(spread.map(|value| Cell::amount(value, unit)))
            .chain([Cell::text(&instrument.name)])
            .collect()
    });
    Table::new(
        "Instruments",
        &["total", "values", "min", "median", "p99", "max", "instrument"],
        rows,
    )
}

fn counters(report: &Report) -> Table {
    let counted = |phase: &PhaseEntry| {
        phase
            .counters
            .iter()
            .flat_map(|counter| counter.per_cpu.keys().copied())
            .collect::<Vec<_>>()
    };
    let mut cpus: Vec<u32> = report.phases.iter().flat_map(counted).collect();
    cpus.sort_unstable();
    cpus.dedup();
    let mut table = Table::new("Counters", &["phase", "event", "total"], []);
    table.is_ranked = false;
    table.columns.extend(cpus.iter().map(|cpu| format!("CPU {cpu}")));
    for phase in &report.phases {
        let mut add = |event: &str, total: Cell, counter: Option<&CounterEntry>| {
            let on = |cpu| {
                Some(Cell::amount(counter?.per_cpu.get(cpu).copied()??.stored, &counter?.unit))
            };
            let per_cpu = cpus.iter().map(|cpu| on(cpu).unwrap_or(Cell::Missing));
            table.rows.push(
                [Cell::text(&phase.name), Cell::text(event), total]
                    .into_iter()
                    .chain(per_cpu)
                    .collect(),
            );
        };
        add("wall time", Cell::time(phase.duration_ns), None);
        // The warnings name the unavailable events once, with their reason.
        for counter in phase
            .counters
            .iter()
            .filter(|counter| counter.unavailable.is_none() || report.phases.len() == 1)
        {
            add(
                &counter.event,
                Cell::amount(counter.total.map(|total| total.stored), &counter.unit),
                Some(counter),
            );
        }
        for ratio in &phase.ratios {
            let cell = match ratio.is_share {
                true => Cell::Share(ratio.value),
                false => Cell::Measure(ratio.value, Unit::new("ratio")),
            };
            add(&ratio.name, cell, None);
        }
    }
    table
}
