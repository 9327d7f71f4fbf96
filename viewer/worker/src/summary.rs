//! What the shell and the overview say about a profile.

use perfolio_analysis::trend::looks_like_history;
use perfolio_analysis::view::Strip;
use perfolio_analysis::{Selection, Session, units};
use perfolio_bundle::{Exit, MemoryProfile, Run, RunInfo};
use perfolio_viewer_protocol::*;

use crate::context::Answer;
use crate::document::Document;

/// The figures that have a value.
pub(crate) fn figures<const N: usize>(all: [(&str, Option<String>); N]) -> Figures {
    all.into_iter().filter_map(|(label, value)| Some((label.into(), value?))).collect()
}

fn command(info: &RunInfo) -> Option<String> {
    (!info.command.is_empty()).then(|| units::command_line(&info.command))
}

/// The command, without its program's folder.
fn short_command(info: &RunInfo) -> Option<String> {
    let mut words = info.command.clone();
    let program = words.first_mut()?;
    if !program.contains(' ') {
        *program = units::file_name(program).into();
    }
    Some(units::command_line(&words))
}

/// `inputs` are the files of one side of a comparison.
pub(crate) fn summarise(session: &Session, inputs: &[Input]) -> Summary {
    let runs = session.bundle().runs();
    let any = |holds: fn(&Run) -> bool| runs.iter().any(holds);
    let first = runs.first().map(|run| &run.info);
    let label = session.run_labels().first().cloned().unwrap_or_default();
    let run_count = session.run_count(&Selection::default());
    let facts = [
        (run_count > 1).then(|| units::counted(run_count as u64, "run")),
        session.wall_time_ns(&Selection::default()).map(units::duration),
        first.and_then(|info| info.host.name.clone()),
        first.filter(|info| info.command.is_empty()).map(|info| info.origin.clone()),
    ];
    let title = match (first.and_then(short_command).unwrap_or(label), runs.len()) {
        (title, 2..) if session.repeats().is_none() => {
            format!("{title} and {} more", units::count(run_count as u64 - 1))
        }
        (title, _) => title,
    };
    let name = match inputs {
        [] | [Input { is_link: true, .. }, ..] => title.clone(),
        // `perfolio view` serves its files under numbers.
        [only] if ["0.perfolio", "1.perfolio"].contains(&&*only.name) => title.clone(),
        [only] => only.name.clone(),
        [first, more @ ..] => {
            format!("{} and {} more", first.name, units::count(more.len() as u64))
        }
    };
    let has_timeline = session.has_timeline();
    let has_phases = any(|run| run.counters.phases.len() > 1);
    let has_readings = any(|run| {
        run.counters.phases.iter().flat_map(|it| &it.readings).any(|it| it.value.is_some())
    });
    let has_stacks = session.profiles().iter().any(|profile| profile.total > 0);
    let has_axis = session.time_axis(&Selection::default()).is_some();
    Summary {
        title,
        name,
        run_count: run_count as u32,
        facts: facts.into_iter().flatten().collect(),
        duration_ns: session.wall_time_ns(&Selection::default()),
        runs: session.run_labels().to_vec(),
        profiles: session.profiles().to_vec(),
        left_out: runs
            .first()
            .filter(|run| run.info.abridged)
            .and_then(|run| Some(run.notes.last()?.text.clone())),
        has: Contents {
            times: has_axis && (has_timeline || has_phases),
            timeline: has_axis && has_timeline,
            stacks: has_stacks,
            processes: session.has_processes(),
            passes: any(|run| !run.passes.is_empty()),
            subjects: session.has_subjects(),
            heap: any(|run| run.profiles.iter().any(|it| MemoryProfile::Allocated.is(it))),
            waterfall: any(|run| run.wall.processes.len() > 1),
            ops: any(|run| run.ops.iter().any(|row| row.count > 0)),
            procedures: any(|run| run.ops.iter().any(|row| row.procedure.is_some())),
            guest_time: session.guest_time().is_some(),
            callsites: any(|run| !run.callsites.is_empty()),
            counters: has_phases || has_readings,
            metrics: any(|run| !run.metrics.is_empty()),
            history: looks_like_history(runs),
            repeats: session.repeats().is_some(),
            sources: !session.bundle().sources().is_empty() && has_stacks,
            code: !session.tables().codes().is_empty(),
        },
    }
}

impl Answer for GetChoices {
    fn answer(self, document: &Document) -> Filters {
        let session = document.session(&self.0);
        let runs = Selection { run: self.0.selection.run, ..Selection::default() };
        let has_passes = session.runs(&runs).any(|(_, run)| !run.passes.is_empty());
        let rows = if has_passes { session.passes_by_name(&runs).flat } else { Vec::new() };
        let passes = rows.into_iter().map(|row| row.name).collect();
        let programs = session.processes(0, &runs).into_iter().map(|part| part.name).collect();
        Filters { choices: session.choices(&runs), programs, passes }
    }
}

impl Answer for GetStrip {
    fn answer(self, document: &Document) -> Option<Strip> {
        document.session(&self.scope).strip(&self.scope.selection, self.slices as usize)
    }
}

impl Answer for GetOverview {
    fn answer(self, document: &Document) -> OverviewPage {
        let (session, selection) = (document.session(&self.0), &self.0.selection);
        let about = session.runs(selection).next().map(|(_, run)| about(&run.info));
        OverviewPage {
            overview: session.transformed_overview(selection, &self.0.transforms),
            about: about.unwrap_or_default(),
        }
    }
}

fn about(info: &RunInfo) -> Figures {
    let host = &info.host;
    let cpus = (!host.cpus.is_empty()).then(|| units::counted(host.cpus.len() as u64, "CPU"));
    let joined = |parts: [&Option<String>; 2]| {
        parts.into_iter().flatten().cloned().reduce(|a, b| format!("{a} · {b}"))
    };
    let ended = |exit| match exit {
        Exit::Code(code) => format!("with status {code}"),
        Exit::Signal(signal) => format!("by signal {signal}"),
    };
    let date = |ms: u64| js_sys::Date::new(&(ms as f64).into()).to_utc_string().into();
    figures([
        ("Command", command(info)),
        (
            "Name",
            Some(info.label.clone()).filter(|label| info.command.is_empty() && !label.is_empty()),
        ),
        ("Started", info.started_unix_ms.map(date)),
        ("Ended", info.exit.map(ended)),
        ("Host", host.name.clone()),
        ("Processor", joined([&host.processor, &cpus])),
        ("System", joined([&host.kernel, &host.architecture])),
        ("Source", Some(info.origin.clone()).filter(|origin| !origin.is_empty())),
    ])
}
