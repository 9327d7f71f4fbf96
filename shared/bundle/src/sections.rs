//! Which part of the model goes into which section. `docs/bundle-format.md` has every field.

use std::io::Write;

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use crate::container::{self, Section, Tag, Writer};
use crate::decode::Budget;
use crate::tables::StackNode;
use crate::{Bundle, Effort, Error, FrameId, Run, RunInfo, SourceFile, StackId, Tables};

const STRINGS: Tag = *b"STRS";
const FRAMES: Tag = *b"FRMS";
const STACKS: Tag = *b"STKS";
const SOURCES: Tag = *b"SRCS";
const RUNS: Tag = *b"RUNS";

const SKIPPED: &str = "A newer Perfolio stored more in this bundle. That part is left out here.";

/// Each of these holds one field of [`Run`] for every run, and is left out when all are empty.
macro_rules! run_sections {
    ($($tag:literal => $field:ident),* $(,)?) => {
        fn write_run_sections(runs: &[Run], writer: &mut Writer<impl Write>) -> Result<(), Error> {
            let empty = Run::default();
            $(if runs.iter().any(|run| run.$field != empty.$field) {
                writer.section(*$tag, &runs.iter().map(|run| &run.$field).collect::<Vec<_>>())?;
            })*
            Ok(())
        }

        /// Returns whether the section's tag is known.
        fn read_run_section(
            section: &Section,
            runs: &mut [Run],
            budget: &mut Budget,
        ) -> Result<bool, Error> {
            match &section.tag {
                $($tag => distribute(section, runs, budget, |run, value| run.$field = value)?,)*
                _ => return Ok(false),
            }
            Ok(true)
        }
    };
}

run_sections! {
    b"THRD" => threads,
    b"PROF" => profiles,
    b"PASS" => passes,
    b"SPAN" => spans,
    b"OPCT" => ops,
    b"CALL" => callsites,
    b"METR" => metrics,
    b"CNTR" => counters,
    b"NOTE" => notes,
}

/// Stack nodes as two columns. A parent is usually the node just before, so its distance packs well.
#[derive(Serialize, Deserialize)]
struct StoredStacks {
    parent_distances: Vec<u32>,
    frames: Vec<FrameId>,
}

/// A run as its first section leaves it. Reading straight into one charges its whole size.
#[derive(Deserialize)]
#[serde(from = "RunInfo")]
struct NewRun(Run);

impl From<RunInfo> for NewRun {
    fn from(info: RunInfo) -> Self {
        Self(Run { info, ..Run::default() })
    }
}

impl Bundle {
    /// Writes the bundle. The same bundle and effort give the same bytes.
    pub fn write(&self, out: impl Write, effort: Effort) -> Result<(), Error> {
        let tables = self.tables();
        let mut writer = Writer::begin(out, effort)?;
        writer.section(STRINGS, &tables.strings().collect::<Vec<_>>())?;
        writer.section(FRAMES, &tables.frames)?;
        let stacks = StoredStacks {
            parent_distances: tables
                .nodes
                .iter()
                .zip(1u32..)
                .map(|(node, id)| id - node.parent.0)
                .collect(),
            frames: tables.nodes.iter().map(|node| node.frame).collect(),
        };
        writer.section(STACKS, &stacks)?;
        writer.section(RUNS, &self.runs().iter().map(|run| &run.info).collect::<Vec<_>>())?;
        write_run_sections(self.runs(), &mut writer)?;
        if !self.sources().is_empty() {
            writer.section(SOURCES, &self.sources())?;
        }
        writer.end()
    }

    /// The bytes that [`Bundle::write`] writes.
    pub fn to_bytes(&self, effort: Effort) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.write(&mut bytes, effort)?;
        Ok(bytes)
    }

    /// Reads and checks a bundle, skipping sections that it does not know, with a warning.
    pub fn from_bytes(file: &[u8]) -> Result<Self, Error> {
        let mut tables = Tables::default();
        let mut runs = Vec::new();
        let mut sources: Vec<SourceFile> = Vec::new();
        let mut seen = HashSet::new();
        let mut has_unknown = false;
        let budget = &mut Budget::default();
        for section in container::sections(file)? {
            if !seen.insert(section.tag) {
                return Err(section.damaged("the bundle has two sections with this tag"));
            }
            match section.tag {
                STRINGS => {
                    for text in parse::<Vec<&str>>(&section, &section.content()?, budget)? {
                        tables.push_string(text);
                    }
                }
                FRAMES => tables.frames = parse(&section, &section.content()?, budget)?,
                STACKS => tables.nodes = stack_nodes(&section, budget)?,
                SOURCES => sources = parse(&section, &section.content()?, budget)?,
                RUNS => {
                    let new: Vec<NewRun> = parse(&section, &section.content()?, budget)?;
                    runs = new.into_iter().map(|NewRun(run)| run).collect();
                }
                _ => has_unknown |= !read_run_section(&section, &mut runs, budget)?,
            }
        }
        runs.iter_mut().filter(|_| has_unknown).for_each(|run| run.warn(SKIPPED));
        Ok(Self::new(tables, runs, sources)?)
    }
}

fn parse<'a, T: Deserialize<'a>>(
    section: &Section,
    content: &'a [u8],
    budget: &mut Budget,
) -> Result<T, Error> {
    match budget.take(content) {
        Ok((value, [])) => Ok(value),
        Ok(_) => Err(section.damaged("bytes are left over after its content")),
        Err(_) if budget.is_exceeded() => Err(Error::TooManyRows),
        Err(cause) => Err(section.damaged(cause)),
    }
}

fn distribute<T: for<'a> Deserialize<'a>>(
    section: &Section,
    runs: &mut [Run],
    budget: &mut Budget,
    set: fn(&mut Run, T),
) -> Result<(), Error> {
    let values: Vec<T> = parse(section, &section.content()?, budget)?;
    if values.len() != runs.len() {
        return Err(section.damaged(format!(
            "it has data for {} runs of {}",
            values.len(),
            runs.len()
        )));
    }
    runs.iter_mut().zip(values).for_each(|(run, value)| set(run, value));
    Ok(())
}

fn stack_nodes(section: &Section, budget: &mut Budget) -> Result<Vec<StackNode>, Error> {
    let stored: StoredStacks = parse(section, &section.content()?, budget)?;
    if stored.parent_distances.len() != stored.frames.len() {
        return Err(section.damaged("its two columns differ in length"));
    }
    // A distance past the root wraps to a parent that validation refuses.
    let node = |((distance, frame), id): ((u32, FrameId), u32)| StackNode {
        parent: StackId(id.wrapping_sub(distance)),
        frame,
    };
    Ok(stored.parent_distances.into_iter().zip(stored.frames).zip(1..).map(node).collect())
}
