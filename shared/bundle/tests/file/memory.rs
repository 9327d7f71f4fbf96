//! The sections `KIND` and `MEMO`. Their fixture is frozen: when a test fails, the code is wrong.

use perfolio_bundle::*;

use crate::craft;

const FILE: &[u8] = include_bytes!("../fixtures/memory.perfolio");

fn bundle(change: impl FnOnce(&mut ProcessMemory)) -> Result<Bundle, Invalid> {
    let mut builder = Builder::new();
    let pass = Some(builder.named_stack(["parse"], FrameKind::Pass));
    let mut run = Run::default();
    let thread = run.add_thread(Thread { pid: Some(7), process: "cc".into(), ..Thread::default() });
    run.profiles.push(Profile::new("cpu-clock", Unit::nanoseconds(), ProfileKind::Sampled));
    let sorts = [MemoryProfile::Allocated, MemoryProfile::Freed, MemoryProfile::HeapPeak];
    run.profiles.extend(sorts.map(MemoryProfile::empty));
    let levels = |pairs: &[(u64, u64)]| {
        pairs.iter().map(|&(time_ns, bytes)| Level { time_ns, bytes }).collect()
    };
    let mut process = ProcessMemory {
        thread,
        max_resident_bytes: Some(90),
        file_bytes: Some(50),
        peak: Some(HeapPeak { bytes: 30, error_bytes: 2, time_ns: 5, pass }),
        heap: levels(&[(1, 10), (5, 30), (9, 0)]),
        resident: levels(&[(2, 90)]),
    };
    change(&mut process);
    run.memory.push(process);
    builder.finish(vec![run])
}

#[test]
fn the_fixture_opens_whole_and_is_still_written_byte_for_byte() {
    let expected = bundle(|_| {}).unwrap();
    assert_eq!(Bundle::from_bytes(FILE).unwrap(), expected);
    let sections = craft::split(&expected.to_bytes(Effort::Quick).unwrap());
    assert_eq!(sections, craft::split(FILE));
    assert!(sections.contains(&(*b"KIND", vec![1, 4, 0, 1, 2, 3])));
    let process = [0, 1, 90, 1, 50, 1, 30, 2, 5, 1, 1, 3, 1, 20, 4, 40, 4, 59, 1, 2, 180, 1];
    assert!(sections.contains(&(*b"MEMO", [&[1, 1], &process[..]].concat())));
}

#[test]
fn without_them_the_profiles_are_plain_samples() {
    let mut sections = craft::split(FILE);
    sections.retain(|(tag, _)| tag != b"KIND" && tag != b"MEMO");
    let older = Bundle::from_bytes(&craft::join(&sections)).unwrap();
    assert!(older.runs()[0].profiles.iter().all(|profile| profile.kind == ProfileKind::Sampled));
    sections.push((*b"KIND", vec![1, 1, 0]));
    assert!(craft::refusal(&craft::join(&sections)).to_string().contains("each profile"));
}

#[test]
fn ids_that_point_nowhere_and_levels_out_of_order_are_refused() {
    let changes: [fn(&mut ProcessMemory); 3] = [
        |process| process.thread = ThreadId(1),
        |process| process.peak.as_mut().unwrap().pass = Some(StackId(2)),
        |process| process.heap.swap(0, 1),
    ];
    for change in changes {
        assert!(bundle(change).unwrap_err().to_string().contains("memory"));
    }
}
