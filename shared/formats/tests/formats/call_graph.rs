//! Estimated stacks, on graphs that are made from known stacks and written as Callgrind would.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::support::{Imported, import};

/// Functions by number, outermost first, and a weight.
type Stack = (Vec<u32>, u64);

fn as_callgrind(stacks: &[Stack]) -> String {
    let mut file = String::from("events: Ir\n");
    for (line, (stack, weight)) in stacks.iter().enumerate() {
        for pair in stack.windows(2) {
            file += &format!("fn=f{}\ncfn=f{}\ncalls=1 1\n1 {weight}\n", pair[0], pair[1]);
        }
        file += &format!("fl=a.h\nfn=f{}\n{} {weight}\n", stack[stack.len() - 1], line % 3 + 1);
    }
    file.replacen("fn=", "fl=a.h\nfn=", 1)
}

fn estimated(imported: &Imported) -> Vec<Stack> {
    let tables = imported.session.tables();
    let numbers = |stack| {
        tables.names(stack).iter().map(|name| name[1..].parse().expect("a number")).collect()
    };
    let samples = imported.run().profiles[0].samples.iter();
    samples.map(|sample| (numbers(sample.stack), sample.weight)).collect()
}

/// The weight of each of the keys that `keys` gives for a stack.
fn sums<K: Ord>(stacks: &[Stack], keys: fn(&[u32]) -> BTreeSet<K>) -> BTreeMap<K, u64> {
    let mut sums = BTreeMap::new();
    for (stack, weight) in stacks {
        keys(stack).into_iter().for_each(|key| *sums.entry(key).or_default() += weight);
    }
    sums
}

fn innermost(stack: &[u32]) -> BTreeSet<u32> {
    stack.last().copied().into_iter().collect()
}

fn pairs(stack: &[u32]) -> BTreeSet<(u32, u32)> {
    stack.windows(2).map(|pair| (pair[0], pair[1])).collect()
}

fn random_stacks(rng: &mut Rng) -> Vec<Stack> {
    let functions = rng.u32(2..40);
    let mut stack = || {
        let stack = (0..rng.u8(1..12)).map(|_| rng.u32(..functions)).collect();
        (stack, 1 + (rng.u64(..) >> rng.u32(20..64)))
    };
    (0..100).map(|_| stack()).collect()
}

#[test]
fn a_cost_is_divided_among_the_callers_in_proportion() {
    let imported = import(as_callgrind(&[(vec![1, 3, 4], 300), (vec![2, 3], 100)]));
    assert_eq!(imported.stacks(0), ["f1|f3 75", "f1|f3|f4 225", "f2|f3 25", "f2|f3|f4 75"]);
}

#[test]
fn without_recursion_every_self_weight_and_every_pair_is_exact() {
    for seed in 0..30 {
        let mut stacks = random_stacks(&mut Rng::with_seed(seed));
        for (stack, _) in &mut stacks {
            stack.sort_unstable();
            stack.dedup();
        }
        let found = estimated(&import(as_callgrind(&stacks)));
        assert_eq!(sums(&found, innermost), sums(&stacks, innermost), "seed {seed}");
        assert_eq!(sums(&found, pairs), sums(&stacks, pairs), "seed {seed}");
    }
}

#[test]
fn with_recursion_self_weights_are_exact_and_no_call_is_made_up() {
    for seed in 0..30 {
        let stacks = random_stacks(&mut Rng::with_seed(seed));
        let (found, calls) = (estimated(&import(as_callgrind(&stacks))), sums(&stacks, pairs));
        assert_eq!(sums(&found, innermost), sums(&stacks, innermost), "seed {seed}");
        assert!(sums(&found, pairs).keys().all(|pair| calls.contains_key(pair)), "seed {seed}");
    }
}

#[test]
fn a_tangle_or_a_long_chain_makes_stacks_only_in_step_with_its_size() {
    let mut rng = Rng::with_seed(1);
    let tangle = (0..20).map(|_| ((0..500).map(|_| rng.u32(..300)).collect(), 1 << 30)).collect();
    let chain = vec![((0..5000).collect(), 7)];
    for stacks in [tangle, chain] {
        let calls: usize = stacks.iter().map(|(stack, _): &Stack| stack.len()).sum();
        let imported = import(as_callgrind(&stacks));
        assert_eq!(sums(&estimated(&imported), innermost), sums(&stacks, innermost));
        assert!(imported.session.tables().stack_count() < 40 * calls);
    }
}
