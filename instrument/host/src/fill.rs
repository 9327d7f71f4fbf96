//! Putting all that is known so far into a run.

use std::collections::HashMap;

use perfolio_bundle::{Builder, MAX_NAME_BYTES, Run, Span, StrId, ThreadId};
use perfolio_demangle::readable_subject;
use perfolio_instrument_layout::{self as layout, Choice, Instance, Totals, add_pass_paths};

use crate::Host;
use crate::spans::{Call, LongestCalls};
use crate::thread::ThreadTotals;

/// A thread that used an instrument.
#[derive(Clone, Copy, Debug)]
pub struct SeenThread<'a> {
    /// Its process id.
    pub pid: u32,
    /// Its thread id.
    pub tid: u32,
    /// Its name when it first used an instrument.
    pub name: &'a str,
    /// Its process's name at that time.
    pub process: &'a str,
}

impl Host {
    /// Polls, then adds passes, spans, guest profiles, ops, callsites, metrics and warnings to a run
    /// that has none of them yet. Passes that are still open count up to `end_ns`.
    ///
    /// It can be called again with a fresh run. `thread_of` finds or adds a thread in the run.
    pub fn fill(
        &mut self,
        builder: &mut Builder,
        run: &mut Run,
        start_ns: u64,
        end_ns: u64,
        mut thread_of: impl FnMut(&mut Run, SeenThread<'_>) -> ThreadId,
    ) {
        self.poll_checking(usize::MAX, builder);
        let end = self.clock_map.to_instruments(end_ns);
        let live =
            self.live_threads.values().map(|thread| (thread.read(&self.mapping, false), end));
        let live: Vec<(ThreadTotals, u64)> = live.collect();
        let all_threads = || self.ended.iter().chain(&live);

        let mut threads = HashMap::new();
        let mut closed = Vec::new();
        let mut calls = self.longest_calls.clone();
        for (counted, thread_end) in all_threads() {
            let (pid, tid) = counted.ids;
            let (name, process) = (&counted.totals.thread, &counted.totals.process);
            let thread = thread_of(run, SeenThread { pid, tid, name, process });
            threads.insert(counted.slot, thread);
            let mut totals = counted.totals.clone();
            totals.close(end.min(*thread_end));
            add_unfinished(counted.slot, &totals, builder, &mut calls);
            closed.push((thread, totals));
        }

        let run_time =
            |time| self.clock_map.to_monotonic(time).min(end_ns).saturating_sub(start_ns);
        let closed: Vec<_> = closed.iter().map(|(thread, totals)| (*thread, totals)).collect();
        // A compiler's own trace may have given the run passes already.
        let calls_of = |run: &Run| run.passes.iter().filter_map(|pass| pass.calls).sum::<u64>();
        let earlier_calls = calls_of(run);
        layout::fill(&closed, &self.choice, &run_time, builder, run);
        if self.choice.has("passes") {
            let mut subjects = self.subject_totals.clone();
            for thread in self.live_threads.values() {
                thread.add_open_subjects(end, &mut subjects);
            }
            let mut names = SubjectNames { builder, known: HashMap::new() };
            names.respell_slowest(run);
            subjects.fill(|slot| threads.get(&slot).copied(), |name| names.intern(name), run);
            let kept = calls.into_calls();
            let dropped = calls_of(run).saturating_sub(earlier_calls + kept.len() as u64);
            run.spans.dropped = run.spans.dropped.saturating_add(dropped);
            add_spans(kept, &threads, &run_time, &mut names, run);
        }
        self.warn(&all_threads().map(|(counted, _)| counted).collect::<Vec<_>>(), run);
    }

    fn warn(&self, all_threads: &[&ThreadTotals], run: &mut Run) {
        if self.damaged || all_threads.iter().any(|counted| counted.damaged) {
            run.warn(
                "the program overwrote or cut the memory that holds its instruments: \
                 their numbers may be wrong or missing",
            );
        }
        let incomplete = all_threads.iter().filter(|counted| counted.incomplete).count() as u64;
        let incomplete = incomplete.saturating_add(self.unrecorded_threads);
        if incomplete > 0 {
            run.warn(format!(
                "the instruments of {incomplete} of the threads are incomplete: their shared file \
                 could not grow (a full disk, a resource limit or a sandbox)"
            ));
        }
        if self.choice.has("passes") && all_threads.iter().any(|counted| counted.had_gap) {
            run.warn(
                "passes began and ended faster than the collector could follow: \
                 samples of those moments belong to no known pass; pass totals are exact",
            );
            if !self.subject_totals.is_empty() {
                run.warn("totals by subject lack the calls that the collector could not follow");
            }
        }
        for name in self.choice.custom() {
            if run.metrics.iter().all(|metric| metric.name != name) {
                let built_in = Choice::built_in().collect::<Vec<_>>().join(", ");
                run.warn(format!(
                    "the program used no instrument named {name:?}; those built in are {built_in}"
                ));
            }
        }
    }
}

/// Interns subjects with their names demangled and their paths normalised.
struct SubjectNames<'a> {
    builder: &'a mut Builder,
    /// Those that had to be changed, since demangling is slow.
    known: HashMap<Box<[u8]>, StrId>,
}

impl SubjectNames<'_> {
    fn intern(&mut self, subject: &[u8]) -> StrId {
        if let Some(known) = self.known.get(subject) {
            return *known;
        }
        let text = String::from_utf8_lossy(subject);
        let readable = readable_subject(&text);
        if readable == text || readable.len() > MAX_NAME_BYTES {
            return self.builder.string(&text);
        }
        *self.known.entry(subject.into()).or_insert(self.builder.string(&readable))
    }

    fn respell_slowest(&mut self, run: &mut Run) {
        let calls = run.passes.iter_mut().flat_map(|pass| &mut pass.slowest);
        for subject in calls.filter_map(|call| call.subject.as_mut()) {
            let text = self.builder.tables().string(*subject).to_owned();
            *subject = self.intern(text.as_bytes());
        }
    }
}

fn add_unfinished(slot: u64, totals: &Totals, builder: &mut Builder, calls: &mut LongestCalls) {
    let mut paths = Vec::new();
    add_pass_paths(totals, &mut paths, builder);
    for (node, path) in totals.passes.iter().zip(paths) {
        if let Some(Instance { start, duration_ns, subject }) = node.open.clone() {
            let subject = subject.into_bytes().into();
            calls.push(Call { slot, path, start, duration_ns, subject, unfinished: true });
        }
    }
}

fn add_spans(
    calls: Vec<Call>,
    threads: &HashMap<u64, ThreadId>,
    run_time: &dyn Fn(u64) -> u64,
    names: &mut SubjectNames,
    run: &mut Run,
) {
    for call in calls {
        let start_ns = run_time(call.start);
        run.spans.push(Span {
            path: call.path,
            thread: threads[&call.slot],
            start_ns,
            duration_ns: run_time(call.start.saturating_add(call.duration_ns)) - start_ns,
            subject: (!call.subject.is_empty()).then(|| names.intern(&call.subject)),
            unfinished: call.unfinished,
        });
    }
}
