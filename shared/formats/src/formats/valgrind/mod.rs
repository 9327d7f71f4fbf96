//! The format of Valgrind's Callgrind, of which Cachegrind writes the part that has no calls.
//!
//! ```text
//! events: Ir Dr        a header line: the costs that each line lists
//! fl=(1) main.c        the file, and a number that stands for its name from here on
//! fn=(1) main          the function
//! 16 20 4              its own costs at line 16
//! cfn=(2) parse        the function that the next call goes to
//! calls=3 50           three calls, to its line 50
//! +1 400 90            what those calls cost in all, from line 16 + 1
//! totals: 20 4         the sums of the own costs
//! ```
//!
//! A file may have several *parts*, each with a header, for different threads or stretches of time.

mod body;
mod costs;
mod events;
mod names;

use perfolio_bundle::{Thread, ThreadId};

use self::body::Body;
use self::costs::{Costs, add_costs};
use self::events::Events;
use crate::error::{Fault, Result, quote};
use crate::input::{Input, Line};
use crate::reader::output::{ReaderOutput, RepeatedWarning, Threads};
use crate::reader::{Head, Reader};

pub(super) struct Valgrind;

impl Reader for Valgrind {
    fn name(&self) -> &'static str {
        "Callgrind or Cachegrind profile"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        let has = |start: &str| head.lines().any(|line| line.trim_start().starts_with(start));
        has("# callgrind format") || has("events:") && (has("fn=") || has("fl=") || has("cmd:"))
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let mut parser = FileParser::default();
        input.each_line(&mut |line| parser.line(line, output))?;
        parser.finish(output)
    }
}

#[derive(Default)]
struct FileParser {
    events: Events,
    body: Body,
    costs: Costs,
    /// Cachegrind names no creator.
    has_creator: bool,
    pid: Option<i64>,
    /// `None` if the threads were not kept apart.
    thread: Option<ThreadId>,
    threads: Threads,
    parts: u64,
    /// The sums of the own costs in this part, in the order of its events.
    sums: Vec<u64>,
    /// Whether a part has begun and its totals have not come.
    awaits_totals: bool,
    unclosed: RepeatedWarning,
    wrong_totals: RepeatedWarning,
    skipped: RepeatedWarning,
}

impl FileParser {
    fn line(&mut self, line: Line<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let text = line.text.trim();
        let (key, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
        if text.is_empty() || text.starts_with('#') {
            // A comment.
        } else if let Some(value) = rest.strip_prefix(':') {
            self.header(key, value.trim(), line, output)?;
        } else if let Some(value) = rest.strip_prefix('=') {
            if !self.body.specification(key, value.trim(), &mut self.costs, output)? {
                self.skipped.add_line(line);
            }
        } else if self.parts == 0 && !self.body.has_function() {
            self.skipped.add_line(line);
        } else {
            self.cost_line(text)?;
        }
        Ok(())
    }

    fn cost_line(&mut self, text: &str) -> Result<()> {
        if self.parts == 0 {
            return Err(Fault::malformed("costs come before the `events:` line that names them"));
        }
        let (site, callee, values) = self.body.cost_line(text)?;
        let values = self.events.in_file_order(&values)?;
        if callee.is_none() {
            add_costs(&mut self.sums, &values)?;
        }
        self.costs.add(self.thread, site, callee, &values)
    }

    fn header(
        &mut self,
        key: &str,
        value: &str,
        line: Line<'_>,
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        match key {
            "version" if !matches!(value.split('.').next(), Some("0" | "1")) => {
                return Err(Fault::malformed(format!("its version is {}, not 1", quote(value))));
            }
            "creator" => {
                self.has_creator = true;
                self.body.is_by_callgrind = value.starts_with("callgrind");
            }
            "cmd" => {
                output.run.info.command = value.split_whitespace().map(str::to_owned).collect()
            }
            "pid" => (self.pid, self.thread) = (value.parse().ok(), None),
            "thread" => {
                let thread = Thread { pid: self.pid, tid: value.parse().ok(), ..Thread::default() };
                self.thread = self.threads.intern(thread, &mut output.run);
            }
            "positions" => self.body.set_positions(value)?,
            "event" => self.events.describe(value),
            "events" => {
                self.end_part()?;
                self.events.begin_part(value)?;
                (self.parts, self.awaits_totals) = (self.parts + 1, true);
            }
            // Cachegrind calls its totals a summary. Callgrind's summary is in the header, and may
            // hold more than the lines do.
            "totals" => self.check_totals(value, line)?,
            "summary" if !self.has_creator && !self.sums.is_empty() => {
                self.check_totals(value, line)?;
            }
            "version" | "part" | "desc" | "summary" => {}
            _ => self.skipped.add_line(line),
        }
        Ok(())
    }

    fn check_totals(&mut self, text: &str, line: Line<'_>) -> Result<()> {
        let totals = self.events.in_file_order(&body::costs(text.split_whitespace())?)?;
        let at = |costs: &[u64], event: usize| costs.get(event).copied().unwrap_or(0);
        if (0..self.events.count()).any(|event| at(&totals, event) != at(&self.sums, event)) {
            self.wrong_totals.add_line(line);
        }
        self.awaits_totals = false;
        Ok(())
    }

    fn end_part(&mut self) -> Result<()> {
        self.body.end_part()?;
        self.sums.clear();
        if self.awaits_totals {
            self.unclosed.add(|| format!("part {}", self.parts));
        }
        Ok(())
    }

    fn finish(mut self, output: &mut ReaderOutput<'_>) -> Result<()> {
        self.end_part()?;
        // Other tools write this format too. They need not count exactly, or end with totals.
        let is_valgrinds = !self.has_creator || self.body.is_by_callgrind;
        if self.costs.is_empty() {
            if self.parts == 0 || self.awaits_totals {
                return Err(Fault::no_data("it lists no costs"));
            }
            // Callgrind writes such a file for a thread that did nothing since the last dump.
            output.run.warn("The file is whole, but lists no costs.");
        }
        self.costs.store(self.events.profiles(is_valgrinds), output)?;
        let run = &mut output.run;
        run.inform(self.events.legend());
        if self.parts > 1 {
            run.inform(format!("The file's {} parts were added up.", self.parts));
        }
        if is_valgrinds && !run.info.command.is_empty() {
            self.unclosed.warn(run, "Read", "part", "with no totals, and so perhaps cut short");
        }
        self.wrong_totals.warn(run, "Read", "part", "whose costs do not add up to its totals");
        self.skipped.warn(run, "Skipped", "line", "that the format does not have");
        Ok(())
    }
}
