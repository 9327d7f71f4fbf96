//! Telling apart *namesakes*: different functions of one name.
//!
//! # The problem
//!
//! The static `work` of `a.c` is not the `work` of `b.c`. But a different file or binary does not
//! always mean a different function. One function may have lines in several files, be compiled from
//! a header into two binaries, or be built twice in different folders.
//!
//! # The approach
//!
//! ```text
//! frames of one name ──▶ bodies ──▶ functions ──▶ labels
//!                        bodies.rs  matching.rs   qualifiers.rs
//! ```
//!
//! A *body* is one function in one binary. Bodies that come from the same source are one function.
//! If a name is left with several functions, each gets a *qualifier*, such as its file's name. A
//! function's *label* is what every view shows and finds it by: `work (a.c)`, or just its name.
//!
//! The reverse happens too: the names of a function's [tiers](crate::Tier) differ, and get one label.

mod bodies;
mod labels;
mod matching;
mod presence;
mod qualifiers;
mod tier_marks;

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::Range;

use hashbrown::HashMap;
use perfolio_bundle::{Bundle, Frame, FrameId, Tables};

use self::bodies::Body;
pub use self::bodies::is_main_file;
pub(crate) use self::labels::{join_label, split_label, stored_label, telling_paths};
use crate::Numbering;

/// Every program and its loader begin in a function of this name. It is the root of their stacks,
/// and telling those apart would only split the whole flamegraph.
const ENTRY_POINT: &str = "_start";

/// The functions whose frames differ in binary or file. For any other, the name says all.
#[derive(Debug, Default)]
pub(crate) struct Namesakes {
    /// A position in `functions`.
    function_of: HashMap<FrameId, usize>,
    functions: Vec<Identity>,
}

#[derive(Debug)]
struct Identity {
    label: String,
    /// Its label after folders have been redacted.
    redacted_label: String,
    short_file: Option<String>,
    tier: Option<&'static str>,
}

impl Namesakes {
    /// In a comparison, `groups` has the positions of each group's runs.
    pub(crate) fn new(bundle: &Bundle, groups: &[Range<usize>]) -> Self {
        let tables = bundle.tables();
        let presence = LazyCell::new(|| presence::of_frames(bundle, groups));
        let mut namesakes = Self::default();
        for (name, frames) in varied_names(tables) {
            let mut bodies = bodies::of_frames(tables, name, &frames);
            if bodies.len() > 1 {
                for body in &mut bodies {
                    body.runs = body.frames.iter().fold(0, |runs, id| runs | presence[id.index()]);
                }
            }
            namesakes.add(name, &matching::functions(bodies, !groups.is_empty()));
        }
        namesakes.add_tiers(tables);
        namesakes
    }

    /// Such a name says all, so this replaces what the frames' binaries and files have suggested.
    fn add_tiers(&mut self, tables: &Tables) {
        let mut by_name = HashMap::new();
        for (id, frame) in (0..).map(FrameId).zip(tables.frames()) {
            if bodies::is_code(frame.kind)
                && let Some((label, tier)) = tier_marks::without_mark(tables.string(frame.name))
            {
                let at = *by_name.entry(frame.name).or_insert_with(|| {
                    let (redacted_label, tier) = (label.clone(), Some(tier));
                    self.functions.push(Identity { label, redacted_label, short_file: None, tier });
                    self.functions.len() - 1
                });
                self.function_of.insert(id, at);
            }
        }
    }

    /// The tier that a frame's name is marked with.
    pub(crate) fn tier(&self, frame: FrameId) -> Option<&'static str> {
        self.identity(frame)?.tier
    }

    fn add(&mut self, name: &str, functions: &[Vec<Body>]) {
        let label = |qualifier: Option<&String>| match qualifier {
            Some(qualifier) => join_label(name, qualifier),
            None => name.to_owned(),
        };
        let mut numbering = Numbering::default();
        for (bodies, texts) in functions.iter().zip(qualifiers::choose(functions)) {
            let frames = bodies.iter().flat_map(|body| &body.frames);
            self.function_of.extend(frames.map(|frame| (*frame, self.functions.len())));
            let has_folder = texts.qualifier.as_ref().is_some_and(|text| text.contains('/'));
            let redacted = if has_folder { &texts.short_file } else { &texts.qualifier };
            self.functions.push(Identity {
                label: numbering.unique(&label(texts.qualifier.as_ref())),
                redacted_label: label(redacted.as_ref()),
                short_file: texts.short_file,
                tier: None,
            });
        }
    }

    fn identity(&self, frame: FrameId) -> Option<&Identity> {
        self.function_of.get(&frame).map(|at| &self.functions[*at])
    }

    /// The label of a frame's function.
    pub(crate) fn label<'a>(&'a self, tables: &'a Tables, frame: FrameId) -> &'a str {
        self.identity(frame).map_or_else(|| tables.frame_name(frame), |identity| &identity.label)
    }

    /// What a copy that drops folders must store as a frame's `defined_in`, so that its function
    /// neither falls apart nor joins a namesake. `None` where nothing is needed.
    pub(crate) fn short_file(&self, frame: FrameId) -> Option<&str> {
        self.identity(frame)?.short_file.as_deref()
    }

    /// The label that a function has in such a copy.
    pub(crate) fn redacted_label<'a>(&'a self, label: &'a str) -> &'a str {
        let found = self.functions.iter().find(|identity| identity.label == label);
        found.map_or(label, |identity| &identity.redacted_label)
    }
}

/// The frames of code, for each name whose frames differ in binary or file.
fn varied_names(tables: &Tables) -> BTreeMap<&str, Vec<FrameId>> {
    let code = || {
        let frames = (0..).map(FrameId).zip(tables.frames());
        frames.filter(|(_, frame)| bodies::is_code(frame.kind))
    };
    let place = |frame: &Frame| (frame.module, frame.defined_in, frame.file);
    let mut first_places = HashMap::new();
    let mut varied = BTreeMap::new();
    for (_, frame) in code() {
        if *first_places.entry(frame.name).or_insert(place(frame)) != place(frame) {
            varied.insert(frame.name, Vec::new());
        }
    }
    for (id, frame) in code() {
        if let Some(frames) = varied.get_mut(&frame.name) {
            frames.push(id);
        }
    }
    let named = varied.into_iter().map(|(name, frames)| (tables.string(name), frames));
    named.filter(|(name, _)| *name != ENTRY_POINT).collect()
}
