//! Fewer threads: one for each of the heaviest process names, and one for all the rest.

use hashbrown::HashMap;
use perfolio_bundle::{Run, Thread, ThreadId};

use super::OTHER;
use super::rows::Kept;
use crate::Selection;
use crate::selection::RunFilter;
use crate::threads::process_name;

/// Threads are told apart when there is this much room for each.
const ROOM_PER_THREAD: usize = 100;

/// What a thread becomes a part of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group<'a> {
    Itself(ThreadId),
    Process { name: &'a str, is_selected: bool },
    Rest,
}

pub(super) struct Threads<'a> {
    old: &'a [Thread],
    /// By old thread; empty when the run is about to be joined with others.
    groups: Vec<Group<'a>>,
    is_joined: bool,
    ids: HashMap<Group<'a>, ThreadId>,
    new: Vec<Thread>,
}

impl<'a> Threads<'a> {
    pub(super) fn new(
        run: &'a Run,
        selection: &Selection,
        kept: &Kept,
        room: usize,
        is_joined: bool,
    ) -> Self {
        let filter = RunFilter::new(run, selection);
        let fits = run.threads.len() <= 1 || run.threads.len() * ROOM_PER_THREAD <= room;
        let selects = selection.process.is_some() || selection.thread.is_some();
        // Spans of threads that were merged would cross.
        let needs_threads = selection.thread.is_some() || !run.spans.is_empty();
        let group = |(thread, id): (&'a Thread, u32)| {
            let name = process_name(thread);
            let is_selected = selects && filter.has_thread(Some(ThreadId(id)));
            if fits || (is_selected && needs_threads) {
                Group::Itself(ThreadId(id))
            } else if is_selected || kept.has_process(name) {
                Group::Process { name, is_selected }
            } else {
                Group::Rest
            }
        };
        let groups = run.threads.iter().zip(0..).filter(|_| !is_joined).map(group).collect();
        Self { old: &run.threads, groups, is_joined, ids: HashMap::new(), new: Vec::new() }
    }

    /// Whether the run is about to be joined with others, and so keeps no threads or times.
    pub(super) fn are_merged(&self) -> bool {
        self.is_joined
    }

    pub(super) fn is_apart(&self, thread: ThreadId) -> bool {
        matches!(self.groups.get(thread.index()), Some(Group::Itself(_)))
    }

    pub(super) fn copy(&mut self, thread: Option<ThreadId>) -> Option<ThreadId> {
        let (group, old) = (*self.groups.get(thread?.index())?, &self.old[thread?.index()]);
        let id = *self.ids.entry(group).or_insert_with(|| {
            self.new.push(match group {
                Group::Itself(_) => old.clone(),
                Group::Process { name, .. } => {
                    Thread { tid: None, name: format!("[threads of {name}]"), ..old.clone() }
                }
                Group::Rest => {
                    Thread { name: OTHER.into(), process: OTHER.into(), ..Thread::default() }
                }
            });
            ThreadId(self.new.len() as u32 - 1)
        });
        self.new[id.index()].pid.take_if(|pid| Some(*pid) != old.pid);
        Some(id)
    }

    pub(super) fn finish(self) -> Vec<Thread> {
        self.new
    }
}
