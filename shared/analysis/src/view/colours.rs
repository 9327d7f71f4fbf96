//! Which colour each frame gets.

use std::cmp::Reverse;

use hashbrown::HashMap;
use perfolio_bundle::{Frame, FrameId, FrameKind, Tables};
use serde::{Deserialize, Serialize};

use crate::sorting::OrderByKey;
use crate::{Selection, Session, units};

/// How many colours there are. The last is grey and stands for everything else.
pub const COLOURS: u8 = 9;
const OTHER: u8 = COLOURS - 1;

/// What frames of one colour have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColourBy {
    /// Their crate or outermost namespace, or else their library.
    #[default]
    Module,
    /// Their binary or library.
    Library,
    /// Their [`FrameKind`], with inlined code apart.
    Kind,
}

/// The colours of one profile. They do not change with the selection.
#[derive(Debug)]
pub struct Colours {
    of_frame: Vec<u8>,
    /// The groups and their colours, heaviest first; empty when colours only tell names apart.
    pub legend: Vec<(String, u8)>,
}

impl Colours {
    /// Gives the heaviest groups of a profile a colour each. Linear in its samples and the stacks.
    pub fn new(session: &Session, profile: usize, by: ColourBy) -> Self {
        let tables = session.tables();
        let groups: Vec<_> = tables.frames().iter().map(|frame| group(tables, frame, by)).collect();
        let mut weights: HashMap<&str, u128> = HashMap::new();
        for (group, weight) in groups.iter().zip(prominence(session, profile)) {
            if let Some(group) = group.filter(|_| weight > 0) {
                *weights.entry(group).or_default() += weight;
            }
        }
        let mut ranked: Vec<_> = weights.into_iter().collect();
        ranked.order_by_key(|&(group, weight)| (Reverse(weight), group));
        if ranked.len() < 2 && by == ColourBy::Module {
            let by_name = |frame: &Frame| Self::of_name(tables.string(frame.name));
            return Self {
                of_frame: tables.frames().iter().map(by_name).collect(),
                legend: vec![],
            };
        }
        let mut legend: Vec<(String, u8)> =
            ranked.iter().zip(0..OTHER).map(|((group, _), at)| ((*group).into(), at)).collect();
        let colour = |group: &Option<&str>| {
            legend.iter().find(|entry| Some(&*entry.0) == *group).map_or(OTHER, |entry| entry.1)
        };
        let of_frame: Vec<u8> = groups.iter().map(colour).collect();
        if of_frame.contains(&OTHER) {
            legend.push(("other".into(), OTHER));
        }
        Self { of_frame, legend }
    }

    /// A frame's colour.
    pub fn of(&self, frame: FrameId) -> u8 {
        self.of_frame[frame.index()]
    }

    /// The colour of something that belongs to no group, such as a pass.
    pub fn of_name(name: &str) -> u8 {
        ((digest(name) >> 8) % u32::from(OTHER)) as u8
    }
}

/// FNV-1a. Addresses hold it, so it must never change.
pub fn digest(name: &str) -> u32 {
    name.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// Per frame, how much of the flamegraph's area it covers.
fn prominence(session: &Session, profile: usize) -> Vec<u128> {
    let tables = session.tables();
    let mut totals = vec![0u64; tables.stack_count()];
    session.samples(profile, &Selection::default(), &mut |_, sample| {
        totals[sample.stack.index()] += sample.weight;
    });
    let mut areas = vec![0; tables.frames().len()];
    for (stack, parent, frame) in session.tables().stacks().rev() {
        totals[parent.index()] += totals[stack.index()];
        areas[frame.index()] += u128::from(totals[stack.index()]);
    }
    areas
}

fn group<'a>(tables: &'a Tables, frame: &Frame, by: ColourBy) -> Option<&'a str> {
    let library = || frame.module.map(|module| units::file_name(tables.string(module)));
    match (by, frame.kind) {
        (_, FrameKind::Marker) => None,
        (_, FrameKind::Kernel) => Some("kernel"),
        (_, FrameKind::Op) => Some("ops"),
        (ColourBy::Module, FrameKind::Guest) => {
            namespace(tables.string(frame.name)).or_else(library).or(Some("guest code"))
        }
        (ColourBy::Module, _) => namespace(tables.string(frame.name)).or_else(library),
        (ColourBy::Library, _) => library(),
        (ColourBy::Kind, FrameKind::Native) if frame.inlined => Some("inlined"),
        (ColourBy::Kind, FrameKind::Native) => Some("native code"),
        (ColourBy::Kind, FrameKind::Jit) => Some("JIT code"),
        (ColourBy::Kind, FrameKind::Guest) => Some("guest code"),
        (ColourBy::Kind, FrameKind::Pass) => Some("passes"),
    }
}

/// The first part of a qualified name, or the file of a source location.
fn namespace(name: &str) -> Option<&str> {
    let bytes = name.as_bytes();
    let mut start = 0;
    for (at, byte) in bytes.iter().enumerate() {
        match byte {
            b':' if bytes
                .get(at + 1)
                .is_some_and(|next| *next == b':' || next.is_ascii_digit()) =>
            {
                return name.get(start..at).filter(|word| !word.is_empty());
            }
            b' ' | b'&' | b'*' => start = at + 1,
            b'<' if at == start => start = at + 1,
            b'(' | b'<' | b'[' | b':' => return None,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::namespace;

    #[test]
    fn the_namespace_is_the_first_part_of_the_function_itself() {
        assert_eq!(namespace("<alloc::vec::Vec<T> as core::ops::Drop>::drop"), Some("alloc"));
        assert_eq!(namespace("void llvm::sort<int>(int*)"), Some("llvm"));
        assert_eq!(namespace("main.nr:42:34::assert(a)"), Some("main.nr"));
        assert_eq!(namespace("parse(std::string const&)"), None);
        assert_eq!(namespace("malloc"), None);
    }
}
