//! Making a profile's samples fewer, while giving up as little as possible.
//!
//! Samples are *alike* if they have the same phase, pass, thread, stack and instruction. The first
//! of these steps that leaves few enough is taken:
//!
//! 1. Time is cut into slices, and samples that are alike within a slice are merged. They lose
//!    their CPU. The slices are as short as will do, and the run must have at least [`SLICES`].
//! 2. The threads of a process count as one, and slices may have any length.
//! 3. The processes of one name count as one.
//! 4. Samples are *thinned*: within a slice, phase, pass and thread, some are drawn by weight and
//!    stand for all. That is what a lower sampling rate would have given.
//!
//! Steps 1 to 3 change no total by stack, instruction, pass, phase or process name. Step 4 makes the
//! totals by stack and instruction estimates, and keeps the others.

use hashbrown::HashMap;
use perfolio_bundle::{
    CodeId, CodePosition, KindMeaning, Profile, Sample, Samples, StackId, Thread, ThreadId,
};

use super::dice::Dice;
use super::threads::ALL_THREADS;

/// With fewer slices, a timeline says little.
const SLICES: u64 = 256;
/// Slices are `1 << bits` nanoseconds long, and at least about a millisecond.
const FINEST_BITS: u32 = 20;
/// Stands for a missing pass, thread or machine code.
const NONE: u32 = u32::MAX;

/// What has been given up so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Coarseness {
    /// The longest slice that was used; 0 while every sample is as it was taken.
    slice_ns: u64,
    grouping: Grouping,
    is_thinned: bool,
}

/// Whose samples may be merged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Grouping {
    #[default]
    Thread,
    Process,
    ProcessName,
}

/// The run that a profile belongs to.
pub(crate) struct Setting<'a> {
    /// The times at which a phase ends and the next begins, in order.
    pub(crate) marks_ns: &'a [u64],
    /// Gains an entry for each group of threads that are merged.
    pub(crate) threads: &'a mut Vec<Thread>,
}

/// A sample without its CPU. Rows sort by their fields, in this order.
#[derive(Clone, Copy)]
struct Row {
    phase: u32,
    pass: u32,
    thread: u32,
    stack: u32,
    position: CodePosition,
    /// The greatest value stands for no time.
    time_ns: u64,
    weight: u64,
}

impl Coarseness {
    pub(super) fn slice_ns(self) -> u64 {
        self.slice_ns
    }

    pub(crate) fn is_coarse(self) -> bool {
        self.slice_ns > 0
    }

    /// Leaves at most `target` samples, unless there are more sets of a phase, a pass and a thread.
    pub(crate) fn coarsen(&mut self, profile: &mut Profile, target: usize, setting: &mut Setting) {
        let mut rows = if KindMeaning::of(profile.kind).samples_are_waits {
            self.merge_waits(&profile.samples, target, setting.marks_ns)
        } else {
            self.merge_or_thin(&profile.samples, target, setting)
        };
        rows.sort_unstable_by_key(|row| row.time_ns);
        profile.samples = rows.iter().map(Row::sample).collect();
    }

    /// Says what has been given up.
    pub(crate) fn note(self, duration_ns: u64) -> Option<String> {
        if !self.is_coarse() {
            return None;
        }
        let slice = if self.slice_ns < duration_ns {
            format!("slices of up to {:.3} s", self.slice_ns as f64 / 1e9)
        } else {
            "each phase".into()
        };
        let threads = match self.grouping {
            Grouping::Thread => "",
            Grouping::Process => " The threads of a process are shown as one.",
            Grouping::ProcessName => " Processes of one name, and their threads, are shown as one.",
        };
        let totals = if self.is_thinned {
            "They were thinned too: totals by pass, phase and process are exact, and totals by stack are estimates."
        } else {
            "That changes no total by stack, pass, phase or process."
        };
        Some(format!(
            "There were too many samples to keep, so they are merged within {slice}, and have no CPU.{threads} {totals}"
        ))
    }

    fn merge_or_thin(&mut self, samples: &Samples, target: usize, run: &mut Setting) -> Vec<Row> {
        let end_ns = samples.iter().filter_map(|sample| sample.time_ns).max().unwrap_or(0);
        let fine_bits = (end_ns / SLICES).max(1 << FINEST_BITS).ilog2();
        // Once stacks are estimates, they are not worth the loss of time or threads.
        let may_merge = !self.is_thinned || samples.len() <= target;
        for grouping in [Grouping::Thread, Grouping::Process, Grouping::ProcessName] {
            if !may_merge || grouping < self.grouping {
                continue;
            }
            let (ids, added) = group(run.threads, grouping);
            let mut rows = rows(samples, run.marks_ns, &ids);
            rows.sort_unstable_by_key(|row| (row.likeness(), row.time_ns));
            if let Some(bits) = finest_bits(&rows, Row::likeness, target)
                && (bits <= fine_bits || grouping > Grouping::Thread)
            {
                run.threads.extend(added);
                self.grouping = grouping;
                self.use_slices(bits);
                let mut dice = Dice::default();
                // The merged sample gets the time of one of its parts, drawn by weight, so that
                // the weight within any stretch of time is right on average.
                merge(&mut rows, bits, |sum, part| dice.below(sum) < part);
                return rows;
            }
        }
        let (ids, added) = group(run.threads, self.grouping);
        run.threads.extend(added);
        let mut rows = rows(samples, run.marks_ns, &ids);
        rows.sort_unstable_by_key(|row| (row.tags(), row.time_ns));
        let bits = finest_bits(&rows, Row::tags, target / 2).unwrap_or(u64::BITS).max(fine_bits);
        self.is_thinned = true;
        self.use_slices(bits);
        thin(&mut rows, bits, target / 2);
        rows
    }

    /// A wait lasts, so only one thread's waits within one phase add up to a wait within it.
    fn merge_waits(&mut self, samples: &Samples, target: usize, marks_ns: &[u64]) -> Vec<Row> {
        let spans_a_mark = |row: &mut Row| {
            let mark_ns = marks_ns.get(row.phase as usize);
            mark_ns.is_some_and(|mark_ns| row.time_ns.saturating_add(row.weight) > *mark_ns)
        };
        let mut rows = rows(samples, marks_ns, &[]);
        let spanning: Vec<Row> = rows.extract_if(.., spans_a_mark).collect();
        rows.sort_unstable_by_key(|row| (row.likeness(), row.time_ns));
        let bits = finest_bits(&rows, Row::likeness, target).unwrap_or(u64::BITS);
        self.use_slices(bits);
        merge(&mut rows, bits, |_, _| false);
        rows.extend(spanning);
        rows
    }

    fn use_slices(&mut self, bits: u32) {
        self.slice_ns = self.slice_ns.max(1u64.checked_shl(bits).unwrap_or(u64::MAX));
    }
}

impl Row {
    fn sample(&self) -> Sample {
        Sample {
            time_ns: (self.time_ns != u64::MAX).then_some(self.time_ns),
            thread: (self.thread != NONE).then_some(ThreadId(self.thread)),
            pass: (self.pass != NONE).then_some(StackId(self.pass)),
            position: (self.position.code.0 != NONE).then_some(self.position),
            ..Sample::new(StackId(self.stack), self.weight)
        }
    }

    /// The phase, the pass and the thread as one number, which compares quickly.
    fn tags(&self) -> u128 {
        u128::from(self.phase) << 64 | u128::from(self.pass) << 32 | u128::from(self.thread)
    }

    /// Equal for rows that are alike.
    fn likeness(&self) -> (u128, CodePosition) {
        (self.tags() << 32 | u128::from(self.stack), self.position)
    }

    fn slice(&self, bits: u32) -> u64 {
        self.time_ns.checked_shr(bits).unwrap_or(0)
    }
}

/// `ids` gives each thread's new id. A thread beyond it keeps its own.
fn rows(samples: &Samples, marks_ns: &[u64], ids: &[u32]) -> Vec<Row> {
    let mut rows = Vec::with_capacity(samples.len());
    for sample in samples.iter() {
        let time_ns = sample.time_ns.unwrap_or(u64::MAX);
        rows.push(Row {
            phase: marks_ns.partition_point(|mark_ns| *mark_ns <= time_ns) as u32,
            pass: sample.pass.map_or(NONE, |pass| pass.0),
            thread: sample.thread.map_or(NONE, |id| *ids.get(id.index()).unwrap_or(&id.0)),
            stack: sample.stack.0,
            position: sample.position.unwrap_or(CodePosition { code: CodeId(NONE), offset: 0 }),
            time_ns,
            weight: sample.weight,
        });
    }
    rows
}

/// Threads that are shown as one.
#[derive(Default)]
struct Group {
    members: usize,
    /// Where the list of threads has the one that stands for them all.
    entry: Option<usize>,
}

/// Gives each thread the id of its group, and the entries that the list needs for new groups.
fn group(threads: &[Thread], grouping: Grouping) -> (Vec<u32>, Vec<Thread>) {
    if grouping == Grouping::Thread {
        return (Vec::new(), Vec::new());
    }
    let pid = |thread: &Thread| thread.pid.filter(|_| grouping == Grouping::Process);
    let mut groups: HashMap<(Option<i64>, &str), Group> = HashMap::new();
    for (index, thread) in threads.iter().enumerate() {
        let Group { members, entry } = groups.entry((pid(thread), &thread.process)).or_default();
        *members += 1;
        if thread.tid.is_none() && thread.pid == pid(thread) {
            *entry = Some(index);
        }
    }
    let (mut ids, mut added) = (Vec::new(), Vec::new());
    for (index, thread) in threads.iter().enumerate() {
        let Group { members, entry } = groups.entry((pid(thread), &thread.process)).or_default();
        if *members > 1 && entry.is_none() {
            *entry = Some(threads.len() + added.len());
            let (name, process) = (ALL_THREADS.into(), thread.process.clone());
            added.push(Thread { pid: pid(thread), tid: None, name, process });
        }
        ids.push(entry.unwrap_or(index) as u32);
    }
    (ids, added)
}

/// The shortest slices in which at most `target` rows differ in key or slice. The rows are sorted by
/// key and time, so two neighbours share a slice once it covers the highest bit in which they differ.
fn finest_bits<K: Eq>(rows: &[Row], key: impl Fn(&Row) -> K, target: usize) -> Option<u32> {
    let mut merged_at = [0; u64::BITS as usize + 1];
    for pair in rows.windows(2).filter(|pair| key(&pair[0]) == key(&pair[1])) {
        let bits = u64::BITS - (pair[0].time_ns ^ pair[1].time_ns).leading_zeros();
        merged_at[bits.max(FINEST_BITS) as usize] += 1;
    }
    let mut left = rows.len();
    (FINEST_BITS..=u64::BITS).find(|bits| {
        left -= merged_at[*bits as usize];
        left <= target
    })
}

/// Merges the neighbours that are alike within a slice. `takes_time` gets the weight so far and
/// that of its latest part, and tells whether the time becomes that part's.
fn merge(rows: &mut Vec<Row>, bits: u32, mut takes_time: impl FnMut(u64, u64) -> bool) {
    rows.dedup_by(|part, sum| {
        let merges = part.likeness() == sum.likeness() && part.slice(bits) == sum.slice(bits);
        if merges {
            sum.weight = sum.weight.saturating_add(part.weight);
            if takes_time(sum.weight, part.weight) {
                sum.time_ns = part.time_ns;
            }
        }
        merges
    });
}

/// Leaves about `draws` rows, and at most one more for each *cell*: the rows of one slice, phase,
/// pass and thread. A cell's weights are laid end to end, and rows are drawn at even steps along them
/// from a random start. Each draw gets an equal part of the cell's weight.
fn thin(rows: &mut Vec<Row>, bits: u32, draws: usize) {
    let weight_of = |rows: &[Row]| rows.iter().map(|row| row.weight).fold(0, u64::saturating_add);
    let step = weight_of(rows).div_ceil(draws.max(1) as u64).max(1);
    let mut dice = Dice::default();
    for cell in rows.chunk_by_mut(|a, b| a.tags() == b.tags() && a.slice(bits) == b.slice(bits)) {
        let weight = weight_of(cell);
        let count = u128::from(weight.div_ceil(step));
        if count >= cell.len() as u128 || weight == 0 {
            continue;
        }
        cell.sort_unstable_by_key(|row| (row.stack, row.position));
        let (start, weight) = (u128::from(dice.below(weight)), u128::from(weight));
        let (mut passed, mut given) = (0, 0);
        for row in cell {
            passed += u128::from(row.weight);
            let drawn = (passed * count).saturating_sub(start).div_ceil(weight).min(count);
            row.weight = (weight * drawn / count) as u64 - given;
            given += row.weight;
        }
    }
    rows.retain(|row| row.weight > 0);
}
