//! The viewer, as built into this program.

use std::collections::BTreeMap;
use std::io::Read;

use anyhow::{Context, Result};
use flate2::read::GzDecoder;

/// Made by `scripts/build-viewer`, and committed so that installing needs no wasm toolchain.
const ARCHIVE: &[u8] = include_bytes!("../assets/viewer.tar.gz");

/// The variable that names the public viewer which links point to.
pub(crate) const VIEWER_URL: &str = "PERFOLIO_VIEWER_URL";

/// Contents by relative path.
pub(crate) type Files = BTreeMap<String, Vec<u8>>;

/// The site's files.
pub(crate) fn files() -> Result<Files> {
    unpack().context("the built-in viewer is damaged")
}

fn unpack() -> Result<Files> {
    let mut files = Files::new();
    for entry in tar::Archive::new(GzDecoder::new(ARCHIVE)).entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() {
            let path = entry.path()?.to_string_lossy().trim_start_matches("./").to_owned();
            entry.read_to_end(files.entry(path).or_default())?;
        }
    }
    Ok(files)
}
