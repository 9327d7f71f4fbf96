//! Up to a limit everything works; past it comes a refusal that names it, before memory is spent.

use perfolio_bundle::*;

use crate::allocation::within_mib;
use crate::craft::{self, refusal};

fn with_stack(name: &str, depth: usize) -> Result<Bundle, Invalid> {
    let mut builder = Builder::new();
    let frame = builder.named_frame(name, FrameKind::Native);
    let mut profile = Profile::new("samples", Unit::count(), ProfileKind::Sampled);
    profile.samples.push(Sample::new(builder.stack(std::iter::repeat_n(frame, depth)), 1));
    builder.finish(vec![Run { profiles: vec![profile], ..Run::default() }])
}

#[test]
fn the_deepest_stack_of_the_longest_name_is_stored_and_copied() {
    let bundle = with_stack(&"x".repeat(MAX_NAME_BYTES), MAX_STACK_DEPTH).unwrap();
    let read = Bundle::from_bytes(&bundle.to_bytes(Effort::Quick).unwrap()).unwrap();
    let mut builder = Builder::new();
    let runs = builder.absorb(&read);
    assert!(builder.finish(runs).unwrap() == bundle);
}

#[test]
fn one_frame_or_byte_more_is_refused_by_name() {
    let deep = with_stack("f", MAX_STACK_DEPTH + 1).err().unwrap();
    assert_eq!(deep.to_string(), "a stack is deeper than the limit of 100,000 frames");
    let long = with_stack(&"x".repeat(MAX_NAME_BYTES + 1), 1).err().unwrap();
    assert_eq!(long.to_string(), "a name of 1048577 bytes is past the limit of 1 MiB");
}

#[test]
fn names_that_are_not_interned_have_the_same_limit() {
    let long = || "x".repeat(MAX_NAME_BYTES + 1);
    let threads = vec![Thread { process: long(), ..Thread::default() }];
    let profiles = vec![Profile::new(long(), Unit::count(), ProfileKind::Sampled)];
    let events = vec![Counter::new("faults", Unit::new(long()))];
    for run in [
        Run { threads, ..Run::default() },
        Run { profiles, ..Run::default() },
        Run { counters: Counters { events, phases: Vec::new() }, ..Run::default() },
    ] {
        let refusal = Builder::new().finish(vec![run]).err();
        assert_eq!(refusal, Some(Invalid::NameTooLong(MAX_NAME_BYTES + 1)));
    }
}

#[test]
fn a_file_is_held_to_the_same_limits() {
    let list = |count: usize, byte| [craft::varint(count as u64), vec![byte; count]].concat();
    let name = [vec![1], list(MAX_NAME_BYTES + 1, b'x')].concat();
    let error = refusal(&craft::join(&[(*b"STRS", name)]));
    assert!(matches!(error, Error::Invalid(Invalid::NameTooLong(_))), "{error}");

    let stacks = [list(MAX_STACK_DEPTH + 1, 1), list(MAX_STACK_DEPTH + 1, 0)].concat();
    let frames = vec![1, 0, 0, 0, 0, 0, 0];
    let sections = [(*b"STRS", vec![1, 0]), (*b"FRMS", frames), (*b"STKS", stacks)];
    let error = refusal(&craft::join(&sections));
    assert!(matches!(error, Error::Invalid(Invalid::StackTooDeep)), "{error}");
}

#[test]
fn sections_past_2_gib_together_are_refused_before_any_is_decompressed() {
    let stored = craft::deflate(&vec![0; 8 << 20]);
    let sections = [(*b"STRS", 1 << 30), (*b"NEW1", (1 << 30) + 1)];
    let file = craft::file_of(&sections.map(|(tag, length)| craft::framed(tag, &stored, length)));
    let error = within_mib(1, || refusal(&file));
    assert!(matches!(error, Error::TooLarge(total) if total == MAX_DECOMPRESSED_BYTES + 1));
    assert!(error.to_string().contains("limit of 2 GiB"));
}

#[test]
fn a_small_file_of_millions_of_empty_runs_is_refused_before_they_are_made() {
    const EMPTY_RUN_BYTES: usize = 14;
    let count = (4 << 30) / size_of::<Run>() + 1;
    let runs = [craft::varint(count as u64), vec![0; count * EMPTY_RUN_BYTES]].concat();
    let file = craft::join(&[(*b"RUNS", runs)]);
    let error = within_mib(300, || refusal(&file));
    assert!(matches!(error, Error::TooManyRows), "{error}");
    assert!(error.to_string().contains("limit of 4 GiB"));
}
