//! The whole report, gathered from the queries.

mod entries;
mod relatives;

use hashbrown::HashMap;
use perfolio_bundle::{Exit, FrameKind, MemoryProfile, Run, Severity};

pub use self::entries::*;
pub use self::relatives::RelativesReport;
use crate::{
    CallsiteRow, CounterValue, FunctionRow, Instantiations, MetricRow, NamedCaller, Part,
    PassDetails, PassRow, PassThread, PhaseRow, Query, Selection, Session, Shape, SlowCall,
    SubjectRow, Tier, units,
};

impl<'a> Report<'a> {
    /// Reports on the selected runs. The selection's other facets restrict only the profiles, the
    /// subjects and the slowest calls.
    pub fn new(session: &'a Session, selection: &Selection, lazy_threshold: f64) -> Self {
        let query = Query { selection: selection.clone(), ..Query::default() };
        Self::answering(session, &query, lazy_threshold, Instantiations::Apart)
    }

    /// The same for a query. Its filter and order apply to each list of rows with names.
    pub fn answering(
        session: &'a Session,
        query: &Query,
        lazy_threshold: f64,
        listed: Instantiations,
    ) -> Self {
        let runs = &query.selection.runs_only();
        let (warnings, notes) = session.remarks(query);
        let ops = session.ops(runs);
        let profiles = query.profile.map_or(0..session.profiles().len(), |only| only..only + 1);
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
        let mut report = Self {
            duration_ns: session.wall_time_ns(runs),
            runs: session
                .runs(runs)
                .map(|(index, run)| run_entry(&session.run_labels()[index], run))
                .collect(),
            profiles: profiles.map(|at| profile_entry(session, at, query.clone())).collect(),
            processes: life_entries(session, runs),
            passes: pass_entries(session, query.clone(), listed),
            pass_tree: pass_nodes(session, query.clone()),
            ops: ops.ops,
            procedures: ops.procedures,
            callsites: session.callsites(runs).into_iter().map(callsite).collect(),
            instruments: session.metrics(runs).into_iter().map(instrument).collect(),
            phases: session.counters(runs).phases.into_iter().map(phase_entry).collect(),
            memory: memory_entries(session, runs),
            warnings,
            notes,
        };
        report.processes.retain(|row| query.keeps(&row.name));
        report.ops.retain(|row| query.keeps(&row.name));
        report.procedures.retain(|row| query.keeps(&row.name));
        report.callsites.retain(|row| query.keeps(&units::callsite(&row.caller, row.id)));
        report.instruments.retain(|row| query.keeps(&row.name));
        report.memory.retain(|row| query.keeps(&row.name));
        report
    }
}

impl Session {
    /// What a report ends with: the texts of its warnings, and those of its other notes.
    pub fn remarks(&self, query: &Query) -> (Vec<String>, Vec<String>) {
        let (warnings, mut notes) = self.warnings_and_notes_of(query.profile, &query.selection);
        if !query.transforms.is_empty() {
            notes.push(
                "Transforms change functions and stacks, but not passes, processes or counts."
                    .into(),
            );
        }
        (warnings, notes)
    }

    /// The same for a report that shows `only` one profile, if that is given.
    pub(crate) fn warnings_and_notes_of(
        &self,
        only: Option<usize>,
        selection: &Selection,
    ) -> (Vec<String>, Vec<String>) {
        let (mut warnings, mut notes) = (self.similar_names(selection), Vec::new());
        for note in self.notes(&selection.runs_only()) {
            match note.severity {
                Severity::Warning => warnings.push(note.text),
                Severity::Info => notes.push(note.text),
            }
        }
        let profiles = self.profiles().iter().enumerate();
        for (profile, info) in profiles.filter(|(at, _)| only.is_none_or(|only| only == *at)) {
            // This one is shown only on request, and so is what there is to say about it.
            let is_shown = only.is_some() || info.name != MemoryProfile::HeapLive.name();
            if is_shown || selection.time.is_some() || selection.phase.is_some() {
                notes.extend(self.memory_caveat(profile, selection));
            }
            if !is_shown {
                continue;
            }
            warnings.extend(self.subject_warning(profile, selection));
            for facet in self.limit_to_profile(profile, selection).1 {
                warnings.push(format!(
                    "Profile {} cannot be restricted to a {}, so it is shown whole.",
                    info.name,
                    facet.label()
                ));
            }
        }
        (warnings, notes)
    }
}

fn run_entry(label: &str, run: &Run) -> RunEntry {
    let info = &run.info;
    RunEntry {
        label: label.into(),
        labels: info.labels.iter().map(|label| (label.key.clone(), label.value.clone())).collect(),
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

fn profile_entry<'a>(session: &'a Session, profile: usize, query: Query) -> ProfileEntry<'a> {
    let (info, selection) = (&session.profiles()[profile], &query.selection);
    let shape = (!query.transforms.is_empty()).then(|| Shape::new(session, &query.transforms));
    let (mut total, mut samples) = (0, 0);
    session.samples(profile, selection, &mut |_, sample| {
        if shape.as_ref().is_none_or(|shape| shape.target(sample.stack).is_some()) {
            total += sample.weight;
            samples += 1;
        }
    });
    let caller = |caller: NamedCaller| NamedCallerEntry {
        name: caller.label,
        own: Number::new(caller.own, &info.unit),
    };
    let tier = |tier: Tier| TierEntry { name: tier.name, own: Number::new(tier.own, &info.unit) };
    let function = move |row: FunctionRow| FunctionEntry {
        label: Some(row.label(session)).filter(|label| *label != row.name(session)).map(Into::into),
        name: row.name(session).into(),
        own: Number::new(row.own, &info.unit),
        total: Number::new(row.total, &info.unit),
        kind: frame_kind(session.tables().frame(row.frame).kind),
        module: row.module(session).map(Into::into),
        file: row.file(session).map(Into::into),
        named_callers: row.named_callers.into_iter().map(caller).collect(),
        tiers: row.tiers.into_iter().map(tier).collect(),
    };
    let asked = query.clone();
    let functions = move || {
        let rows =
            session.call_tree(profile, &asked.selection, &asked.transforms).functions(session);
        let rows = rows.into_iter().map(|row| (row.label(session), row)).collect();
        let rows = asked.arrange(rows, |(label, row)| (label, row.own, row.total));
        rows.into_iter().map(move |(_, row)| function(row))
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
        kind: info.meaning().name,
        total: Number::new(total, &info.unit),
        samples: info.samples.map(|_| samples),
        lost_samples: parts.filter_map(|(_, part)| part.quality.lost).reduce(u64::saturating_add),
        functions: Entries::new(functions),
        processes: session
            .processes(profile, selection)
            .into_iter()
            .filter(|part| query.keeps(&part.name))
            .map(process)
            .collect(),
        holders: info.meaning().weights.are_memory().then(|| {
            let holders = session
                .call_tree(profile, selection, &query.transforms)
                .holders(session)
                .into_iter();
            let entries = holders.map(|holder| HolderEntry {
                name: session.label(holder.function).into(),
                total: Number::new(holder.weight, &info.unit),
            });
            entries.filter(|entry| query.keeps(&entry.name)).collect()
        }),
    }
}

fn life_entries(session: &Session, runs: &Selection) -> Vec<LifeEntry> {
    let mut entries = Vec::new();
    for (index, run) in session.runs(runs) {
        entries.extend(run.wall.processes.iter().map(|process| LifeEntry {
            name: process.name.clone(),
            pid: process.pid,
            parent: process.parent.map(|parent| run.wall.processes[parent as usize].pid),
            run: session.run_labels()[index].clone(),
            start_ns: process.start_ns,
            duration_ns: process.duration_ns,
            cpu_ns: process.cpu_ns,
            wall_share_ns: process.wall_share_ns,
            max_rss_bytes: process.max_rss_bytes,
            critical: process.is_critical,
        }));
    }
    entries
}

fn memory_entries(session: &Session, runs: &Selection) -> Vec<MemoryEntry> {
    let mut entries = Vec::new();
    for (index, run, process) in session.process_memory(runs) {
        let (thread, peak) = (&run.threads[process.thread.index()], process.peak);
        let pass = peak.and_then(|peak| session.tables().split(peak.pass?));
        entries.push(MemoryEntry {
            name: thread.process.clone(),
            pid: thread.pid,
            run: session.run_labels()[index].clone(),
            max_rss_bytes: process.max_resident_bytes,
            file_bytes: process.file_bytes,
            heap_peak_bytes: peak.map(|peak| peak.bytes),
            heap_peak_error_bytes: peak.map(|peak| peak.error_bytes),
            heap_peak_ns: peak.map(|peak| peak.time_ns),
            heap_peak_pass: pass.map(|(_, frame)| session.tables().frame_name(frame).into()),
        });
    }
    entries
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

/// A filter keeps the passes that match with all their subjects, and of the others the subjects that match.
fn pass_entries(session: &Session, query: Query, listed: Instantiations) -> Entries<'_, PassEntry> {
    let unfiltered = Query { filter: None, ..query.clone() };
    Entries::new(move || {
        let (query, unfiltered) = (query.clone(), unfiltered.clone());
        let mut subjects = HashMap::<_, Vec<_>>::new();
        for row in session.subjects(&query.selection, listed) {
            subjects.entry(row.pass).or_default().push(row);
        }
        let mut slowest = slowest_by_pass(session, &query.selection);
        let mut table = session.passes_by_name(&query.selection.runs_only());
        let rows = std::mem::take(&mut table.flat);
        let rows =
            unfiltered.arrange(rows, |row| (&row.name, row.self_ns.unwrap_or(0), row.total_ns));
        rows.into_iter().filter_map(move |row| {
            let is_match = query.keeps(&row.name);
            let subjects = if is_match { &unfiltered } else { &query }
                .arrange(subjects.remove(&*row.name).unwrap_or_default(), |it| {
                    (&it.name, it.self_ns, it.total_ns)
                });
            let slowest = slowest.remove(&row.name).unwrap_or_default();
            let details = PassDetails { slowest, ..table.details(session, &row) };
            (is_match || !subjects.is_empty()).then(|| pass_entry(row, details, subjects))
        })
    })
}

fn slowest_by_pass(session: &Session, selection: &Selection) -> HashMap<String, Vec<SlowCall>> {
    let table = session.passes_by_name(selection);
    let slowest = table.selected_slowest(session, selection);
    table
        .flat
        .into_iter()
        .map(|row| row.name)
        .zip(slowest)
        .filter(|(_, calls)| !calls.is_empty())
        .collect()
}

fn pass_nodes(session: &Session, query: Query) -> Entries<'_, PassNode> {
    let node = |PassRow { name, depth, calls, total_ns, self_ns, .. }| PassNode {
        name,
        depth,
        calls,
        total_ns,
        self_ns,
    };
    Entries::new(move || {
        let mut rows = session.pass_tree(&query.selection.runs_only());
        rows.retain(|row| query.keeps(&row.name));
        rows.into_iter().map(node)
    })
}

fn pass_entry(row: PassRow, details: PassDetails, subjects: Vec<SubjectRow>) -> PassEntry {
    let subject = |of: SubjectRow| SubjectEntry {
        subject: of.name.into(),
        calls: of.calls,
        total_ns: of.total_ns,
        self_ns: of.self_ns,
        files: of.files,
    };
    let thread = |of: PassThread| PassThreadEntry {
        name: of.name,
        calls: of.calls,
        total_ns: of.total_ns,
        self_ns: of.self_ns,
    };
    let count = |of: &crate::PassCount| PassCountEntry {
        event: of.counter.event(),
        total: of.total,
        own: of.own,
    };
    PassEntry {
        counters: row.counts.iter().map(count).collect(),
        ipc: row.ipc(),
        wall_share_ns: row.wall_share_ns,
        allocated_bytes: row.allocated_bytes,
        growth_bytes: row.growth_bytes(),
        name: row.name,
        calls: row.calls,
        total_ns: row.total_ns,
        self_ns: row.self_ns,
        cpu_ns: row.cpu_ns,
        waiting_ns: row.waiting_ns,
        unfinished: details.unfinished,
        share_in_spans: details.share_in_spans,
        durations_ns: details.durations,
        slowest: details.slowest,
        threads: details.threads.into_iter().map(thread).collect(),
        subjects: subjects.into_iter().map(subject).collect(),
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
