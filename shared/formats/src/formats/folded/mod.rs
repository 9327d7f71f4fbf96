//! Folded stacks: `main;parse;lex 12` on each line, or two counts for a differential file.

mod likeness;
mod stacks;

use perfolio_bundle::{Invalid, Profile, ProfileKind, Unit};

use self::likeness::Likeness;
use self::stacks::Stacks;
use crate::decimal::Decimal;
use crate::error::{Fault, Result, quote};
use crate::folded_header::{self, USUAL_UNIT};
use crate::input::{Input, Line};
use crate::reader::output::{ReaderOutput, RepeatedWarning, Weights};
use crate::reader::{Head, Reader};

/// How many bytes at the start of a file decide whether its lines have two counts.
const DETECTION_BYTES: usize = 1 << 20;

pub(super) struct Folded;

impl Reader for Folded {
    fn name(&self) -> &'static str {
        "folded stacks"
    }

    /// A good share of the lines are stacks with a count. Or nearly all end in a count, and they
    /// are names or have a stack among them.
    fn recognises(&self, head: &Head<'_>) -> bool {
        let has_two_counts = is_differential(head);
        let (mut lines, mut stacks, mut names, mut others) = (0, 0, 0, 0);
        for line in head.lines().filter(|line| !is_comment(line)) {
            lines += 1;
            let Some((text, _)) = split_count(line) else { continue };
            let text = split_count(text).filter(|_| has_two_counts).map_or(text, |(text, _)| text);
            match Likeness::of(text) {
                Likeness::Stack => stacks += 1,
                Likeness::Name => names += 1,
                Likeness::Other if text.is_empty() => names += 1,
                Likeness::Other => others += 1,
                Likeness::Logged => {}
            }
        }
        let plausible = if stacks > 0 { stacks + names + others } else { names };
        plausible > 0 && (plausible * 4 >= lines * 3 || stacks * 4 >= lines)
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let differential = is_differential(&Head::of_text(input.peek_lines(DETECTION_BYTES)?));
        let mut parser =
            FoldedParser { before: differential.then(Weights::default), ..FoldedParser::default() };
        input.each_line(&mut |line| parser.line(line, output))?;
        parser.finish(output)
    }
}

/// A line that starts with `#` is a comment, unless it is a stack such as Ruby's
/// `#<Class:Parser>;parse 3`.
fn is_comment(line: &str) -> bool {
    line.trim_start().strip_prefix('#').is_some_and(|rest| {
        rest.starts_with([' ', '\t', '#']) || !rest.contains(';') || split_count(rest).is_none()
    })
}

/// The text before the last word, and that word if it is a number.
fn split_count(line: &str) -> Option<(&str, &str)> {
    let (stack, count) = line.trim_end().rsplit_once([' ', '\t'])?;
    Decimal::is_number(count).then(|| (stack.trim(), count))
}

/// Whether every stack is followed by two counts.
fn is_differential(head: &Head<'_>) -> bool {
    let stacks = head.lines().filter(|line| !is_comment(line)).filter_map(split_count);
    stacks
        .map(|(stack, _)| stack)
        .filter(|stack| !stack.is_empty())
        .map(split_count)
        .try_fold(false, |_, second| second.map(|_| true))
        == Some(true)
}

fn weight(count: &str) -> Result<Decimal> {
    let ambiguous =
        count.split_once(',').is_some_and(|(whole, rest)| rest.len() == 3 && whole != "0");
    match Decimal::parse(count) {
        _ if ambiguous => Err(Fault::malformed(format!(
            "the comma in the count {} may mark thousands or decimals; write it with no comma",
            quote(count)
        ))),
        Some(weight) if weight.is_negative() => {
            Err(Fault::malformed(format!("the count {} is negative", quote(count))))
        }
        Some(weight) => Ok(weight),
        None => Err(Invalid::Overflow("weights").into()),
    }
}

/// Adds up the weights of the lines read so far.
#[derive(Default)]
struct FoldedParser {
    stacks: Stacks,
    /// The first column of a differential file.
    before: Option<Weights>,
    /// The count that ends each line.
    last: Weights,
    skipped: RepeatedWarning,
    /// The names of the profile and of its unit, if the file has them.
    header: Option<(String, String)>,
}

impl FoldedParser {
    fn line(&mut self, line: Line<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        if is_comment(line.text) || line.text.trim().is_empty() {
            if let Some((profile, unit)) = folded_header::read(line.text) {
                if self.header.as_ref().is_some_and(|known| known.1 != unit) {
                    return Err(Fault::malformed("it names another unit than the lines before it"));
                }
                self.header = Some((profile.into(), unit.into()));
            }
            return Ok(());
        }
        let Some((text, count)) = split_count(line.text) else {
            self.skipped.add_line(line);
            return Ok(());
        };
        let stack = if let Some(before) = &mut self.before {
            let (text, first) =
                split_count(text).or(Decimal::is_number(text).then_some(("", text))).ok_or_else(
                    || Fault::malformed("it has one count, but the lines before it have two"),
                )?;
            let stack = self.stacks.intern(text, output)?;
            before.add(stack, weight(first)?)?;
            stack
        } else {
            self.stacks.intern(text, output)?
        };
        self.last.add(stack, weight(count)?)
    }

    fn finish(self, output: &mut ReaderOutput<'_>) -> Result<()> {
        if self.last.is_zero() && self.before.as_ref().is_none_or(Weights::is_zero) {
            return Err(Fault::no_data("every count is zero"));
        }
        let run = &mut output.run;
        let (name, unit) =
            self.header.as_ref().map_or((USUAL_UNIT, USUAL_UNIT), |it| (&it.0, &it.1));
        let profile = |name| Profile::new(name, Unit::new(unit), ProfileKind::Sampled);
        if let Some(before) = self.before {
            run.inform(
                "Every line has two counts, which were read as the profiles `before` and `after`.",
            );
            before.store(profile("before"), run);
            self.last.store(profile("after"), run);
        } else {
            if self.header.is_none() {
                run.inform(
                    "Stacks are weighed by the count that ends each line; the file names no unit.",
                );
            }
            self.last.store(profile(name), run);
        }
        self.skipped.warn(run, "Skipped", "line", "with no count at the end");
        Ok(())
    }
}
