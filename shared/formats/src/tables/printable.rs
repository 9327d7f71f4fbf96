//! Names from a profile as text that no terminal obeys.

use std::borrow::Cow;

/// Text with the characters that steer a terminal or reorder a line written as escapes.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return text.into();
    }
    let mut out = String::new();
    text.chars().for_each(|c| if steers(c) { out.extend(c.escape_default()) } else { out.push(c) });
    out.into()
}
