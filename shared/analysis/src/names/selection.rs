//! The selection that a user means.

use std::collections::BTreeSet;

use perfolio_bundle::{FrameKind, Thread};

use super::find::{NameError, find, holding, list};
use crate::selection::{means_phase, numbered_phases};
use crate::threads::{fits, is_process, is_thread, process_name, thread_key};
use crate::{Selection, Session};

impl Session {
    /// The selection with the whole name in place of each part of one.
    pub fn resolve(&self, typed: &Selection) -> Result<Selection, NameError> {
        let mut selection = typed.clone();
        if let (Some(run), None) = (&typed.run, self.runs(typed).next()) {
            let labels = self.bundle().runs().iter().flat_map(|run| &run.info.labels);
            let labels: BTreeSet<String> = labels.map(ToString::to_string).collect();
            let labels: Vec<&str> = labels.iter().map(String::as_str).collect();
            let names = self.run_labels().iter().map(String::as_str);
            let known: Vec<&str> = labels.iter().copied().chain(names).collect();
            // A run's name holds its labels, so a part of a label would always fit both.
            selection.run =
                Some(find("run", run, &labels).or_else(|_| find("run", run, &known))?.into());
        }
        if let Some(phase) = &typed.phase {
            let mut all = self.bundle().runs().iter().flat_map(numbered_phases);
            if !all.any(|(known, number)| means_phase(phase, &known.name, number)) {
                let known = self.choices(&Selection::default()).phases;
                let known: Vec<&str> = known.iter().map(String::as_str).collect();
                selection.phase = Some(find("phase", phase, &known)?.into());
            }
        }
        for pass in &mut selection.pass {
            // Samples can lie in passes that nothing timed, as pprof's labels do.
            let frames =
                self.tables().frames().iter().filter(|frame| frame.kind == FrameKind::Pass);
            *pass = find("pass", pass, &distinct(frames.map(|it| self.tables().string(it.name))))?
                .into();
        }
        let mut threads = self.threads_of(&selection);
        if let Some(process) = &mut selection.process {
            if !threads.iter().any(|thread| is_process(thread, process)) {
                *process = find_or_offer_all("process", process, &process_names(&threads))?;
            }
            threads.retain(|thread| is_process(thread, process));
        }
        if let Some(name) = &mut selection.thread
            && !threads.iter().any(|thread| is_thread(thread, name))
        {
            let id = name.parse().ok();
            let with_id: Vec<String> = threads
                .iter()
                .filter(|it| id.is_some() && it.tid == id)
                .map(|it| thread_key(it))
                .collect();
            let with_id = distinct(with_id.iter().map(String::as_str));
            *name = match with_id[..] {
                [] => find_or_offer_all("thread", name, &thread_names(&threads))?,
                [key] => key.into(),
                _ => return Err(NameError::new("thread", name, &with_id, &[])),
            };
        }
        if let Some(subject) = &typed.subject {
            selection.subject = Some(self.subject_named(subject, &selection)?);
        }
        Ok(selection)
    }

    /// Says which other processes and threads have the selected name as a part of theirs.
    pub fn similar_names(&self, selection: &Selection) -> Vec<String> {
        let threads = self.threads_of(selection);
        let mut notes = Vec::new();
        for (what, name, known) in [
            ("processes", &selection.process, process_names(&threads)),
            ("threads", &selection.thread, thread_names(&threads)),
        ] {
            let Some(name) = name.as_deref().filter(|name| known.contains(name)) else { continue };
            let mut others = holding(name, &known);
            others.retain(|other| *other != name);
            if !others.is_empty() {
                notes.push(format!(
                    "These are only the {what} named exactly `{name}`, and not {}. `{}` takes them all.",
                    list(&others),
                    pattern_for(name, &others)
                ));
            }
        }
        notes
    }

    fn threads_of(&self, selection: &Selection) -> Vec<&Thread> {
        self.runs(selection).flat_map(|(_, run)| &run.threads).collect()
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    names.filter(|name| !name.is_empty()).collect::<BTreeSet<_>>().into_iter().collect()
}

fn process_names<'a>(threads: &[&'a Thread]) -> Vec<&'a str> {
    distinct(threads.iter().map(|thread| process_name(thread)))
}

fn thread_names<'a>(threads: &[&'a Thread]) -> Vec<&'a str> {
    distinct(threads.iter().map(|thread| thread.name.as_str()))
}

fn find_or_offer_all(what: &'static str, name: &str, known: &[&str]) -> Result<String, NameError> {
    find(what, name, known).map(Into::into).map_err(|mut error| {
        if let NameError::Ambiguous { advice, .. } = &mut error {
            let pattern = pattern_for(name, &holding(name, known));
            *advice = format!("name one of them, or take them all with `{pattern}`");
        }
        error
    })
}

/// The shortest pattern for some names that hold `part`.
fn pattern_for(part: &str, names: &[&str]) -> String {
    let start = format!("{part}*");
    if names.iter().all(|name| fits(&start, name)) { start } else { format!("*{start}") }
}
