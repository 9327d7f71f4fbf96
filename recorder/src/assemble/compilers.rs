//! The compilers of a build, from their start until their timings are joined to their samples.
//!
//! A compiler writes its timings as it ends. Samples that have been merged can no longer be given
//! their passes, so a compiler's samples are held apart from the run's until then.

use std::collections::BTreeMap;
use std::io;

use hashbrown::HashMap;
use perfolio_analysis::units::file_name;
use perfolio_bundle::{Bundle, Rewriter, Run, Samples, StackId, Thread};
use perfolio_formats::traces::{JoinedTraces, Process, Recording, Trace, put_wait_under_pass};

use super::threads::Threads;
use super::untimed;
use crate::clock::unix_ns;
use crate::compilers::{Folder, Readers};
use crate::shared::SharedBuilder;
use crate::stream::{Event, Kind};

pub(super) struct Compilers<'a> {
    folder: Folder,
    readers: Readers,
    builder: &'a SharedBuilder,
    start_ns: u64,
    /// How many lists of samples a process has.
    lists: usize,
    /// By process id.
    running: HashMap<i32, Process>,
    /// By the number of the request to read their timings, each with its process id.
    ended: HashMap<usize, (i32, Process)>,
    joined: JoinedTraces,
    /// For each reason why timings are missing, the first such process and how many there were.
    failures: BTreeMap<String, (String, usize)>,
    has_overflowed: bool,
    is_over: bool,
}

impl<'a> Compilers<'a> {
    pub(super) fn new(
        folder: &Folder,
        builder: &'a SharedBuilder,
        start_ns: u64,
        lists: usize,
    ) -> io::Result<Self> {
        Ok(Self {
            folder: folder.clone(),
            readers: Readers::start(folder.clone())?,
            builder,
            start_ns,
            lists,
            running: HashMap::new(),
            ended: HashMap::new(),
            joined: JoinedTraces::default(),
            failures: BTreeMap::new(),
            has_overflowed: false,
            is_over: false,
        })
    }

    /// Takes events in time order.
    pub(super) fn observe<S>(&mut self, event: &Event<S>, threads: &mut Threads) {
        let pid = event.task.pid;
        match event.kind {
            Kind::Name { exec: true, .. } if self.folder.has_asked(pid) => self.begin(pid),
            Kind::Exit if event.task.is_leader() && self.running.contains_key(&pid) => {
                self.end(pid, threads);
            }
            _ => {}
        }
    }

    /// Where a process's samples go, if it is a compiler.
    pub(super) fn running(&mut self, pid: i32) -> Option<&mut Process> {
        self.running.get_mut(&pid)
    }

    /// Ends the compilers that are still running, and those whose start or end was not seen.
    pub(super) fn end_all(&mut self, threads: &mut Threads) {
        self.folder.asked().into_iter().for_each(|pid| self.begin(pid));
        let mut pids: Vec<i32> = self.running.keys().copied().collect();
        pids.sort_unstable();
        pids.into_iter().for_each(|pid| self.end(pid, threads));
        self.is_over = true;
    }

    /// Gives back the samples of an ended compiler, with their passes. Unless it `waits`, it takes
    /// only one whose timings have been read.
    pub(super) fn join_next(&mut self, waits: bool, threads: &mut Vec<Thread>) -> Option<Process> {
        let (number, timings) = self.readers.answer(waits && !self.ended.is_empty())?;
        let (pid, mut process) = self.ended.remove(&number)?;
        if let Err(reason) =
            timings.and_then(|bundle| self.join(&bundle, pid, &mut process, threads))
        {
            let label = &threads[process.threads[0].index()].process;
            let name = match label.split_once(" /") {
                Some((program, path)) => format!("{program} {}", file_name(path)),
                None => label.clone(),
            };
            self.failures.entry(reason).or_insert((name, 0)).1 += 1;
        }
        Some(process)
    }

    /// While more than `most` samples are held, gives back those of the compiler that has most.
    pub(super) fn overflow(&mut self, most: usize) -> Option<Process> {
        let count = |process: &Process| {
            process.samples.iter().map(Samples::len).sum::<usize>() + process.waits.len()
        };
        if self.held().map(count).sum::<usize>() <= most {
            return None;
        }
        self.has_overflowed = true;
        let ended = self.ended.values_mut().map(|(_, process)| process);
        let largest =
            self.running.values_mut().chain(ended).max_by_key(|process| count(process))?;
        let emptied = Process { threads: largest.threads.clone(), ..empty(self.lists) };
        Some(std::mem::replace(largest, emptied))
    }

    /// Adds the passes to a run that has its profiles. A checkpoint gets the samples that are held,
    /// and no subjects: the bundle's tables would keep those that are dropped later.
    pub(super) fn fill(&self, run: &mut Run, threads: &[Thread]) {
        for process in self.held() {
            for (profile, samples) in run.profiles.iter_mut().zip(&process.samples) {
                samples.iter().for_each(|sample| profile.samples.push(sample));
            }
        }
        if !self.is_over {
            return self.joined.fill(run, None);
        }
        self.joined.fill(run, Some(&mut self.builder.lock()));
        let mut notes = self.folder.notes();
        for (reason, (name, count)) in self.failures.iter().take(3) {
            let others =
                if *count > 1 { format!(" and of {} more", count - 1) } else { String::new() };
            notes.push(format!("The passes of `{name}`{others} are missing: {reason}."));
        }
        if notes.is_empty() {
            notes.extend(untimed::note(run, threads, self.joined.is_empty()));
        }
        notes.into_iter().for_each(|note| run.warn(note));
        if self.has_overflowed {
            run.warn("Some compilers ran too long to hold all their samples, so their earlier samples belong to no known pass. Record with a lower `--frequency`.");
        }
    }

    fn held(&self) -> impl Iterator<Item = &Process> {
        self.running.values().chain(self.ended.values().map(|(_, process)| process))
    }

    fn begin(&mut self, pid: i32) {
        self.running.entry(pid).or_insert_with(|| empty(self.lists));
    }

    fn end(&mut self, pid: i32, threads: &mut Threads) {
        if let Some(process) = self.running.remove(&pid) {
            let process = Process { threads: threads.of_process(pid), ..process };
            self.ended.insert(self.readers.request(pid), (pid, process));
        }
    }

    fn join(
        &mut self,
        timings: &Bundle,
        pid: i32,
        process: &mut Process,
        threads: &mut Vec<Thread>,
    ) -> Result<(), String> {
        let (tables, run) = (timings.tables(), timings.runs().first().ok_or("its file is empty")?);
        // The user's own trace may be left from an earlier build.
        if run.threads.iter().any(|thread| thread.pid.is_some_and(|id| id != i64::from(pid))) {
            return Err("its trace is another process's".into());
        }
        let paths: Vec<StackId> = {
            let mut builder = self.builder.lock();
            let mut rewriter = Rewriter::new(tables, &mut builder);
            (0..tables.stack_count() as u32).map(|id| rewriter.stack(StackId(id))).collect()
        };
        let trace = Trace { run, tables, path: &|path| paths[path.index()] };
        let recording = Recording {
            start_unix_ns: unix_ns(self.start_ns),
            threads,
            visit_frames: &|stack, visit| {
                let builder = self.builder.lock();
                let tables = builder.tables();
                tables.walk(stack).for_each(|frame| visit(frame, tables.frame_name(frame)));
            },
        };
        self.joined.add(&trace, process, recording);
        let mut builder = self.builder.lock();
        process.waits =
            process.waits.iter().map(|it| put_wait_under_pass(it, &mut builder)).collect();
        Ok(())
    }
}

fn empty(lists: usize) -> Process {
    Process { samples: vec![Samples::default(); lists], ..Process::default() }
}
