//! Who spent a profile's weight, and when: runs, programs, their processes and their threads.

use hashbrown::HashMap;

use crate::parts::{ThreadWeight, covering_range};
use crate::sorting::OrderByKey;
use crate::threads::{process_key, process_name, thread_key, thread_label};
use crate::{Selection, Session, TimeRange};

/// The selected process and thread do not restrict it, since this is where they are chosen.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProcessTable {
    /// A tree in preorder, heaviest first. A level that would have one row is left out.
    pub rows: Vec<ProcessRow>,
    /// The weight of all of them.
    pub total: u64,
}

/// One run, all processes of one name, one process, or one thread.
#[derive(Clone, Debug, PartialEq)]
pub struct ProcessRow {
    /// What to show.
    pub name: String,
    /// The position of the row around it.
    pub parent: Option<usize>,
    /// The run, process and thread that select it.
    pub selection: Selection,
    /// Its weight.
    pub weight: u64,
    /// Its part of the wall clock, unless that is its weight.
    pub wall_share_ns: Option<u64>,
    /// When it ran, ascending. A process whose start and exit were not recorded, and any thread, runs
    /// from its first sample or span to its last.
    pub active: Vec<TimeRange>,
    /// The length of that time in each run, added up as the weights are.
    pub elapsed_ns: Option<u64>,
}

#[derive(Clone, Copy)]
enum Level {
    Run,
    Program,
    Process,
    Thread,
}

const LEVELS: [Level; 4] = [Level::Run, Level::Program, Level::Process, Level::Thread];

/// The threads that are one row at some level, with its key in a selection.
type Group<'a> = (Option<String>, Vec<ThreadWeight<'a>>);

/// By the position of its run and its id, when each recorded process started and exited.
type Lives = HashMap<(usize, i64), TimeRange>;

impl Level {
    fn key(self, session: &Session, entry: &ThreadWeight) -> Option<String> {
        match self {
            Self::Run => Some(session.run_labels()[entry.run].clone()),
            Self::Program => entry.thread.map(|thread| process_name(thread).into()),
            Self::Process => entry.thread.map(process_key),
            Self::Thread => entry.thread.map(thread_key),
        }
    }

    /// Lightest first.
    fn groups<'a>(self, session: &Session, entries: &[ThreadWeight<'a>]) -> Vec<Group<'a>> {
        let mut positions = HashMap::new();
        let mut groups: Vec<Group> = Vec::new();
        for entry in entries {
            let key = self.key(session, entry);
            match *positions.entry(key.clone()).or_insert(groups.len()) {
                at if at < groups.len() => groups[at].1.push(*entry),
                _ => groups.push((key, vec![*entry])),
            }
        }
        groups.reverse();
        groups.order_by_cached_key(|(_, entries)| weight(entries));
        groups
    }

    fn row(self, (key, entries): &Group, mut selection: Selection, lives: &Lives) -> ProcessRow {
        let name = match (self, key, entries[0].thread) {
            (_, None, _) => "no thread".into(),
            (Self::Process, Some(id), Some(thread)) => format!("{} ({id})", process_name(thread)),
            (Self::Thread, _, Some(thread)) => thread_label(thread),
            (_, Some(name), _) => name.clone(),
        };
        let facet = match self {
            Self::Run => &mut selection.run,
            Self::Program | Self::Process => &mut selection.process,
            Self::Thread => &mut selection.thread,
        };
        facet.clone_from(key);
        let active =
            |entries| active(entries, Some(lives).filter(|_| !matches!(self, Self::Thread)));
        let in_runs = entries.chunk_by(|a, b| a.run == b.run).flat_map(active);
        let elapsed_ns = in_runs.map(TimeRange::duration_ns).reduce(u64::saturating_add);
        let (weight, active) = (weight(entries), active(entries));
        ProcessRow {
            name,
            parent: None,
            selection,
            weight,
            wall_share_ns: None,
            active,
            elapsed_ns,
        }
    }
}

fn weight(entries: &[ThreadWeight]) -> u64 {
    entries.iter().map(|entry| entry.weight).sum()
}

fn active(entries: &[ThreadWeight], lives: Option<&Lives>) -> Vec<TimeRange> {
    let mut processes = HashMap::new();
    for entry in entries {
        let pid = entry.thread.map(|thread| thread.pid);
        let range = processes.entry((entry.run, pid)).or_insert(None);
        let life = lives.and_then(|lives| lives.get(&(entry.run, pid??)).copied());
        *range = life.or(covering_range(*range, entry.active));
    }
    TimeRange::union(processes.into_values().flatten().collect())
}

impl Session {
    /// Whether there is more than one process or file, so that a [`ProcessTable`] tells something.
    pub fn has_processes(&self) -> bool {
        let pairs = || self.bundle().runs().iter().flat_map(|run| run.threads.windows(2));
        let has_several = pairs().any(|pair| process_key(&pair[0]) != process_key(&pair[1]));
        let has_several =
            has_several || self.bundle().runs().iter().any(|run| run.wall.processes.len() > 1);
        !self.profiles().is_empty() && (has_several || self.runs_are_parts())
    }

    /// Scans the profile's samples once.
    pub fn process_table(&self, profile: usize, selection: &Selection) -> ProcessTable {
        let by_run = self.runs_are_parts();
        let run = selection.run.clone().filter(|_| !by_run);
        let around = Selection { run: run.clone(), ..Selection::default() };
        let everyone = Selection { run, process: None, thread: None, ..selection.clone() };
        let entries = self.busy_threads(profile, &everyone);
        let mut table = ProcessTable { rows: Vec::new(), total: weight(&entries) };
        let shares = self
            .wall_share()
            .filter(|at| *at != profile)
            .map(|at| self.thread_weights(at, &everyone));
        let mut lives = Lives::new();
        for (index, run) in self.runs(&everyone) {
            for process in &run.wall.processes {
                let life = TimeRange::lasting(process.start_ns, process.duration_ns);
                lives.insert(
                    (index, process.pid),
                    selection.time.map_or(life, |time| life.intersect(time)),
                );
            }
        }
        let top = usize::from(!by_run);
        let groups = LEVELS[top].groups(self, &entries).into_iter();
        let mut pending: Vec<_> = groups.map(|group| (None::<usize>, top, group)).collect();
        while let Some((parent, level, group)) = pending.pop() {
            let around = parent.map_or(&around, |at| &table.rows[at].selection).clone();
            let at = Some(table.rows.len());
            let wall_share_ns = shares
                .as_ref()
                .map(|shares| group.1.iter().map(|it| shares[it.run][it.position].weight).sum());
            table.rows.push(ProcessRow {
                parent,
                wall_share_ns,
                ..LEVELS[level].row(&group, around, &lives)
            });
            let mut splits =
                (level + 1..LEVELS.len()).map(|next| (next, LEVELS[next].groups(self, &group.1)));
            if let Some((next, groups)) = splits.find(|(_, groups)| groups.len() > 1) {
                pending.extend(groups.into_iter().map(|group| (at, next, group)));
            }
        }
        table
    }

    pub(crate) fn runs_are_parts(&self) -> bool {
        self.run_labels().len() > 1 && self.repeats().is_none()
    }
}
