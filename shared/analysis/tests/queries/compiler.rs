//! Runs of a made-up compiler, for comparisons and trends.

use fastrand::Rng;
use perfolio_bundle::*;

pub(crate) const MS: f64 = 1e6;

/// How one run goes.
#[derive(Clone, Copy)]
pub(crate) struct Conditions {
    /// How much of its usual work `regalloc` does.
    pub(crate) regalloc: f64,
    /// How much longer than usual all work takes.
    pub(crate) slowness: f64,
    /// The part of the wall time that other programs take.
    pub(crate) lost: f64,
}

pub(crate) const USUAL: Conditions = Conditions { regalloc: 1.0, slowness: 1.0, lost: 0.0 };

/// A factor with a standard deviation of 1%.
pub(crate) fn noise(rng: &mut Rng) -> f64 {
    1.0 + 0.01 * (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

/// `parse` takes 300 ms, and `codegen` 100 ms of its own and 600 ms in `regalloc`.
pub(crate) fn run(builder: &mut Builder, rng: &mut Rng, conditions: Conditions) -> Run {
    let Conditions { regalloc, slowness, lost } = conditions;
    let [parse, codegen, regalloc] =
        [300.0, 100.0, 600.0 * regalloc].map(|ms| ms * MS * slowness * noise(rng));
    let wall = |cpu_ns: f64| (cpu_ns / (1.0 - lost)) as u64;
    let mut run = Run::default();
    let mut profile = Profile::new("cpu-clock", Unit::nanoseconds(), ProfileKind::Sampled);
    for (passes, functions, own, total) in [
        ("parse", "_start;main;lex", parse, parse),
        ("codegen", "_start;main;emit", codegen, codegen + regalloc),
        ("codegen;regalloc", "_start;main;emit;colour", regalloc, regalloc),
    ] {
        let path = builder.named_stack(passes.split(';'), FrameKind::Pass);
        let (calls, self_ns) = (Some(1), Some(wall(own)));
        run.passes.push(PassTimes { calls, self_ns, ..PassTimes::new(path, wall(total)) });
        let stack = builder.named_stack(functions.split(';'), FrameKind::Native);
        for weight in [MS, own - MS] {
            profile.samples.push(Sample { pass: Some(path), ..Sample::new(stack, weight as u64) });
        }
    }
    run.profiles.push(profile);
    let cpu_ns = parse + codegen + regalloc;
    let (duration_ns, lost_ns) = (wall(cpu_ns), wall(cpu_ns) - cpu_ns as u64);
    run.wall.stretches.push(Stretch { duration_ns, lost_ns, ..Stretch::default() });
    (run.info.label, run.info.command) = ("cc".into(), vec!["cc".into()]);
    run.info.duration_ns = Some(duration_ns);
    run.info.usage = Some(Usage {
        user_ns: cpu_ns as u64,
        system_ns: 0,
        max_rss_bytes: 50_000_000,
        minor_faults: 0,
        major_faults: 0,
        voluntary_switches: 0,
        involuntary_switches: 0,
    });
    run
}

/// A bundle of one run for each of the conditions, which `edit` may change.
pub(crate) fn runs(
    rng: &mut Rng,
    all: impl IntoIterator<Item = Conditions>,
    edit: impl Fn(u32, &mut Run),
) -> Bundle {
    let mut builder = Builder::new();
    let mut runs: Vec<Run> = all.into_iter().map(|it| run(&mut builder, rng, it)).collect();
    (0..).zip(&mut runs).for_each(|(at, run)| edit(at, run));
    builder.finish(runs).expect("the runs are valid")
}
