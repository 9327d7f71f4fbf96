//! Finding paths inside text, such as in `(lambda at /home/me/a.cc:3:1)`.

use std::borrow::Cow;
use std::ops::Range;

/// The absolute paths and addresses in a text that have folders.
pub(super) fn paths_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(ends_path).filter_map(|word| Some(&word[folders(word)?.start..]))
}

/// Whether a character cannot be a part of a path that stands inside other text.
fn ends_path(c: char) -> bool {
    c.is_whitespace() || "\"'`()[]<>{},;=|".contains(c)
}

/// Where the folders of an absolute path or an address lie in a word such as `-I/usr/include/x`.
fn folders(word: &str) -> Option<Range<usize>> {
    let (first, last) = (word.find(['/', '\\'])?, word.rfind(['/', '\\'])?);
    let start = match (&word[..first], word[first..].starts_with("//")) {
        ("" | "~", _) => 0,
        (flag, _) if flag.starts_with('-') && flag.len() == 2 => first,
        (scheme, true) if scheme.ends_with(':') => {
            scheme[..first - 1].rfind(':').map_or(0, |at| at + 1)
        }
        (drive, _) if drive.len() == 2 && drive.ends_with(':') => 0,
        (label, _) if label.ends_with([':', '@', '~', '*']) => first,
        _ => return None,
    };
    (word[first..last].contains(char::is_alphanumeric)).then_some(start..last + 1)
}

/// The text with each absolute path or address cut down to its last part.
pub(super) fn without_folders(text: &str) -> Cow<'_, str> {
    if !text.contains(['/', '\\']) {
        return text.into();
    }
    let shortened = |piece: &str| match folders(piece.trim_end_matches(ends_path)) {
        Some(folders) => [&piece[..folders.start], &piece[folders.end..]].concat(),
        None => piece.into(),
    };
    text.split_inclusive(ends_path).map(shortened).collect::<String>().into()
}
