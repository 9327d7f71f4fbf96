//! From the sums of the costs to a bundle.

use std::collections::BTreeMap;
use std::io;

use perfolio_bundle::{
    Builder, Bundle, FrameKind, OpCount, Profile, ProfileKind, Run, Sample, StackId, StrId, Unit,
};
use perfolio_symbols::embed_sources;

use crate::costs::{Costs, add};
use crate::frames::{Frames, Stack};
use crate::program::OUTSIDE;
use crate::tracker::{MOST_PLACES, PlaceId, START, Tracker};

const ORIGIN: &str = "RISC-V guest";

/// The costs, summed again by what a bundle tells apart.
struct Sums<'a, const N: usize> {
    tracker: &'a Tracker,
    frames: Frames,
    builder: Builder,
    stacks: BTreeMap<StackId, [u64; N]>,
    /// The first cost, by function and op.
    ops: BTreeMap<(Option<StrId>, StrId), u64>,
    total: [u64; N],
    under_cut_stacks: [u64; N],
    outside: [u64; N],
}

pub(crate) fn bundle<const N: usize>(
    tracker: &mut Tracker,
    costs: &Costs<N>,
    warnings: &[String],
) -> io::Result<Bundle> {
    let mut builder = Builder::new();
    let frames = Frames::new(&mut tracker.program, &tracker.chains, &mut builder);
    let mut sums = Sums {
        tracker,
        frames,
        builder,
        stacks: BTreeMap::new(),
        ops: BTreeMap::new(),
        total: [0; N],
        under_cut_stacks: [0; N],
        outside: [0; N],
    };
    for (place, costs) in (0..).zip(&costs.steps) {
        sums.add(place, None, *costs);
    }
    for (name, places) in &costs.precompiles {
        for (place, costs) in places {
            sums.add(*place, Some(name), *costs);
        }
    }
    if let Some(cost) = sums.total.iter().position(|total| *total == u64::MAX) {
        let name = &costs.names[cost];
        return Err(io::Error::other(format!("the sum of `{name}` does not fit in 64 bits")));
    }
    let mut run = sums.run(&costs.names);
    warnings.iter().for_each(|warning| run.warn(warning));
    sums.add_notes(&mut run, &costs.names[0]);
    embed_sources(&mut sums.builder, &mut run);
    sums.builder.finish(vec![run]).map_err(io::Error::other)
}

impl<const N: usize> Sums<'_, N> {
    fn add(&mut self, place: PlaceId, precompile: Option<&str>, costs: [u64; N]) {
        if costs == [0; N] {
            return;
        }
        // A precompile that comes before the first step is in no function.
        let has_started = place != START;
        let place = &self.tracker.places[place as usize];
        let (mut stack, mut function) = (Stack::EMPTY, None);
        if has_started {
            stack = self.frames.stack(place.chain, place.instruction, &mut self.builder);
            function = self.frames.function(place.instruction, &self.builder);
        }
        if let Some(name) = precompile {
            let frame = self.builder.named_frame(name, FrameKind::Op);
            stack.id = self.builder.push(stack.id, frame);
        }
        add(self.stacks.entry(stack.id).or_insert([0; N]), costs);
        add(&mut self.total, costs);
        if stack.is_cut {
            add(&mut self.under_cut_stacks, costs);
        }
        if has_started && place.instruction == OUTSIDE {
            add(&mut self.outside, costs);
        }
        let decoded = &self.tracker.program.instruction(place.instruction).decoded;
        let op = self.builder.string(precompile.unwrap_or(&decoded.op));
        let count = self.ops.entry((function, op)).or_default();
        *count = count.saturating_add(costs[0]);
    }

    fn run(&self, names: &[String; N]) -> Run {
        let mut run = Run::default();
        let path = &self.tracker.program.path;
        run.info.label = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into();
        run.info.origin = ORIGIN.into();
        for (cost, name) in names.iter().enumerate() {
            let mut profile = Profile::new(name, Unit::new(name), ProfileKind::Exact);
            let samples = self.stacks.iter().map(|(stack, sums)| Sample::new(*stack, sums[cost]));
            profile.samples = samples.filter(|sample| sample.weight > 0).collect();
            run.profiles.push(profile);
        }
        for (&(procedure, op), &count) in self.ops.iter().filter(|(_, count)| **count > 0) {
            run.ops.push(OpCount { procedure, op, count });
        }
        run
    }

    fn add_notes(&self, run: &mut Run, first_cost: &str) {
        let share = |costs: [u64; N]| format!("{} of {} {first_cost}", costs[0], self.total[0]);
        run.inform(format!("Ops are weighted by their {first_cost}."));
        if self.tracker.chains.has_folded {
            run.inform(
                "Recursion was folded, so some stacks are shown as others with the same calls. \
                 The self and total costs of all functions and lines are exact.",
            );
        }
        if self.frames.lacks_names {
            run.warn(
                "Some functions have no symbol, so they are named by the addresses that were \
                 called, and a tail call may count for the wrong one. Do not strip the guest.",
            );
        }
        if self.outside != [0; N] {
            run.warn(format!(
                "{} were spent at addresses where the ELF file has no code. \
                 Check that it is the file that ran.",
                share(self.outside)
            ));
        }
        if self.under_cut_stacks != [0; N] {
            let cause = if self.tracker.is_full() {
                format!("there were more than {MOST_PLACES} pairs of a stack and an instruction")
            } else {
                "the guest returned to a call that was not seen, or its stack was too deep".into()
            };
            let share = share(self.under_cut_stacks);
            run.warn(format!("{share} lack their outer callers, under [cut stack]: {cause}."));
        }
    }
}
