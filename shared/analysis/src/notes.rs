//! How far to trust a run: its stored notes, and its measured faults put into words.

use hashbrown::HashMap;
use perfolio_bundle::{Counter, Exit, Note, Profile, Run, RunInfo, Severity};

use crate::sorting::OrderByKey;
use crate::units::{self, counted};
use crate::{Selection, Session};

/// Below this share, unsampled time and cut stacks are explained but not warned of.
const NOTICEABLE: f64 = 0.05;

/// What is said wherever estimated stacks are shown.
pub const ESTIMATED_STACKS: &str = "The stacks are estimated, because the file has only pairs of a \
     caller and a callee. Self weights are exact, and the totals of recursive code may be off.";

/// A note, and the runs that have it.
struct Shared {
    note: Note,
    runs: Vec<usize>,
    /// Whether later runs have it with other figures.
    varies: bool,
}

impl Session {
    /// Whether a profile's stacks were estimated from pairs of a caller and a callee.
    pub fn has_estimated_stacks(&self, profile: usize) -> bool {
        self.parts(profile).any(|(_, part)| part.quality.has_estimated_stacks)
    }

    /// Why the usual hardware events were not counted. It is said when recording, and is no note.
    pub fn missing_hardware(&self) -> Option<String> {
        let run = self.bundle().runs().first()?;
        let missing: Vec<_> =
            run.counters.events.iter().filter(|it| is_missing_hardware(run, it)).collect();
        let events: Vec<&str> = missing.iter().map(|counter| counter.event.as_str()).collect();
        Some(not_counted(&events, missing.first()?.unavailable.as_deref()?))
    }

    /// The notes of the selected runs, warnings first. What several runs say is said once.
    pub fn notes(&self, selection: &Selection) -> Vec<Note> {
        let are_repeats = self.repeats().is_some();
        let (mut notes, mut positions) = (Vec::<Shared>::new(), HashMap::new());
        for (index, run) in self.runs(selection) {
            let mut figures_seen: HashMap<String, Vec<String>> = HashMap::new();
            for note in run.notes.iter().cloned().chain(derived(run)) {
                // Repeats explain the same things with other figures. A warning keeps its own.
                let ignores_figures = are_repeats && note.severity == Severity::Info;
                let wording =
                    note.text.replace(|c: char| ignores_figures && c.is_ascii_digit(), "");
                let seen = figures_seen.entry(wording.clone()).or_default();
                if seen.contains(&note.text) {
                    continue;
                }
                seen.push(note.text.clone());
                let at = *positions.entry((wording, seen.len())).or_insert(notes.len());
                match notes.get_mut(at) {
                    Some(shared) => {
                        shared.runs.push(index);
                        shared.varies |= shared.note.text != note.text;
                    }
                    None => notes.push(Shared { note, runs: vec![index], varies: false }),
                }
            }
        }
        notes.order_by_key(|shared| shared.note.severity != Severity::Warning);
        let run_count = self.runs(selection).count();
        notes.into_iter().map(|shared| self.attributed(shared, run_count)).collect()
    }

    fn attributed(&self, Shared { note, runs, varies }: Shared, run_count: usize) -> Note {
        let (first, text) = (&self.run_labels()[runs[0]], note.text);
        let text = match runs.len() {
            count if varies => {
                let others = counted(count as u64 - 1, "other run");
                format!("{first}: {text} Likewise in {others}, with other figures.")
            }
            count if count == run_count => text,
            1 => format!("{first}: {text}"),
            count => format!("{count} of {run_count} runs: {text}"),
        };
        Note { text, ..note }
    }
}

fn derived(run: &Run) -> Vec<Note> {
    let mut said = Run::default();
    match run.info.exit {
        Some(Exit::Code(0)) | None => {}
        Some(Exit::Code(code)) => said.warn(format!("The command failed with exit status {code}.")),
        Some(Exit::Signal(signal)) => {
            said.warn(format!("The command was ended by signal {signal}."))
        }
    }
    if run.profiles.iter().any(|profile| profile.quality.has_estimated_stacks) {
        said.warn(ESTIMATED_STACKS);
    }
    run.profiles.iter().for_each(|profile| sampling(profile, run.info.abridged, &mut said));
    let unfinished: u64 = run.passes.iter().map(|pass| pass.unfinished).sum();
    if unfinished > 0 {
        said.warn(format!(
            "Still open at the end, and closed there: {}.",
            counted(unfinished, "pass")
        ));
    }
    if run.spans.dropped > 0 {
        let (kept, all) =
            (run.spans.len() as u64, run.spans.dropped.saturating_add(run.spans.len() as u64));
        said.warn(format!(
            "The timeline is thinned to {} of {}. Pass totals are exact.",
            units::count(kept),
            counted(all, "span")
        ));
    }
    counters(run, &mut said);
    said.notes
}

fn sampling(profile: &Profile, abridged: bool, said: &mut Run) {
    let (name, quality) = (&profile.name, profile.quality);
    let some = |count: Option<u64>| count.filter(|count| *count > 0);
    let taken = profile.samples.len() as u64;
    let mut say = |share: f64, text: String| {
        if share < NOTICEABLE { said.inform(text) } else { said.warn(text) }
    };
    let with_share =
        |share: f64| if abridged { String::new() } else { format!(" ({})", units::percent(share)) };
    if let Some(lost) = some(quality.lost) {
        let share = with_share(units::share(lost, taken.saturating_add(lost)));
        say(
            1.0,
            format!(
                "{name} lost {}{share} because the collector fell behind; its totals are too low.",
                counted(lost, "sample")
            ),
        );
    }
    if let Some(times) = some(quality.throttled) {
        say(
            1.0,
            format!(
                "The kernel throttled {name} {}; its totals are too low. Use a lower rate.",
                counted(times, "time")
            ),
        );
    }
    if let Some(cut) = some(quality.cut) {
        let share = units::share(cut, taken);
        say(
            share,
            format!(
                "{name} has {}{} cut short of the outermost frame.",
                counted(cut, "stack"),
                with_share(share)
            ),
        );
    }
    if let Some(unsampled) = some(quality.unsampled_ns) {
        let sampled: Option<u64> = profile
            .unit
            .is_time()
            .then(|| profile.samples.iter().map(|sample| sample.weight).sum());
        let share =
            sampled.map(|sampled| units::share(unsampled, sampled.saturating_add(unsampled)));
        let of_all = share
            .map(|share| format!(" ({} of the CPU time)", units::percent(share)))
            .unwrap_or_default();
        let time = units::duration(unsampled);
        say(
            share.unwrap_or(1.0),
            format!("{time} of kernel time{of_all} was not sampled and is missing from {name}."),
        );
    }
}

/// Every recording tries the usual hardware events. Where there are none, that tells nothing of the run.
fn is_missing_hardware(run: &Run, counter: &Counter) -> bool {
    run.info.origin == RunInfo::RECORDED
        && counter.unavailable.is_some()
        && ["cycles", "instructions", "cache-misses", "branch-misses"]
            .contains(&counter.event.as_str())
}

fn counters(run: &Run, said: &mut Run) {
    let mut by_reason: Vec<(&str, Vec<&str>)> = Vec::new();
    for counter in run.counters.events.iter().filter(|it| !is_missing_hardware(run, it)) {
        let Some(reason) = counter.unavailable.as_deref() else { continue };
        match by_reason.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, events)) => events.push(&counter.event),
            None => by_reason.push((reason, vec![&counter.event])),
        }
    }
    for (reason, events) in by_reason {
        said.warn(not_counted(&events, reason));
    }
    let mut least = vec![1.0f32; run.counters.events.len()];
    for reading in run
        .counters
        .phases
        .iter()
        .flat_map(|phase| &phase.readings)
        .filter(|reading| reading.value.is_some())
    {
        let least = &mut least[reading.counter as usize];
        *least = least.min(reading.coverage.unwrap_or(1.0));
    }
    for (counter, coverage) in
        run.counters.events.iter().zip(least).filter(|(_, coverage)| *coverage < 0.995)
    {
        let coverage = units::percent(coverage.into());
        said.warn(format!(
            "{} is an estimate: it shared its counter and ran as little as {coverage} of the time.",
            counter.event
        ));
    }
}

fn not_counted(events: &[&str], reason: &str) -> String {
    format!("Not counted: {} ({}).", events.join(", "), reason.trim_end_matches('.'))
}
