//! What the values of a file mean. It is one dictionary:
//!
//! ```text
//! (file, line, name): (outermost calls, calls, own seconds, total seconds, callers)
//! ```
//!
//! `callers` maps such keys to `(calls, outermost calls, own seconds, total seconds)`, or, from the
//! module `profile`, to the calls alone. A call is *outermost* if it is not inside another of its
//! kind, and a total counts only those.

use hashbrown::HashMap;
use indexmap::IndexSet;
use perfolio_bundle::StrId;

use super::marshal::Value;
use crate::error::{Fault, Result};
use crate::reader::output::{ReaderOutput, RepeatedWarning};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Function {
    /// `~` for a built-in function.
    pub(super) file: StrId,
    /// The line on which it begins.
    pub(super) line: Option<u32>,
    pub(super) name: StrId,
}

/// A function's figures. Here and in [`Caller`] it is known by its position in [`Stats::functions`].
pub(super) struct Row {
    pub(super) function: usize,
    pub(super) calls: u64,
    pub(super) is_recursive: bool,
    pub(super) own_ns: u64,
    pub(super) total_ns: u64,
    pub(super) callers: Vec<Caller>,
}

pub(super) struct Caller {
    pub(super) function: usize,
    pub(super) calls: u64,
    pub(super) total_ns: u64,
}

pub(super) struct Stats {
    pub(super) functions: IndexSet<Function>,
    pub(super) rows: Vec<Row>,
}

impl Stats {
    pub(super) fn new(values: &[Value<'_>], output: &mut ReaderOutput<'_>) -> Result<Self> {
        let (functions, strings, negative) = Default::default();
        let mut decoder = Decoder { values, functions, strings, negative, output };
        let (mut rows, mut callers) = (Vec::new(), 0);
        for [key, figures] in decoder.pairs(0)? {
            let row = decoder.row(*key, *figures)?;
            // Through references, a small file could give every function every other as a caller.
            callers += row.callers.len();
            if callers > 16 * values.len() {
                return Err(Fault::malformed("its functions share their lists of callers"));
            }
            rows.push(row);
        }
        let Decoder { functions, negative, output, .. } = decoder;
        negative.warn(&mut output.run, "Read", "time", "below zero as zero");
        Ok(Self { functions, rows })
    }
}

struct Decoder<'a, 'b> {
    values: &'a [Value<'a>],
    functions: IndexSet<Function>,
    /// By the position of their value, so that a name that is often referred to is hashed once.
    strings: HashMap<usize, StrId>,
    /// Python takes the profiler's own cost off each time, and may take too much.
    negative: RepeatedWarning,
    output: &'a mut ReaderOutput<'b>,
}

impl<'a> Decoder<'a, '_> {
    fn row(&mut self, key: usize, figures: usize) -> Result<Row> {
        let function = self.function(key)?;
        let [outermost, calls, own, total, callers] =
            self.tuple(figures, "a function's five figures")?;
        let (calls, own_ns, total_ns) =
            (self.count(calls)?, self.nanoseconds(own)?, self.nanoseconds(total)?);
        let is_recursive = self.count(outermost)? < calls;
        let mut row = Row { function, calls, is_recursive, own_ns, total_ns, callers: Vec::new() };
        for [key, figures] in self.pairs(callers)? {
            let function = self.function(*key)?;
            let (calls, total_ns) = if let Value::Tuple(_) = self.values[*figures] {
                let [calls, _, _, total] = self.tuple(*figures, "a caller's four figures")?;
                (self.count(calls)?, self.nanoseconds(total)?)
            } else {
                let calls = self.count(*figures)?;
                let share = u128::from(total_ns) * u128::from(calls)
                    / u128::from(row.calls.max(calls).max(1));
                (calls, share as u64)
            };
            row.callers.push(Caller { function, calls, total_ns });
        }
        Ok(row)
    }

    fn function(&mut self, at: usize) -> Result<usize> {
        let [file, line, name] = self.tuple(at, "a function's file, line and name")?;
        let line =
            self.count(line).ok().and_then(|line| line.try_into().ok()).filter(|line| *line > 0);
        let function = Function { file: self.string(file)?, line, name: self.string(name)? };
        Ok(self.functions.insert_full(function).0)
    }

    fn pairs(&self, at: usize) -> Result<&'a [[usize; 2]]> {
        match &self.values[at] {
            Value::Dictionary(items) if items.len() % 2 == 0 => Ok(items.as_chunks().0),
            _ => Err(expected("a dictionary of functions")),
        }
    }

    fn tuple<const N: usize>(&self, at: usize, what: &str) -> Result<[usize; N]> {
        match &self.values[at] {
            Value::Tuple(items) => items[..].try_into().map_err(|_| expected(what)),
            _ => Err(expected(what)),
        }
    }

    fn string(&mut self, at: usize) -> Result<StrId> {
        if let Some(known) = self.strings.get(&at) {
            return Ok(*known);
        }
        let Value::Text(text) = &self.values[at] else { return Err(expected("a name")) };
        let string = self.output.string(text)?;
        self.strings.insert(at, string);
        Ok(string)
    }

    fn count(&self, at: usize) -> Result<u64> {
        match self.values[at] {
            Value::Integer(count) => count.try_into().map_err(|_| expected("a count")),
            _ => Err(expected("a count")),
        }
    }

    fn nanoseconds(&mut self, at: usize) -> Result<u64> {
        let nanoseconds = match self.values[at] {
            Value::Float(seconds) => (seconds * 1e9).round(),
            Value::Integer(seconds) => seconds as f64 * 1e9,
            _ => f64::NAN,
        };
        if nanoseconds.is_nan() || nanoseconds >= u64::MAX as f64 {
            return Err(expected("a time that fits 64 bits of nanoseconds"));
        }
        if nanoseconds < 0.0 {
            self.negative.add(|| format!("{nanoseconds} ns"));
        }
        Ok(nanoseconds as u64)
    }
}

fn expected(what: &str) -> Fault {
    Fault::malformed(format!("it has something else in the place of {what}"))
}
