//! Sorting the frames of one name into bodies: the functions of each binary.
//!
//! A frame's `defined_in` settles it. Most imported frames have only the file of the line being
//! run. That file is taken for the function's own unless it may have been included, as a header or
//! a grammar may. In doubt, frames stay together.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use perfolio_bundle::{FrameId, FrameKind, StrId, Tables};

use super::labels::module;
use crate::units;

/// The extensions of the files that are compiled or run by themselves.
const MAIN_FILES: [&str; 21] = [
    "c", "cc", "cpp", "cxx", "C", "m", "mm", "cu", "f", "f90", "go", "rs", "js", "mjs", "cjs",
    "ts", "py", "rb", "lua", "php", "pl",
];

/// A macro's lines turn up in the functions that use it. These files usually hold Rust's.
const RUST_MACRO_FILES: [&str; 3] = ["macros.rs", "macros/mod.rs", "ub_checks.rs"];

/// One function in one binary.
pub(super) struct Body<'a> {
    pub(super) module: Option<&'a str>,
    /// Its source file, without `.` and `..`.
    pub(super) file: Option<String>,
    /// Whether `file` is known to define it.
    pub(super) is_certain: bool,
    pub(super) frames: Vec<FrameId>,
    /// The runs that it was sampled in, as bits.
    pub(super) runs: u64,
}

impl Body<'_> {
    pub(super) fn module_name(&self) -> Option<&str> {
        self.module.map(units::file_name)
    }

    /// Whether nothing but its name is known, as in folded stacks.
    pub(super) fn is_unplaced(&self) -> bool {
        self.module.is_none() && self.file.is_none()
    }
}

/// Passes, ops and markers are known by name alone.
pub(super) fn is_code(kind: FrameKind) -> bool {
    match kind {
        FrameKind::Native | FrameKind::Kernel | FrameKind::Jit | FrameKind::Guest => true,
        FrameKind::Op | FrameKind::Pass | FrameKind::Marker => false,
    }
}

/// Whether a source file is of a kind that is compiled or run by itself, unlike a header.
pub fn is_main_file(path: &str) -> bool {
    let has_rust_macros = RUST_MACRO_FILES.iter().any(|end| path.ends_with(end));
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    MAIN_FILES.contains(&extension) && !has_rust_macros
}

pub(super) fn of_frames<'a>(tables: &'a Tables, name: &str, frames: &[FrameId]) -> Vec<Body<'a>> {
    // `perf script` gives no module for an inlined frame, but may give its file.
    let mut module_of_file = HashMap::new();
    for frame in frames.iter().map(|id| tables.frame(*id)) {
        if let Some((file, module)) = frame.file.zip(module(tables, frame)) {
            module_of_file.entry(file).or_insert(module);
        }
    }
    let mut by_module: BTreeMap<Option<&str>, Vec<FrameId>> = BTreeMap::new();
    for id in frames {
        let frame = tables.frame(*id);
        let module = module(tables, frame).or_else(|| module_of_file.get(&frame.file?).copied());
        by_module.entry(module).or_default().push(*id);
    }
    let in_module = |(module, frames): (_, Vec<_>)| of_one_module(tables, name, module, &frames);
    by_module.into_iter().flat_map(in_module).collect()
}

fn of_one_module<'a>(
    tables: &Tables,
    name: &str,
    module: Option<&'a str>,
    frames: &[FrameId],
) -> Vec<Body<'a>> {
    // A file that a known body has lines in does not begin a body of its own.
    let known_homes: HashMap<StrId, StrId> = (frames.iter().map(|id| tables.frame(*id)))
        .filter_map(|frame| frame.file.zip(frame.defined_in))
        .collect();
    let mut by_file: BTreeMap<String, (bool, Vec<FrameId>)> = BTreeMap::new();
    let (mut in_other_files, mut without_file) = (Vec::new(), Vec::new());
    for &id in frames {
        let frame = tables.frame(id);
        let known = frame.defined_in.or_else(|| known_homes.get(&frame.file?).copied());
        let likely = frame.file.filter(|file| is_own_file(name, frame.kind, tables.string(*file)));
        match known.or(likely) {
            Some(file) => {
                let (is_certain, frames) = by_file.entry(normal(tables.string(file))).or_default();
                *is_certain |= known.is_some();
                frames.push(id);
            }
            None if frame.file.is_some() => in_other_files.push(id),
            None => without_file.push(id),
        }
    }
    let body = |file, is_certain, frames| Body { module, file, is_certain, frames, runs: 0 };
    let mut bodies: Vec<Body> = (by_file.into_iter())
        .map(|(file, (is_certain, frames))| body(Some(file), is_certain, frames))
        .collect();
    if let [only] = bodies.as_mut_slice() {
        only.frames.append(&mut in_other_files);
    } else if let Some(first) = in_other_files.first() {
        let file = tables.frame(*first).file.map(|file| normal(tables.string(file)));
        bodies.push(body(file, false, in_other_files));
    }
    match bodies.as_mut_slice() {
        // A symbol table gives the file of a static function, and none for a global namesake.
        [only] if !only.is_certain || is_qualified(name) => only.frames.append(&mut without_file),
        _ if without_file.is_empty() => {}
        _ => bodies.push(body(None, false, without_file)),
    }
    bodies
}

/// Whether a line of this file shows that the function is defined there. Generated code has the
/// lines of all that was inlined into it.
fn is_own_file(name: &str, kind: FrameKind, path: &str) -> bool {
    let has_go_package = name.contains('.') && path.ends_with(".go");
    kind == FrameKind::Native && is_main_file(path) && !is_qualified(name) && !has_go_package
}

/// Whether the language allows a binary only one function of this name.
fn is_qualified(name: &str) -> bool {
    name.contains("::") && !name.contains("(anonymous namespace)")
}

/// The path with `/` between its parts, and without `.` and `..` where they can be resolved.
fn normal(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(['/', '\\']) {
        match (part, parts.last()) {
            (".", _) | ("", Some(_)) => {}
            ("..", Some(last)) if !matches!(*last, "" | "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
