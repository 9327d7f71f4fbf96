//! How often verdicts are wrong, over a grid of run counts and kinds of noise. All of it is seeded.
//!
//! For the figures in `docs/performance.md`, run it optimised, which makes forty times the trials:
//! `cargo test --release -p perfolio-analysis --lib simulated -- --nocapture`.

use fastrand::Rng;

use super::design::Design;
use super::stats::Estimate;

const TRIALS: usize = if cfg!(debug_assertions) { 50 } else { 2000 };
const ROWS: usize = 100;
const PAIRS: Design = Design::Pairs { ran_together: false, stopped_early: false };
const STOPPED: Design = Design::Pairs { ran_together: false, stopped_early: true };
const BLOCKS: [[usize; 2]; 9] =
    [[2, 2], [3, 3], [5, 5], [10, 10], [20, 20], [20, 2], [3, 20], [20, 5], [8, 30]];

/// Each has a standard deviation of about 2%, apart from the disturbed runs.
#[derive(Clone, Copy, Debug)]
enum Noise {
    Normal,
    /// Exponential: no run is much faster than usual, and some are much slower.
    Skewed,
    /// Normal, and one run in twenty is up to 50% slower.
    Disturbed,
}

const NOISES: [Noise; 3] = [Noise::Normal, Noise::Skewed, Noise::Disturbed];

impl Noise {
    fn time(self, rng: &mut Rng, factor: f64) -> u64 {
        let exponential = -(1.0 - rng.f64()).ln();
        let normal = (2.0 * exponential).sqrt() * (std::f64::consts::TAU * rng.f64()).cos();
        let extra = match self {
            Self::Skewed => 0.02 * exponential,
            Self::Disturbed if rng.f64() < 0.05 => 0.5 * rng.f64(),
            Self::Normal | Self::Disturbed => 0.02 * normal,
        };
        (1e9 * factor * (1.0 + extra)) as u64
    }

    fn blocks(self, rng: &mut Rng, runs: [usize; 2], factor: f64) -> [Vec<u64>; 2] {
        [(runs[0], 1.0), (runs[1], factor)]
            .map(|(runs, factor)| (0..runs).map(|_| self.time(rng, factor)).collect())
    }

    /// Pairs in balanced random order, on a machine that gets 1% slower with every run.
    fn drifting_pairs(self, rng: &mut Rng, pairs: usize, factor: f64) -> [Vec<u64>; 2] {
        let (mut sides, mut first) = ([Vec::new(), Vec::new()], 0);
        for pair in 0..pairs {
            first = if pair % 2 == 0 { rng.usize(..2) } else { 1 - first };
            for (turn, side) in [first, 1 - first].into_iter().enumerate() {
                let machine = 1.0 + 0.01 * (2 * pair + turn) as f64;
                sides[side].push(self.time(rng, machine * [1.0, factor][side]));
            }
        }
        sides
    }
}

/// Whether one of [`ROWS`] rows with these values gets the verdict of a change.
fn has_verdict(design: Design, before: &[u64], after: &[u64]) -> bool {
    let Some(Estimate { before: old, after: new, noise: Some(noise) }) =
        design.estimate(before, after, 1)
    else {
        return false;
    };
    // No margin is below three errors, and finding it is slow.
    let risk = design.risk(before.len()) / ROWS as f64;
    (new - old).abs() > 3.0 * noise.error && Some((new - old).abs()) > noise.margin(risk)
}

/// The share of the trials for which `happens` holds.
fn rate(what: &str, mut happens: impl FnMut(&mut Rng) -> bool) -> f64 {
    let mut rng = Rng::with_seed(1);
    let rate = (0..TRIALS).filter(|_| happens(&mut rng)).count() as f64 / TRIALS as f64;
    println!("{what}: {:.1}%", rate * 100.0);
    rate
}

/// Checks rates that should each be at most 5%, allowing each two standard errors of the trials.
fn assert_rare(rates: &[f64]) {
    let limit = 0.05 + 2.0 * (0.05 * 0.95 / TRIALS as f64).sqrt();
    assert!(rates.iter().all(|rate| *rate <= limit), "{rates:?}");
    assert!(rates.iter().sum::<f64>() <= 0.05 * rates.len() as f64, "{rates:?}");
}

#[test]
fn identical_programs_rarely_get_any_verdict_whatever_the_numbers_of_runs() {
    let mut rates = Vec::new();
    for (noise, runs) in NOISES.into_iter().flat_map(|noise| BLOCKS.map(|runs| (noise, runs))) {
        rates.push(rate(&format!("false, {noise:?}, {runs:?} runs"), |rng| {
            (0..ROWS).any(|_| {
                let [before, after] = noise.blocks(rng, runs, 1.0);
                has_verdict(Design::Blocks, &before, &after)
            })
        }));
    }
    assert_rare(&rates);
}

#[test]
fn nor_do_they_in_pairs_on_a_drifting_machine() {
    let mut rates = Vec::new();
    for (noise, pairs) in NOISES.into_iter().flat_map(|it| [3, 6, 10, 30].map(|pairs| (it, pairs)))
    {
        rates.push(rate(&format!("false, {noise:?}, {pairs} drifting pairs"), |rng| {
            (0..ROWS).any(|_| {
                let [before, after] = noise.drifting_pairs(rng, pairs, 1.0);
                has_verdict(PAIRS, &before, &after)
            })
        }));
    }
    assert_rare(&rates);
}

#[test]
fn nor_for_someone_who_stops_at_the_first_verdict() {
    let stops = rate("false, stopping at the first verdict within 20 pairs", |rng| {
        (0..ROWS).any(|_| {
            let [before, after] = Noise::Normal.blocks(rng, [20, 20], 1.0);
            (2..20).any(|pairs| has_verdict(STOPPED, &before[..pairs], &after[..pairs]))
                || has_verdict(PAIRS, &before, &after)
        })
    });
    assert_rare(&[stops]);
}

#[test]
fn real_changes_are_found() {
    // Seven times in ten, allowing two standard errors of the trials.
    let least = 0.7 - 2.0 * (0.7 * 0.3 / TRIALS as f64).sqrt();
    let blocks = [
        ([3, 3], 0.8),
        ([20, 2], 0.5),
        ([5, 5], 0.15),
        ([10, 10], 0.1),
        ([20, 20], 0.05),
        ([20, 3], 0.15),
        ([20, 5], 0.1),
    ];
    for noise in [Noise::Normal, Noise::Skewed] {
        for (runs, change) in blocks {
            let found = rate(&format!("found {change}, {noise:?}, {runs:?} runs"), |rng| {
                let [before, after] = noise.blocks(rng, runs, 1.0 + change);
                has_verdict(Design::Blocks, &before, &after)
            });
            assert!(found >= least, "{noise:?}, {runs:?}: {found}");
        }
    }
    for noise in NOISES {
        for (pairs, change) in [(10, 0.2), (30, 0.04), (100, 0.02)] {
            let found =
                rate(&format!("found {change}, {noise:?}, {pairs} drifting pairs"), |rng| {
                    let [before, after] = noise.drifting_pairs(rng, pairs, 1.0 + change);
                    has_verdict(PAIRS, &before, &after)
                });
            assert!(found >= least, "{noise:?}, {pairs}: {found}");
        }
    }
}
