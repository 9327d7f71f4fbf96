//! Profiles as plain lists of names, and the way between them and a session.

use std::collections::BTreeMap;

use fastrand::Rng;
use perfolio_analysis::view::Outline;
use perfolio_analysis::{CallTree, Selection, Session, TimeRange};
use perfolio_bundle::*;

pub(crate) type Names = Vec<&'static str>;
/// Weighted stacks, outermost name first.
pub(crate) type Stacks = Vec<(Names, u64)>;
/// The self and total weight of each path of a tree.
pub(crate) type Paths = BTreeMap<Vec<String>, (u64, u64)>;

/// Few enough that recursion and shared prefixes are common.
pub(crate) const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

pub(crate) fn seeded(count: u64) -> impl Iterator<Item = (u64, Rng)> {
    (0..count).map(|seed| (seed, Rng::with_seed(seed)))
}

pub(crate) fn name(rng: &mut Rng) -> &'static str {
    NAMES[rng.usize(..NAMES.len())]
}

pub(crate) fn names(rng: &mut Rng, most: usize) -> Names {
    (0..rng.usize(..=most)).map(|_| name(rng)).collect()
}

pub(crate) fn stacks(rng: &mut Rng) -> Stacks {
    (0..rng.usize(..30)).map(|_| (names(rng, 7), rng.u64(..20))).collect()
}

pub(crate) fn library_of(name: &str) -> Option<&'static str> {
    match name {
        "a" | "b" => Some("libab.so"),
        "c" => Some("libc.so"),
        _ => None,
    }
}

/// Interns a stack whose frames differ in line and folder, which must not keep them apart.
pub(crate) fn intern(builder: &mut Builder, names: &[&str], variant: usize) -> StackId {
    names.iter().zip(variant..).fold(StackId::EMPTY, |parent, (name, at)| {
        let module = library_of(name).map(|file| builder.string(&format!("/{}/{file}", at % 2)));
        let plain = Frame::new(builder.string(name), FrameKind::Native);
        let frame = builder.frame(Frame { module, line: Some(at as u32 % 3 + 1), ..plain });
        builder.push(parent, frame)
    })
}

pub(crate) fn open(builder: Builder, runs: Vec<Run>) -> Session {
    Session::new(builder.finish(runs).expect("the test's bundle is valid"))
}

/// A session of one run that `fill` makes.
pub(crate) fn session(fill: impl FnOnce(&mut Builder, &mut Run)) -> Session {
    let (mut builder, mut run) = (Builder::new(), Run::default());
    fill(&mut builder, &mut run);
    open(builder, vec![run])
}

pub(crate) fn profile(
    name: &str,
    kind: ProfileKind,
    samples: impl IntoIterator<Item = Sample>,
) -> Profile {
    let samples = samples.into_iter().collect();
    Profile { samples, ..Profile::new(name, Unit::nanoseconds(), kind) }
}

pub(crate) fn session_of(stacks: &[(Names, u64)]) -> Session {
    session(|builder, run| {
        let sample = |(at, (names, weight)): (usize, &(Names, u64))| {
            Sample::new(intern(builder, names, at), *weight)
        };
        run.profiles.push(profile(
            "cpu",
            ProfileKind::Sampled,
            stacks.iter().enumerate().map(sample),
        ));
    })
}

/// Stacks from text such as `a;b 3, a 1`.
pub(crate) fn folded(text: &'static str) -> Stacks {
    let stack = |line: &'static str| {
        let (names, weight) = line.rsplit_once(' ').expect("names and a weight");
        (names.split(';').collect(), weight.parse().expect("a weight"))
    };
    text.split(", ").map(stack).collect()
}

pub(crate) fn labelled(label: &str) -> Run {
    let mut run = Run::default();
    run.info.label = label.into();
    run
}

pub(crate) fn thread(pid: i64, tid: i64) -> Thread {
    Thread { pid: Some(pid), tid: Some(tid), name: "worker".into(), process: "vm".into() }
}

pub(crate) fn phase(name: &str, start_ns: u64, duration_ns: u64) -> Phase {
    let (start_ns, duration_ns) = (Some(start_ns), Some(duration_ns));
    Phase { name: name.into(), start_ns, duration_ns, readings: Vec::new() }
}

pub(crate) fn reading(counter: u32, cpu: Option<u32>, value: Option<u64>) -> Reading {
    Reading { counter, cpu, value, coverage: None }
}

pub(crate) fn span(path: StackId, start_ns: u64, duration_ns: u64) -> Span {
    Span { path, thread: ThreadId(0), start_ns, duration_ns, subject: None, unfinished: false }
}

/// One call of a pass on the first thread.
pub(crate) fn timed(path: StackId, total_ns: u64, self_ns: u64) -> PassTimes {
    let (thread, self_ns) = (Some(ThreadId(0)), Some(self_ns));
    PassTimes { thread, calls: Some(1), self_ns, ..PassTimes::new(path, total_ns) }
}

pub(crate) fn all() -> Selection {
    Selection::default()
}

pub(crate) fn of_run(label: &str) -> Selection {
    Selection { run: Some(label.into()), ..all() }
}

pub(crate) fn between(start_ns: u64, end_ns: u64) -> Selection {
    Selection { time: Some(TimeRange { start_ns, end_ns }), ..all() }
}

pub(crate) fn outline(session: &Session, inverted: bool) -> Outline {
    Outline::new(session.call_tree(0, &all(), &[]), inverted)
}

/// Opens every node, and checks that siblings lie side by side, heaviest first.
pub(crate) fn paths(session: &Session, tree: CallTree, inverted: bool) -> Paths {
    let mut outline = Outline::new(tree, inverted);
    let (mut paths, mut pending) = (Paths::new(), vec![Outline::ROOT]);
    while let Some(id) = pending.pop() {
        let children = outline.children(session, id);
        let node = outline.node(id).expect("a child has been made");
        let (mut start, mut most) = (node.start, u64::MAX);
        for child in children.clone().filter_map(|child| outline.node(child)) {
            assert_eq!((child.parent, child.depth, child.start), (id, node.depth + 1, start));
            assert!(child.total <= most);
            (start, most) = (start + child.total, child.total);
        }
        let twin = paths.insert(outline.path(session, id), (node.own, node.total));
        assert_eq!(twin, None, "two nodes have one path");
        pending.extend(children);
    }
    paths
}

pub(crate) fn naive_paths(stacks: &[(Names, u64)]) -> Paths {
    let mut paths = Paths::from([(Vec::new(), (0, 0))]);
    for (names, weight) in stacks.iter().filter(|(_, weight)| *weight > 0) {
        for depth in 0..=names.len() {
            let path = names[..depth].iter().map(|name| name.to_string()).collect();
            let (own, total) = paths.entry(path).or_default();
            *own += if depth == names.len() { *weight } else { 0 };
            *total += weight;
        }
    }
    paths
}

pub(crate) fn weight_where(stacks: &[(Names, u64)], holds: impl Fn(&[&str]) -> bool) -> u64 {
    stacks.iter().filter(|(names, _)| holds(names)).map(|(_, weight)| weight).sum()
}
