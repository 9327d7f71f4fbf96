//! All that `report --annotate` tells of one function. The names of its JSON keys are promised.

use std::cmp::Reverse;

use perfolio_bundle::{FrameId, FrameKind, Unit};
use serde::Serialize;

use super::error::NoAnnotation;
use super::lines::{self, FileLines};
use super::listing::{InstructionRow, Listing, SourcePlace};
use super::weights::CodeWeights;
use crate::report::Number;
use crate::sorting::OrderByKey;
use crate::{NameError, Query, Session, units};

/// The lines and the instructions of one function.
pub struct Annotation {
    pub(super) function: String,
    profile: String,
    pub(super) unit: Unit,
    /// The weight of the whole selection.
    pub(super) whole: u64,
    own: u64,
    pub(super) total: u64,
    pub(super) files: Vec<FileLines>,
    /// Heaviest first.
    pub(super) listings: Vec<Listing>,
    /// The texts of the run's warnings.
    pub warnings: Vec<String>,
    /// The texts of its other notes.
    pub notes: Vec<String>,
}

impl Annotation {
    /// Annotates the function with this name. The default profile is the first that has it.
    pub fn new(session: &Session, name: &str, query: &Query) -> Result<Self, NoAnnotation> {
        if session.tables().codes().is_empty() && session.bundle().sources().is_empty() {
            return Err(NoAnnotation::NothingEmbedded);
        }
        let profiles = query.profile.map_or(0..session.profiles().len(), |only| only..only + 1);
        let mut first_error = None;
        for profile in profiles {
            match Self::in_profile(session, name, profile, query) {
                Ok(annotation) => return Ok(annotation),
                Err(error @ NoAnnotation::Name(NameError::Ambiguous { .. })) => return Err(error),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or(NoAnnotation::NoSamples(name.into())))
    }

    fn in_profile(
        session: &Session,
        name: &str,
        profile: usize,
        Query { selection, transforms, .. }: &Query,
    ) -> Result<Self, NoAnnotation> {
        let tree = session.call_tree(profile, selection, transforms);
        let mut sums = tree.sums(&session.function_of);
        sums.order_by_key(|sums| Reverse((sums.own, sums.total)));
        let sampled: Vec<FrameId> = sums.iter().map(|sums| session.function(sums.frame)).collect();
        let function = function_named(session, &sampled, name)?;
        let name = session.label(function).to_owned();
        let Some(sums) = sampled.iter().position(|id| *id == function).map(|at| sums[at]) else {
            return Err(NoAnnotation::NoSamples(name));
        };
        let weights = CodeWeights::new(session, profile, selection, transforms);
        let mut parts = weights.parts(function);
        // Code without samples is of interest only where there is no other.
        parts.truncate(parts.iter().filter(|part| part.own > 0).count().max(1));
        let listings: Vec<_> =
            parts.iter().map(|part| weights.listing(part.code, function)).collect();
        let files = lines::of_function(session, function, profile, selection, transforms);
        if listings.is_empty() && files.is_empty() {
            let reason = why_not_embedded(session, function, sums.own);
            return Err(NoAnnotation::NotEmbedded { name, reason });
        }
        let (warnings, notes) = session.warnings_and_notes_of(Some(profile), selection);
        let info = &session.profiles()[profile];
        Ok(Self {
            function: name,
            profile: info.name.clone(),
            unit: info.unit.clone(),
            whole: weights.whole,
            own: sums.own,
            total: sums.total,
            files,
            listings,
            warnings,
            notes,
        })
    }

    /// The function's name.
    pub fn function(&self) -> &str {
        &self.function
    }

    /// What the function costs, in a line.
    pub fn summary(&self) -> String {
        format!(
            "{} · self {} · total {}",
            self.profile,
            self.of_whole(self.own),
            self.of_whole(self.total)
        )
    }

    /// `12.3 ms (4.5%)`
    pub(super) fn of_whole(&self, weight: u64) -> String {
        let share = units::percent(units::share(weight, self.whole));
        format!("{} ({share})", units::amount_with_unit(weight, &self.unit))
    }

    /// What `--format json` prints.
    pub fn json(&self) -> impl Serialize {
        let number = |weight| Number::new(weight, &self.unit);
        let mut lines = Vec::new();
        for file in &self.files {
            lines.extend(file.lines.iter().map(|line| LineEntry {
                file: &file.path,
                line: line.number,
                text: &line.text,
                own: number(line.own),
                total: number(line.total),
            }));
        }
        AnnotationEntry {
            function: &self.function,
            profile: &self.profile,
            unit: &self.unit.name,
            own: number(self.own),
            total: number(self.total),
            lines,
            code: self.listings.iter().map(|listing| code_entry(listing, &self.unit)).collect(),
            warnings: &self.warnings,
            notes: &self.notes,
        }
    }
}

/// A name that fits only one of the functions with samples is enough. But the whole name of a
/// function without samples must not be taken for a part of another's.
fn function_named(
    session: &Session,
    sampled: &[FrameId],
    name: &str,
) -> Result<FrameId, NameError> {
    if let Some(function) = session.function_named(name) {
        return Ok(function);
    }
    let is_unknown = |found: &Result<_, _>| matches!(found, Err(NameError::Unknown { .. }));
    let among_sampled = session.find_function(name, sampled);
    if !is_unknown(&among_sampled) {
        return among_sampled;
    }
    // The first error lists the heaviest functions.
    let among_all = session.find_function(name, &session.all_functions());
    if is_unknown(&among_all) { among_sampled } else { among_all }
}

fn why_not_embedded(session: &Session, function: FrameId, own: u64) -> &'static str {
    let tables = session.tables();
    match tables.frame(function).kind {
        _ if tables.codes().is_empty() => "its file is not embedded; --assembly keeps machine code",
        FrameKind::Kernel => "the kernel's code is not kept",
        FrameKind::Guest | FrameKind::Op | FrameKind::Pass | FrameKind::Marker => {
            "it is not native code"
        }
        _ if own == 0 => "all its samples are in the functions that it calls",
        FrameKind::Jit => "its runtime did not publish the code, or it had too few samples",
        FrameKind::Native => "it had too few samples, or its binary could not be read",
    }
}

#[derive(Serialize)]
struct AnnotationEntry<'a> {
    function: &'a str,
    profile: &'a str,
    unit: &'a str,
    #[serde(rename = "self")]
    own: Number,
    total: Number,
    lines: Vec<LineEntry<'a>>,
    code: Vec<CodeEntry<'a>>,
    warnings: &'a [String],
    notes: &'a [String],
}

#[derive(Serialize)]
struct LineEntry<'a> {
    file: &'a str,
    line: u32,
    text: &'a str,
    #[serde(rename = "self")]
    own: Number,
    total: Number,
}

#[derive(Serialize)]
struct CodeEntry<'a> {
    function: &'a str,
    module: Option<&'a str>,
    architecture: &'a str,
    #[serde(rename = "self")]
    own: Number,
    hottest_loop: Option<LoopEntry>,
    instructions: Vec<InstructionEntry<'a>>,
}

#[derive(Serialize)]
struct LoopEntry {
    first: String,
    last: String,
    share: f64,
}

/// Addresses are text, since JavaScript rounds numbers past 2^53.
#[derive(Serialize)]
struct InstructionEntry<'a> {
    address: String,
    text: &'a str,
    #[serde(rename = "self")]
    own: Number,
    share: f64,
    target: Option<&'a str>,
    jumps_to: Option<String>,
    file: Option<&'a str>,
    line: Option<u32>,
    inline_chain: Vec<PlaceEntry<'a>>,
}

#[derive(Serialize)]
struct PlaceEntry<'a> {
    function: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
}

fn code_entry<'a>(listing: &'a Listing, unit: &Unit) -> CodeEntry<'a> {
    let address = |row: usize| format!("{:#x}", listing.instructions[row].address);
    let place = |place: &'a SourcePlace| PlaceEntry {
        function: &place.function,
        file: place.file.as_deref(),
        line: place.line,
    };
    let instruction = |(row, instruction): (usize, &'a InstructionRow)| {
        let places = &listing.origins[instruction.origin].places;
        InstructionEntry {
            address: address(row),
            text: &instruction.text,
            own: Number::new(instruction.own, unit),
            share: units::share(instruction.own, listing.own),
            target: instruction.target.as_deref(),
            jumps_to: instruction.jumps_to.map(address),
            file: places[0].file.as_deref(),
            line: places[0].line,
            inline_chain: places.iter().map(place).collect(),
        }
    };
    CodeEntry {
        function: &listing.function,
        module: listing.module.as_deref(),
        architecture: &listing.architecture,
        own: Number::new(listing.own, unit),
        hottest_loop: listing.hottest_loop.map(|found| LoopEntry {
            first: address(found.first),
            last: address(found.last),
            share: units::share(found.own, listing.own),
        }),
        instructions: listing.instructions.iter().enumerate().map(instruction).collect(),
    }
}
