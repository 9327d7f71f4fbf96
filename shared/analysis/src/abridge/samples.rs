//! Fewer samples: each loses what the sender does not need, and equal ones are added up.

use std::collections::BTreeMap;

use perfolio_bundle::{
    CodePosition, FrameKind, KindMeaning, Profile, Run, Sample, Samples, StackId, ThreadId,
};

use super::copier::RunCopier;
use super::stacks::StackFolder;
use crate::sorting::OrderByKey;
use crate::subjects::calls::split_mark;
use crate::{Selection, TimeRange};

/// Adds up the samples that differ in nothing but their weight.
#[derive(Default)]
pub(super) struct SampleSums(BTreeMap<SampleKey, u64>);

/// In the order that the samples are stored in, which compresses well.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SampleKey {
    time_ns: Option<u64>,
    pass: Option<StackId>,
    thread: Option<ThreadId>,
    cpu: Option<u32>,
    stack: StackId,
    position: Option<CodePosition>,
}

impl SampleSums {
    pub(super) fn add(&mut self, sample: Sample) {
        let Sample { stack, weight, time_ns, thread, cpu, pass, position } = sample;
        *self.0.entry(SampleKey { time_ns, pass, thread, cpu, stack, position }).or_insert(0) +=
            weight;
    }

    fn have_times(&self) -> bool {
        self.0.keys().any(|key| key.time_ns.is_some())
    }

    pub(super) fn finish(self) -> Samples {
        let mut samples = Samples::default();
        for (SampleKey { time_ns, pass, thread, cpu, stack, position }, weight) in self.0 {
            samples.push(Sample { stack, weight, time_ns, thread, cpu, pass, position });
        }
        samples
    }
}

pub(super) fn profile(copier: &mut RunCopier, stacks: &mut StackFolder, old: &Profile) -> Profile {
    let Profile { ref name, ref unit, kind, quality, ref samples } = *old;
    let selection = copier.selection;
    let selects_time = selection.time.is_some() || selection.phase.is_some();
    let keeps_times = !copier.is_joined && (!copier.only_stacks || selects_time);
    let keeps_passes =
        !copier.only_stacks || !selection.pass.is_empty() || selection.subject.is_some();
    let bounds =
        if keeps_times { TimeBounds::new(copier.old, selection) } else { TimeBounds::NONE };
    // In a run that is abridged already, a sample's weight is the sum of many waits.
    let splits_waits = KindMeaning::of(kind).samples_are_waits && !copier.old.info.abridged;

    let mut sums = SampleSums::default();
    let subject =
        copier.selected_subject.map(|subject| (subject.name(), subject.calls(copier.old)));
    for sample in samples.iter() {
        let Sample { stack, weight, time_ns, thread, cpu, pass, position } = sample;
        let stack = stacks.fold(copier.rewriter, stack);
        let pass = pass.filter(|_| keeps_passes).map(|pass| split_mark(copier.tables, pass).0);
        let mut pass = pass.map(|pass| copier.pass_path(pass).0);
        if let Some((name, calls)) = &subject
            && calls.has_sample(&sample)
        {
            let builder = copier.rewriter.builder();
            let mark = builder.named_frame(name, FrameKind::Marker);
            pass = Some(builder.push(pass.unwrap_or(StackId::EMPTY), mark));
        }
        let thread = copier.threads.copy(thread);
        let cpu = cpu.filter(|_| selection.cpu.is_some());
        let position = position.filter(|position| copier.kept.codes.contains(&position.code));
        let position = position.map(|position| copier.rewriter.position(position));
        let mut add = |time_ns, weight| {
            sums.add(Sample { stack, weight, time_ns, thread, cpu, pass, position })
        };
        match time_ns {
            Some(start_ns) if splits_waits => bounds.split_wait(start_ns, weight, add),
            Some(time_ns) => add(bounds.round_down(time_ns), weight),
            None => add(None, weight),
        }
    }
    // Samples of no weight tell the receiver that this time range can be selected exactly.
    if let Some(range) = selection.time
        && sums.have_times()
    {
        for time_ns in [range.start_ns, range.end_ns] {
            sums.add(Sample { time_ns: Some(time_ns), ..Sample::new(StackId::EMPTY, 0) });
        }
    }
    Profile { name: name.clone(), unit: unit.clone(), kind, quality, samples: sums.finish() }
}

/// The instants that times are rounded down to, ascending: the start of the run, and the bounds of
/// the phases and of the selected time. A rounded sample stays inside or outside each of those.
struct TimeBounds(Vec<u64>);

impl TimeBounds {
    /// With no bounds, samples lose their times.
    const NONE: Self = Self(Vec::new());

    fn new(run: &Run, selection: &Selection) -> Self {
        let phases = run.counters.phases.iter();
        let phases = phases
            .filter_map(|phase| Some(TimeRange::lasting(phase.start_ns?, phase.duration_ns?)));
        let mut bounds = vec![0];
        for range in phases.chain(selection.time) {
            bounds.extend([range.start_ns, range.end_ns]);
        }
        bounds.order_by(Ord::cmp);
        bounds.dedup();
        Self(bounds)
    }

    fn round_down(&self, time_ns: u64) -> Option<u64> {
        self.0[..self.0.partition_point(|bound| *bound <= time_ns)].last().copied()
    }

    /// Cuts a wait at each bound inside it, and gives `add` each part's rounded start and length.
    fn split_wait(&self, start_ns: u64, length_ns: u64, mut add: impl FnMut(Option<u64>, u64)) {
        let end_ns = TimeRange::lasting(start_ns, length_ns).end_ns;
        let later = &self.0[self.0.partition_point(|bound| *bound <= start_ns)..];
        let mut part_start = self.round_down(start_ns);
        let mut added_ns = 0;
        for &bound in later.iter().take_while(|bound| **bound < end_ns) {
            let elapsed_ns = bound - start_ns;
            add(part_start, elapsed_ns - added_ns);
            (part_start, added_ns) = (Some(bound), elapsed_ns);
        }
        add(part_start, length_ns - added_ns);
    }
}
