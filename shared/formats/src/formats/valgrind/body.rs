//! The lines below a header. Each `key=value` says where the costs of the lines after it belong.

use perfolio_bundle::StrId;

use super::costs::{Costs, Function, Site};
use super::names::Names;
use crate::error::{Fault, Result, quote};
use crate::reader::output::ReaderOutput;

/// What the lines so far say of the next cost line.
#[derive(Default)]
pub(super) struct Body {
    binaries: Names,
    files: Names,
    functions: Names,
    /// `None` for the default, a line number alone.
    positions: Option<Positions>,
    binary: Option<StrId>,
    function_file: Option<StrId>,
    /// Differs from `function_file` in inlined code.
    file: Option<StrId>,
    function: Option<usize>,
    line: i128,
    /// A callee's binary and file are the caller's, unless they are given before each call.
    callee_binary: Option<Option<StrId>>,
    callee_file: Option<Option<StrId>>,
    callee: Option<usize>,
    /// Whether the next cost line is that of a call.
    is_call: bool,
    /// The specification counts each position from the cost line before. Callgrind itself passes
    /// over the lines of calls.
    pub(super) is_by_callgrind: bool,
}

/// What a cost line starts with: an address, a line number, or both.
#[derive(Clone, Copy)]
struct Positions {
    count: usize,
    line: Option<usize>,
}

impl Body {
    pub(super) fn has_function(&self) -> bool {
        self.function.is_some()
    }

    pub(super) fn set_positions(&mut self, text: &str) -> Result<()> {
        let kinds = text.split_whitespace();
        if let Some(unknown) =
            kinds.clone().find(|kind| !["instr", "addr", "bb", "line"].contains(kind))
        {
            return Err(Fault::malformed(format!("{} is no kind of position", quote(unknown))));
        }
        let line = kinds.clone().position(|kind| kind == "line");
        self.positions = Some(Positions { count: kinds.count(), line });
        Ok(())
    }

    pub(super) fn end_part(&mut self) -> Result<()> {
        self.line = 0;
        self.expect_no_call()
    }

    fn expect_no_call(&self) -> Result<()> {
        if self.is_call {
            return Err(Fault::malformed("a `calls=` line is not followed by its costs"));
        }
        Ok(())
    }

    /// Takes a line `key=value`. Returns whether the format has that key.
    pub(super) fn specification(
        &mut self,
        key: &str,
        value: &str,
        costs: &mut Costs,
        output: &mut ReaderOutput<'_>,
    ) -> Result<bool> {
        self.expect_no_call()?;
        match key {
            "ob" => self.binary = self.binaries.read(value, output)?,
            "fl" => {
                self.function_file = self.files.read(value, output)?;
                self.file = self.function_file;
            }
            "fi" | "fe" => self.file = self.files.read(value, output)?,
            "fn" => {
                let name = self.functions.read(value, output)?;
                let function = Function { binary: self.binary, file: self.function_file, name };
                self.function = Some(costs.number(function));
                self.file = self.function_file;
            }
            "cob" => self.callee_binary = Some(self.binaries.read(value, output)?),
            "cfi" | "cfl" => self.callee_file = Some(self.files.read(value, output)?),
            "cfn" => {
                let binary = self.callee_binary.take().unwrap_or(self.binary);
                let file = self.callee_file.take().unwrap_or(self.file);
                let name = self.functions.read(value, output)?;
                self.callee = Some(costs.number(Function { binary, file, name }));
            }
            "calls" if self.callee.is_none() => {
                return Err(Fault::malformed("no `cfn=` line before it says what is called"));
            }
            "calls" => self.is_call = true,
            // Jumps have no costs, but they may give a name its number.
            "jfi" => _ = self.files.read(value, output)?,
            "jfn" | "frfn" => _ = self.functions.read(value, output)?,
            "jump" | "jcnd" | "rec" | "bb" | "ln" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Where a line's costs belong, the function that it calls if any, and the costs.
    pub(super) fn cost_line(&mut self, text: &str) -> Result<(Site, Option<usize>, Vec<u64>)> {
        let Positions { count, line } =
            self.positions.unwrap_or(Positions { count: 1, line: Some(0) });
        let mut words = text.split_ascii_whitespace();
        let mut site_line = 0;
        for column in 0..count {
            let found = words.next().and_then(|word| position(word, self.line));
            let found = found
                .ok_or_else(|| Fault::malformed(format!("{} is no line of costs", quote(text))))?;
            if line == Some(column) {
                site_line = found;
            }
        }
        if !(self.is_call && self.is_by_callgrind) {
            self.line = site_line;
        }
        let function = self
            .function
            .ok_or_else(|| Fault::malformed("no `fn=` line before it says whose costs it has"))?;
        let line = u32::try_from(site_line).ok().filter(|line| *line > 0 && self.file.is_some());
        let callee = self.callee.filter(|_| std::mem::take(&mut self.is_call));
        Ok((Site { function, file: self.file, line }, callee, costs(words)?))
    }
}

/// A position as it is, or as `+3`, `-3` or `*` from the one before.
fn position(word: &str, before: i128) -> Option<i128> {
    match word.split_at_checked(1)? {
        ("*", "") => Some(before),
        ("+", step) => Some(before + i128::from(number(step)?)),
        ("-", step) => Some(before - i128::from(number(step)?)),
        _ => number(word).map(i128::from),
    }
}

fn number(word: &str) -> Option<u64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    }
}

pub(super) fn costs<'a>(words: impl Iterator<Item = &'a str>) -> Result<Vec<u64>> {
    let cost = |word: &str| match number(word) {
        Some(cost) => Ok(cost),
        // Old versions of Cachegrind write a point for zero.
        None if word == "." => Ok(0),
        None if word.strip_prefix('-').and_then(number).is_some() => {
            Err(Fault::malformed(format!(
                "the cost {} is negative; if this is the difference of two profiles, give those to `perfolio diff`",
                quote(word)
            )))
        }
        None => {
            Err(Fault::malformed(format!("the cost {} is no whole number of 64 bits", quote(word))))
        }
    };
    words.map(cost).collect()
}
