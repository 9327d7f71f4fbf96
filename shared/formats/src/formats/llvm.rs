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
//! A column whose total is zero is left out. Only the passes divide the time between them. A pass's
//! timer keeps running while an analysis that it asked for runs, whether the analyses have a table
//! of their own (from LLVM 16) or stand among the passes. The other tables time parts of a pass, or
//! the whole compiler.

use hashbrown::HashMap;

use crate::error::Result;
use crate::input::{Input, Line};
use crate::reader::log::{self, Prefix};
use crate::reader::output::ReaderOutput;
use crate::reader::timing::{TimingTables, is_llvm_analysis};
use crate::reader::{Head, Reader};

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

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let (mut tables, mut titles) = (TimingTables::default(), Titles::default());
        log::each_line(input, output, &mut |line, output| titles.line(line, &mut tables, output))?;
        output
            .run
            .inform("Passes are weighed by wall time. The tables have no nesting or call counts.");
        if titles.has_overlaps {
            output.run.inform(
                "Timers that overlap the passes, such as those of analyses, have a total \
                 and no self time.",
            );
        }
        tables.finish("its tables are empty", output)
    }
}

/// How many columns come before the name: `times` with a share in parentheses, and `plain` without.
struct Columns {
    prefix: Prefix,
    times: usize,
    plain: usize,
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

/// A table's title decides what its rows mean.
#[derive(Default)]
struct Titles {
    current: String,
    /// The prefix of the rule on the line before, if there was one.
    after_rule: Option<Prefix>,
    /// The title under which each name was first seen.
    owners: HashMap<String, String>,
    has_overlaps: bool,
}

impl Titles {
    fn line(
        &mut self,
        line: Line<'_>,
        tables: &mut TimingTables<Columns>,
        output: &mut ReaderOutput<'_>,
    ) -> Result<bool> {
        let after_rule = self.after_rule.take();
        if let Some((prefix, _)) = line.text.split_once(RULE) {
            tables.abandon();
            self.after_rule = Some(Prefix::new(prefix));
        } else if let Some(columns) = Columns::parse(line.text) {
            tables.begin(line, columns);
        } else if let Some(columns) = tables.layout() {
            match columns.row(line.text) {
                Some((_, "Total")) => {
                    tables.end();
                    self.current.clear();
                }
                Some((wall, name)) => {
                    let (name, has_self) = self.classify(name);
                    tables.passes.add(&name, wall, has_self.then_some(wall), output)?;
                }
                None => tables.skipped.add_line(line),
            }
        } else if let Some(prefix) = after_rule {
            let title = prefix.strip(line.text).trim_matches(['.', ' ']);
            if !title.is_empty() && !title.contains("Total Execution Time") {
                self.current = title.chars().take(200).collect();
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// A row's name, kept apart from those of other tables, and whether its time is all its own.
    fn classify(&mut self, name: &str) -> (String, bool) {
        let divides =
            self.current.is_empty() || self.current.contains("Pass execution timing report");
        let title = if divides { "passes" } else { &self.current };
        let unnumbered = name.split(" #").next().unwrap_or(name);
        let has_self = divides && !WRAPPERS.contains(&unnumbered) && !is_llvm_analysis(unnumbered);
        self.has_overlaps |= !has_self;
        let is_owner = self.owners.entry_ref(name).or_insert_with(|| title.to_owned()) == title;
        (if is_owner { name.to_owned() } else { format!("{name} ({title})") }, has_self)
    }
}
