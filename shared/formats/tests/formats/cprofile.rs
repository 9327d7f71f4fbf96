use crate::support::{assert_refused, bytes, import};

const FILE: &str = "real/cprofile.prof";

/// File, line, name, outermost calls, calls, own seconds and total seconds.
type Row = (String, u32, String, u64, u64, f64, f64);

#[test]
fn calls_and_times_are_those_of_pstats() {
    let imported = import(bytes(FILE));
    let rows: Vec<Row> = serde_json::from_slice(&bytes("real/cprofile.pstats.json")).unwrap();
    assert_eq!(imported.report["profiles"][0]["functions"].as_array().unwrap().len(), rows.len());
    for (file, line, name, _, calls, own, total) in rows {
        let label = match name.as_str() {
            "__init__" => format!("__init__ {file}:{line}"),
            "<module>" => format!("<module> ({file})"),
            _ => name,
        };
        let [our_own, our_total] = imported.function(0, &label);
        assert_eq!(our_own, (own * 1e9).round() as u64, "{label}");
        assert_eq!(imported.function(1, &label)[0], calls, "{label}");
        // The script's own `exec` makes a cycle of it, and each time is rounded.
        assert!(
            (our_total as f64 - total * 1e9).abs() <= total * 1e6 + 20.0,
            "{label}: {our_total}, {total}"
        );
    }
    assert!(imported.session.has_estimated_stacks(0) && !imported.session.has_estimated_stacks(1));
}

/// A key as Python 2 writes it.
fn key(name: &str) -> Vec<u8> {
    [b"(\x03\0\0\0s\x04\0\0\0a.pyi\x01\0\0\0t\x01\0\0\0", name.as_bytes()].concat()
}

#[test]
fn the_module_profile_gives_calls_alone_and_they_divide_the_time() {
    let entry = |name, calls: u8, callers: &[(&str, u8)]| {
        let count = |count: u8| [b'i', count, 0, 0, 0];
        let callers =
            callers.iter().flat_map(|(name, calls)| [key(name), count(*calls).into()].concat());
        let figures =
            [&b"(\x05\0\0\0"[..], &count(calls), &count(calls), b"f\x014f\x014{"].concat();
        [key(name), figures, callers.collect(), b"0".into()].concat()
    };
    let entries = [entry("a", 1, &[]), entry("b", 1, &[]), entry("c", 4, &[("a", 1), ("b", 3)])];
    let imported = import([&b"{"[..], &entries.concat(), b"0"].concat());
    assert_eq!(
        imported.stacks(0),
        ["a 4000000000", "a|c 1000000000", "b 4000000000", "b|c 3000000000"]
    );
}

#[test]
fn damage_is_refused() {
    let file = bytes(FILE);
    for length in 3..file.len() {
        assert_refused(&file[..length], &["cut short"]);
    }
    assert_refused(b"\xfb0", &["no functions"]);
    assert_refused([&b"{"[..], &key("a"), b"N0"].concat(), &["five figures"]);
    assert_refused([&b"{"[..], &key("a"), b"r\x09\0\0\0"].concat(), &["byte 26", "has not come"]);
    assert_refused([&b"{)\x03"[..], &b")\x01".repeat(100_000)].concat(), &["cut short"]);
}
