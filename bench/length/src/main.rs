//! Whether an hour of 64 busy CPUs fits, and whether the pipeline keeps up with them.
//!
//! It records a g++ compile with `perf record --call-graph dwarf`, and plays those samples again as
//! the samples of 64 CPUs. Two loads are played: one process with 64 threads, and a build, in which
//! every process has its own name.
//!
//! The whole pipeline gets a few seconds of each load, since unwinding costs the same throughout.
//! The assembler, which holds what grows, gets MINUTES of each: 5 by default, and 60 for the hour.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::process::Command;

use perfolio_bundle::{Bundle, Effort};
use perfolio_recorder::replay::{Load, Replay};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CPUS: u32 = 64;
const SAMPLES_PER_SECOND: f64 = CPUS as f64 * 1000.0;
/// As many as a machine with 64 CPUs uses.
const UNWINDERS: usize = 4;
const PIPELINE_MS: u64 = 10_000;
const PHASE_MS: u64 = 150_000;
const MS: u64 = 1_000_000;

fn main() -> Result<()> {
    let minutes: u64 = std::env::var("MINUTES").map_or(Ok(5), |text| text.parse())?;
    let replay = record_compile()?;
    for (name, process_ms) in [("64 threads", None), ("a build", Some(5000))] {
        let load = Load { cpus: CPUS, milliseconds: PIPELINE_MS, phase_ms: PHASE_MS, process_ms };
        println!("{name}, {} s through the whole pipeline:", PIPELINE_MS / 1000);
        pipeline(&replay, load)?;
        println!("{name}, {minutes} minutes through the assembler:");
        assembler(&replay, Load { milliseconds: minutes * 60_000, ..load })?;
    }
    Ok(())
}

fn record_compile() -> Result<Replay> {
    let folder = tempfile::tempdir()?;
    let data = folder.path().join("perf.data");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/workloads/heavy.cpp");
    let mut perf = Command::new("perf");
    perf.args("record -q -e cpu-clock -F 999 --call-graph dwarf,32768 -N -o".split(' ')).arg(&data);
    perf.args("-- g++ -O2 -DCOPIES=4 -o /dev/null -c".split(' ')).arg(source);
    if !perf.status()?.success() {
        return Err("perf could not record g++".into());
    }
    Ok(Replay::open(&data)?)
}

fn pipeline(replay: &Replay, load: Load) -> Result<()> {
    reset_peak()?;
    let (bundle, times) = replay.through_pipeline(load, UNWINDERS)?;
    let stages = [
        ("intake", times.intake_ns, 1),
        ("unwind", times.unwind_ns, UNWINDERS),
        ("name and assemble", times.assemble_ns, 1),
    ];
    for (stage, cpu_ns, threads) in stages {
        print_cost(stage, cpu_ns, threads, load);
    }
    let stacks = bundle.tables().stack_count();
    println!("  {stacks} nodes of stacks; peak memory {} MB, with full queues", peak_mb()?);
    Ok(())
}

fn assembler(replay: &Replay, load: Load) -> Result<()> {
    reset_peak()?;
    let before_ns = thread_cpu_ns()?;
    let (bundle, given) = replay.through_assembler(load)?;
    print_cost("assemble", thread_cpu_ns()? - before_ns, 1, load);
    let bytes = bundle.to_bytes(Effort::Quick)?;
    let peak_mb = peak_mb()?;
    drop(bundle);
    let bundle = Bundle::from_bytes(&bytes)?;
    let run = &bundle.runs()[0];
    let (taken, kept) = (load.milliseconds * u64::from(CPUS), run.profiles[0].samples.len());
    println!("  {taken} samples kept as {kept}; peak memory {peak_mb} MB");
    println!("  the bundle has {} MB, and opens", bytes.len() / 1_000_000);
    for note in &run.notes {
        println!("  note: {}", note.text);
    }
    check_totals(&bundle, &given, load)
}

/// Totals by phase and process must be exact. Those by stack may be estimates if a note says so.
fn check_totals(bundle: &Bundle, given: &[u64], load: Load) -> Result<()> {
    let run = &bundle.runs()[0];
    let mut stacks = vec![0; given.len()];
    let (mut phases, mut processes) = (BTreeMap::new(), BTreeMap::new());
    for sample in run.profiles[0].samples.iter() {
        let (Some(time_ns), Some(thread)) = (sample.time_ns, sample.thread) else {
            return Err("a sample lacks its time or thread".into());
        };
        stacks[sample.stack.index()] += sample.weight;
        *phases.entry(time_ns / MS / PHASE_MS).or_insert(0) += sample.weight;
        *processes.entry(&run.threads[thread.index()].process).or_insert(0) += sample.weight;
    }
    let all_cpus_ns = |ms: u64| ms * MS * u64::from(CPUS);
    let phase_ns = |phase: u64| all_cpus_ns(PHASE_MS.min(load.milliseconds - phase * PHASE_MS));
    let process_ns = load.process_ms.map_or(all_cpus_ns(load.milliseconds), |ms| ms * MS);
    let misplaced: u64 = stacks.iter().zip(given).map(|(kept, given)| kept.abs_diff(*given)).sum();
    let is_estimate = run.notes.iter().any(|note| note.text.contains("are estimates"));
    if phases.iter().any(|(phase, total)| *total != phase_ns(*phase))
        || processes.values().any(|total| *total != process_ns)
        || misplaced > 0 && !is_estimate
    {
        return Err("a total has changed".into());
    }
    println!(
        "  exact totals for {} phases and {} processes; {:.2}% of the weight is in another of the {} stacks",
        phases.len(),
        processes.len(),
        misplaced as f64 * 50.0 / all_cpus_ns(load.milliseconds) as f64,
        given.iter().filter(|weight| **weight > 0).count(),
    );
    Ok(())
}

fn print_cost(stage: &str, cpu_ns: u64, threads: usize, load: Load) {
    let each_ns = cpu_ns as f64 / (load.milliseconds * u64::from(CPUS)) as f64;
    let busy = each_ns * SAMPLES_PER_SECOND / 1e7 / threads as f64;
    println!(
        "  {stage:18} {:6.2} µs a sample: {threads} thread(s), {busy:.0}% busy",
        each_ns / 1e3
    );
}

fn thread_cpu_ns() -> Result<u64> {
    let text = std::fs::read_to_string("/proc/thread-self/schedstat")?;
    Ok(text.split(' ').next().unwrap_or_default().parse()?)
}

fn reset_peak() -> Result<()> {
    Ok(std::fs::write("/proc/self/clear_refs", "5")?)
}

/// It includes the samples that are played.
fn peak_mb() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default();
    Ok(line.trim_end_matches("kB").trim().parse::<u64>()? * 1024 / 1_000_000)
}
