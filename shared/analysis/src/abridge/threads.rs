//! Fewer threads: one for each of the heaviest process names, and one for all the rest.

use hashbrown::{HashMap, HashSet};
use perfolio_bundle::{Run, Thread, ThreadId};

use super::kept::KeptRows;
use crate::selection::RunFilter;
use crate::threads::process_name;
use crate::view::Timeline;
use crate::{OTHER, Selection};

/// Threads are told apart when there is this much room for each.
const ROOM_PER_THREAD: usize = 100;
/// The same for the lanes of a timeline that is on screen.
const ROOM_PER_LANE: usize = 16;

/// What a thread becomes a part of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group<'a> {
    /// It stays apart.
    Itself(ThreadId),
    /// The threads of all processes of one name. Selected ones are kept from the others.
    Process { name: &'a str, is_selected: bool },
    /// The threads of all light processes.
    Rest,
}

/// The threads of one run's copy. Each is made when a sample or a row first refers to it.
pub(super) struct MergedThreads<'a> {
    old: &'a [Thread],
    /// By old thread; empty when the run is about to be joined with others.
    groups: Vec<Group<'a>>,
    ids: HashMap<Group<'a>, ThreadId>,
    new: Vec<Thread>,
}

impl<'a> MergedThreads<'a> {
    pub(super) fn new(
        run: &'a Run,
        selection: &Selection,
        kept: &KeptRows,
        room: usize,
        is_joined: bool,
        timeline: Option<&Timeline>,
    ) -> Self {
        let lanes = timeline.into_iter().flat_map(Timeline::tracks).take(2 + room / ROOM_PER_LANE);
        let lanes: HashSet<ThreadId> = lanes.filter_map(|track| track.thread).collect();
        let filter = RunFilter::new(run, selection);
        let fits = run.threads.len() <= 1 || run.threads.len() * ROOM_PER_THREAD <= room;
        let selects = selection.process.is_some() || selection.thread.is_some();
        // Spans of threads that were merged would cross.
        let needs_threads = selection.thread.is_some() || !run.spans.is_empty();
        let group = |(thread, id): (&'a Thread, u32)| {
            let name = process_name(thread);
            let is_selected = selects && filter.has_thread(Some(ThreadId(id)));
            if fits || (is_selected && needs_threads) || lanes.contains(&ThreadId(id)) {
                Group::Itself(ThreadId(id))
            } else {
                Group::Process { name, is_selected }
            }
        };
        let mut groups: Vec<Group> =
            if is_joined { Vec::new() } else { run.threads.iter().zip(0..).map(group).collect() };
        // A process whose name stays for one of its threads must keep all its weight.
        let is_light = |group: &Group| matches!(group, Group::Process { is_selected: false, .. });
        let named = groups.iter().zip(&run.threads).filter(|(group, _)| !is_light(group));
        let named: HashSet<&str> = named.map(|(_, thread)| process_name(thread)).collect();
        for (group, thread) in groups.iter_mut().zip(&run.threads) {
            let name = process_name(thread);
            if !named.contains(name) && !kept.processes.contains(name) {
                *group = Group::Rest;
            }
        }
        Self { old: &run.threads, groups, ids: HashMap::new(), new: Vec::new() }
    }

    pub(super) fn is_apart(&self, thread: ThreadId) -> bool {
        matches!(self.groups.get(thread.index()), Some(Group::Itself(_)))
    }

    /// The copy's thread for an old one; `None` if the copy has no threads.
    pub(super) fn copy(&mut self, thread: Option<ThreadId>) -> Option<ThreadId> {
        let index = thread?.index();
        let group = *self.groups.get(index)?;
        let Thread { pid, tid, ref name, ref process } = self.old[index];
        let id = *self.ids.entry(group).or_insert_with(|| {
            self.new.push(match group {
                Group::Itself(_) => {
                    Thread { pid, tid, name: name.clone(), process: process.clone() }
                }
                Group::Process { name, .. } => {
                    let name = format!("[threads of {name}]");
                    Thread { pid, tid: None, name, process: process.clone() }
                }
                Group::Rest => {
                    Thread { pid: None, tid: None, name: OTHER.into(), process: OTHER.into() }
                }
            });
            ThreadId(self.new.len() as u32 - 1)
        });
        // A group of several processes has no process id.
        if self.new[id.index()].pid != pid {
            self.new[id.index()].pid = None;
        }
        Some(id)
    }

    /// The same, unless the thread loses the name of its process.
    pub(super) fn copy_if_named(&mut self, thread: ThreadId) -> Option<ThreadId> {
        self.groups.get(thread.index()).filter(|group| **group != Group::Rest)?;
        self.copy(Some(thread))
    }

    pub(super) fn finish(self) -> Vec<Thread> {
        self.new
    }
}
