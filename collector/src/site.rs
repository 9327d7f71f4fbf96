//! The viewer, as built into this program.

use std::collections::BTreeMap;
use std::env;
use std::io::Read;
use std::sync::Arc;

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use perfolio_bundle::Bundle;
use perfolio_formats::html;

/// Made by `scripts/build-viewer`, and committed so that installing needs no wasm toolchain.
const ARCHIVE: &[u8] = include_bytes!("../assets/viewer.tar.gz");

/// The variable that names the public viewer which links point to.
pub(crate) const VIEWER_URL: &str = "PERFOLIO_VIEWER_URL";

/// Contents by relative path.
pub(crate) type Files = BTreeMap<String, Arc<[u8]>>;

/// The site's files, one of which tells the page where links should point.
pub(crate) fn files() -> Result<Files> {
    let mut files = unpack().context("the built-in viewer is damaged")?;
    files.insert(
        "viewer-url.txt".into(),
        env::var(VIEWER_URL).unwrap_or_default().as_bytes().into(),
    );
    Ok(files)
}

/// One HTML file with the viewer and a bundle.
pub(crate) fn single_file(bundle: &Bundle) -> Result<String> {
    let files = files()?;
    Ok(html::single_file(|name| files.get(name).map(|bytes| &**bytes), &[bundle], "")?)
}

fn unpack() -> Result<Files> {
    let mut files = Files::new();
    for entry in tar::Archive::new(GzDecoder::new(ARCHIVE)).entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() {
            let path = entry.path()?.to_string_lossy().trim_start_matches("./").to_owned();
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            files.insert(path, bytes.into());
        }
    }
    Ok(files)
}
