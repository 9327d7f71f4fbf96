//! Keeping the tree of stacks within its budget.
//!
//! A large compiler is in a new stack at most samples, and a stack that has been named stays in the
//! tree. So once the tree passes its budget, only one sample of each *group* is named. A group is a
//! few samples of one thread, pass and phase. One of them is drawn by weight and gets the weight of
//! all, as if the sampling rate were lower. Groups double in size whenever the tree has grown by
//! another sixteenth of the budget, so that it grows with the logarithm of the run's length.
//!
//! Every thread still names one stack. At twice the budget, stacks are cut to their innermost frame.

use hashbrown::HashMap;
use perfolio_bundle::{Run, StackId};

use crate::assemble::Dice;
use crate::stream::{Event, Kind, Reach, Stack};
use crate::task::Task;

const DOUBLINGS_PER_BUDGET: usize = 16;

/// Takes events in time order.
pub(super) struct StackLimit {
    budget: usize,
    group_size: usize,
    cuts_stacks: bool,
    /// Each thread's groups that are not yet full.
    groups: HashMap<Task, Vec<Group>>,
    dice: Dice,
}

struct Group {
    profile: usize,
    pass: Option<StackId>,
    size: usize,
    weight: u64,
    drawn: Event<Stack>,
}

impl StackLimit {
    pub(super) fn new(budget: usize) -> Self {
        let (groups, dice) = Default::default();
        Self { budget, group_size: 1, cuts_stacks: false, groups, dice }
    }

    /// Says how large the tree is.
    pub(super) fn adapt(&mut self, stack_count: usize) {
        if let Some(excess) = stack_count.checked_sub(self.budget) {
            let doublings = excess * DOUBLINGS_PER_BUDGET / self.budget;
            self.group_size = 2 << doublings.min(DOUBLINGS_PER_BUDGET);
            self.cuts_stacks = excess >= self.budget;
        }
    }

    /// Takes an event, and gives `emit` those that are to be named.
    pub(super) fn admit(&mut self, mut event: Event<Stack>, emit: &mut impl FnMut(Event<Stack>)) {
        if self.group_size == 1 {
            return emit(event);
        }
        match &mut event.kind {
            Kind::Sample(sample) => {
                if self.cuts_stacks && sample.stack.places.len() > 1 {
                    sample.stack.places.truncate(1);
                    sample.stack.reach = Reach::Cut;
                }
                // A block is freed by itself, and a wait ends by itself.
                if sample.detail.is_none() {
                    let (profile, weight) = (sample.profile, sample.weight);
                    return self.add_to_group(event, profile, weight, emit);
                }
            }
            Kind::Exit | Kind::Fork { .. } | Kind::Name { .. } => {
                for group in self.groups.remove(&event.task).unwrap_or_default() {
                    emit(group.into_event());
                }
            }
            Kind::PhaseEnd => self.flush(emit),
            _ => {}
        }
        emit(event);
    }

    /// Ends all groups.
    pub(super) fn flush(&mut self, emit: &mut impl FnMut(Event<Stack>)) {
        let mut groups: Vec<Group> = self.groups.drain().flat_map(|(_, groups)| groups).collect();
        groups.sort_by_key(|group| (group.drawn.time_ns, group.drawn.task.tid));
        groups.into_iter().map(Group::into_event).for_each(emit);
    }

    pub(super) fn add_notes(&self, run: &mut Run) {
        if self.group_size > 1 {
            run.warn(format!(
                "There were too many distinct stacks, so one sample stands for up to {}. Totals by pass, phase and process are exact, and totals by stack are estimates.",
                self.group_size
            ));
        }
        if self.cuts_stacks {
            run.warn("The latest samples keep only their innermost frame, for the same reason.");
        }
    }

    fn add_to_group(
        &mut self,
        event: Event<Stack>,
        profile: usize,
        weight: u64,
        emit: &mut impl FnMut(Event<Stack>),
    ) {
        let (groups, pass) = (self.groups.entry(event.task).or_default(), event.pass);
        let Some(at) =
            groups.iter().position(|group| (group.profile, group.pass) == (profile, pass))
        else {
            return groups.push(Group { profile, pass, size: 1, weight, drawn: event });
        };
        let group = &mut groups[at];
        group.size += 1;
        group.weight = group.weight.saturating_add(weight);
        if self.dice.below(group.weight) < weight {
            group.drawn = event;
        }
        if group.size >= self.group_size {
            emit(groups.swap_remove(at).into_event());
        }
    }
}

impl Group {
    fn into_event(mut self) -> Event<Stack> {
        if let Kind::Sample(sample) = &mut self.drawn.kind {
            sample.weight = self.weight;
        }
        self.drawn
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stream::{Place, Sample};

    #[test]
    fn ever_new_stacks_grow_the_tree_slowly_and_keep_the_other_totals() {
        let (mut limit, mut stack_count) = (StackLimit::new(8000), 0);
        let (mut totals, mut first_quarter) = (HashMap::<_, u64>::new(), 0);
        for turn in 0..=400_000 {
            limit.adapt(stack_count);
            let mut emit = |event: Event<Stack>| {
                let Kind::Sample(sample) = event.kind else { return };
                let phase = event.time_ns > Some(100_000);
                *totals.entry((event.task.tid, event.pass, phase)).or_default() += sample.weight;
                if sample.stack.places[0] == Place::Kernel(0) {
                    first_quarter += sample.weight;
                }
                stack_count += 1;
            };
            let places = vec![Place::Kernel(turn / 4 % 4), Place::Kernel(turn)];
            let sample = Sample::new(0, 3, Stack { places, ..Stack::default() });
            let kind = match turn {
                100_000 | 400_000 => Kind::PhaseEnd,
                _ => Kind::Sample(Box::new(sample)),
            };
            let event = Event::new(turn, Task::leader(turn as i32 % 2), kind);
            limit.admit(Event { pass: Some(StackId(turn as u32 / 2 % 2)), ..event }, &mut emit);
        }
        assert!(stack_count < 13_000 && !limit.cuts_stacks, "{stack_count}");
        for ((tid, pass, is_late), total) in totals {
            let has_mark = is_late && (tid, pass) == (0, Some(StackId(0)));
            assert_eq!(total, if is_late { 225_000 } else { 75_000 } - 3 * u64::from(has_mark));
        }
        assert!(first_quarter.abs_diff(300_000) < 45_000, "{first_quarter}");
    }
}
