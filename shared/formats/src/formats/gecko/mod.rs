//! The Firefox Profiler's JSON, in both of its forms.
//!
//! The *Gecko* form is written by Firefox, by SP1 and by `perf script gecko`. The *processed* form is
//! written by samply, and by the profiler's own download button. In both, a sample is a position in a
//! table of stacks, and a stack is a shorter stack and a position in a table of frames.

mod document;
mod frames;
mod table;

use hashbrown::HashMap;
use perfolio_analysis::OrderByKey;
use perfolio_bundle::{Invalid, Profile, ProfileKind, Sample, StackId, Thread, Unit};

use self::document::{GeckoThread, Process};
use self::frames::Stacks;
use self::table::Table;
use crate::error::{Fault, Result, quote};
use crate::input::Input;
use crate::reader::output::ReaderOutput;
use crate::reader::{Head, Reader, json};

/// SP1's product name. It writes each cycle of its virtual machine as a microsecond.
const SP1: &str = "SP1 ZKVM";
const NS_PER_MS: f64 = 1e6;

pub(super) struct Gecko;

impl Reader for Gecko {
    fn name(&self) -> &'static str {
        "Firefox Profiler JSON"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.has_key("threads")
            && (head.mentions("\"stackTable\"") || head.has_key("meta") && head.has_key("libs"))
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let root: Process = json::document(input, &mut output.run)?;
        let mut processes = vec![&root];
        let mut position = 0;
        while let Some(process) = processes.get(position) {
            processes.extend(&process.processes);
            position += 1;
        }
        let is_sp1 = root.meta.product.as_deref() == Some(SP1);
        let mut profiles = Profiles::new(&root, &processes);
        let mut stacks = Stacks::new(is_sp1);
        for process in processes {
            stacks.begin_process(process);
            for thread in process.threads.iter().filter(|thread| thread.samples.has("stack")) {
                let in_thread = |fault: Fault| {
                    fault.within(&format!(
                        "the thread {}",
                        quote(thread.name.as_deref().unwrap_or(""))
                    ))
                };
                let stacks = stacks.of_thread(process, thread, output).map_err(in_thread)?;
                if is_sp1 {
                    profiles.add_cycles(&thread.samples, stacks, output).map_err(in_thread)?;
                } else {
                    profiles.add_thread(process, thread, stacks, output).map_err(in_thread)?;
                }
            }
        }
        stacks.warn(&mut output.run);
        profiles.store(&root, is_sp1, output)
    }
}

/// The profiles of the run, as they are filled.
struct Profiles {
    /// The root process's start, in milliseconds since 1970.
    root_start_ms: f64,
    /// The earliest sample, in milliseconds since that start.
    origin_ms: f64,
    last_ns: u64,
    /// The samples' own weights, for each kind of weight.
    weighed: Vec<Profile>,
    cpu: Profile,
    cycles: HashMap<StackId, u64>,
}

impl Profiles {
    fn new(root: &Process, processes: &[&Process]) -> Self {
        let root_start_ms = root.meta.start_time.unwrap_or(0.0);
        let mut origin_ms = f64::INFINITY;
        for process in processes {
            let offset_ms = process.meta.start_time.unwrap_or(root_start_ms) - root_start_ms;
            for time in process.threads.iter().flat_map(|thread| thread.samples.times()).flatten() {
                origin_ms = origin_ms.min(time + offset_ms);
            }
        }
        let cpu = Profile::new("cpu", Unit::nanoseconds(), ProfileKind::Sampled);
        Self {
            root_start_ms,
            origin_ms,
            last_ns: 0,
            weighed: Vec::new(),
            cpu,
            cycles: HashMap::new(),
        }
    }

    fn add_thread(
        &mut self,
        process: &Process,
        thread: &GeckoThread,
        stacks: &[StackId],
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        let samples = &thread.samples;
        if samples.len("stack") == 0 {
            return Ok(());
        }
        let id = output.run.add_thread(Thread {
            pid: document::id(&thread.pid),
            tid: document::id(&thread.tid),
            name: thread.name.clone().unwrap_or_default(),
            process: thread.process_name.clone().unwrap_or_default(),
        });
        let (name, unit, kind, scale) = match samples.weight_type.as_deref() {
            None | Some("samples") => ("samples", Unit::new("samples"), ProfileKind::Sampled, 1.0),
            Some("tracing-ms") => ("time", Unit::nanoseconds(), ProfileKind::Timed, NS_PER_MS),
            Some("bytes") => ("bytes", Unit::new("bytes"), ProfileKind::Sampled, 1.0),
            Some(other) => {
                return Err(Fault::malformed(format!("{} is no known weight", quote(other))));
            }
        };
        let at =
            self.weighed.iter().position(|profile| profile.name == name).unwrap_or_else(|| {
                self.weighed.push(Profile::new(name, unit, kind));
                self.weighed.len() - 1
            });
        let start_ms = process.meta.start_time.unwrap_or(self.root_start_ms);
        let offset_ms = start_ms - self.root_start_ms - self.origin_ms;
        let cpu_scale = process.meta.cpu_unit_ns();
        for (row, time) in samples.times().take(samples.len("stack")).enumerate() {
            let time_ns = time.map(|time| whole((time + offset_ms).max(0.0) * NS_PER_MS, "time"));
            let sample = Sample {
                time_ns: time_ns.transpose()?,
                thread: Some(id),
                ..Sample::new(stack_of(samples, row, stacks, output)?, 0)
            };
            self.last_ns = self.last_ns.max(sample.time_ns.unwrap_or(0));
            let weight = whole(samples.number("weight", row).unwrap_or(1.0) * scale, "weight")?;
            self.weighed[at].samples.push(Sample { weight, ..sample });
            if let Some((delta, scale)) = samples.number("threadCPUDelta", row).zip(cpu_scale)
                && delta > 0.0
            {
                self.cpu
                    .samples
                    .push(Sample { weight: whole(delta * scale, "CPU time")?, ..sample });
            }
        }
        Ok(())
    }

    /// SP1's times are made up, so its samples are only added up.
    fn add_cycles(
        &mut self,
        samples: &Table,
        stacks: &[StackId],
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        for row in 0..samples.len("stack") {
            let cycles = whole(samples.number("threadCPUDelta", row).unwrap_or(1.0), "weight")?;
            let sum = self.cycles.entry(stack_of(samples, row, stacks, output)?).or_default();
            *sum = sum.checked_add(cycles).ok_or(Invalid::Overflow("weights"))?;
        }
        Ok(())
    }

    fn store(self, root: &Process, is_sp1: bool, output: &mut ReaderOutput<'_>) -> Result<()> {
        let run = &mut output.run;
        if self.weighed.is_empty() && self.cycles.is_empty() {
            return Err(Fault::no_data("no thread has a sample"));
        }
        if is_sp1 {
            let mut profile = Profile::new("cycles", Unit::new("cycles"), ProfileKind::Exact);
            let mut sums: Vec<_> = self.cycles.into_iter().collect();
            sums.order_by(Ord::cmp);
            profile.samples =
                sums.into_iter().map(|(stack, sum)| Sample::new(stack, sum)).collect();
            run.profiles.push(profile);
            run.inform("Each of SP1's samples is weighed by the cycles until the next.");
            return Ok(());
        }
        if self.origin_ms.is_finite() {
            run.info.duration_ns = Some(self.last_ns);
            let started_ms = root.meta.start_time.filter(|start| *start > 0.0);
            run.info.started_unix_ms = started_ms.map(|start| (start + self.origin_ms) as u64);
        }
        run.profiles = self.weighed;
        run.inform("Samples have the file's own weights. Markers and counters are passed over.");
        if !self.cpu.samples.is_empty() {
            run.profiles.push(self.cpu);
            run.inform(
                "In `cpu`, a sample is weighed by its thread's CPU time since the one before.",
            );
        }
        Ok(())
    }
}

fn stack_of(
    samples: &Table,
    row: usize,
    stacks: &[StackId],
    output: &mut ReaderOutput<'_>,
) -> Result<StackId> {
    output.visible(samples.item("stack", row, stacks)?.copied().unwrap_or(StackId::EMPTY))
}

fn whole(number: f64, what: &str) -> Result<u64> {
    if !(0.0..u64::MAX as f64).contains(&number) {
        return Err(Fault::malformed(format!("a sample's {what} is negative or too large")));
    }
    Ok(number.round() as u64)
}
