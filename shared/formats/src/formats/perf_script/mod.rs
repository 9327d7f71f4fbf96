//! The text of `perf script`, with any usual choice of fields, with or without call chains.

mod frames;
mod header;

use hashbrown::{HashMap, HashSet};
use indexmap::IndexMap;
use perfolio_bundle::{
    CoreEvent, FrameId, Invalid, MAX_STACK_DEPTH, Profile, ProfileKind, Run, Sample, Samples,
    StackId, Thread, Unit,
};

use self::frames::Frames;
use self::header::Header;
use crate::error::{Fault, Result, quote};
use crate::input::{Input, Line};
use crate::reader::output::{ReaderOutput, RepeatedWarning, Threads};
use crate::reader::{Head, Reader, log};

pub(super) struct PerfScript;

impl Reader for PerfScript {
    fn name(&self) -> &'static str {
        "perf script"
    }

    /// A third of the lines will do, since each frame may bring a line with its source.
    fn recognises(&self, head: &Head<'_>) -> bool {
        let (mut lines, mut telling) = (0, 0);
        for line in head.lines().filter(|line| !line.starts_with('#')).take(1000) {
            lines += 1;
            telling += usize::from(
                frames::is_certain(line) || line.len() < 10_000 && Header::parse(line).is_certain(),
            );
        }
        telling > 0 && telling * 3 >= lines
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let mut parser = ScriptParser::default();
        input.each_line(&mut |line| parser.line(line, output))?;
        parser.end_sample(output)?;
        parser.finish(&mut output.run)
    }
}

/// A sample whose frames are still coming.
struct OpenSample {
    event: String,
    period: Option<u64>,
    time_ns: Option<u64>,
    cpu: Option<u32>,
    thread: Thread,
    /// Whether its only frame so far came from its first line. A call chain replaces that frame.
    has_frame_from_header: bool,
    /// Describes its first line, if that could be any text. It then counts as a sample only if
    /// frames follow.
    vague_line: Option<String>,
}

#[derive(Default)]
struct ScriptParser {
    open: Option<OpenSample>,
    /// The open sample's frames, innermost first.
    chain: Vec<FrameId>,
    frames: Frames,
    threads: Threads,
    /// By event, and whether its samples have a period.
    events: IndexMap<(String, bool), Samples>,
    /// The PMUs of a hybrid processor that have samples.
    core_kinds: HashSet<String>,
    /// The earliest and the latest time.
    times: Option<(u64, u64)>,
    lost: Option<u64>,
    skipped: RepeatedWarning,
}

impl ScriptParser {
    fn line(&mut self, line: Line<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let text = line.text.trim_end();
        let in_chain = self.open.as_ref().is_some_and(|open| !open.has_frame_from_header);
        if text.is_empty() {
            self.end_sample(output)
        } else if let Some(comment) = text.strip_prefix("# ").or((text == "#").then_some("")) {
            header::describe_host(comment, &mut output.run.info);
            Ok(())
        } else if is_annotation(text) {
            self.end_sample(output)
        } else if frames::is_frame(text, in_chain) {
            self.frame(text, output)
        } else if let (Some(frame), Some(source)) =
            (self.chain.last_mut(), frames::source_line(text))
        {
            *frame = self.frames.with_source(*frame, source, output)?;
            Ok(())
        } else {
            self.end_sample(output)?;
            self.begin_sample(line, output)
        }
    }

    fn frame(&mut self, text: &str, output: &mut ReaderOutput<'_>) -> Result<()> {
        let open = self.open.get_or_insert_with(|| OpenSample::new(&Header::default()));
        if std::mem::take(&mut open.has_frame_from_header) {
            self.chain.clear();
        }
        if self.chain.len() == MAX_STACK_DEPTH {
            return Err(Invalid::StackTooDeep.into());
        }
        self.chain.push(self.frames.intern(text, output)?);
        Ok(())
    }

    fn begin_sample(&mut self, line: Line<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        if let Some((_, record)) = line.text.split_once("PERF_RECORD_") {
            if let Some(count) =
                record.strip_prefix("LOST lost ").and_then(|count| count.trim().parse().ok())
            {
                self.lost = Some(self.lost.unwrap_or(0).saturating_add(count));
            }
            return Ok(());
        }
        let header = Header::parse(line.text);
        if let Some(location) = header.location {
            self.chain.push(self.frames.intern(location, output)?);
        }
        let vague_line =
            (!header.is_certain()).then(|| format!("line {}, {}", line.number, quote(line.text)));
        self.open = Some(OpenSample { vague_line, ..OpenSample::new(&header) });
        Ok(())
    }

    fn end_sample(&mut self, output: &mut ReaderOutput<'_>) -> Result<()> {
        let Some(open) = self.open.take() else { return Ok(()) };
        if let Some(vague_line) = open.vague_line.filter(|_| self.chain.is_empty()) {
            self.skipped.add(|| vague_line);
            return Ok(());
        }
        let stack = self
            .chain
            .drain(..)
            .rev()
            .try_fold(StackId::EMPTY, |stack, frame| output.push(stack, frame))?;
        let thread = self.threads.intern(open.thread, &mut output.run);
        if let Some(time) = open.time_ns {
            let (first, last) = self.times.unwrap_or((time, time));
            self.times = Some((first.min(time), last.max(time)));
        }
        let sample = Sample::new(output.visible(stack)?, open.period.unwrap_or(1));
        let event = match CoreEvent::parse(&open.event) {
            Some(of_core) => {
                self.core_kinds.get_or_insert_with(of_core.pmu, str::to_owned);
                of_core.event
            }
            None => open.event,
        };
        let samples = self.events.entry((event, open.period.is_some())).or_default();
        samples.push(Sample { time_ns: open.time_ns, thread, cpu: open.cpu, ..sample });
        Ok(())
    }

    fn finish(self, run: &mut Run) -> Result<()> {
        self.skipped.refuse_if(self.events.is_empty(), "no line is a sample")?;
        if self.events.is_empty() {
            return Err(Fault::no_data("it has no samples"));
        }
        name_processes(&mut run.threads);
        let origin = self.times.map_or(0, |(first, _)| first);
        let mut uses: HashMap<&str, usize> = HashMap::new();
        self.events
            .keys()
            .for_each(|(event, _)| *uses.entry(without_modifiers(event)).or_default() += 1);
        for ((event, has_period), samples) in &self.events {
            let plain = without_modifiers(event);
            let name = if uses[plain] == 1 { plain } else { event };
            let (unit, weight) = match (has_period, plain) {
                (false, _) => (Unit::new("samples"), "1 each, since the file gives no period"),
                (true, "cpu-clock" | "task-clock") => (Unit::nanoseconds(), "their period"),
                (true, _) => (Unit::count(), "their period"),
            };
            let mut profile = Profile::new(
                if name.is_empty() { "samples" } else { name },
                unit,
                ProfileKind::Sampled,
            );
            run.inform(match event.as_str() {
                "" => {
                    format!("Samples are weighed by {weight}. The file does not name their event.")
                }
                _ => format!("Samples of {event} are weighed by {weight}."),
            });
            let shift = |sample: Sample| Sample {
                time_ns: sample.time_ns.map(|time| time - origin),
                ..sample
            };
            profile.samples = samples.iter().map(shift).collect();
            profile.quality.lost = self.lost.filter(|_| run.profiles.is_empty());
            run.profiles.push(profile);
        }
        if self.core_kinds.len() > 1 {
            run.inform(CoreEvent::MERGED);
        }
        run.info.duration_ns = self.times.map(|(first, last)| last - first);
        self.skipped.warn(run, "Skipped", "line", "with neither a sample nor a frame");
        Ok(())
    }
}

impl OpenSample {
    fn new(header: &Header<'_>) -> Self {
        Self {
            event: header.event.to_owned(),
            period: header.period,
            time_ns: header.time_ns,
            cpu: header.cpu,
            thread: Thread {
                pid: header.pid,
                tid: header.tid,
                name: header.command.to_owned(),
                ..Thread::default()
            },
            has_frame_from_header: header.location.is_some(),
            vague_line: None,
        }
    }
}

/// perf prints the names of threads. A process is called after its main thread, as it last was.
fn name_processes(threads: &mut [Thread]) {
    let leaders = threads.iter().filter(|thread| thread.pid.is_some() && thread.pid == thread.tid);
    let names: HashMap<_, _> = leaders.map(|leader| (leader.pid, leader.name.clone())).collect();
    for thread in threads {
        thread.process = names.get(&thread.pid).cloned().unwrap_or_default();
    }
}

/// A line that `-F +metric`, `+srccode`, `+insn` or `+insnlen` puts below a sample.
fn is_annotation(line: &str) -> bool {
    line.starts_with(" ilen: ")
        || line.starts_with(" insn: ")
        || line.strip_prefix('|').is_some_and(|rest| log::first_word(rest).0.parse::<u32>().is_ok())
        || !line.starts_with('\t') && line.contains("\tmetric: ")
}

/// `cycles` for `cycles:uppp` and for `cycles/period=9/u`, but `sched:sched_switch` and
/// `cpu/period=9,event=0x3c/` as they are.
fn without_modifiers(event: &str) -> &str {
    const SAMPLING_TERMS: [&str; 5] = ["period", "freq", "call-graph", "stack-size", "max-stack"];
    let is_modifier = |text: &str| text.chars().all(|letter| "ukhIGHpPSDWebR".contains(letter));
    let is_sampling = |term: &str| SAMPLING_TERMS.iter().any(|known| term.starts_with(known));
    let terms =
        event.split_once('/').and_then(|(name, rest)| Some((name, rest.split_once('/')?.0)));
    match (event.rsplit_once(':'), terms) {
        (Some((name, modifiers)), _) if is_modifier(modifiers) => name,
        (_, Some((name, terms))) if terms.split(',').all(is_sampling) => name,
        _ => event,
    }
}
