//! Live memory and holders, against a list of blocks.

use std::collections::BTreeMap;

use fastrand::Rng;
use perfolio_analysis::tables::{Input, TableId};
use perfolio_analysis::{Abridger, Redaction, Selection, Session, TimeRange, View};
use perfolio_bundle::*;

use crate::model::*;

const END: u64 = 100;

struct Block {
    process: usize,
    holder: &'static str,
    bytes: u64,
    born: u64,
    died: u64,
}

fn blocks(rng: &mut Rng) -> Vec<Block> {
    let block = |_| {
        let born = rng.u64(..END);
        let died = rng.u64(born + 1..=END);
        Block { process: rng.usize(..2), holder: name(rng), bytes: rng.u64(1..500), born, died }
    };
    (0..60).map(block).collect()
}

fn live_at(blocks: &[Block], time: u64, process: Option<usize>) -> BTreeMap<String, u64> {
    let mut live = BTreeMap::new();
    for block in blocks.iter().filter(|it| process.is_none_or(|process| it.process == process)) {
        if (block.born..block.died).contains(&time) {
            *live.entry(block.holder.into()).or_default() += block.bytes;
        }
    }
    live
}

/// Each process has a thread that allocates and one that frees.
fn recorded(blocks: &[Block]) -> Session {
    session(|builder, run| {
        let sorts = [MemoryProfile::Allocated, MemoryProfile::Freed, MemoryProfile::HeapPeak];
        run.profiles = sorts.map(MemoryProfile::empty).into();
        run.info.duration_ns = Some(END);
        for process in 0..2 {
            let threads =
                [0, 10].map(|more| run.add_thread(thread(process as i64, process as i64 + more)));
            let bytes_at = |time| live_at(blocks, time, Some(process)).values().sum();
            let heap: Vec<_> =
                (0..=END).map(|time_ns| Level { time_ns, bytes: bytes_at(time_ns) }).collect();
            let Level { time_ns, bytes } =
                *heap.iter().max_by_key(|level| level.bytes).expect("a level");
            for block in blocks.iter().filter(|block| block.process == process) {
                let names = ["main", block.holder, "std::vector<int>::reserve", "operator new"];
                let stack = builder.named_stack(names, FrameKind::Native);
                let sample = |time, thread| Sample {
                    time_ns: Some(time),
                    thread: Some(thread),
                    ..Sample::new(stack, block.bytes)
                };
                run.profiles[0].samples.push(sample(block.born, threads[0]));
                run.profiles[1].samples.push(sample(block.died, threads[1]));
                if (block.born..block.died).contains(&time_ns) {
                    run.profiles[2].samples.push(sample(block.born, threads[0]));
                }
            }
            run.memory.push(ProcessMemory {
                thread: threads[0],
                max_resident_bytes: Some(bytes + 5000),
                file_bytes: Some(4000),
                peak: Some(HeapPeak { bytes, error_bytes: 0, time_ns, pass: None }),
                heap,
                resident: Vec::new(),
            });
        }
    })
}

fn holders(session: &Session, profile: &str, selection: &Selection) -> BTreeMap<String, u64> {
    let profile = session.profile_named(profile).expect("it has the profile");
    let table = TableId::Holders.make(&Input { profile, ..Input::new(session, selection.clone()) });
    let row = |row| match table.value(row, 1) {
        perfolio_analysis::table::Value::Amount(bytes, _) => {
            (table.value(row, 0).readable(), bytes)
        }
        other => panic!("{other:?}"),
    };
    (0..table.row_count()).map(row).collect()
}

#[test]
fn a_moment_shows_what_was_live_then_and_so_does_a_link() {
    for (seed, mut rng) in seeded(40) {
        let blocks = blocks(&mut rng);
        let (session, time) = (recorded(&blocks), rng.u64(..END));
        let process = rng.bool().then(|| rng.usize(..2));
        let selection = Selection {
            time: Some(TimeRange { start_ns: rng.u64(..=time), end_ns: time + 1 }),
            process: process.map(|process| process.to_string()),
            ..Selection::default()
        };
        let expected = live_at(&blocks, time, process);
        assert_eq!(holders(&session, "heap-live", &selection), expected, "seed {seed}");

        let view = View { profile: Some("heap-live".into()), selection, ..View::default() };
        let copy = Abridger::new(&session, &view).bundle(200).unwrap();
        let copy = Session::new(Redaction::ALL.apply(&copy).unwrap());
        assert_eq!(holders(&copy, "heap-live", &view.selection), expected, "seed {seed}");
    }
}

#[test]
fn the_track_adds_processes_at_one_instant_and_peaks_are_added_only_with_a_word() {
    for (seed, mut rng) in seeded(10) {
        let blocks = blocks(&mut rng);
        let (session, all) = (recorded(&blocks), Selection::default());
        let [track] = &session.counter_tracks(&all, TimeRange::lasting(0, END), 10)[..] else {
            panic!()
        };
        for (slice, most) in (0u64..).zip(&track.rates) {
            let times = (10 * slice).saturating_sub(1)..10 * slice + 10;
            let expected =
                times.map(|time| live_at(&blocks, time, None).values().sum::<u64>()).max();
            assert_eq!(*most, expected.map(|bytes| bytes as f64), "seed {seed}");
        }

        let held = session.profile_named("heap-peak").unwrap();
        assert!(session.memory_caveat(held, &all).unwrap().contains("adds up 2 processes"));
        let one = Selection { process: Some("1".into()), ..Selection::default() };
        assert_eq!(session.memory_caveat(held, &one), None);

        let at_peak = holders(&session, "heap-peak", &one);
        let finding = &session.overview(&one).findings[0];
        assert_eq!(at_peak[&finding.bars[0].name], *at_peak.values().max().unwrap());
        assert!(finding.sentence.contains("4.00 kB of code"), "{}", finding.sentence);
        assert!(finding.sentence.contains("1.00 kB of stacks"), "{}", finding.sentence);
    }
}
