//! The sections `CODE` and `ADDR`. Their fixture is frozen: when a test fails, the code is wrong.

use perfolio_bundle::*;

use crate::craft;

const FILE: &[u8] = include_bytes!("../fixtures/code.perfolio");

fn at(code: u32, offset: u32) -> Option<CodePosition> {
    Some(CodePosition { code: CodeId(code), offset })
}

fn made(change: impl FnOnce(&mut Code), last: Option<CodePosition>) -> Result<Bundle, Invalid> {
    let mut builder = Builder::new();
    let outer = builder.named_stack(["outer"], FrameKind::Native);
    let inner = builder.named_stack(["outer", "inner"], FrameKind::Native);
    let mut first = Code {
        instruction_set: InstructionSet::X86_64,
        address: 0x40_1000,
        bytes: vec![0x90, 0xe8, 0, 1, 0, 0, 0xc3],
        origins: [(0, outer), (1, inner), (6, outer)]
            .map(|(offset, stack)| CodeOrigin { offset, stack })
            .into(),
        targets: vec![CodeTarget { offset: 1, name: builder.string("callee") }],
    };
    change(&mut first);
    builder.code(first);
    builder.code(Code {
        instruction_set: InstructionSet::Aarch64,
        address: 0xffff_8000_0000,
        bytes: vec![0xc0, 0x03, 0x5f, 0xd6],
        origins: vec![CodeOrigin { offset: 0, stack: outer }],
        targets: Vec::new(),
    });
    let profile = |name: &str, positions: &[Option<CodePosition>]| Profile {
        samples: positions
            .iter()
            .map(|&position| Sample { position, ..Sample::new(outer, 5) })
            .collect(),
        ..Profile::new(name, Unit::count(), ProfileKind::Sampled)
    };
    let profiles = vec![profile("plain", &[None]), profile("cpu", &[None, at(0, 6), None, last])];
    builder.finish(vec![Run::default(), Run { profiles, ..Run::default() }])
}

fn expected() -> Bundle {
    made(|_| {}, at(1, 0)).expect("it is valid")
}

fn positions(run: &Run) -> Vec<Option<CodePosition>> {
    run.profiles[1].samples.iter().map(|sample| sample.position).collect()
}

#[test]
fn the_frozen_file_opens_whole_and_is_what_is_written_today() {
    let bundle = Bundle::from_bytes(FILE).unwrap();
    assert_eq!(bundle, expected());
    assert_eq!(positions(&bundle.runs()[1]), [None, at(0, 6), None, at(1, 0)]);
    assert_eq!(craft::split(&bundle.to_bytes(Effort::Quick).unwrap()), craft::split(FILE));
}

#[test]
fn a_copy_without_code_has_neither_section_and_the_same_samples() {
    let (bundle, mut builder) = (expected(), Builder::new());
    let run =
        Rewriter::new(bundle.tables(), &mut builder).copying_code(false).run(&bundle.runs()[1]);
    let runs = vec![Run::default(), run];
    let copy = craft::split(&builder.finish(runs).unwrap().to_bytes(Effort::Quick).unwrap());
    let tags: Vec<_> = copy.iter().map(|(tag, _)| tag).collect();
    assert_eq!(tags, [b"STRS", b"FRMS", b"STKS", b"RUNS", b"PROF"]);
    assert_eq!(copy[4], craft::split(FILE)[4]);
}

#[test]
fn merging_joins_equal_code_and_keeps_other_code_at_that_address_apart() {
    let rebuilt = made(|code| code.bytes[0] = 0xcc, at(1, 0)).unwrap();
    let mut builder = Builder::new();
    let runs = [expected(), expected(), rebuilt].map(|bundle| builder.absorb(&bundle));
    assert_eq!(positions(&runs[1][1]), [None, at(0, 6), None, at(1, 0)]);
    assert_eq!(positions(&runs[2][1]), [None, at(2, 6), None, at(1, 0)]);
}

#[test]
fn code_and_positions_that_point_nowhere_are_refused() {
    for last in [at(2, 0), at(1, 4)] {
        assert_eq!(made(|_| {}, last), Err(Invalid::Inconsistent("samples")));
    }
    let changes: [fn(&mut Code); 8] = [
        |code| code.address = u64::MAX,
        |code| code.origins.clear(),
        |code| code.origins.swap(1, 2),
        |code| code.origins[2].offset = 7,
        |code| code.origins[1].stack = StackId::EMPTY,
        |code| code.origins[1].stack = StackId(3),
        |code| code.targets[0].offset = 7,
        |code| code.targets[0].name = StrId(3),
    ];
    for change in changes {
        assert_eq!(made(change, None), Err(Invalid::Inconsistent("pieces of machine code")));
    }
    let long = made(|code| code.bytes.resize(MAX_CODE_BYTES + 1, 0), None);
    assert_eq!(long, Err(Invalid::CodeTooLong(MAX_CODE_BYTES + 1)));
}

#[test]
fn positions_must_line_up_with_profiles_and_samples() {
    for (content, cause) in [
        (vec![2, 0, 1, 0], "one entry for each profile"),
        (vec![2, 0, 2, 0, 1, 1, 0, 0, 1, 0, 0], "its samples refer"),
    ] {
        let mut sections = craft::split(FILE);
        *sections.last_mut().unwrap() = (*b"ADDR", content);
        let refusal = craft::refusal(&craft::join(&sections)).to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
