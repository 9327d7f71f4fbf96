//! What a reader sees of a file before it is chosen to read it.

use std::borrow::Cow;
use std::ops::Range;

/// The part of a file that a reader is shown when asked whether it recognises the format. It is
/// usually the start, but moves along a log. It is seen as binary, as JSON or as text, and the
/// other two views are empty.
#[derive(Default)]
pub(crate) struct Head<'a> {
    /// The first bytes of the file, whatever it holds.
    pub(crate) binary: &'a [u8],
    /// The start of a JSON document.
    json: &'a [u8],
    /// The keys of the outermost JSON object, or of the first one in the outermost array.
    keys: Vec<&'a [u8]>,
    /// Whole lines of text.
    text: Cow<'a, str>,
    /// Where in `text` the lines are that are not blank.
    lines: Vec<Range<usize>>,
}

impl<'a> Head<'a> {
    pub(super) fn of_binary(binary: &'a [u8]) -> Self {
        Self { binary, ..Self::default() }
    }

    pub(crate) fn of_text(bytes: &'a [u8]) -> Self {
        let text =
            str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
        let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]);
        let lines = ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end));
        let lines = lines.filter(|line| !text[line.clone()].trim().is_empty()).collect();
        Self { text, lines, ..Self::default() }
    }

    /// Finds keys without parsing, since the bytes may stop anywhere.
    pub(super) fn of_json(bytes: &'a [u8]) -> Self {
        let (mut keys, mut depth, mut at, mut string) = (Vec::new(), 0usize, 0, &bytes[..0]);
        while let Some(byte) = bytes.get(at) {
            at += 1;
            match byte {
                b'{' => depth += 1,
                b'}' if depth <= 1 => break,
                b'}' => depth -= 1,
                b':' if depth == 1 => keys.push(string),
                b'"' => {
                    let start = at;
                    while bytes.get(at).is_some_and(|byte| *byte != b'"') {
                        at += if bytes[at] == b'\\' { 2 } else { 1 };
                    }
                    string = &bytes[start..at.min(bytes.len())];
                    at += 1;
                }
                _ => {}
            }
        }
        Self { json: bytes, keys, ..Self::default() }
    }

    /// Whether the outermost JSON object has this key.
    pub(crate) fn has_key(&self, key: &str) -> bool {
        self.keys.contains(&key.as_bytes())
    }

    /// Whether the JSON holds this text at any depth.
    pub(crate) fn mentions(&self, text: &str) -> bool {
        memchr::memmem::find(self.json, text.as_bytes()).is_some()
    }

    /// The lines that are not blank.
    pub(crate) fn lines(&self) -> impl Iterator<Item = &str> + Clone {
        self.lines.iter().map(|line| &self.text[line.clone()])
    }
}
