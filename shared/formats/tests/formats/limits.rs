use std::io::{self, Read};

use perfolio_bundle::{MAX_NAME_BYTES, MAX_STACK_DEPTH};
use perfolio_formats::Importer;

use crate::support::{assert_refused, gzip, import};

#[test]
fn a_stack_may_be_as_deep_as_the_limit_and_no_deeper() {
    let stack = |depth: usize| format!("{} 1\n", vec!["f"; depth].join(";"));
    assert_eq!(import(stack(MAX_STACK_DEPTH)).totals(), [("samples", 1)]);
    assert_refused(stack(MAX_STACK_DEPTH + 1), &["line 1", "100,000 frames"]);
    let chain = "\t          401000 f (/bin/x)\n".repeat(MAX_STACK_DEPTH + 1);
    assert_refused(format!("x 1 1.0: 1 cycles:\n{chain}"), &["100,000 frames"]);
    let events = r#"{"ph":"B","name":"f","ts":0},"#.repeat(MAX_STACK_DEPTH + 1);
    assert_refused(format!(r#"[{events}{{"ph":"E","ts":1}}]"#), &["100,000 frames"]);
}

#[test]
fn a_name_may_be_as_long_as_the_limit_and_no_longer() {
    let name = "n".repeat(MAX_NAME_BYTES);
    assert_eq!(import(format!("{name} 1")).totals(), [("samples", 1)]);
    assert_refused(format!("a 1\n{name}n 1"), &["line 2", "1 MiB"]);
    assert_refused(format!(r#"[{{"ph":"X","ts":0,"dur":1,"name":"{name}n"}}]"#), &["1 MiB"]);
}

#[test]
fn an_endless_line_is_refused() {
    let error = Importer::new().add("endless", io::repeat(b'a')).unwrap_err();
    assert!(error.to_string().contains("limit is 1 MiB"), "{error}");
}

#[test]
fn a_decompression_bomb_is_refused_before_its_end() {
    let member = gzip(&[b' '; 1 << 22]);
    // One is refused before it is parsed; one behind a harmless start, while it is.
    let mut rng = fastrand::Rng::with_seed(1);
    let harmless: Vec<u8> =
        b"\x89PFOLIO\n".iter().copied().chain((0..1 << 20).map(|_| rng.u8(..))).collect();
    for start in [Vec::new(), gzip(&harmless)] {
        let mut bomb = io::Cursor::new([start, member.repeat(1024)].concat());
        let error = Importer::new().add("bomb", bomb.by_ref()).unwrap_err();
        assert!(error.to_string().contains("decompression bomb"), "{error}");
        assert!(bomb.position() < member.len() as u64 * 512);
    }
}

#[test]
fn weights_past_64_bits_are_refused() {
    assert_refused("a 18446744073709551615\nb 1\n", &["line 2", "64 bits"]);
    assert_refused("a 1e30\n", &["line 1", "64 bits"]);
}
