//! Which runs each frame was sampled in.

use std::ops::Range;

use perfolio_bundle::Bundle;

/// Per frame, one bit for each run that holds it; in a comparison, for each group of runs.
///
/// Past 64, runs share bits. Functions may then stay apart that could have been matched.
pub(super) fn of_frames(bundle: &Bundle, groups: &[Range<usize>]) -> Vec<u64> {
    let tables = bundle.tables();
    let mut of_stacks = vec![0u64; tables.stack_count()];
    for (at, run) in bundle.runs().iter().enumerate() {
        let position =
            if groups.is_empty() { at } else { groups.partition_point(|runs| runs.end <= at) };
        for sample in run.profiles.iter().flat_map(|profile| profile.samples.iter()) {
            of_stacks[sample.stack.index()] |= 1 << (position % 64);
        }
    }
    let mut of_frames = vec![0; tables.frames().len()];
    for (stack, parent, frame) in tables.stacks().rev() {
        let runs = of_stacks[stack.index()];
        of_stacks[parent.index()] |= runs;
        of_frames[frame.index()] |= runs;
    }
    of_frames
}
