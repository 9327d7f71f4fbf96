//! Importing a file and asking the report about it.

use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use perfolio_analysis::{DEFAULT_LAZY_THRESHOLD, Report, Selection, Session};
use perfolio_bundle::{Run, Severity};
use perfolio_formats::{Error, Importer};
use serde_json::Value;

pub(crate) fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures")
}

pub(crate) fn bytes(fixture: &str) -> Vec<u8> {
    std::fs::read(fixtures().join(fixture)).expect("the fixture exists")
}

pub(crate) fn text(fixture: &str) -> String {
    String::from_utf8(bytes(fixture)).expect("the fixture is UTF-8")
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).expect("memory takes it");
    encoder.finish().expect("memory takes it")
}

/// Each line with a CI system's timestamp before it.
pub(crate) fn as_log(text: &str) -> String {
    text.lines()
        .enumerate()
        .map(|(at, line)| format!("2026-03-01T10:00:{at:02}.1234567Z {line}\r\n"))
        .collect()
}

pub(crate) struct Imported {
    pub(crate) session: Session,
    pub(crate) report: Value,
}

pub(crate) fn try_import(files: &[(&str, &[u8])]) -> Result<Imported, Error> {
    let mut importer = Importer::new();
    files.iter().try_for_each(|(name, content)| importer.add(name, *content))?;
    Imported::new(importer)
}

pub(crate) fn import(content: impl AsRef<[u8]>) -> Imported {
    try_import(&[("input", content.as_ref())]).expect("the file is read")
}

#[track_caller]
pub(crate) fn assert_refused(content: impl AsRef<[u8]>, words: &[&str]) {
    let error =
        try_import(&[("input", content.as_ref())]).err().expect("the file is refused").to_string();
    assert!(words.iter().all(|word| error.contains(word)), "{error}");
}

fn named<'a>(list: &'a Value, key: &str, name: &str) -> &'a Value {
    let found = list.as_array().and_then(|items| items.iter().find(|item| item[key] == name));
    found.unwrap_or_else(|| panic!("no {name} in {list}"))
}

impl Imported {
    pub(crate) fn new(importer: Importer) -> Result<Self, Error> {
        let session = Session::new(importer.finish()?);
        let report = Report::new(&session, &Selection::default(), DEFAULT_LAZY_THRESHOLD);
        Ok(Self { report: serde_json::to_value(report).expect("a report is JSON"), session })
    }

    pub(crate) fn run(&self) -> &Run {
        &self.session.bundle().runs()[0]
    }

    /// Each profile's name and total.
    pub(crate) fn totals(&self) -> Vec<(&str, u64)> {
        self.session
            .profiles()
            .iter()
            .map(|profile| (profile.name.as_str(), profile.total))
            .collect()
    }

    /// A profile as sorted lines, with `|` between frames.
    pub(crate) fn stacks(&self, profile: usize) -> Vec<String> {
        let mut weights = std::collections::BTreeMap::new();
        self.session.samples(profile, &Selection::default(), &mut |_, sample| {
            *weights.entry(self.session.tables().names(sample.stack).join("|")).or_insert(0) +=
                sample.weight;
        });
        weights
            .iter()
            .filter(|(_, weight)| **weight > 0)
            .map(|(stack, weight)| format!("{stack} {weight}"))
            .collect()
    }

    /// A function's self and total weight.
    pub(crate) fn function(&self, profile: usize, label: &str) -> [u64; 2] {
        let mut rows =
            self.report["profiles"][profile]["functions"].as_array().into_iter().flatten();
        let row = rows.find(|row| row.get("label").unwrap_or(&row["name"]) == label);
        let row = row.unwrap_or_else(|| panic!("no function {label}"));
        ["self", "total"].map(|key| row[key].as_u64().expect("it is a whole number"))
    }

    /// A pass's calls, total time and self time.
    pub(crate) fn pass(&self, name: &str) -> [Option<u64>; 3] {
        ["calls", "total_ns", "self_ns"]
            .map(|key| named(&self.report["passes"], "name", name)[key].as_u64())
    }

    pub(crate) fn counter(&self, phase: usize, event: &str) -> &Value {
        named(&self.report["phases"][phase]["counters"], "event", event)
    }

    /// The importer's warnings must be as many as `words`, and hold one each.
    #[track_caller]
    pub(crate) fn assert_warnings(&self, words: &[&str]) {
        let notes = self.session.bundle().runs().iter().flat_map(|run| &run.notes);
        let found: Vec<_> = notes
            .filter(|note| note.severity == Severity::Warning)
            .map(|note| &note.text)
            .collect();
        let agree = found.len() == words.len()
            && found.iter().zip(words).all(|(text, word)| text.contains(word));
        assert!(agree, "{found:#?}");
    }
}
