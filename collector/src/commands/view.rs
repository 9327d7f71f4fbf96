//! `perfolio view`.

use anyhow::{Result, bail};
use perfolio_bundle::Bundle;

/// Opens a bundle in the browser and serves it until the process is interrupted.
pub(crate) fn show(_: &Bundle) -> Result<()> {
    bail!("this build has no viewer")
}
