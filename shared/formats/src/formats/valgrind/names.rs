//! The names of binaries, files and functions.

use hashbrown::HashMap;
use perfolio_bundle::StrId;

use crate::error::{Fault, Result};
use crate::reader::output::ReaderOutput;

/// What Valgrind writes for a name that it does not know.
const UNKNOWN: &str = "???";

/// The names of one kind. `(7) name` gives a name a number, and `(7)` alone then stands for it.
#[derive(Default)]
pub(super) struct Names(HashMap<u64, Option<StrId>>);

impl Names {
    /// `None` for a name that is not known.
    pub(super) fn read(
        &mut self,
        text: &str,
        output: &mut ReaderOutput<'_>,
    ) -> Result<Option<StrId>> {
        let numbered = text.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let numbered =
            numbered.and_then(|(number, name)| Some((number.parse().ok()?, name.trim())));
        let mut intern = |name| output.optional(if name == UNKNOWN { "" } else { name });
        match numbered {
            None => intern(text),
            Some((number, "")) => self.0.get(&number).copied().ok_or_else(|| {
                Fault::malformed(format!("no line before it gives ({number}) a name"))
            }),
            Some((number, name)) => {
                let name = intern(name)?;
                self.0.insert(number, name);
                Ok(name)
            }
        }
    }
}

/// A function's name without the *context* that Callgrind adds: `walk'2` is `walk` inside itself,
/// and `walk'main` is `walk` called from `main`. Rust's lifetimes, as in `Lexer<'a>`, stay.
pub(super) fn without_context(name: &str) -> &str {
    let starts_context = |at: &usize| {
        let (before, after) = (&name[..*at], &name[at + 1..]);
        let is_lifetime =
            before.ends_with(['<', '&', ' ']) && after.starts_with(char::is_lowercase);
        !before.is_empty() && !after.is_empty() && !is_lifetime
    };
    name.match_indices('\'').map(|(at, _)| at).find(starts_context).map_or(name, |at| &name[..at])
}
