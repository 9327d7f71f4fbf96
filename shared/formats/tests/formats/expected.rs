//! The values that each folder's `expected.json` lists for its files.

use serde_json::Value;

use crate::support::{bytes, gzip, text, try_import};

/// A string is a key, a number an index, an object picks the item with those fields, and `#` is a length.
fn follow(value: &Value, step: &Value) -> Value {
    let items = || value.as_array().expect("it is a list");
    match step {
        Value::String(key) if key == "#" => items().len().into(),
        Value::String(key) => value.get(key).expect("the key exists").clone(),
        Value::Object(fields) => {
            let found: Vec<_> = items()
                .iter()
                .filter(|item| fields.iter().all(|(key, field)| item[key] == *field))
                .collect();
            assert_eq!(found.len(), 1, "{step}");
            found[0].clone()
        }
        index => items()[index.as_u64().expect("it is an index") as usize].clone(),
    }
}

fn mentions(text: &str, words: &Value) -> bool {
    words.as_array().into_iter().flatten().filter_map(Value::as_str).all(|word| text.contains(word))
}

fn check(name: &str, content: &[u8], case: &Value) {
    let imported = match try_import(&[("input", content)]) {
        Ok(imported) => imported,
        Err(error) => {
            return assert!(
                case["refuses"].is_array() && mentions(&error.to_string(), &case["refuses"]),
                "{name}: {error}"
            );
        }
    };
    assert!(case["refuses"].is_null(), "{name} was not refused");
    assert!(
        mentions(&imported.report["warnings"].to_string(), &case["warns"]),
        "{name} gave no warning"
    );
    assert!(!imported.run().notes.is_empty(), "{name} does not say how it was read");
    for pair in case["values"].as_array().into_iter().flatten() {
        let steps = pair[0].as_array().expect("a path is a list");
        let found = steps[1..]
            .iter()
            .fold(follow(&imported.report, &steps[0]), |value, step| follow(&value, step));
        assert_eq!(found, pair[1], "{name}: {}", pair[0]);
    }
}

fn check_all(save: fn(&[u8]) -> Option<Vec<u8>>) {
    for folder in ["seed-tools", "everyday"] {
        let cases: Value =
            serde_json::from_str(&text(&format!("{folder}/expected.json"))).expect("it is JSON");
        for (name, case) in cases.as_object().expect("it is an object") {
            if let Some(content) = save(&bytes(&format!("{folder}/{name}"))) {
                check(name, &content, case);
            }
        }
    }
}

#[test]
fn as_they_are() {
    check_all(|content| Some(content.to_vec()));
}

#[test]
fn gzipped() {
    check_all(|content| Some(gzip(content)));
}

#[test]
fn with_a_byte_order_mark_crlf_and_blank_lines_around() {
    check_all(|content| {
        Some(
            format!("\u{feff}\n{}\n\n", str::from_utf8(content).ok()?).replace('\n', "\r\n").into(),
        )
    });
}

#[test]
fn in_utf16_with_and_without_a_mark() {
    check_all(|content| {
        Some(str::from_utf8(content).ok()?.encode_utf16().flat_map(u16::to_le_bytes).collect())
    });
    check_all(|content| {
        Some(
            format!("\u{feff}{}", str::from_utf8(content).ok()?)
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect(),
        )
    });
}
