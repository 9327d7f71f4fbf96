//! The bytes are what GNU `as` makes of the text beside them.

use perfolio_bundle::InstructionSet::{Aarch64, X86_64};
use perfolio_instructions::Flow::*;
use perfolio_instructions::Reference::*;
use perfolio_instructions::decode;

#[test]
fn x86_64_has_its_text_flow_and_references() {
    for (bytes, text, flow, reference) in [
        (&[0x48, 0x0f, 0xaf, 0xc2][..], "imul rax, rdx", Next, None),
        (&[0x48, 0x83, 0x47, 0x10, 0x01], "add qword ptr [rdi+0x10], 1", Next, None),
        (&[0xc5, 0xf4, 0x58, 0xc2], "vaddps ymm0, ymm1, ymm2", Next, None),
        (&[0x62, 0xf1, 0x74, 0x48, 0x58, 0xc2], "vaddps zmm0, zmm1, zmm2", Next, None),
        (&[0x75, 0xee], "jne 0xff0", Branch, Some(Direct(0xff0))),
        (&[0xe8, 0xfb, 0, 0, 0], "call 0x1100", Call, Some(Direct(0x1100))),
        (&[0xff, 0x15, 0xfa, 0x0f, 0, 0], "call qword ptr [rip+0xffa]", Call, Some(Slot(0x2000))),
        (&[0xff, 0xe0], "jmp rax", Jump, None),
        (&[0xc3], "ret", End, None),
    ] {
        let [one] = &decode(X86_64, 0x1000, bytes, &[])[..] else { panic!("{text}") };
        assert_eq!((one.text.as_str(), one.flow, one.reference), (text, flow, reference));
    }
}

#[test]
fn aarch64_has_its_text_flow_and_references() {
    for (word, text, flow, reference) in [
        (0x9b02_7c20_u32, "mul x0, x1, x2", Next, None),
        (0x54ff_ff81, "b.ne 0x1000", Branch, Some(Direct(0x1000))),
        (0xb400_0040, "cbz x0, 0x1018", Branch, Some(Direct(0x1018))),
        (0x9400_0040, "bl 0x1110", Call, Some(Direct(0x1110))),
        (0xb000_0000, "adrp x0, 0x2000", Next, None),
        (0xd61f_0200, "br x16", Jump, None),
        (0xd65f_03c0, "ret", End, None),
    ] {
        let [one] = &decode(Aarch64, 0x1010, &word.to_le_bytes(), &[])[..] else {
            panic!("{text}")
        };
        assert_eq!((one.text.as_str(), one.flow, one.reference), (text, flow, reference));
    }
}

#[test]
fn decoding_gets_back_in_step_where_an_instruction_is_known_to_begin() {
    // The first byte is data, and looks like the start of a call.
    let bytes = [0xe8, 0x48, 0x0f, 0xaf, 0xc2];
    let texts: Vec<_> = decode(X86_64, 0, &bytes, &[1]).into_iter().map(|one| one.text).collect();
    assert_eq!(texts, ["(data)", "imul rax, rdx"]);
}

#[test]
fn any_bytes_decode_into_instructions_that_cover_them() {
    let mut bytes = vec![0; 400_003];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    for set in [X86_64, Aarch64] {
        let mut next = 64;
        for instruction in decode(set, next, &bytes, &[4, 4, 1001]) {
            assert_eq!(instruction.address, next);
            next += instruction.length as u64;
        }
        assert_eq!(next, 64 + bytes.len() as u64);
    }
}
