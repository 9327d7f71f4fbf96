//! Everything comparable in one measurement of a program.

use std::collections::BTreeMap;

use perfolio_bundle::{FrameKind, Partial, Phase, Unit, WeightsAre};

use super::behaviour::{Behaviour, Clock};
use super::key::Measured;
use super::topic::Topic;
use crate::{Instantiations, PassRow, PhaseRow, Selection, Session};

/// The values of one topic in one observation.
#[derive(Default)]
pub(crate) struct Values {
    /// What the rows are shares of, where that means something.
    pub(crate) whole: Option<u64>,
    pub(crate) rows: BTreeMap<Measured, (u64, Behaviour)>,
    /// Whether a row that is not there may have been folded to fit a link, and so is not known.
    pub(crate) is_folded: bool,
}

/// One measurement of a program: one repeat, or all runs of a group that has no repeats.
#[derive(Default)]
pub(crate) struct Observation(pub(crate) BTreeMap<Topic, Values>);

impl Observation {
    /// Adds the run at this position. The selection's own run is ignored.
    pub(crate) fn add_run(&mut self, session: &Session, run: usize, selection: &Selection) {
        let selection =
            Selection { run: Some(session.run_labels()[run].clone()), ..selection.clone() };
        self.add_profiles(session, run, &selection);
        self.add_passes(session, run, &selection);
        self.add_instruments(session, &selection);
        self.add_usage(session, run);
        self.add_counters(session, run, &selection);
        if session.bundle().runs()[run].info.abridged {
            for (topic, values) in &mut self.0 {
                values.is_folded = match topic {
                    Topic::Functions(_) | Topic::FunctionTotals(_) => session.is_folded(),
                    Topic::Subjects | Topic::Templates => true,
                    _ => values.rows.keys().any(Measured::is_other),
                };
            }
        }
        if session.ran_together() {
            for values in self.0.values_mut() {
                values.rows.retain(|_, (_, it)| matches!(it.clock, Clock::None | Clock::Cpu));
            }
            self.0.retain(|_, values| !values.rows.is_empty());
        }
    }

    /// Turns the sums over some repeats into their means.
    pub(super) fn take_mean(&mut self, repeats: u64) {
        for values in self.0.values_mut() {
            values.rows.remove(&Measured::PeakMemory);
            values.whole = values.whole.map(|sum| sum / repeats);
            for (value, behaviour) in values.rows.values_mut() {
                behaviour.is_exact &= *value % repeats == 0;
                *value /= repeats;
            }
        }
    }

    fn add(&mut self, topic: Topic, key: Measured, value: u64, behaviour: &Behaviour) {
        let rows = &mut self.0.entry(topic).or_default().rows;
        let is_peak = key == Measured::PeakMemory;
        let (known, _) = rows.entry(key).or_insert_with(|| (0, behaviour.clone()));
        *known = if is_peak { value.max(*known) } else { known.saturating_add(value) };
    }

    fn add_whole(&mut self, topic: Topic, value: u64) {
        let whole = self.0.entry(topic).or_default().whole.get_or_insert(0);
        *whole = whole.saturating_add(value);
    }

    fn add_profiles(&mut self, session: &Session, run: usize, selection: &Selection) {
        for (profile, info) in session.profiles().iter().enumerate() {
            // The pass table says all that the profile derived from it would.
            let Some((_, part)) = session.parts(profile).find(|(owner, _)| *owner == run) else {
                continue;
            };
            let meaning = info.meaning();
            if meaning.weights == WeightsAre::Freed {
                continue;
            }
            let is_memory = meaning.weights.are_memory();
            let behaviour = Behaviour::of_profile(info, part);
            if profile == 0 && session.has_several_programs() {
                for part in session.processes(profile, selection) {
                    self.add_whole(Topic::Processes, part.weight);
                    self.add(Topic::Processes, Measured::Named(part.name), part.weight, &behaviour);
                }
            }
            let tree = session.call_tree(profile, selection, &[]);
            let total = tree.total();
            self.add(Topic::Totals, Measured::ProfileTotal(profile), total, &behaviour);
            self.add_whole(Topic::Functions(profile), total);
            self.add_whole(Topic::FunctionTotals(profile), total);
            // Estimated stacks move with any change to the graph, even where no total did.
            let of_totals = match session.has_estimated_stacks(profile) {
                true => Behaviour { is_exact: false, is_cost: false, ..behaviour.clone() },
                false => behaviour.clone(),
            };
            for row in tree.functions(session) {
                // Such a marker is only a heading, like the program's name above `[unsampled]`.
                if row.own == 0 && session.tables().frame(row.frame).kind == FrameKind::Marker {
                    continue;
                }
                let key = Measured::Named(row.label(session).into());
                if row.own > 0 && !is_memory && !session.is_partial(row.frame, Partial::OWN) {
                    self.add(Topic::Functions(profile), key.clone(), row.own, &behaviour);
                }
                if !session.is_partial(row.frame, Partial::TOTAL) {
                    self.add(Topic::FunctionTotals(profile), key, row.total, &of_totals);
                }
            }
            // That `operator new` has grown says nothing, so memory is its holder's own.
            for holder in
                if is_memory && !session.is_folded() { tree.holders(session) } else { Vec::new() }
            {
                let key = Measured::Named(session.label(holder.function).into());
                self.add(Topic::Functions(profile), key, holder.weight, &behaviour);
            }
        }
    }

    fn add_passes(&mut self, session: &Session, run: usize, selection: &Selection) {
        let passes = session.passes_by_name(selection);
        if session.ran_together() {
            return self.add_cpu_times(session, run, passes.flat);
        }
        if let Some(longest) = passes.flat.first() {
            self.add_whole(Topic::Passes, passes.total_ns.unwrap_or(longest.total_ns));
        }
        let time = Behaviour::time(Clock::Wall);
        for row in passes.flat {
            self.add(Topic::Passes, Measured::Named(row.name), row.total_ns, &time);
        }
        self.add_subjects(session, selection, passes.total_ns);
    }

    /// Adds passes by their CPU time, since their wall time includes the other command's turns.
    fn add_cpu_times(&mut self, session: &Session, run: usize, passes: Vec<PassRow>) {
        let mut time = Behaviour::time(Clock::Cpu);
        let profiles = &session.bundle().runs()[run].profiles;
        let is_sampled = passes.iter().all(|row| row.counts.is_empty());
        let frequency_hz = profiles.first().and_then(|first| first.quality.frequency_hz);
        if let Some(frequency_hz) = frequency_hz.filter(|_| is_sampled) {
            time.step = 1_000_000_000 / u64::from(frequency_hz.max(1));
        }
        if let Some(usage) = session.bundle().runs()[run].info.usage {
            self.add_whole(Topic::Passes, usage.cpu_ns());
        }
        for row in passes {
            if let Some(cpu_ns) = row.cpu_ns {
                self.add(Topic::Passes, Measured::Named(row.name), cpu_ns, &time);
            }
        }
    }

    fn add_subjects(&mut self, session: &Session, selection: &Selection, whole: Option<u64>) {
        // Subjects explain a change. A function that was only renamed must not fail the gate.
        let time = Behaviour { is_cost: false, ..Behaviour::time(Clock::Wall) };
        for (topic, listed) in
            [(Topic::Subjects, Instantiations::Apart), (Topic::Templates, Instantiations::Grouped)]
        {
            let mut rows = session.subjects(selection, listed);
            rows.retain(|row| !row.is_rest() && Instantiations::of_name(&row.name) == listed);
            if let Some(whole) = whole.filter(|_| !rows.is_empty()) {
                self.add_whole(topic.clone(), whole);
            }
            for row in rows {
                let key = Measured::Subject { pass: row.pass.into(), subject: row.name.into() };
                self.add(topic.clone(), key, row.total_ns, &time);
            }
        }
    }

    fn add_instruments(&mut self, session: &Session, selection: &Selection) {
        let (ops, count) = (session.ops(selection), Behaviour::exact_count());
        if !ops.ops.is_empty() {
            self.add(Topic::Totals, Measured::OpTotal, ops.total, &count);
            self.add_whole(Topic::Ops, ops.total);
        }
        for row in ops.ops {
            self.add(Topic::Ops, Measured::Named(row.name), row.count, &count);
        }
        for row in ops.procedures {
            self.add_whole(Topic::Procedures, row.total);
            self.add(Topic::Procedures, Measured::Named(row.name), row.total, &count);
        }
        for site in session.callsites(selection) {
            let (caller, id) = (site.caller, site.id);
            for (argument, evaluations) in site.total_evals.into_iter().enumerate() {
                let key = Measured::Evaluations { caller: caller.clone(), id, argument };
                self.add(Topic::Callsites, key, evaluations, &count);
            }
            self.add(Topic::Callsites, Measured::Calls { caller, id }, site.calls, &count);
        }
        for metric in session.metrics(selection) {
            let Unit { name: unit, decimals } = metric.unit.clone();
            // Whether more of it is worse is the program's own knowledge.
            let behaviour = Behaviour { is_cost: false, ..Behaviour::noisy(metric.unit) };
            let key = Measured::Instrument { name: metric.name, unit, decimals };
            self.add(Topic::Instruments, key, metric.total, &behaviour);
        }
    }

    fn add_usage(&mut self, session: &Session, run: usize) {
        let Some(usage) = session.bundle().runs()[run].info.usage else { return };
        let cpu_ns = usage.cpu_ns();
        // The kernel states it in microseconds.
        let time = Behaviour { step: 1000, ..Behaviour::time(Clock::Cpu) };
        self.add(Topic::Totals, Measured::CpuTime, cpu_ns, &time);
        let memory = Behaviour::peak_memory();
        self.add(Topic::Totals, Measured::PeakMemory, usage.max_rss_bytes, &memory);
    }

    fn add_counters(&mut self, session: &Session, run: usize, selection: &Selection) {
        let time = Behaviour::time(Clock::Wall);
        if let Some(duration) = session.bundle().runs()[run].info.duration_ns {
            self.add(Topic::Totals, Measured::WallTime, duration, &time);
        }
        let table = session.counters(selection);
        for phase in table.phases.iter().filter(|phase| phase.name != Phase::WHOLE_RUN) {
            if let Some(duration) = phase.duration_ns {
                self.add(Topic::Totals, Measured::PhaseTime(phase.name.clone()), duration, &time);
            }
            self.add_events(phase, Some(&phase.name));
        }
        self.add_events(&table.whole, None);
    }

    fn add_events(&mut self, row: &PhaseRow, phase: Option<&String>) {
        for counter in &row.counters {
            let Some(total) = counter.total else { continue };
            let mut behaviour = Behaviour::of_event(&counter.event, &counter.unit);
            behaviour.is_cost &= phase.is_none();
            let Unit { name: unit, decimals } = counter.unit.clone();
            let key = Measured::Event {
                phase: phase.cloned(),
                event: counter.event.clone(),
                unit,
                decimals,
            };
            self.add(Topic::Counters, key, total, &behaviour);
        }
    }
}
