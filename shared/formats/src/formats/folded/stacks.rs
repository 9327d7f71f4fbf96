//! From the text of a stack to its id. An import spends nearly all its time here.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use perfolio_bundle::{Frame, FrameId, FrameKind, Invalid, MAX_STACK_DEPTH, StackId, push_text};

use crate::error::Result;
use crate::folded_name;
use crate::reader::output::ReaderOutput;

/// One way in which the file writes a frame, such as `read_[k]`. Its text is `start..end` of
/// [`Stacks::text`].
#[derive(Clone, Copy)]
struct Spelling {
    start: usize,
    end: usize,
    frame: FrameId,
}

/// The callee that a stack had the last time it was seen.
#[derive(Clone, Copy)]
struct Guess {
    spelling: u32,
    stack: StackId,
}

impl Guess {
    const NONE: Self = Self { spelling: u32::MAX, stack: StackId::EMPTY };
}

/// Turns the text of stacks into ids. Most stacks only ever call one function, so each remembers
/// its last callee as a guess. A right guess costs one comparison, in place of a search for the `;`
/// and two hash lookups.
#[derive(Default)]
pub(super) struct Stacks {
    text: String,
    spellings: Vec<Spelling>,
    by_text: HashTable<u32>,
    hasher: DefaultHashBuilder,
    guesses: Vec<Guess>,
}

impl Stacks {
    pub(super) fn intern(&mut self, text: &str, output: &mut ReaderOutput<'_>) -> Result<StackId> {
        if text.is_empty() {
            return output.visible(StackId::EMPTY);
        }
        let (mut stack, mut rest) = (StackId::EMPTY, text);
        for _ in 0..MAX_STACK_DEPTH {
            let length;
            (stack, length) = match self.guess(stack, rest) {
                Some(found) => found,
                None => self.look_up(stack, rest, output)?,
            };
            match rest.get(length + 1..) {
                None | Some("") => return Ok(stack),
                Some(callees) => rest = callees,
            }
        }
        Err(Invalid::StackTooDeep.into())
    }

    fn guess(&self, caller: StackId, rest: &str) -> Option<(StackId, usize)> {
        let guess = self.guesses.get(caller.index())?;
        let spelling = self.spellings.get(guess.spelling as usize)?;
        let name = &self.text.as_bytes()[spelling.start..spelling.end];
        let ends = match rest.as_bytes().get(name.len()..)? {
            [b';', b' ', ..] => false,
            after => matches!(after, [] | [b';', ..]),
        };
        (ends && rest.as_bytes().starts_with(name)).then_some((guess.stack, name.len()))
    }

    fn look_up(
        &mut self,
        caller: StackId,
        rest: &str,
        output: &mut ReaderOutput<'_>,
    ) -> Result<(StackId, usize)> {
        let name = &rest[..frame_length(rest.as_bytes())];
        let spelling = self.spelling(name, output)?;
        let stack = output.builder.push(caller, self.spellings[spelling as usize].frame);
        if self.guesses.len() <= caller.index() {
            self.guesses.resize(caller.index() + 1, Guess::NONE);
        }
        self.guesses[caller.index()] = Guess { spelling, stack };
        Ok((stack, name.len()))
    }

    fn spelling(&mut self, name: &str, output: &mut ReaderOutput<'_>) -> Result<u32> {
        let Self { text, spellings, by_text, hasher, .. } = self;
        let hash = hasher.hash_one(name);
        let range = |spellings: &[Spelling], id: u32| {
            spellings[id as usize].start..spellings[id as usize].end
        };
        if let Some(id) = by_text.find(hash, |id| &text[range(spellings, *id)] == name) {
            return Ok(*id);
        }
        let (frame, id) = (marked_frame(name, output)?, spellings.len() as u32);
        spellings.push(Spelling { start: text.len(), end: text.len() + name.len(), frame });
        push_text(text, name);
        by_text.insert_unique(hash, id, |id| hasher.hash_one(&text[range(spellings, *id)]));
        Ok(id)
    }
}

/// Up to the first `;` that is not the `; ` of a type such as `[u8; 16]`.
fn frame_length(text: &[u8]) -> usize {
    let (mut depth, mut scanned, mut first) = (0isize, 0, None);
    for at in memchr::memchr_iter(b';', text).chain([text.len()]) {
        let first = *first.get_or_insert(at);
        let spaced = text.get(at + 1) == Some(&b' ');
        if at == first && !spaced {
            return at;
        }
        for byte in &text[scanned..at] {
            depth += isize::from(b"[({".contains(byte)) - isize::from(b"])}".contains(byte));
        }
        scanned = at;
        if depth <= 0 {
            return at;
        }
        if !spaced || at > first + MAX_BRACKETED_BYTES {
            return first;
        }
    }
    text.len()
}

/// How far to look for a closing bracket; without a bound, unclosed ones take quadratic time.
const MAX_BRACKETED_BYTES: usize = 16 << 10;

/// The frame for a name that may end in a mark, such as `_[k]` for the kernel.
fn marked_frame(text: &str, output: &mut ReaderOutput<'_>) -> Result<FrameId> {
    let (name, mark) = match text.strip_suffix(']').and_then(|text| text.rsplit_once("_[")) {
        Some((name, mark @ ("k" | "j" | "i" | "w" | "0" | "1"))) if !name.is_empty() => {
            (name, mark)
        }
        _ => (text, ""),
    };
    let kind = match mark {
        "k" => FrameKind::Kernel,
        "j" | "i" | "1" => FrameKind::Jit,
        _ => FrameKind::Native,
    };
    let name = if name.is_empty() { "[unknown]".into() } else { folded_name::restore(name) };
    let name = output.string(&name)?;
    Ok(output.builder.frame(Frame { inlined: mark == "i", ..Frame::new(name, kind) }))
}
