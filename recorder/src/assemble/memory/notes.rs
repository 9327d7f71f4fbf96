//! Saying what kind of answer the memory profiles are.

use std::collections::BTreeSet;

use perfolio_analysis::units::{bytes, counted, percent, share};
use perfolio_bundle::{MemoryProfile, ProcessMemory, Run, Thread};

use super::heap::Block;

const NAMED_PROGRAMS: usize = 4;

/// Sums over all sampled allocations.
#[derive(Default)]
pub(super) struct Tally {
    samples: u64,
    bytes: u64,
    variance: u128,
}

impl Tally {
    pub(super) fn add(&mut self, block: &Block) {
        self.samples += 1;
        self.bytes = self.bytes.saturating_add(block.sample.weight);
        self.variance = self.variance.saturating_add(block.variance);
    }
}

pub(super) fn add(run: &mut Run, tally: &Tally, threads: &[Thread]) {
    if tally.variance > 0 {
        let error =
            |variance: u128, of: u64| percent(share(2 * variance.isqrt() as u64, of).min(1.0));
        run.inform(format!(
            "The heap's figures are estimates from {}. With 95% confidence, the {} that were allocated are right within {}, and a typical tenth of them within {}. `--heap=1` records every allocation.",
            counted(tally.samples, "sampled allocation"),
            bytes(tally.bytes),
            error(tally.variance, tally.bytes),
            error(tally.variance / 10, tally.bytes / 10),
        ));
    }
    // A small helper, such as a compiler's driver, is mostly its libraries' data.
    let largest = run.memory.iter().map(ProcessMemory::private_bytes).max().unwrap_or(0);
    let large = run.memory.iter().filter(|process| process.private_bytes() >= largest / 2);
    let others = large.filter(|process| process.is_mostly_outside_heap());
    let names = others.map(|process| threads[process.thread.index()].process.as_str());
    let programs: BTreeSet<&str> = names.filter_map(|name| name.split(' ').next()).collect();
    let mut names = Vec::from_iter(programs.iter().copied().take(NAMED_PROGRAMS)).join(", ");
    if programs.len() > NAMED_PROGRAMS {
        names += " and others";
    }
    let finding = match (programs.is_empty(), tally.samples) {
        (true, 0) => "No allocation was sampled".into(),
        (true, _) => return,
        (false, _) => format!("The heap's profiles miss most of the memory of {names}"),
    };
    let has_faults = |profile| MemoryProfile::FirstTouch.is(profile);
    let answer = match run.profiles.iter().any(has_faults) {
        true => {
            "The profile first-touch is the answer there: sampled page faults, which tell who first touched the memory, and not who holds it or when it was freed."
        }
        false => "With sampling on, page faults would tell who first touched it.",
    };
    run.inform(format!(
        "{finding}. That happens when a program has an allocator of its own, maps its memory itself or is linked statically. {answer}"
    ));
}
