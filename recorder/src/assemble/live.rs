//! The samples that a live view shows. They are few enough to be copied every second, however long
//! the run has lasted: the last seconds have a budget each, and all earlier ones share one.

use std::collections::VecDeque;

use hashbrown::HashMap;
use perfolio_bundle::{Profile, ProfileKind, Run, Sample, Thread};

use super::dice::Dice;

/// How many updates keep their own samples, and how many each keeps of one profile.
const RECENT_UPDATES: usize = 8;
const RECENT_SAMPLES: usize = 2_000;
const OLDER_SAMPLES: usize = 16_000;

const UNFINISHED: &str = "This is a recording in progress, and has only the samples so far. \
    Waits, the times of passes, counters and live memory come when it ends.";
const THINNED: &str = "While it records, only some samples are shown, and stand for the others. \
    Each profile's total is exact, and its parts are estimates.";

pub(super) struct LiveSamples {
    /// By the position of their profile.
    lists: Vec<List>,
    dice: Dice,
    is_thinned: bool,
}

#[derive(Clone, Default)]
struct List {
    older: Vec<Sample>,
    recent: VecDeque<Vec<Sample>>,
    new: Vec<Sample>,
}

impl LiveSamples {
    pub(super) fn new(profiles: usize) -> Self {
        Self { lists: vec![List::default(); profiles], dice: Dice::default(), is_thinned: false }
    }

    pub(super) fn add(&mut self, profile: usize, sample: Sample) {
        if let Some(list) = self.lists.get_mut(profile) {
            list.new.push(Sample { position: None, ..sample });
        }
    }

    /// Gives a run the samples so far, and those of the `threads` that they are on.
    pub(super) fn fill(&mut self, run: &mut Run, profiles: &[Profile], threads: &[Thread]) {
        let mut thread_ids = HashMap::new();
        for (list, like) in self.lists.iter_mut().zip(profiles) {
            let mut thin = |samples: &mut Vec<Sample>, most: usize| {
                if samples.len() > most {
                    *samples = thinned(samples, most, &mut self.dice);
                    self.is_thinned = true;
                }
            };
            // What is live follows from every block and every `free`, and not from some of them.
            if matches!(like.kind, ProfileKind::Freed | ProfileKind::Held) {
                list.new.clear();
            }
            thin(&mut list.new, RECENT_SAMPLES);
            list.recent.push_back(std::mem::take(&mut list.new));
            if list.recent.len() > RECENT_UPDATES {
                list.older.extend(list.recent.pop_front().unwrap_or_default());
                thin(&mut list.older, OLDER_SAMPLES);
            }
            let mut profile = Profile::new(&like.name, like.unit.clone(), like.kind);
            profile.quality.frequency_hz = like.quality.frequency_hz;
            for sample in list.older.iter().chain(list.recent.iter().flatten()) {
                let thread = sample.thread.map(|old| {
                    *thread_ids
                        .entry(old)
                        .or_insert_with(|| run.add_thread(threads[old.index()].clone()))
                });
                profile.samples.push(Sample { thread, ..*sample });
            }
            if !profile.samples.is_empty() {
                run.profiles.push(profile);
            }
        }
        run.inform(UNFINISHED);
        if self.is_thinned {
            run.warn(THINNED);
        }
    }
}

/// At most `most` samples with the same total. Light neighbours are gathered until they weigh
/// enough, and one of them is drawn by weight to stand for all.
fn thinned(samples: &[Sample], most: usize, dice: &mut Dice) -> Vec<Sample> {
    let enough = samples.iter().map(|sample| sample.weight).sum::<u64>() / (most as u64 - 1) + 1;
    let (mut kept, mut gathered) = (Vec::new(), None::<Sample>);
    for &sample in samples.iter().filter(|sample| sample.weight > 0) {
        let drawn = match gathered.take_if(|_| sample.weight < enough) {
            None => sample,
            Some(earlier) => {
                let weight = earlier.weight + sample.weight;
                Sample {
                    weight,
                    ..if dice.below(weight) < sample.weight { sample } else { earlier }
                }
            }
        };
        if drawn.weight < enough {
            gathered = Some(drawn);
        } else {
            kept.push(drawn);
        }
    }
    kept.extend(gathered);
    kept
}

#[cfg(test)]
mod tests {
    use perfolio_bundle::{StackId, Unit};

    use super::*;

    #[test]
    fn an_update_stops_growing_and_keeps_the_total_the_shares_and_the_last_seconds() {
        const SECOND: u64 = 1_000_000_000;
        let profiles = [Profile::new("cpu-clock", Unit::nanoseconds(), ProfileKind::Sampled)];
        let (mut live, mut run) = (LiveSamples::new(1), Run::default());
        for second in 0..120 {
            for at in 0..4000 {
                let stack = StackId(if at % 4 == 0 { 1 } else { 2 + at as u32 });
                let time_ns = Some(second * SECOND + at * SECOND / 4000);
                live.add(0, Sample { time_ns, ..Sample::new(stack, 10) });
            }
            run = Run::default();
            live.fill(&mut run, &profiles, &[]);
            assert!(
                run.profiles[0].samples.len() <= OLDER_SAMPLES + RECENT_UPDATES * RECENT_SAMPLES
            );
        }
        let sum = |keeps: &dyn Fn(&Sample) -> bool| -> u64 {
            run.profiles[0].samples.iter().filter(keeps).map(|sample| sample.weight).sum()
        };
        assert_eq!(sum(&|_| true), 4_800_000);
        assert_eq!(sum(&|sample| sample.time_ns >= Some(115 * SECOND)), 200_000);
        assert!(sum(&|sample| sample.stack == StackId(1)).abs_diff(1_200_000) < 100_000);
        assert!(run.notes.iter().any(|note| note.text == THINNED));
    }
}
