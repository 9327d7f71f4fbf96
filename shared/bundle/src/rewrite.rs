//! Copying runs from one set of tables into another.

use std::borrow::Cow;

use crate::{
    Bucket, Builder, Bundle, Callsite, Code, CodeId, CodeOrigin, CodePosition, CodeTarget, Counter,
    Counters, Folding, Frame, FrameId, HeapPeak, Histogram, Host, Instance, Invalid, Metric,
    Moment, Note, OpCount, PassTimes, Phase, Point, Process, ProcessMemory, Profile, Quality,
    Reading, Run, RunInfo, Sample, Samples, SentRow, SentTable, SentVerdict, Series, SourceFile,
    Span, Spans, StackId, StrId, Stretch, SubjectTimes, Tables, Thread, Unit, Usage, WallClock,
    assert_fields,
};

// These hold no id of a string, frame or stack, so they are cloned whole.
assert_fields! {
    RunInfo {
        label, origin, command, host, started_unix_ms, duration_ns, exit, usage, repeat, abridged,
        labels, pairing,
    }
    Host { name, kernel, architecture, processor, cpus }
    Usage {
        user_ns, system_ns, max_rss_bytes, minor_faults, major_faults, voluntary_switches,
        involuntary_switches,
    }
    Thread { pid, tid, name, process }
    Note { severity, text }
    Unit { name, decimals }
    Quality { frequency_hz, lost, throttled, cut, unsampled_ns, has_estimated_stacks }
    Histogram { sum, min, max, buckets }
    Bucket { low, high, count }
    Metric { name, unit, value }
    Counters { events, phases }
    Counter { event, unit, combine, unavailable, series }
    Series { cpu, points }
    Point { end_ns, value }
    Phase { name, start_ns, duration_ns, readings }
    Reading { counter, cpu, value, coverage }
    WallClock { processes, cpus, busy, stretches }
    Process {
        name, pid, parent, start_ns, duration_ns, cpu_ns, wall_share_ns, max_rss_bytes, is_critical,
    }
    Stretch { start_ns, duration_ns, wanted_ns, slept_ns, lost_ns, process, process_ns, wait }
}

type TextEdit<'a> = &'a dyn Fn(&str) -> Cow<'_, str>;
type FrameEdit<'a> = Box<dyn FnMut(FrameId, &mut Builder) -> Frame + 'a>;

/// Copies only what is asked for, so unused strings, frames, stacks and code stay behind.
pub struct Rewriter<'a> {
    from: &'a Tables,
    to: &'a mut Builder,
    edit_text: Option<TextEdit<'a>>,
    edit_frame: Option<FrameEdit<'a>>,
    /// By old id, the new id of each frame and stack that has been copied.
    frames: Vec<Option<FrameId>>,
    stacks: Vec<Option<StackId>>,
    codes: Vec<Option<CodeId>>,
    copies_code: bool,
    /// The stacks that wait for their callers to be copied. Kept here to reuse its memory.
    pending: Vec<(StackId, FrameId)>,
}

impl<'a> Rewriter<'a> {
    /// A rewriter that copies frames unchanged.
    pub fn new(from: &'a Tables, to: &'a mut Builder) -> Self {
        let mut stacks = vec![None; from.stack_count()];
        stacks[StackId::EMPTY.index()] = Some(StackId::EMPTY);
        Self {
            from,
            to,
            edit_text: None,
            edit_frame: None,
            frames: vec![None; from.frames().len()],
            stacks,
            codes: vec![None; from.codes().len()],
            copies_code: true,
            pending: Vec::new(),
        }
    }

    /// Passes each interned string that it copies through `edit`.
    #[must_use]
    pub fn editing_text(mut self, edit: TextEdit<'a>) -> Self {
        self.edit_text = Some(edit);
        self
    }

    /// Makes each frame with `edit`, which gets the old id and interns the new one's strings.
    #[must_use]
    pub fn editing_frames(mut self, edit: impl FnMut(FrameId, &mut Builder) -> Frame + 'a) -> Self {
        self.edit_frame = Some(Box::new(edit));
        self
    }

    /// Says whether machine code is copied. If not, samples lose their positions in it.
    #[must_use]
    pub fn copying_code(mut self, copies_code: bool) -> Self {
        self.copies_code = copies_code;
        self
    }

    /// The builder being written to.
    pub fn builder(&mut self) -> &mut Builder {
        self.to
    }

    /// Copies a string.
    pub fn string(&mut self, id: StrId) -> StrId {
        let text = self.from.string(id);
        self.to.string(&self.edit_text.map_or(text.into(), |edit| edit(text)))
    }

    /// Copies a frame.
    pub fn frame(&mut self, id: FrameId) -> FrameId {
        if let Some(known) = self.frames[id.index()] {
            return known;
        }
        let old = self.from.frame(id);
        let new = match &mut self.edit_frame {
            Some(edit) => edit(id, self.to),
            None => {
                let Frame { name, module, defined_in, file, line, kind, inlined, partial } = *old;
                Frame {
                    name: self.string(name),
                    module: module.map(|module| self.string(module)),
                    defined_in: defined_in.map(|path| self.string(path)),
                    file: file.map(|file| self.string(file)),
                    line,
                    kind,
                    inlined,
                    partial,
                }
            }
        };
        *self.frames[id.index()].insert(self.to.frame(new))
    }

    /// Copies a stack.
    pub fn stack(&mut self, id: StackId) -> StackId {
        let mut at = id;
        while let (None, Some((parent, frame))) = (self.stacks[at.index()], self.from.split(at)) {
            self.pending.push((at, frame));
            at = parent;
        }
        let mut new = self.stacks[at.index()].unwrap_or(StackId::EMPTY);
        while let Some((old, frame)) = self.pending.pop() {
            let frame = self.frame(frame);
            new = self.to.push(new, frame);
            self.stacks[old.index()] = Some(new);
        }
        new
    }

    /// Copies a position, and the machine code that it is in.
    pub fn position(&mut self, old: CodePosition) -> CodePosition {
        let CodePosition { code, offset } = old;
        CodePosition { code: self.code(code), offset }
    }

    fn code(&mut self, id: CodeId) -> CodeId {
        if let Some(known) = self.codes[id.index()] {
            return known;
        }
        let Code { instruction_set, address, ref bytes, ref origins, ref targets } =
            *self.from.code(id);
        let mut new = Code {
            instruction_set,
            address,
            bytes: bytes.clone(),
            origins: Vec::new(),
            targets: Vec::new(),
        };
        for &CodeOrigin { offset, stack } in origins {
            new.origins.push(CodeOrigin { offset, stack: self.stack(stack) });
        }
        for &CodeTarget { offset, name } in targets {
            new.targets.push(CodeTarget { offset, name: self.string(name) });
        }
        *self.codes[id.index()].insert(self.to.code(new))
    }

    /// Copies a run.
    pub fn run(&mut self, old: &Run) -> Run {
        let Run {
            info,
            threads,
            profiles,
            passes,
            spans,
            ops,
            callsites,
            metrics,
            counters,
            memory,
            wall,
            notes,
            folding,
        } = old;
        Run {
            info: info.clone(),
            threads: threads.clone(),
            profiles: profiles.iter().map(|profile| self.profile(profile)).collect(),
            passes: passes.iter().map(|pass| self.pass(pass)).collect(),
            spans: self.spans(spans),
            ops: ops.iter().map(|row| self.op_count(*row)).collect(),
            callsites: callsites.iter().map(|callsite| self.callsite(callsite)).collect(),
            metrics: metrics.clone(),
            counters: counters.clone(),
            memory: memory.iter().map(|process| self.process_memory(process)).collect(),
            wall: wall.clone(),
            notes: notes.clone(),
            folding: folding.as_ref().map(|old| Box::new(self.folding(old))),
        }
    }

    /// Copies one call of a pass.
    pub fn instance(&mut self, old: Instance) -> Instance {
        let Instance { subject, start_ns, duration_ns } = old;
        Instance { subject: subject.map(|subject| self.string(subject)), start_ns, duration_ns }
    }

    /// Copies the totals of one subject.
    pub fn subject_times(&mut self, old: SubjectTimes) -> SubjectTimes {
        assert_fields! { SubjectTimes { subject, calls, total_ns, self_ns, grouped_ns } }
        SubjectTimes { subject: old.subject.map(|subject| self.string(subject)), ..old }
    }

    /// Copies a callsite.
    pub fn callsite(&mut self, old: &Callsite) -> Callsite {
        let Callsite { caller, id, calls, ref unique_evals, ref total_evals } = *old;
        Callsite {
            caller: self.string(caller),
            id,
            calls,
            unique_evals: unique_evals.clone(),
            total_evals: total_evals.clone(),
        }
    }

    fn profile(&mut self, old: &Profile) -> Profile {
        let Profile { ref name, ref unit, kind, quality, ref samples } = *old;
        // These are the columns of `Sample`.
        assert_fields! { Samples { rows, stack, weight, time, thread, cpu, pass, positions } }
        let samples = samples.iter().map(|sample| self.sample(sample)).collect();
        Profile { name: name.clone(), unit: unit.clone(), kind, quality, samples }
    }

    #[inline]
    fn sample(&mut self, old: Sample) -> Sample {
        let Sample { stack, weight, time_ns, thread, cpu, pass, position } = old;
        let stack = self.stack(stack);
        let pass = pass.map(|pass| self.stack(pass));
        let position = position.filter(|_| self.copies_code).map(|old| self.position(old));
        Sample { stack, weight, time_ns, thread, cpu, pass, position }
    }

    fn pass(&mut self, old: &PassTimes) -> PassTimes {
        let PassTimes {
            path,
            thread,
            calls,
            total_ns,
            self_ns,
            unfinished,
            ref durations,
            ref slowest,
            ref subjects,
        } = *old;
        PassTimes {
            path: self.stack(path),
            thread,
            calls,
            total_ns,
            self_ns,
            unfinished,
            durations: durations.clone(),
            slowest: slowest.iter().map(|call| self.instance(*call)).collect(),
            subjects: subjects.iter().map(|times| self.subject_times(*times)).collect(),
        }
    }

    fn spans(&mut self, old: &Spans) -> Spans {
        // All but `dropped` are the columns of `Span`.
        assert_fields! { Spans { dropped, rows, path, thread, start, duration, subject, unfinished } }
        let mut spans = Spans { dropped: old.dropped, ..Spans::default() };
        for Span { path, thread, start_ns, duration_ns, subject, unfinished } in old.iter() {
            let path = self.stack(path);
            let subject = subject.map(|subject| self.string(subject));
            spans.push(Span { path, thread, start_ns, duration_ns, subject, unfinished });
        }
        spans
    }

    fn process_memory(&mut self, old: &ProcessMemory) -> ProcessMemory {
        assert_fields! {
            ProcessMemory { thread, max_resident_bytes, file_bytes, peak, heap, resident }
            HeapPeak { bytes, error_bytes, time_ns, pass }
        }
        let peak = old.peak.map(|old| HeapPeak { pass: old.pass.map(|it| self.stack(it)), ..old });
        ProcessMemory { peak, ..old.clone() }
    }

    fn folding(&mut self, old: &Folding) -> Folding {
        assert_fields! {
            Folding { runs, are_repeats, is_inverted, selection, moments, spread, verdict }
            Moment { thread, start_ns, duration_ns, stack, is_wait }
            SentVerdict { summary, method, warnings, headlines, tables }
            SentTable { topic, profile, wholes, rows }
            SentRow { name, pass, unit, figures, verdict, has_change, is_exact }
        }
        let mut new = old.clone();
        for moment in &mut new.moments {
            moment.stack = self.stack(moment.stack);
        }
        let judged = new.verdict.iter_mut().flat_map(|verdict| &mut verdict.tables);
        for row in new.spread.iter_mut().chain(judged).flat_map(|table| &mut table.rows) {
            (row.name, row.pass) = (self.string(row.name), row.pass.map(|pass| self.string(pass)));
        }
        new
    }

    fn op_count(&mut self, old: OpCount) -> OpCount {
        let OpCount { procedure, op, count } = old;
        let procedure = procedure.map(|procedure| self.string(procedure));
        OpCount { procedure, op: self.string(op), count }
    }
}

impl Bundle {
    /// One bundle that [opens as the comparison](Bundle::compared_sides) of two.
    pub fn of_sides(before: &Self, after: &Self) -> Result<Self, Invalid> {
        let mut builder = Builder::new();
        let runs = [builder.absorb(before), builder.absorb(after)].concat();
        let (tables, runs, mut sources) = builder.finish(runs)?.into_parts();
        // A path has one text, so a file that was edited between the two cannot be shown for both.
        sources.retain(|kept| {
            let is_edited = |source: &SourceFile| {
                after.tables().string(source.path) == tables.string(kept.path)
                    && source.text != kept.text
            };
            !after.sources().iter().any(is_edited)
        });
        let mut both = Self::new(tables, runs, sources)?;
        both.mark_sides(before.runs().len());
        Ok(both)
    }
}

impl Builder {
    /// Takes in another bundle's sources, and returns its runs in this builder's ids.
    pub fn absorb(&mut self, bundle: &Bundle) -> Vec<Run> {
        for SourceFile { path, text } in bundle.sources() {
            self.source(bundle.tables().string(*path), text.as_str());
        }
        let mut rewriter = Rewriter::new(bundle.tables(), self);
        bundle.runs().iter().map(|run| rewriter.run(run)).collect()
    }
}
