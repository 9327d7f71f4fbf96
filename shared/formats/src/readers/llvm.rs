//! LLVM's timer tables, as `opt -time-passes`, `llc -time-passes` and `clang -ftime-report` print.
//!
//! ```text
//! ===-------------------------------------------------------------------------===
//!                          Pass execution timing report
//! ===-------------------------------------------------------------------------===
//!    ---User Time---   --User+System--   ---Wall Time---  --- Name ---
//!    0.0300 ( 50.0%)   0.0300 ( 50.0%)   0.0400 ( 50.0%)  GVNPass
//! ```
//!
//! A column whose total is zero is left out. Only the tables of passes and of analyses divide the
//! time between their rows; the others time parts of a pass, or the whole compiler.

use hashbrown::HashMap;

use super::Reader;
use super::log::{self, Prefix};
use crate::error::{Fault, Result};
use crate::import::{Head, PassTable, Tally, Target};
use crate::input::{Input, Line};

const NAME: &str = "--- Name ---";
const RULE: &str = "===-----";
const TIME_COLUMNS: [&str; 4] =
    ["---User Time---", "--System Time--", "--User+System--", "---Wall Time---"];
const PLAIN_COLUMNS: [&str; 2] = ["---Mem---", "---Instr---"];
/// Up to LLVM 15 these are timed along with the passes that they run.
const WRAPPERS: [&str; 2] = ["ModuleInlinerWrapperPass", "DevirtSCCRepeatedPass"];

pub(super) struct Llvm;

impl Reader for Llvm {
    fn name(&self) -> &'static str {
        "LLVM pass timing"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        log::any_line(head, |line| Columns::parse(line).is_some())
    }

    fn is_found_in_logs(&self) -> bool {
        true
    }

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()> {
        let mut tables = Tables::default();
        log::each_line(input, target, &mut |line, target| tables.line(line, target))?;
        tables.finish(target)
    }
}

struct Columns {
    prefix: Prefix,
    times: usize,
    plain: usize,
    line: u64,
}

impl Columns {
    fn parse(line: &str) -> Option<Self> {
        if !line.ends_with(NAME) || !line.contains(TIME_COLUMNS[3]) {
            return None;
        }
        let starts = TIME_COLUMNS.iter().filter_map(|column| line.find(column));
        let plain = PLAIN_COLUMNS.iter().filter(|column| line.contains(**column)).count();
        Some(Self {
            prefix: Prefix::new(&line[..starts.clone().min()?]),
            times: starts.count(),
            plain,
            line: 0,
        })
    }

    /// The wall time, which is the last of the times, and the name.
    fn row<'a>(&self, line: &'a str) -> Option<(u64, &'a str)> {
        let (mut rest, mut wall) = (self.prefix.strip(line), 0);
        for _ in 0..self.times {
            (wall, rest) = match rest.trim_start().strip_prefix("-----") {
                Some(rest) => (0, rest),
                None => {
                    let (time, share) = rest.split_once('(')?;
                    (log::seconds(time.trim())?, share.split_once("%)")?.1)
                }
            };
        }
        let name = (0..self.plain).fold(rest, |rest, _| log::first_word(rest).1).trim();
        (!name.is_empty()).then_some((wall, name))
    }
}

#[derive(Default)]
struct Tables {
    passes: PassTable,
    title: String,
    /// The prefix of the rule on the line before, if there was one.
    after_rule: Option<Prefix>,
    open: Option<Columns>,
    /// The title under which each name was first seen.
    owners: HashMap<String, String>,
    has_overlaps: bool,
    skipped: Tally,
    unclosed: Tally,
}

impl Tables {
    fn line(&mut self, line: Line<'_>, target: &mut Target<'_>) -> Result<bool> {
        let after_rule = self.after_rule.take();
        if let Some((prefix, _)) = line.text.split_once(RULE) {
            self.abandon();
            self.after_rule = Some(Prefix::new(prefix));
        } else if let Some(columns) = Columns::parse(line.text) {
            self.abandon();
            self.open = Some(Columns { line: line.number, ..columns });
        } else if let Some(columns) = &self.open {
            match columns.row(line.text) {
                Some((_, "Total")) => (self.open, self.title) = (None, String::new()),
                Some((wall, name)) => self.add(name, wall, target)?,
                None => self.skipped.add_line(line),
            }
        } else if let Some(prefix) = after_rule {
            let title = prefix.strip(line.text).trim_matches(['.', ' ']);
            if !title.is_empty() && !title.contains("Total Execution Time") {
                self.title = title.chars().take(200).collect();
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn add(&mut self, name: &str, wall: u64, target: &mut Target<'_>) -> Result<()> {
        let divides = self.title.is_empty() || self.title.contains("execution timing report");
        let title = if divides { "passes" } else { &self.title };
        let own = (divides && !WRAPPERS.contains(&name.split(" #").next().unwrap_or(name)))
            .then_some(wall);
        self.has_overlaps |= own.is_none();
        if self.owners.entry_ref(name).or_insert_with(|| title.to_owned()) == title {
            self.passes.add(name, wall, own, target)?;
        } else {
            self.passes.add(&format!("{name} ({title})"), wall, own, target)?;
        }
        Ok(())
    }

    fn abandon(&mut self) {
        if let Some(columns) = self.open.take() {
            self.unclosed.add(|| format!("line {}", columns.line));
        }
    }

    fn finish(mut self, target: &mut Target<'_>) -> Result<()> {
        self.abandon();
        self.skipped
            .refuse_if(self.passes.is_empty(), "no line of its tables is a row of times")?;
        if self.passes.is_empty() {
            return Err(Fault::no_data("its tables are empty"));
        }
        let run = &mut target.run;
        run.inform("Passes are weighed by wall time. The tables have no nesting or call counts.");
        if self.has_overlaps {
            run.inform("Timers that overlap the passes, such as those of the other tables, have a total and no self time.");
        }
        self.skipped.warn(run, "Skipped", "line", "of other text inside a table");
        self.unclosed.warn(run, "Read", "table", "with no Total row, and so perhaps cut short");
        self.passes.store(target);
        Ok(())
    }
}
