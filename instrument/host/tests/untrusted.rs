//! Whatever the shared file holds, the collector makes a valid bundle.
#![cfg(target_os = "linux")]

mod support;

use std::fs::File;
use std::mem::ManuallyDrop;

use perfolio_instrument::{Callsite, Counter, Histogram, Op, callsite, guest, pass, pass_on};
use perfolio_instrument_layout::monotonic_ns;
use perfolio_instrument_layout::v1::{self, header, slot};
use support::{Recording, program, word_at, write};

fn use_every_instrument() {
    guest::set_unit("gas");
    guest::add_source("a.vm", "text");
    std::mem::forget(pass_on("open", "subject"));
    for round in 0..40 {
        let _passes = (pass_on("outer", round), ManuallyDrop::new(pass("inner")));
        guest::push_at("procedure", "a.vm", round % 3);
        Op::new("add").count();
        guest::pop();
        Callsite::new("caller", 1, 3).begin();
        callsite::evaluate(1);
        callsite::end();
        Counter::new("counter", "bytes").add(1);
        Histogram::new("histogram", "bytes").record(round.into());
    }
}

/// The words of a real program's file that are not zero, with their offsets, and its length.
fn real_words() -> (Vec<(u64, u64)>, u64) {
    let recording = Recording::new(&[]);
    assert!(recording.start().wait().expect("a child").success());
    let file = File::open(recording.file()).expect("the shared file");
    let length = file.metadata().expect("its length").len();
    let parts =
        [0..header::WORDS as u64 * 8, slot::offset(0)..slot::offset(1), v1::BLOCKS_AT..length];
    let offsets = parts.into_iter().flat_map(|part| part.step_by(8));
    let words = offsets.map(|offset| (offset, word_at(&file, offset)));
    (words.filter(|(_, word)| *word != 0).collect(), length)
}

fn restored(words: &[(u64, u64)], length: u64) -> (Recording, File) {
    let recording = Recording::new(&[]);
    let file = recording.restore(words, length);
    (recording, file)
}

fn garbage(random: &mut fastrand::Rng, words: &[(u64, u64)]) -> (u64, u64) {
    // The header and the slot come first, and steer the most.
    let among = if random.bool() { words.len() } else { 24 };
    let (offset, old) = words[random.usize(..among)];
    let other = words[random.usize(..words.len())];
    let choices = [
        0,
        u64::MAX,
        random.u64(..),
        random.u64(..64),
        old ^ 1 << random.u32(..64),
        other.0,
        other.1,
    ];
    (offset + 8 * random.u64(..2), choices[random.usize(..choices.len())])
}

#[test]
fn garbage_never_panics() {
    program(use_every_instrument);
    let (words, length) = real_words();
    assert_eq!(restored(&words, length).0.outcome().calls("open/outer/inner"), 40);
    let mut noticed = 0;
    for seed in 0..400 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut recording, file) = restored(&words, length);
        let changes: Vec<_> =
            (0..random.usize(1..12)).map(|_| garbage(&mut random, &words)).collect();
        write(&file, &changes);
        recording.host.poll(&mut recording.builder);
        write(&file, &[garbage(&mut random, &words)]);
        recording.host.pass_at(random.u32(..), random.u32(..), random.u64(..));
        recording.host.forget_before(monotonic_ns());
        noticed += u32::from(recording.outcome().warns("overwrote"));
    }
    assert!(noticed > 100, "only {noticed} damaged files were noticed");
}

#[test]
fn a_file_that_shrinks_is_a_warning() {
    program(use_every_instrument);
    let (mut words, length) = real_words();
    // The thread must seem alive, or the first poll would read it for good.
    let ends = [slot::ENDED, slot::PROCESS].map(|word| slot::offset(0) + word as u64 * 8);
    words.retain(|(offset, _)| !ends.contains(offset));
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..60 {
        let (mut recording, file) = restored(&words, length);
        recording.host.poll(&mut recording.builder);
        let among = if round % 2 == 0 { words.len() } else { 24 };
        file.set_len(words[random.usize(..among)].0).unwrap();
        assert!(recording.outcome().warns("overwrote or cut"), "round {round}");
    }
}
