//! Playing the samples of a `perf.data` file again, as those of many busy CPUs: for the benchmark of
//! long and wide recordings, and for tests.

use std::path::Path;

use hashbrown::HashMap;
use perfolio_bundle::{Bundle, FrameKind, Profile, Run, StackId};
use rustix::time::ClockId;

use crate::Error;
use crate::assemble::{Assembler, Budget, Threads};
use crate::binary::Origin;
use crate::clock::{MS, cpu_ns};
use crate::mapping::Mapping;
use crate::pipeline::{Draft, Hooks, Pipeline};
use crate::shared::{Shared, SharedBuilder};
use crate::source::perf_data::PerfData;
use crate::source::{Flow, Source};
use crate::stream::{Capture, Event, Kind, NamedStack, Reach, Sample};
use crate::task::Task;

/// A load: each CPU takes a sample of 1 ms every millisecond, and is preempted every 100 ms.
#[derive(Clone, Copy)]
pub struct Load {
    /// How many CPUs are busy.
    pub cpus: u32,
    /// For how long.
    pub milliseconds: u64,
    /// How long each phase lasts.
    pub phase_ms: u64,
    /// If set, each CPU runs a series of processes of this length, each with a name of its own, as
    /// in a build. Otherwise one process has a thread on each CPU.
    pub process_ms: Option<u64>,
}

/// The mappings and samples of the busiest process in a file.
pub struct Replay {
    profile: Profile,
    mappings: Vec<Mapping>,
    captures: Vec<Capture>,
}

/// The CPU time that the stages of the pipeline took, in nanoseconds.
pub struct StageTimes {
    /// Copying the samples in and ordering them.
    pub intake_ns: u64,
    /// Unwinding, over all its threads.
    pub unwind_ns: u64,
    /// Naming and assembling.
    pub assemble_ns: u64,
}

/// Reads the last thread's clock when it is done.
#[derive(Default)]
struct AssemblyTime(Shared<u64>);

impl Hooks for AssemblyTime {
    fn complete(&self, _run: &mut Run, _threads: &mut Threads) {
        *self.0.lock() = cpu_ns(ClockId::ThreadCPUTime);
    }
}

impl Replay {
    /// Reads a file with one event.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut file = PerfData::open(path)?;
        let mut processes: HashMap<i32, (Vec<Mapping>, Vec<Capture>)> = HashMap::new();
        let mut receive = |event: Event<Capture>| {
            let (mappings, captures) = processes.entry(event.task.pid).or_default();
            match event.kind {
                Kind::Map(mapped) => mappings.push(mapped.mapping),
                Kind::Sample(sample) => captures.push(sample.stack),
                _ => {}
            }
        };
        while file.drain(&mut receive)? == Flow::Continues {}
        let busiest = processes.into_values().max_by_key(|(_, captures)| captures.len());
        match (file.profiles().into_iter().next(), busiest) {
            (Some(profile), Some((mappings, captures))) if !captures.is_empty() => {
                Ok(Self { profile, mappings, captures })
            }
            _ => Err(Error::PerfData { path: path.into(), reason: "it holds no samples".into() }),
        }
    }

    /// Plays a load through the whole pipeline, which unwinds on that many threads.
    pub fn through_pipeline(
        &self,
        load: Load,
        unwinders: usize,
    ) -> Result<(Bundle, StageTimes), Error> {
        let builder = SharedBuilder::default();
        let (runs, times) = self.run_pipeline(load, unwinders, &builder)?;
        Ok((builder.into_inner().finish(runs)?, times))
    }

    /// Plays a load through the assembler alone, with stacks that were named beforehand, and with
    /// passes. Also gives the weight that each stack was given.
    pub fn through_assembler(&self, load: Load) -> Result<(Bundle, Vec<u64>), Error> {
        let builder = SharedBuilder::default();
        let once =
            Load { cpus: 1, milliseconds: self.captures.len() as u64, process_ms: None, ..load };
        let (runs, _) = self.run_pipeline(once, 1, &builder)?;
        let samples = runs[0].profiles[0].samples.iter();
        let stacks: Vec<NamedStack> = samples
            .map(|sample| NamedStack {
                id: sample.stack,
                position: None,
                reach: Reach::Whole,
                in_guest: None,
            })
            .collect();
        let passes = ["parse", "optimise", "emit"];
        let passes = passes.map(|name| builder.lock().named_stack([name], FrameKind::Pass));
        let mut weights = vec![0; builder.lock().tables().stack_count()];

        let profiles = vec![self.profile.clone()];
        let mut assembler = Assembler::new(&builder, profiles, None, 0, Budget::default());
        play(load, &[], &stacks, &passes, |event| {
            if let Kind::Sample(sample) = &event.kind {
                weights[sample.stack.id.index()] += sample.weight;
            }
            assembler.add(&event);
        });
        let mut run = empty_run(load);
        run.threads = assembler.fill(&mut run, &[], None).0.into_list();
        Ok((builder.into_inner().finish(vec![run])?, weights))
    }

    fn run_pipeline(
        &self,
        load: Load,
        unwinders: usize,
        builder: &SharedBuilder,
    ) -> Result<(Vec<Run>, StageTimes), Error> {
        let mut pipeline = Pipeline::new(Origin::Imported, builder);
        pipeline.unwinders = unwinders;
        let clocks = || [ClockId::ThreadCPUTime, ClockId::ProcessCPUTime].map(cpu_ns);
        let (before, assembly) = (clocks(), AssemblyTime::default());
        pipeline.run(vec![self.profile.clone()], 0, &assembly, |intake| {
            let mut sent_ns = 0;
            play(load, &self.mappings, &self.captures, &[], |event| {
                let time_ns = event.time_ns.unwrap_or(0);
                if time_ns >= sent_ns + intake.batch_interval_ns() {
                    intake.release(u64::MAX, |event, batch| batch.push(event));
                    intake.send();
                    sent_ns = time_ns;
                }
                intake.push(event);
            });
            intake.release(u64::MAX, |event, batch| batch.push(event));
            Ok(Draft { run: empty_run(load), losses: Vec::new() })
        })?;
        let (after, assemble_ns) = (clocks(), assembly.0.into_inner());
        let intake_ns = after[0] - before[0];
        let unwind_ns = (after[1] - before[1]).saturating_sub(intake_ns + assemble_ns);
        Ok((pipeline.into_runs(), StageTimes { intake_ns, unwind_ns, assemble_ns }))
    }
}

/// Each CPU goes round the stacks from a place of its own. The passes divide that round evenly.
fn play<S: Clone>(
    load: Load,
    mappings: &[Mapping],
    stacks: &[S],
    passes: &[StackId],
    mut emit: impl FnMut(Event<S>),
) {
    for ms in 0..load.milliseconds {
        if ms > 0 && ms % load.phase_ms == 0 {
            emit(Event::new(ms * MS, Task::default(), Kind::PhaseEnd));
        }
        let length_ms = load.process_ms.unwrap_or(load.milliseconds);
        for cpu in 0..load.cpus {
            let tid = (1 + ms / length_ms * u64::from(load.cpus) + u64::from(cpu)) as i32;
            let task =
                if load.process_ms.is_some() { Task::leader(tid) } else { Task { pid: 1, tid } };
            let at =
                (ms as usize + cpu as usize * stacks.len() / load.cpus as usize) % stacks.len();
            let pass = passes.get(at * passes.len() / stacks.len()).copied();
            let time_ns = ms * MS + u64::from(cpu);
            let mut send =
                |kind| emit(Event { cpu: Some(cpu), pass, ..Event::new(time_ns, task, kind) });
            if ms % length_ms == 0 {
                send(Kind::Name { name: "replayed".into(), exec: task.is_leader() });
                if task.is_leader() {
                    send(Kind::Input(format!("{tid}.c")));
                    mappings.iter().for_each(|mapping| send(Kind::map(mapping.clone())));
                }
            }
            match ms % 100 {
                50 => send(Kind::SwitchOut { preempted: true }),
                51 => send(Kind::SwitchIn),
                _ => {}
            }
            send(Kind::Sample(Box::new(Sample::new(0, MS, stacks[at].clone()))));
            if (ms + 1) % length_ms == 0 && load.process_ms.is_some() {
                send(Kind::Exit);
            }
        }
    }
}

fn empty_run(load: Load) -> Run {
    let mut run = Run::default();
    run.info.duration_ns = Some(load.milliseconds * MS);
    run
}
