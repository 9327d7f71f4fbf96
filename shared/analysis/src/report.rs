//! The whole report. Its field names are the keys of `report --format json`, and are promised.
#![allow(missing_docs, reason = "docs/commands.md describes every key")]

use std::collections::BTreeMap;

use perfolio_bundle::{Exit, FrameKind, ProfileKind, Run, Severity, Unit};
use serde::{Serialize, Serializer};

use crate::{Distribution, OpRow, PassRow, PhaseRow, ProcedureRow, Selection, Session, SlowCall};

/// A stored value: an exact integer unless its unit has decimals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub stored: u64,
    decimals: u8,
}

impl Number {
    fn new(stored: u64, unit: &Unit) -> Self {
        Self { stored, decimals: unit.decimals }
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let one = 10u64.pow(self.decimals.into());
        match self.stored % one {
            0 => out.serialize_u64(self.stored / one),
            _ => out.serialize_f64(self.stored as f64 / one as f64),
        }
    }
}

fn unit_name<S: Serializer>(unit: &Unit, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(&unit.name)
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub duration_ns: Option<u64>,
    pub runs: Vec<RunEntry>,
    pub profiles: Vec<ProfileEntry>,
    pub passes: Vec<PassEntry>,
    pub pass_tree: Vec<PassNode>,
    pub ops: Vec<OpRow>,
    pub procedures: Vec<ProcedureRow>,
    pub callsites: Vec<CallsiteEntry>,
    pub instruments: Vec<InstrumentEntry>,
    pub phases: Vec<PhaseEntry>,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct RunEntry {
    pub label: String,
    pub origin: String,
    pub command: Vec<String>,
    pub host: Option<String>,
    pub duration_ns: Option<u64>,
    pub exit_code: Option<i32>,
    pub exit_signal: Option<i32>,
    pub user_ns: Option<u64>,
    pub system_ns: Option<u64>,
    pub max_rss_bytes: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct ProfileEntry {
    pub name: String,
    #[serde(serialize_with = "unit_name")]
    pub unit: Unit,
    pub kind: &'static str,
    pub total: Number,
    pub samples: Option<u64>,
    pub lost_samples: Option<u64>,
    pub functions: Vec<FunctionEntry>,
}

#[derive(Debug, Serialize)]
pub struct FunctionEntry {
    pub name: String,
    #[serde(rename = "self")]
    pub own: Number,
    pub total: Number,
    pub kind: &'static str,
    pub module: Option<String>,
    pub file: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct PassEntry {
    pub name: String,
    pub calls: Option<u64>,
    pub total_ns: u64,
    pub self_ns: Option<u64>,
    pub cpu_ns: Option<u64>,
    pub waiting_ns: Option<u64>,
    pub unfinished: u64,
    pub durations_ns: Option<Distribution>,
    pub slowest: Vec<SlowCall>,
    pub threads: Vec<PassThreadEntry>,
}

#[derive(Debug, Serialize)]
pub struct PassThreadEntry {
    pub name: String,
    pub calls: Option<u64>,
    pub total_ns: u64,
    pub self_ns: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct PassNode {
    pub name: String,
    pub depth: u32,
    pub calls: Option<u64>,
    pub total_ns: u64,
    pub self_ns: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct CallsiteEntry {
    pub caller: String,
    pub id: i64,
    pub calls: u64,
    pub unique_evals: Vec<u64>,
    pub total_evals: Vec<u64>,
    pub lazy_candidates: Vec<usize>,
}

#[derive(Debug, Serialize)]
pub struct InstrumentEntry {
    pub name: String,
    #[serde(serialize_with = "unit_name")]
    pub unit: Unit,
    pub total: Number,
    pub values: Option<Distribution>,
}

#[derive(Debug, Serialize)]
pub struct PhaseEntry {
    pub name: String,
    pub start_ns: Option<u64>,
    pub duration_ns: Option<u64>,
    pub counters: Vec<CounterEntry>,
    pub ratios: BTreeMap<String, f64>,
}

#[derive(Debug, Serialize)]
pub struct CounterEntry {
    pub event: String,
    #[serde(serialize_with = "unit_name")]
    pub unit: Unit,
    pub total: Option<Number>,
    pub per_cpu: BTreeMap<u32, Option<Number>>,
    pub coverage: Option<f32>,
    pub unavailable: Option<String>,
}

impl Report {
    /// Reports on the selected runs. The selection's other facets restrict the profiles alone.
    pub fn new(session: &Session, selection: &Selection, lazy_threshold: f64) -> Self {
        let runs = &Selection { run: selection.run.clone(), ..Selection::default() };
        let (warnings, notes): (Vec<_>, Vec<_>) =
            session.notes(runs).into_iter().partition(|note| note.severity == Severity::Warning);
        let mut warnings: Vec<String> = warnings.into_iter().map(|note| note.text).collect();
        let (passes, ops) = (session.passes(runs), session.ops(runs));
        let callsite = |row: crate::CallsiteRow| CallsiteEntry {
            lazy_candidates: row.lazy_candidates(lazy_threshold),
            caller: row.caller,
            id: row.id,
            calls: row.calls,
            unique_evals: row.unique_evals,
            total_evals: row.total_evals,
        };
        let instrument = |row: crate::MetricRow| InstrumentEntry {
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
            duration_ns: session
                .runs(runs)
                .filter_map(|(_, run)| run.info.duration_ns)
                .reduce(u64::saturating_add),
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
    let function = |row: crate::FunctionRow| FunctionEntry {
        name: row.name,
        own: Number::new(row.own, &info.unit),
        total: Number::new(row.total, &info.unit),
        kind: frame_kind(row.kind),
        module: row.module,
        file: row.file,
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
    }
}

/// The word for a kind of frame.
pub fn frame_kind(kind: FrameKind) -> &'static str {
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
    let PassRow {
        name,
        calls,
        total_ns,
        self_ns,
        cpu_ns,
        waiting_ns,
        unfinished,
        durations,
        slowest,
        threads,
        ..
    } = row;
    let thread = |crate::PassThread { name, calls, total_ns, self_ns, .. }| PassThreadEntry {
        name,
        calls,
        total_ns,
        self_ns,
    };
    let threads = threads.into_iter().map(thread).collect();
    PassEntry {
        name,
        calls,
        total_ns,
        self_ns,
        cpu_ns,
        waiting_ns,
        unfinished,
        durations_ns: durations,
        slowest,
        threads,
    }
}

fn phase_entry(row: PhaseRow) -> PhaseEntry {
    let counter = |value: crate::CounterValue| {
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
        ratios: row.ratios.into_iter().map(|ratio| (ratio.name, ratio.value)).collect(),
    }
}
