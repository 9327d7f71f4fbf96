//! The sections `PROC` and `WSHR`. Their fixtures are frozen: when a test fails, the code is wrong.

use perfolio_bundle::*;

use crate::craft;

const FILE: &[u8] = include_bytes!("../fixtures/wall.perfolio");

fn bundle(change: impl FnOnce(&mut WallClock)) -> Result<Bundle, Invalid> {
    let parent = Process { name: "m".into(), pid: 3, duration_ns: 9, ..Process::default() };
    let child = Process {
        name: "c".into(),
        pid: 4,
        parent: Some(0),
        start_ns: 1,
        duration_ns: 7,
        cpu_ns: Some(5),
        wall_share_ns: Some(6),
        max_rss_bytes: Some(8),
        is_critical: true,
    };
    let stretch = Stretch {
        start_ns: 0,
        duration_ns: 9,
        wanted_ns: 6,
        slept_ns: 2,
        lost_ns: 1,
        process: Some(1),
        process_ns: 7,
        wait: Some("w".into()),
    };
    let mut wall = WallClock {
        processes: vec![parent, child],
        cpus: 2,
        busy: vec![100, 50],
        stretches: vec![stretch],
    };
    change(&mut wall);
    let profiles = vec![Profile::new(WALL_SHARE, Unit::nanoseconds(), ProfileKind::WallShare)];
    Builder::new().finish(vec![Run { profiles, wall, ..Run::default() }])
}

#[test]
fn the_fixture_opens_whole_and_is_still_written_byte_for_byte() {
    let expected = bundle(|_| {}).unwrap();
    assert_eq!(Bundle::from_bytes(FILE).unwrap(), expected);
    let sections = craft::split(&expected.to_bytes(Effort::Quick).unwrap());
    assert_eq!(sections, craft::split(FILE));
    assert!(sections.contains(&(*b"KIND", vec![1, 1, 4])));
    let (parent, child) =
        ([1, b'm', 6, 0, 0, 9, 0, 0, 0, 0], [1, b'c', 8, 1, 0, 1, 7, 1, 5, 1, 6, 1, 8, 1]);
    let rest = [2, 2, 100, 50, 1, 0, 9, 6, 2, 1, 1, 1, 7, 1, 1, b'w'];
    assert!(sections.contains(&(*b"PROC", [&[1, 2], &parent[..], &child, &rest].concat())));
}

#[test]
fn a_parent_that_comes_later_and_a_process_that_is_missing_are_refused() {
    let changes: [fn(&mut WallClock); 2] =
        [|wall| wall.processes[1].parent = Some(1), |wall| wall.stretches[0].process = Some(2)];
    for change in changes {
        assert!(bundle(change).unwrap_err().to_string().contains("processes"));
    }
}

const SHARES: &[u8] = include_bytes!("../fixtures/wall-share.perfolio");

fn shares() -> Bundle {
    let at = |time_ns, weight, cpu| Sample {
        time_ns: Some(time_ns),
        cpu,
        ..Sample::new(StackId::EMPTY, weight)
    };
    let profile = |name, kind, samples: &[Sample]| Profile {
        samples: samples.iter().copied().collect(),
        ..Profile::new(name, Unit::nanoseconds(), kind)
    };
    let profiles = vec![
        profile("cpu-clock", ProfileKind::Sampled, &[1, 2, 4].map(|time| at(time, 9, Some(0)))),
        profile(
            WALL_SHARE,
            ProfileKind::WallShare,
            &[1, 3, 4].map(|time| at(time, time + 4, None)),
        ),
    ];
    Builder::new().finish(vec![Run { profiles, ..Run::default() }]).expect("it is valid")
}

#[test]
fn a_share_of_a_sample_is_stored_as_its_weight_alone() {
    assert_eq!(Bundle::from_bytes(SHARES).unwrap(), shares());
    let sections = craft::split(&shares().to_bytes(Effort::Quick).unwrap());
    assert_eq!(sections, craft::split(SHARES));
    let (_, content) = sections.iter().find(|(tag, _)| tag == b"WSHR").unwrap();
    assert_eq!(content[..12], [1, 0, 1, 3, 1, 0, 5, 0, 1, 1, 8, 1]);
}

#[test]
fn a_share_of_a_run_a_profile_or_a_sample_that_is_missing_is_refused() {
    for (offset, value) in [(1, 1), (2, 2), (2, 0), (9, 2)] {
        let mut sections = craft::split(SHARES);
        sections.iter_mut().find(|(tag, _)| tag == b"WSHR").unwrap().1[offset] = value;
        assert!(craft::refusal(&craft::join(&sections)).to_string().contains("do not fit"));
    }
}
