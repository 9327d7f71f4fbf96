//! Taking the folders out of texts.
//!
//! A path may hold spaces and may be relative, so its shape does not tell where it begins. Most
//! texts need no guess: a frame's file, a subject and an argument are each one whole path if they
//! are a path at all. Their folders are then *known*, and are found again inside any other text.
//! Only what remains is judged by its shape, and in doubt it is cut.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use hashbrown::HashSet;

const SEPARATORS: [char; 2] = ['/', '\\'];
/// A folder's name may have this many words without a separator in the middle of it.
const MOST_INNER_WORDS: usize = 2;

/// How much is known of a text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// If it has a separator, all of it is one path, perhaps after a flag: `-I../my headers/inc`.
    Path,
    /// A command line, in which each word that has a separator is a path.
    Words,
    /// Anything, such as a note or `(lambda at ../a.cc:3:1)`.
    Prose,
}

impl Form {
    /// A subject is a file or a name from the source. Names have paths only inside brackets.
    pub(super) fn of_subject(subject: &str) -> Self {
        let Some(first) = subject.find(SEPARATORS) else { return Self::Prose };
        let is_name = subject[..first].contains(['(', '<', '{', '"', '\''])
            || subject[..first].ends_with("operator");
        if is_name { Self::Prose } else { Self::Path }
    }
}

/// The folders of the texts that are known to be paths, and the folders above them.
#[derive(Default)]
pub(super) struct KnownFolders {
    /// Each ends in its separator.
    folders: HashSet<String>,
    lengths: BTreeSet<usize>,
}

impl KnownFolders {
    pub(super) fn learn(&mut self, text: &str) {
        let path = &text[flag_length(text)..];
        // An argument may be code, whose start is no folder of anything else.
        for (at, _) in path.rmatch_indices(SEPARATORS).filter(|_| !path.contains('<')) {
            let folder = &path[..=at];
            if !folder.contains(char::is_alphanumeric) || !self.folders.insert(folder.into()) {
                break;
            }
            self.lengths.insert(folder.len());
        }
    }

    /// The text with each path cut down to its last part.
    pub(super) fn without_folders<'a>(&self, text: &'a str, form: Form) -> Cow<'a, str> {
        let folders = self.folders_in(text, form);
        if folders.is_empty() {
            return text.into();
        }
        let (mut short, mut at) = (String::new(), 0);
        for folder in folders {
            short += &text[at..folder.start];
            at = folder.end;
        }
        (short + &text[at..]).into()
    }

    /// The paths in a text that have folders.
    pub(super) fn paths_in<'a>(&self, text: &'a str, form: Form) -> Vec<&'a str> {
        let end = |folder_end: usize| match form {
            Form::Path => text.len(),
            _ => word_end(text, folder_end),
        };
        self.folders_in(text, form).into_iter().map(|it| &text[it.start..end(it.end)]).collect()
    }

    /// Where the folders are, ascending and apart.
    fn folders_in(&self, text: &str, form: Form) -> Vec<Range<usize>> {
        if !text.contains(SEPARATORS) {
            return Vec::new();
        }
        if form == Form::Path {
            let (start, named) = (flag_length(text), text.trim_end_matches(SEPARATORS));
            let end = named.rfind(SEPARATORS).map(|at| at + 1).filter(|end| *end > start);
            return end.map(|end| start..end).into_iter().collect();
        }
        let mut found: Vec<Range<usize>> = Vec::new();
        for (at, _) in text.match_indices(SEPARATORS) {
            let known = self.known_start(text, at + 1);
            let is_new = found.last().is_none_or(|last| last.end <= at);
            let Some(start) = known.or_else(|| is_new.then(|| start_by_shape(text, at, form))?)
            else {
                continue;
            };
            let mut folder =
                start..folder_end(text, at, form == Form::Prose || is_anchored(&text[start..]));
            while let Some(last) = found.pop_if(|last| last.end >= folder.start) {
                folder = last.start.min(folder.start)..last.end.max(folder.end);
            }
            found.push(folder);
        }
        found
    }

    /// Where the longest known folder begins that ends at `end`.
    fn known_start(&self, text: &str, end: usize) -> Option<usize> {
        let starts = self.lengths.range(..=end).rev().map(|length| end - length);
        starts.into_iter().find(|&start| {
            text.get(start..end).is_some_and(|folder| self.folders.contains(folder))
                && !text[..start].ends_with(char::is_alphanumeric)
        })
    }
}

/// The length of what comes before the path in `-Ifolder`, `--out=folder` or `CC=folder`.
fn flag_length(word: &str) -> usize {
    let before = &word[..word.find(SEPARATORS).unwrap_or(0)];
    match before.rfind('=') {
        Some(at) if !before[..at].contains(' ') => at + 1,
        _ if before.starts_with('-') && before.is_char_boundary(2) => 2,
        _ => 0,
    }
}

/// Whether a character cannot be a part of a path that stands inside other text.
fn ends_path(c: char) -> bool {
    c.is_whitespace() || "\"'`()[]<>{},;=|&".contains(c)
}

fn word_end(text: &str, from: usize) -> usize {
    text[from..].find(ends_path).map_or(text.len(), |at| from + at)
}

/// Whether a text begins as only a path does: at the root, at home, on a drive or with a dot.
fn is_anchored(text: &str) -> bool {
    let before = &text[..text.find(SEPARATORS).unwrap_or(text.len())];
    before.len() < text.len()
        && (["", "~", ".", ".."].contains(&before) || before.len() == 2 && before.ends_with(':'))
}

/// Where a path begins whose first separator is at `first`, if it looks like one.
fn start_by_shape(text: &str, first: usize, form: Form) -> Option<usize> {
    let head = text[..first].trim_end_matches(|c| !ends_path(c));
    let (word_start, end) = (head.len(), word_end(text, first));
    let (before, word) = (&text[word_start..first], &text[word_start..end]);
    // Compilers name a closure after its place: `(lambda at a/b.cc:3:1)`, `{closure@a/b.rs:3:1}`.
    let in_brackets = &text[text[..first].rfind(['(', '{', '<', ')']).unwrap_or(first)..first];
    if let Some(at) = in_brackets.find(" at ").filter(|_| in_brackets.starts_with('(')) {
        return Some(first - in_brackets.len() + at + " at ".len());
    }
    if form == Form::Words {
        let is_open = |quote| text[..first].matches(quote).count() % 2 == 1;
        let quoted = ['"', '\'']
            .into_iter()
            .filter(|it| is_open(*it))
            .filter_map(|it| text[..first].rfind(it));
        let start = quoted.max().map_or(word_start, |quote| quote + 1);
        return Some(start + flag_length(&text[start..end]));
    }
    let start = if text[first..].starts_with("//") && before.ends_with(':') {
        word_start + before[..before.len() - 1].rfind(':').map_or(0, |at| at + 1)
    } else if is_anchored(word) {
        word_start
    } else if let Some(at) = before.rfind('@').filter(|_| head.ends_with('{')) {
        word_start + at + 1
    } else if before.starts_with('-') && is_anchored(&word[flag_length(word)..]) {
        word_start + flag_length(word)
    } else {
        let label = before.rfind([':', '@', '*'])? + 1;
        is_anchored(&word[label..]).then_some(word_start + label)?
    };
    // `a / b` and `cpu/event=1,umask=0/u` have no folder.
    text[start..folder_end(text, first, true)].contains(char::is_alphanumeric).then_some(start)
}

/// The end of the folders of a path that has a separator at `at`. With `has_spaces`, the path goes
/// on in a later word that has a separator, unless it has clearly ended before.
fn folder_end(text: &str, at: usize, has_spaces: bool) -> usize {
    let last_separator =
        |from: usize| text[from..word_end(text, from)].rfind(SEPARATORS).map(|it| from + it + 1);
    let mut end = last_separator(at).unwrap_or(at + 1);
    let (mut next, mut inner_words) = (word_end(text, end), 0);
    let is_file =
        |end: usize| text[end..word_end(text, end)].contains('.') || word_end(text, end) == end;
    while has_spaces
        && !is_file(end)
        && text[next..].starts_with(' ')
        && inner_words <= MOST_INNER_WORDS
    {
        let word = &text[next + 1..word_end(text, next + 1)];
        if word.is_empty() || word.starts_with('-') || is_anchored(word) {
            break;
        }
        match last_separator(next + 1) {
            Some(later) => (end, inner_words) = (later, 0),
            None => inner_words += 1,
        }
        next += 1 + word.len();
    }
    end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_loses_its_folders_and_keeps_the_rest() {
        let mut known = KnownFolders::default();
        known.learn("my work/known/a.h");
        for (form, text, short) in [
            (Form::Path, "../../vendor/secret/a.h", "a.h"),
            (Form::Path, "/Users/Some Body/secret work/b.h", "b.h"),
            (Form::Path, r"C:\Users\Some Body\secret\c.h", "c.h"),
            (Form::Path, "-I/Users/Some Body/inc/", "-Iinc/"),
            (Form::Path, "--out=secret work/x", "--out=x"),
            (
                Form::Words,
                "cc -Isecret/inc -c 'secret work/a.c' && ./a/b",
                "cc -Iinc -c 'a.c' && b",
            ),
            (Form::Words, "cc /Users/Some Body/secret work/b.c -o x", "cc b.c -o x"),
            (Form::Prose, "(lambda at secret work/a.cc:3:1)", "(lambda at a.cc:3:1)"),
            (Form::Prose, "f::{closure@secret/a.rs:3:1}", "f::{closure@a.rs:3:1}"),
            (Form::Prose, "py::f:/Users/Some Body/a.py", "py::f:a.py"),
            (Form::Prose, r"Read C:\Users\Some Body\c.h twice", "Read c.h twice"),
            (Form::Prose, "see ../secret/a.h and my work/other/b.h", "see a.h and b.h"),
            (Form::Prose, "operator/(a / b) in MB/s", "operator/(a / b) in MB/s"),
            (Form::Prose, "é/ü", "é/ü"),
        ] {
            assert_eq!(known.without_folders(text, form), short);
        }
    }
}
