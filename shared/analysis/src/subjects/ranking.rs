//! Subjects added up across calls, files and processes.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use hashbrown::HashMap;
use perfolio_bundle::{PassTimes, SubjectTimes};

use super::name::{Instantiations, OTHER_SUBJECTS, is_path, short_subject};
use crate::names::find;
use crate::sorting::OrderByKey;
use crate::{NameError, PassRow, PassTable, Selection, Session, units};

/// The calls of one pass on one subject.
#[derive(Clone, Debug, PartialEq)]
pub struct SubjectRow<'a> {
    /// The pass's name.
    pub pass: &'a str,
    /// The subject, its template, or [`OTHER_SUBJECTS`].
    pub name: Cow<'a, str>,
    /// How many calls worked on it.
    pub calls: u64,
    /// Their wall time. A call inside another of the same row counts once.
    pub total_ns: u64,
    /// Their wall time, without the passes inside them.
    pub self_ns: u64,
    /// In how many processes or imported files they ran; `None` where a link has merged those.
    pub files: Option<u64>,
    /// Whether there may be more files, since a large recording has kept some calls without theirs.
    pub has_more_files: bool,
}

impl SubjectRow<'_> {
    /// Whether it stands for the subjects that were not kept.
    pub fn is_rest(&self) -> bool {
        self.name == OTHER_SUBJECTS
    }

    /// Such as "1.17 s in 4 files".
    pub fn cost_in_words(&self) -> String {
        let within = match self.files {
            Some(files @ 2..) if self.has_more_files => {
                format!("at least {}", units::counted(files, "file"))
            }
            Some(files @ 2..) => units::counted(files, "file"),
            _ => units::counted(self.calls, "call"),
        };
        format!("{} in {within}", units::duration(self.total_ns))
    }
}

impl Session {
    /// Whether any pass has totals by subject.
    pub fn has_subjects(&self) -> bool {
        let mut rows = self.bundle().runs().iter().flat_map(|run| &run.passes);
        rows.any(|row| !row.subjects.is_empty())
    }

    /// The subjects by total time: those of the selected pass, or if it has none, of the passes
    /// inside it. The selected subject does not restrict them, since this is where one is chosen.
    pub fn subjects(&self, selection: &Selection, listed: Instantiations) -> Vec<SubjectRow<'_>> {
        if self.runs(selection).flat_map(|(_, run)| &run.passes).all(|row| row.subjects.is_empty())
        {
            return Vec::new();
        }
        let passes = self.passes_of_subjects(selection);
        let mut rows = Vec::new();
        let runs = self.pass_times(selection);
        for (index, times) in &runs {
            for (_, row) in times.iter(&self.bundle().runs()[*index]) {
                if passes.as_ref().is_none_or(|passes| passes[row.path.index()]) {
                    rows.push((*index, row));
                }
            }
        }
        add_up(self, rows, listed)
    }

    /// The names of the selected runs' passes that have subjects, the slowest first.
    pub fn passes_with_subjects(&self, selection: &Selection) -> Vec<String> {
        let mut table = self.passes_by_name(&selection.runs_only());
        let rows = std::mem::take(&mut table.flat).into_iter();
        let has_subjects = |row: &PassRow| {
            table.times_of(self, row).iter().any(|(_, times, _)| !times.subjects.is_empty())
        };
        rows.filter(has_subjects).map(|row| row.name).collect()
    }

    /// The subject that a user means by a name, under a selection. A header may also be named as it
    /// is shown, or by the end of its path, and `<...>` may stand for `<…>`.
    pub fn subject_named(&self, name: &str, selection: &Selection) -> Result<String, NameError> {
        let with_ellipsis = name.replace("<...>", "<…>");
        let name = with_ellipsis.as_str();
        let selection = Selection { pass: selection.pass.clone(), ..selection.runs_only() };
        let mut rows = self.subjects(&selection, Instantiations::of_name(name));
        rows.retain(|row| !row.is_rest());
        if rows.iter().any(|row| row.name == name) {
            return Ok(name.into());
        }
        let names = || rows.iter().map(|row| &*row.name);
        let ends_with_it = |path: &str| path.strip_suffix(name).is_some_and(|to| to.ends_with('/'));
        let fitting: BTreeSet<&str> = names()
            .filter(|known| is_path(known) && (ends_with_it(known) || short_subject(known) == name))
            .collect();
        let mut seen = BTreeSet::new();
        let known: Vec<&str> = names().filter(|known| seen.insert(*known)).collect();
        match Vec::from_iter(fitting)[..] {
            [] => Ok(find("subject", name, &known)?.into()),
            [only] => Ok(only.into()),
            ref several => Err(NameError::new("subject", name, several, &known)),
        }
    }
}

impl PassTable {
    /// The subjects of one of its rows, by total time.
    pub fn subjects<'a>(
        &self,
        session: &'a Session,
        row: &PassRow,
        listed: Instantiations,
    ) -> Vec<SubjectRow<'a>> {
        let rows = self.times_of(session, row).into_iter().map(|(run, times, _)| (run, times));
        add_up(session, rows.collect(), listed)
    }
}

/// One row while it is added up.
struct Sum<'a> {
    pass: &'a str,
    name: Cow<'a, str>,
    times: SubjectTimes,
    files: u64,
    /// The number of the last file that added to it.
    last_file: Option<usize>,
    has_more_files: bool,
}

/// Adds up the subjects of some pass totals, each of which comes with the position of its run.
fn add_up<'a>(
    session: &'a Session,
    mut rows: Vec<(usize, &PassTimes)>,
    listed: Instantiations,
) -> Vec<SubjectRow<'a>> {
    let (tables, runs) = (session.tables(), session.bundle().runs());
    let thread_of =
        |&(run, row): &(usize, &PassTimes)| Some(&runs[run].threads[row.thread?.index()]);
    let file_of =
        |row: &(usize, &PassTimes)| (row.0, thread_of(row).map(|of| (of.pid, &of.process)));
    rows.retain(|(_, row)| !row.subjects.is_empty());
    rows.order_by(|a, b| file_of(a).cmp(&file_of(b)));

    let mut sums: Vec<Sum> = Vec::new();
    let (mut by_subject, mut by_template) = (HashMap::new(), HashMap::new());
    for (file, of_file) in rows.chunk_by(|a, b| file_of(a) == file_of(b)).enumerate() {
        for (run, row) in of_file {
            let lacks_file = row.thread.is_none() && !runs[*run].threads.is_empty();
            let Some((_, frame)) = tables.split(row.path) else { continue };
            let pass = session.function(frame);
            for times in &row.subjects {
                let at = *by_subject.entry((pass, times.subject)).or_insert_with(|| {
                    let name =
                        listed.name(times.subject.map_or(OTHER_SUBJECTS, |id| tables.string(id)));
                    let at = match listed {
                        Instantiations::Apart => sums.len(),
                        _ => *by_template.entry((pass, name.clone())).or_insert(sums.len()),
                    };
                    if at == sums.len() {
                        let (pass, times) = (tables.frame_name(frame), SubjectTimes::default());
                        sums.push(Sum {
                            pass,
                            name,
                            times,
                            files: 0,
                            last_file: None,
                            has_more_files: false,
                        });
                    }
                    at
                });
                let sum = &mut sums[at];
                sum.times.add(times);
                sum.has_more_files |= lacks_file;
                if !lacks_file && sum.last_file.replace(file) != Some(file) {
                    sum.files += 1;
                }
            }
        }
    }

    let is_merged = |row: &(usize, &PassTimes)| {
        runs[row.0].info.abridged && thread_of(row).is_none_or(|thread| thread.tid.is_none())
    };
    let knows_files = !rows.iter().any(is_merged);
    // Each repeat of a command works on the same files again.
    let repeats = session.repeats().map_or(1, |_| rows.chunk_by(|a, b| a.0 == b.0).count());
    let row = |Sum { pass, name, times, files, last_file: _, has_more_files }| SubjectRow {
        pass,
        name,
        calls: times.calls,
        total_ns: listed.total_ns(&times).max(times.self_ns),
        self_ns: times.self_ns,
        files: (knows_files && files > 0).then(|| files.div_ceil(repeats as u64)),
        has_more_files,
    };
    let mut ranking: Vec<SubjectRow> = sums.into_iter().map(row).collect();
    ranking.order_by(|a, b| {
        let rank = |row: &SubjectRow| (row.is_rest(), Reverse(row.total_ns));
        rank(a).cmp(&rank(b)).then_with(|| (&a.name, a.pass).cmp(&(&b.name, b.pass)))
    });
    ranking
}
