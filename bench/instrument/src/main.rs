//! The cost of each instrument, beside its peers.
//!
//! The program runs itself under a live collector. Each figure is the median CPU time of many short
//! batches, taken in turn with the peers'. A pause after each batch lets the collector keep up, and
//! the run fails if it did not, since a thread that leaves a gap does less work.

mod cases;

use std::error::Error;
use std::process::Command;
use std::time::Duration;

use perfolio_bundle::{Builder, Run, Thread};
use perfolio_instrument_host::Host;

use cases::Case;

const BATCH: usize = 50_000;
const ROUNDS: usize = 101;
const POLL_INTERVAL: Duration = Duration::from_millis(5);

type Outcome = Result<(), Box<dyn Error>>;

fn main() -> Outcome {
    if perfolio_instrument::is_enabled() {
        return measure_recorded();
    }
    record_self()?;
    let [pass, op, call] = medians([&mut cases::pass, &mut cases::op, &mut cases::call]);
    println!("switched off: pass {pass:.2} ns, op {op:.2} ns, call through C {call:.2} ns");
    Ok(())
}

fn record_self() -> Outcome {
    let (mut host, mut builder, mut run) = (Host::create(&[])?, Builder::new(), Run::default());
    let mut child = Command::new(std::env::current_exe()?).envs([host.environment()]).spawn()?;
    while child.try_wait()?.is_none() {
        host.poll(&mut builder);
        std::thread::sleep(POLL_INTERVAL);
    }
    if !child.wait()?.success() {
        return Err("the recorded run failed".into());
    }
    host.fill(&mut builder, &mut run, 0, u64::MAX, |run, _| run.add_thread(Thread::default()));
    let calls: u64 = run.passes.iter().filter_map(|pass| pass.calls).sum();
    if calls != (2 * BATCH * ROUNDS) as u64 || !run.notes.is_empty() {
        return Err(format!("the collector saw {calls} passes: {:?}", run.notes).into());
    }
    Ok(())
}

fn measure_recorded() -> Outcome {
    // The C library's locks skip their atomic instructions until a process has had two threads.
    std::thread::spawn(|| {}).join().map_err(|_| "no thread")?;
    let directory = tempfile::tempdir()?;
    let (mut measureme, mut puffin) = (cases::measureme(directory.path())?, cases::puffin());
    let [ours, measureme, puffin] = medians([&mut cases::pass, &mut measureme, &mut puffin]);
    println!("peers of a pass: measureme {measureme:.1} ns, puffin {puffin:.1} ns");
    compare("enter and leave a pass", ours, "the faster peer", measureme.min(puffin), 0.5);
    let [ours] = medians([&mut cases::pass_on]);
    println!("the same with a subject of 13 bytes: {ours:.1} ns; no target");

    let mut usual_map = cases::hash_map::<std::hash::RandomState>();
    let mut fast_map = cases::hash_map::<foldhash::fast::RandomState>();
    let [ours, usual, fast] = medians([&mut cases::op, &mut usual_map, &mut fast_map]);
    println!(
        "peers of an op: a map of names, {usual:.1} ns with std's hash, {fast:.1} ns with foldhash"
    );
    compare("count one op", ours, "the faster peer", usual.min(fast), 0.1);

    let [ours, wyvern, least] =
        medians([&mut cases::call, &mut cases::wyvern_map, &mut cases::least_map]);
    let call = "a call with two evaluations, through C";
    compare(call, ours, "a mutex and a map, used as Wyvern does,", wyvern, 0.2);
    compare(call, ours, "a plain mutex and a map with one lookup fewer", least, 0.2);
    Ok(())
}

/// Nanoseconds for one operation of each case. Not the least: on a virtual machine a single
/// batch can read faster than its own reads of the clock.
fn medians<const N: usize>(mut cases: [&mut dyn Case; N]) -> [f64; N] {
    let mut times = [[Duration::ZERO; ROUNDS]; N];
    for round in 0..ROUNDS {
        for (case, times) in cases.iter_mut().zip(&mut times) {
            let start = cpu_time();
            case.run(BATCH);
            times[round] = cpu_time() - start;
            case.tidy();
        }
        std::thread::sleep(2 * POLL_INTERVAL);
    }
    times.map(|mut times| {
        times.sort();
        times[ROUNDS / 2].as_nanos() as f64 / BATCH as f64
    })
}

fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn compare(what: &str, ours: f64, peer: &str, theirs: f64, target: f64) {
    let ratio = ours / theirs;
    let verdict = if ratio <= target { "met" } else { "MISSED" };
    println!(
        "{what}: {ours:.2} ns; {peer} {theirs:.1} ns; ratio {ratio:.3}, target {target}: {verdict}"
    );
}
