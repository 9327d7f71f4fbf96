//! One piece of machine code, decoded and joined to its samples and its source.

use std::ops::Range;

use hashbrown::HashMap;
use perfolio_bundle::{CodeId, FrameId, InstructionSet, StackId, Unit};
use perfolio_instructions::{Instruction, decode};
use serde::{Deserialize, Serialize};

use super::brackets::{self, Bracket};
use super::loops::{self, Loop, Step};
use super::weights::CodeWeights;
use crate::view::short_name;
use crate::{Session, units};

/// The instructions of one part of a function. A *row* is a position in `instructions`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// The function that the code is of. The annotated one may be inlined into it.
    pub function: String,
    /// The [tier](crate::Tier) of that function which the code is.
    pub tier: Option<String>,
    /// The file name of its binary.
    pub module: Option<String>,
    /// `x86-64` or `AArch64`.
    pub architecture: String,
    /// The weight of all its instructions, of which theirs are shares.
    pub own: u64,
    /// By address; never empty.
    pub instructions: Vec<InstructionRow>,
    /// What the instructions were compiled from.
    pub origins: Vec<Origin>,
    /// The jumps that are drawn.
    pub brackets: Vec<Bracket>,
    /// The loop in which the annotated function has the most weight.
    pub hottest_loop: Option<Loop>,
    /// Where to look first: the annotated function's heaviest row, in the hottest loop unless a
    /// row outside it outweighs all of that.
    pub hottest_row: usize,
}

/// One instruction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InstructionRow {
    /// As its binary's own tables state it, or in memory for generated code.
    pub address: u64,
    /// Its mnemonic and operands.
    pub text: String,
    /// The weight of the samples that were taken at it.
    pub own: u64,
    /// A position in [`Listing::origins`].
    pub origin: usize,
    /// The function that it calls, jumps to or takes the address of.
    pub target: Option<String>,
    /// The row that it jumps to.
    pub jumps_to: Option<usize>,
}

/// What some instructions were compiled from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// Innermost first: all but the last were inlined. Never empty.
    pub places: Vec<SourcePlace>,
}

/// A line of a function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourcePlace {
    /// The function's name.
    pub function: String,
    /// The path of its source file.
    pub file: Option<String>,
    /// The line, from 1.
    pub line: Option<u32>,
    /// Whether it is in the annotated function.
    pub is_annotated: bool,
}

impl SourcePlace {
    /// `lexer.c:42`, if the line is known.
    pub fn file_and_line(&self) -> Option<String> {
        Some(format!("{}:{}", units::file_name(self.file.as_ref()?), self.line?))
    }
}

impl Origin {
    /// Whether one of its places is in the annotated function.
    pub fn is_annotated(&self) -> bool {
        self.places.iter().any(|place| place.is_annotated)
    }

    /// Whether one of its places is in a file: on this line of it, if one is given.
    pub fn is_from(&self, path: &str, line: Option<u32>) -> bool {
        let is_there = |place: &SourcePlace| {
            place.file.as_deref() == Some(path) && (line.is_none() || place.line == line)
        };
        self.places.iter().any(is_there)
    }

    /// Its innermost line in a file.
    pub fn line_in(&self, path: &str) -> Option<u32> {
        self.places.iter().find(|place| place.file.as_deref() == Some(path))?.line
    }

    /// The innermost line, as in `lexer.c:42`.
    pub fn line(&self) -> Option<String> {
        self.places.first()?.file_and_line()
    }

    /// How inlined code got here, innermost first: `peek ← lex lexer.c:80 ← parse parser.c:12`.
    /// A chain of more than `most` calls loses its middle.
    pub fn inline_chain(&self, most: usize) -> Option<String> {
        let (innermost, callers @ [_, ..]) = self.places.split_first()? else { return None };
        let mut links = vec![short_name(&innermost.function)];
        for caller in callers {
            let name = short_name(&caller.function);
            links
                .push(caller.file_and_line().map_or(name.clone(), |line| format!("{name} {line}")));
        }
        if callers.len() > most {
            let middle = most / 2..links.len() - most.div_ceil(2);
            links.splice(middle.clone(), [format!("{} more", middle.len())]);
        }
        Some(links.join(" ← "))
    }
}

impl Listing {
    /// What a row was compiled from. A row past the end stands for the last.
    pub fn origin(&self, row: usize) -> &Origin {
        &self.origins[self.instructions[row.min(self.instructions.len() - 1)].origin]
    }

    /// The heaviest row that [is from](Origin::is_from) a file or a line.
    pub fn hottest_row_from(&self, path: &str, line: Option<u32>) -> Option<usize> {
        let rows = (0..self.instructions.len()).filter(|row| self.origin(*row).is_from(path, line));
        rows.rev().max_by_key(|row| self.instructions[*row].own)
    }

    /// Its binary, its size and its part of `whole`, in a line.
    pub fn facts(&self, whole: u64, unit: &Unit) -> String {
        let share = units::percent(units::share(self.own, whole));
        let facts = [
            Some(format!("{} ({share})", units::amount_with_unit(self.own, unit))),
            Some(units::counted(self.instructions.len() as u64, "instruction")),
            self.tier.clone(),
            Some(self.architecture.clone()),
            self.module.clone(),
        ];
        facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }

    /// Where the hottest loop is and what it costs, as a sentence.
    pub fn loop_summary(&self) -> Option<String> {
        let Loop { first, last, own } = self.hottest_loop?;
        Some(format!(
            "Hottest loop: {:#x} to {:#x}, {}, {} of this code.",
            self.instructions[first].address,
            self.instructions[last].address,
            units::counted((last - first + 1) as u64, "instruction"),
            units::percent(units::share(own, self.own)),
        ))
    }
}

impl CodeWeights<'_> {
    /// Decodes one of the [`CodeWeights::parts`] of a function.
    pub(super) fn listing(&self, id: CodeId, function: FrameId) -> Listing {
        let (session, tables) = (self.session, self.session.tables());
        let code = tables.code(id);
        let (offsets, weights): (Vec<u32>, Vec<u64>) = self.of(id).unzip();
        let decoded = decode(code.instruction_set, code.address, &code.bytes, &offsets);
        let row_at = |address| decoded.binary_search_by_key(&address, |other| other.address).ok();
        let (mut origins, mut origin_of) = (Vec::new(), HashMap::new());
        let (mut instructions, mut steps) = (Vec::new(), Vec::new());
        for instruction @ Instruction { address, text, flow, .. } in &decoded {
            let offset = (address - code.address) as u32;
            let origin = *origin_of.entry(code.origin_at(offset)).or_insert_with_key(|stack| {
                origins.push(origin(session, *stack, function));
                origins.len() - 1
            });
            let own = offsets.binary_search(&offset).map_or(0, |at| weights[at]);
            let jumps_to = instruction.jump_target().and_then(row_at);
            let target = code.target_at(offset).map(|name| tables.string(name).into());
            let text = text.clone();
            instructions.push(InstructionRow {
                address: *address,
                text,
                own,
                origin,
                target,
                jumps_to,
            });
            steps.push(Step {
                flow: *flow,
                jumps_to,
                is_indirect: instruction.reference.is_none(),
                own,
                is_annotated: origins[origin].is_annotated(),
            });
        }
        let owner = self.owner(id);
        let first_frame = tables.walk(code.origin_at(0)).next().unwrap_or(owner);
        let module = tables.frame(first_frame).module;
        let hottest_loop = loops::hottest(&steps);
        Listing {
            function: session.label(owner).into(),
            tier: session.namesakes.tier(first_frame).map(String::from),
            module: module.map(|module| units::file_name(tables.string(module)).into()),
            architecture: match code.instruction_set {
                InstructionSet::X86_64 => "x86-64".into(),
                InstructionSet::Aarch64 => "AArch64".into(),
            },
            own: weights.iter().sum(),
            instructions,
            origins,
            brackets: brackets::arrange(steps.iter().map(|step| step.jumps_to), hottest_loop),
            hottest_loop,
            hottest_row: hottest_row(&steps, hottest_loop),
        }
    }
}

fn hottest_row(steps: &[Step], hottest_loop: Option<Loop>) -> usize {
    let heaviest = |rows: Range<usize>| {
        rows.rev().max_by_key(|row| (steps[*row].is_annotated, steps[*row].own)).unwrap_or(0)
    };
    let anywhere = heaviest(0..steps.len());
    match hottest_loop {
        Some(found) if found.own >= steps[anywhere].own => heaviest(found.first..found.last + 1),
        _ => anywhere,
    }
}

fn origin(session: &Session, stack: StackId, function: FrameId) -> Origin {
    let tables = session.tables();
    let place = |id: FrameId| SourcePlace {
        function: tables.frame_name(id).into(),
        file: tables.frame(id).file.map(|file| tables.string(file).into()),
        line: tables.frame(id).line,
        is_annotated: session.function(id) == function,
    };
    Origin { places: tables.walk(stack).map(place).collect() }
}
