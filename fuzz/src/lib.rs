//! The body of every fuzz target.

#[path = "../../shared/formats/tests/support/readers.rs"]
mod readers;

use std::path::Path;
use std::sync::Once;

use libfuzzer_sys::Corpus;

/// Tries one input, and keeps it only if it still goes to the target's own reader.
pub fn run(reader: &str, seed: &[u8]) -> Corpus {
    static SEEDED: Once = Once::new();
    let (_, origin, files) = readers::READERS
        .iter()
        .copied()
        .find(|(name, ..)| *name == reader)
        .expect("the target is listed");
    if let Some(folder) = std::env::var_os("PERFOLIO_WRITE_SEEDS") {
        SEEDED.call_once(|| write_seeds(reader, files, Path::new(&folder)));
    }
    match readers::exercise(&readers::file(reader, seed)) {
        found if reader == "bundle" || found.as_deref() == Some(origin) => Corpus::Keep,
        _ => Corpus::Reject,
    }
}

fn write_seeds(reader: &str, files: &[&str], folder: &Path) {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures");
    for (index, file) in files.iter().enumerate() {
        let seed = readers::seed(reader, &fixtures.join(file));
        std::fs::write(folder.join(format!("seed-{index}")), seed).expect("the corpus is writable");
    }
}
