//! Past the budget, totals stay what they were.

use std::collections::BTreeMap;

use perfolio_bundle::{CodeId, CodePosition, Phase};

use perfolio_bundle::StackId;

use super::*;
use crate::clock::MS;
use crate::task::Task;

const TURNS: u64 = 60_000;
const MARK_NS: u64 = 20_011 * MS;
const AMPLE: Budget = Budget { samples: usize::MAX, stacks: 0, threads: usize::MAX };
const SMALL: Budget = Budget { samples: 16_000, ..AMPLE };

struct Shape {
    stacks: u64,
    processes: u64,
    threads_each: u64,
    names: u64,
}

fn assembled(shape: &Shape, budget: Budget) -> (Run, Coarseness) {
    let builder = SharedBuilder::default();
    let profile = Profile::new("cpu-clock", Unit::nanoseconds(), ProfileKind::Sampled);
    let mut assembler = Assembler::new(&builder, vec![profile], Some(0), 0, budget);
    let task = |process: u64, thread: u64| {
        let pid = 1000 * (process as i32 + 1);
        Task { pid, tid: pid + thread as i32 }
    };
    for process in 0..shape.processes {
        let name = Kind::Name { name: format!("program {}", process % shape.names), exec: true };
        assembler.add(&Event::new(0, task(process, 0), name));
    }
    let mut dice = Dice::default();
    for turn in 0..TURNS {
        if turn * MS == MARK_NS {
            assembler.add(&Event::new(MARK_NS, Task::default(), Kind::PhaseEnd));
        }
        let task = task(dice.below(shape.processes), dice.below(shape.threads_each));
        // Each stack is run at two instructions.
        let place = dice.below(shape.stacks) as u32;
        let id = StackId(100 + place / 2);
        let position =
            (place > 0).then_some(CodePosition { code: CodeId(place / 2), offset: place % 2 });
        let stack = NamedStack { id, position, reach: Reach::Whole, in_guest: None };
        let kind = match dice.below(10) {
            0 => Kind::Unsampled(7),
            1 => Kind::SwitchOut { preempted: true },
            2 => Kind::SwitchIn,
            _ => Kind::Sample(Box::new(Sample::new(0, 1000 + turn % 7, stack))),
        };
        let pass = (turn % 3 == 0).then_some(StackId::EMPTY);
        assembler.add(&Event { cpu: Some(1), pass, ..Event::new(turn * MS, task, kind) });
    }
    let mut run = Run::default();
    run.info.duration_ns = Some(TURNS * MS);
    for start_ns in [Some(0), Some(MARK_NS)] {
        let (name, readings) = Default::default();
        run.counters.phases.push(Phase { name, start_ns, duration_ns: None, readings });
    }
    let (threads, coarseness) = assembler.fill(&mut run, &[], None);
    run.threads = threads.into_list();
    (run, coarseness)
}

/// By process name, pass, phase and, if asked, stack and instruction.
type Totals = BTreeMap<(String, Option<StackId>, bool, Option<Place>), u64>;
type Place = (StackId, Option<CodePosition>);

fn totals(run: &Run, by_stack: bool) -> Totals {
    let mut totals = Totals::new();
    for sample in run.profiles[0].samples.iter() {
        let process = run.threads[sample.thread.unwrap().index()].process.clone();
        let is_late = sample.time_ns >= Some(MARK_NS);
        let key =
            (process, sample.pass, is_late, by_stack.then_some((sample.stack, sample.position)));
        *totals.entry(key).or_default() += sample.weight;
    }
    totals
}

/// The waiting time before the mark, and all of it.
fn waited(run: &Run) -> (u64, u64) {
    let waits = || run.profiles[1].samples.iter();
    let early = waits().map(|wait| wait.weight.min(MARK_NS.saturating_sub(wait.time_ns.unwrap())));
    (early.sum(), waits().map(|wait| wait.weight).sum())
}

fn notes(run: &Run) -> String {
    run.notes.iter().map(|note| note.text.as_str()).collect()
}

#[test]
fn time_is_given_up_first_then_threads_and_no_total_changes() {
    for (shape, said) in [
        (Shape { stacks: 1, processes: 2, threads_each: 1, names: 2 }, "no CPU. That changes no"),
        (Shape { stacks: 100, processes: 2, threads_each: 30, names: 2 }, "threads of a process"),
        (Shape { stacks: 100, processes: 200, threads_each: 1, names: 3 }, "Processes of one name"),
    ] {
        let (whole, _) = assembled(&shape, AMPLE);
        let (coarse, _) = assembled(&shape, SMALL);
        assert!(
            !notes(&whole).contains("merged") && notes(&coarse).contains(said),
            "{:?}",
            coarse.notes
        );
        assert!(coarse.profiles[0].samples.len() <= SMALL.samples);
        assert!(coarse.profiles[0].samples.iter().all(|sample| sample.cpu.is_none()));
        assert_eq!(totals(&coarse, true), totals(&whole, true));
    }
}

#[test]
fn too_many_stacks_become_fair_estimates_and_the_other_totals_stay() {
    let shape = Shape { stacks: 20_000, processes: 5, threads_each: 2, names: 5 };
    let ((whole, _), (thinned, _)) = (assembled(&shape, AMPLE), assembled(&shape, SMALL));
    assert!(notes(&thinned).contains("totals by stack are estimates"));
    assert!(thinned.profiles[0].samples.len() <= SMALL.samples);
    assert_eq!(totals(&thinned, false), totals(&whole, false));
    let low_stacks = |run: &Run| -> u64 {
        let samples = run.profiles[0].samples.iter();
        samples.filter(|sample| sample.stack.0 < 5000).map(|sample| sample.weight).sum()
    };
    assert!(low_stacks(&thinned).abs_diff(low_stacks(&whole)) < low_stacks(&whole) / 10);
    for sample in thinned.profiles[0].samples.iter() {
        assert!(sample.position.is_none_or(|position| 100 + position.code.0 == sample.stack.0));
    }
}

#[test]
fn threads_past_the_budget_are_listed_by_process_name() {
    let shape = Shape { stacks: 5, processes: 500, threads_each: 2, names: 4 };
    let (whole, _) = assembled(&shape, AMPLE);
    let (few, _) = assembled(&shape, Budget { threads: 50, ..AMPLE });
    assert_eq!((whole.threads.len(), few.threads.len()), (1000, 54));
    assert!(notes(&few).contains("too many threads"));
    assert_eq!(totals(&few, true), totals(&whole, true));
    assert_eq!(waited(&few), waited(&whole));
}

#[test]
fn repeats_share_the_budget_and_each_keeps_its_totals() {
    let shape = Shape { stacks: 10, processes: 2, threads_each: 2, names: 2 };
    let (whole, coarseness) = assembled(&shape, AMPLE);
    let (budget, mut runs) = (Budget { samples: 100_000, ..AMPLE }, Runs::default());
    for _ in 0..6 {
        runs.push(whole.clone(), coarseness, budget);
    }
    let profiles = runs.list.iter().flat_map(|run| &run.profiles);
    assert!(profiles.map(|profile| profile.samples.len()).sum::<usize>() <= budget.samples);
    for run in &runs.list {
        assert_eq!((totals(run, true), waited(run)), (totals(&whole, true), waited(&whole)));
    }
    assert_eq!(notes(&runs.list[0]).matches("too many samples").count(), 1);
}
