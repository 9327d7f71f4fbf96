//! Noticing the compilers that `--compiler-passes` did not reach.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};
use perfolio_bundle::{Run, Thread};

/// How the names of compilers begin.
const COMPILERS: [&str; 9] = ["clang", "rustc", "cc1", "f951", "tcc", "icx", "icpx", "nvcc", "zig"];
/// A driver that only starts the compiler proper uses less CPU time than this.
const LEAST_CPU_NS: u64 = 300_000_000;
const WHO_CAN: &str = "That needs clang 13 or later, rustc or GCC, linked with glibc, and a build that passes its environment on";

/// One sentence about them, if there were any. `has_no_passes` is whether no compiler gave any.
pub(super) fn note(run: &Run, threads: &[Thread], has_no_passes: bool) -> Option<String> {
    if has_no_passes {
        return Some(format!(
            "No compiler timed its passes. {WHO_CAN}. A build that is up to date compiles nothing."
        ));
    }
    let timed: HashSet<_> =
        run.passes.iter().filter_map(|row| row.thread).map(|id| threads[id.index()].pid).collect();
    let mut cpu_ns: HashMap<(Option<i64>, &str), u64> = HashMap::new();
    let profile = run.profiles.first().filter(|profile| profile.unit.is_time())?;
    for sample in profile.samples.iter() {
        let Some(thread) = sample.thread.map(|id| &threads[id.index()]) else { continue };
        // A process that has a source file or a crate is named after it too.
        if let Some((program, _)) = thread.process.split_once(' ')
            && thread.pid.is_some()
            && !timed.contains(&thread.pid)
        {
            *cpu_ns.entry((thread.pid, program)).or_default() += sample.weight;
        }
    }
    let busy = cpu_ns.into_iter().filter(|(_, sum_ns)| *sum_ns >= LEAST_CPU_NS);
    let is_compiler = |program: &&str| COMPILERS.iter().any(|name| program.starts_with(name));
    let programs: BTreeSet<&str> =
        busy.map(|((_, program), _)| program).filter(is_compiler).collect();
    let programs = Vec::from_iter(programs).join(", ");
    (!programs.is_empty())
        .then(|| format!("Some compilers ran without timing their passes: {programs}. {WHO_CAN}."))
}
