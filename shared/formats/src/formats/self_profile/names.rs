//! From an event's strings to the name and the subject of a pass.

use hashbrown::HashMap;
use perfolio_bundle::{FrameId, FrameKind, StrId};

use super::strings::Strings;
use crate::error::Result;
use crate::reader::output::ReaderOutput;

/// Stands before each argument in an event's string.
const SEPARATOR: char = '\x1E';
/// The pass of a thread that waits while another computes the query that it needs.
const BLOCKED: &str = "query_blocked";

/// The kinds of event that are told apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Query,
    /// Hashing a query's result, for incremental compilation.
    Hashing,
    Blocked,
    LlvmPass,
    CacheHitCount,
    ArtifactSize,
    Other,
}

/// Reads each distinct string once.
pub(super) struct Names<'a> {
    strings: Strings<'a>,
    kinds: HashMap<u64, Kind>,
    passes: HashMap<(Option<u64>, Kind), (FrameId, Option<StrId>)>,
}

impl<'a> Names<'a> {
    pub(super) fn new(strings: Strings<'a>) -> Self {
        Self { strings, kinds: HashMap::new(), passes: HashMap::new() }
    }

    pub(super) fn kind(&mut self, id: u64) -> Result<Kind> {
        if let Some(kind) = self.kinds.get(&id) {
            return Ok(*kind);
        }
        let kind = match self.strings.get(id)?.as_str() {
            "Query" => Kind::Query,
            "IncrementalResultHashing" => Kind::Hashing,
            "QueryBlocked" => Kind::Blocked,
            "LLVM Pass" => Kind::LlvmPass,
            "QueryCacheHitCount" => Kind::CacheHitCount,
            "ArtifactSize" => Kind::ArtifactSize,
            _ => Kind::Other,
        };
        self.kinds.insert(id, kind);
        Ok(kind)
    }

    /// An event's string without its arguments.
    pub(super) fn label(&self, id: u64) -> Result<String> {
        let mut text = self.strings.get(id)?;
        text.truncate(text.find(SEPARATOR).unwrap_or(text.len()));
        Ok(text)
    }

    pub(super) fn pass(
        &mut self,
        id: u64,
        kind: Kind,
        output: &mut ReaderOutput<'_>,
    ) -> Result<(FrameId, Option<StrId>)> {
        let key = (self.strings.address(id), kind);
        if let Some(pass) = self.passes.get(&key) {
            return Ok(*pass);
        }
        let text = self.strings.get(id)?;
        let (label, arguments) = text.split_once(SEPARATOR).unwrap_or((&text, ""));
        let (name, subject) = match kind {
            Kind::Blocked => (BLOCKED, label.to_owned()),
            // A pass over functions that call each other has each of them as an argument.
            Kind::LlvmPass => {
                let functions: Vec<_> = arguments.split(SEPARATOR).map(without_hashes).collect();
                (label, functions.join(", "))
            }
            // Further arguments are figures, such as the size of a codegen unit.
            _ => (label, subject(arguments.split(SEPARATOR).next().unwrap_or(""))),
        };
        let name = if name.is_empty() { "[unnamed]" } else { name };
        let pass = (output.frame(name, FrameKind::Pass)?, output.optional(&subject)?);
        self.passes.insert(key, pass);
        Ok(pass)
    }
}

/// An argument without the marks of Rust's `Debug`, so that `DefId(0:3 ~ app[4dca]::sum)` and
/// `app::sum` are one subject, and the same in the next build.
fn subject(argument: &str) -> String {
    if argument == "()" {
        return String::new();
    }
    if let Some(text) = argument.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        return text.to_owned();
    }
    let (mut plain, mut rest) = (String::new(), argument);
    while let Some((before, after)) = rest.split_once("DefId(")
        && let Some((id, after)) = after.split_once(')')
        && let Some((_, path)) = id.split_once(" ~ ")
        && let Some((krate, path)) = path.split_once('[')
        && let Some((_, path)) = path.split_once(']')
    {
        plain.extend([before, krate, path]);
        rest = after;
    }
    plain + rest
}

/// A demangled symbol without the hashes that change from build to build, as in
/// `app[a9374113983b48fa]::sum` and `app::sum::h5d3b1e0c7f2a9468`.
fn without_hashes(symbol: &str) -> String {
    let is_hash = |text: &str| {
        (12..=16).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let path = match symbol.rsplit_once("::h") {
        Some((path, hash)) if is_hash(hash) => path,
        _ => symbol,
    };
    let mut parts = path.split('[');
    let mut plain = parts.next().unwrap_or("").to_owned();
    for part in parts {
        match part.split_once(']') {
            Some((hash, after)) if is_hash(hash) => plain.push_str(after),
            _ => plain.extend(["[", part]),
        }
    }
    plain
}
