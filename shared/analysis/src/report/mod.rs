//! The whole report, gathered from the queries.

mod entries;

use perfolio_bundle::{Exit, FrameKind, ProfileKind, Run, Severity};

pub use self::entries::*;
use crate::{
    CallsiteRow, CounterValue, FunctionRow, MetricRow, Part, PassRow, PassThread, PhaseRow,
    Selection, Session,
};

impl Report {
    /// Reports on the selected runs. The selection's other facets restrict the profiles alone.
    pub fn new(session: &Session, selection: &Selection, lazy_threshold: f64) -> Self {
        let runs = &selection.runs_only();
        let (warnings, notes): (Vec<_>, Vec<_>) =
            session.notes(runs).into_iter().partition(|note| note.severity == Severity::Warning);
        let mut warnings: Vec<String> = warnings.into_iter().map(|note| note.text).collect();
        let (passes, ops) = (session.passes(runs), session.ops(runs));
        let callsite = |row: CallsiteRow| CallsiteEntry {
            lazy_candidates: row.lazy_candidates(lazy_threshold),
            caller: row.caller,
            id: row.id,
            calls: row.calls,
            unique_evals: row.unique_evals,
            total_evals: row.total_evals,
        };
        let instrument = |row: MetricRow| InstrumentEntry {
            total: Number::new(row.total, &row.unit),
            name: row.name,
            unit: row.unit,
            values: row.distribution,
        };
        let node = |PassRow { name, depth, calls, total_ns, self_ns, .. }| PassNode {
            name,
            depth,
            calls,
            total_ns,
            self_ns,
        };
        Self {
            duration_ns: session.wall_time_ns(runs),
            runs: session
                .runs(runs)
                .map(|(index, run)| run_entry(&session.run_labels()[index], run))
                .collect(),
            profiles: (0..session.profiles().len())
                .map(|at| profile_entry(session, at, selection, &mut warnings))
                .collect(),
            passes: passes.flat.into_iter().map(pass_entry).collect(),
            pass_tree: passes.tree.into_iter().map(node).collect(),
            ops: ops.ops,
            procedures: ops.procedures,
            callsites: session.callsites(runs).rows.into_iter().map(callsite).collect(),
            instruments: session.metrics(runs).into_iter().map(instrument).collect(),
            phases: session.counters(runs).phases.into_iter().map(phase_entry).collect(),
            warnings,
            notes: notes.into_iter().map(|note| note.text).collect(),
        }
    }
}

fn run_entry(label: &str, run: &Run) -> RunEntry {
    let info = &run.info;
    RunEntry {
        label: label.into(),
        origin: info.origin.clone(),
        command: info.command.clone(),
        host: info.host.name.clone(),
        duration_ns: info.duration_ns,
        exit_code: if let Some(Exit::Code(code)) = info.exit { Some(code) } else { None },
        exit_signal: if let Some(Exit::Signal(signal)) = info.exit { Some(signal) } else { None },
        user_ns: info.usage.map(|usage| usage.user_ns),
        system_ns: info.usage.map(|usage| usage.system_ns),
        max_rss_bytes: info.usage.map(|usage| usage.max_rss_bytes),
    }
}

fn profile_entry(
    session: &Session,
    profile: usize,
    selection: &Selection,
    warnings: &mut Vec<String>,
) -> ProfileEntry {
    let info = &session.profiles()[profile];
    let tree = session.call_tree(profile, selection, &[]);
    for facet in tree.ignored() {
        warnings.push(format!(
            "Profile {} cannot be restricted to a {}, so it is shown whole.",
            info.name,
            facet.label()
        ));
    }
    let samples = info.samples.map(|_| {
        let mut count = 0;
        session.samples(profile, selection, &mut |_, _| count += 1);
        count
    });
    let function = |row: FunctionRow| FunctionEntry {
        name: row.name,
        own: Number::new(row.own, &info.unit),
        total: Number::new(row.total, &info.unit),
        kind: frame_kind(row.kind),
        module: row.module,
        file: row.file,
    };
    let process = |part: Part| ProcessEntry {
        name: part.name,
        count: part.members,
        total: Number::new(part.weight, &info.unit),
    };
    let parts = session.selected_parts(profile, selection);
    ProfileEntry {
        name: info.name.clone(),
        unit: info.unit.clone(),
        kind: match info.kind {
            ProfileKind::Sampled => "sampled",
            ProfileKind::Timed => "timed",
            ProfileKind::Waiting => "waiting",
            ProfileKind::Exact => "exact",
        },
        total: Number::new(tree.total().all, &info.unit),
        samples,
        lost_samples: parts.filter_map(|(_, part)| part.quality.lost).reduce(u64::saturating_add),
        functions: tree.functions(session).into_iter().map(function).collect(),
        processes: session.processes(profile, selection).into_iter().map(process).collect(),
    }
}

fn frame_kind(kind: FrameKind) -> &'static str {
    match kind {
        FrameKind::Native => "native",
        FrameKind::Kernel => "kernel",
        FrameKind::Jit => "jit",
        FrameKind::Guest => "guest",
        FrameKind::Op => "op",
        FrameKind::Pass => "pass",
        FrameKind::Marker => "marker",
    }
}

fn pass_entry(row: PassRow) -> PassEntry {
    let thread = |of: PassThread| PassThreadEntry {
        name: of.name,
        calls: of.calls,
        total_ns: of.total_ns,
        self_ns: of.self_ns,
    };
    PassEntry {
        name: row.name,
        calls: row.calls,
        total_ns: row.total_ns,
        self_ns: row.self_ns,
        cpu_ns: row.cpu_ns,
        waiting_ns: row.waiting_ns,
        unfinished: row.unfinished,
        durations_ns: row.durations,
        slowest: row.slowest,
        threads: row.threads.into_iter().map(thread).collect(),
    }
}

fn phase_entry(row: PhaseRow) -> PhaseEntry {
    let counter = |value: CounterValue| {
        let number = |stored: Option<u64>| stored.map(|stored| Number::new(stored, &value.unit));
        CounterEntry {
            total: number(value.total),
            per_cpu: value.per_cpu.iter().map(|&(cpu, stored)| (cpu, number(stored))).collect(),
            event: value.event,
            unit: value.unit,
            coverage: value.coverage,
            unavailable: value.unavailable,
        }
    };
    PhaseEntry {
        name: row.name,
        start_ns: row.start_ns,
        duration_ns: row.duration_ns,
        counters: row.counters.into_iter().map(counter).collect(),
        ratios: row.ratios,
    }
}
