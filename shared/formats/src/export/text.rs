//! Pieces of text that several writers need.

use perfolio_analysis::units;
use perfolio_bundle::Unit;

/// What one stored step is, for formats whose weights are whole: `bytes`, or `0.001 samples`.
pub(super) fn step_name(unit: &Unit) -> String {
    match unit.decimals {
        0 => unit.name.clone(),
        _ => format!("{} {}", units::exact(1, unit), unit.name),
    }
}

/// A JSON string.
pub(super) fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}
