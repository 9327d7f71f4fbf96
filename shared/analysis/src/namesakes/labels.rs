//! The form of a label: `NAME (QUALIFIER)`.

use perfolio_bundle::{Frame, FrameKind, Tables};

use crate::units;

pub(crate) fn join_label(name: &str, qualifier: &str) -> String {
    format!("{name} ({qualifier})")
}

/// The name and the qualifier, if a text has the form of a label. A list of parameters does not.
pub(crate) fn split_label(text: &str) -> Option<(&str, &str)> {
    let (name, qualifier) = text.strip_suffix(')')?.rsplit_once(" (")?;
    (!qualifier.contains(['(', ')', ',', '*', '&', ':'])).then_some((name, qualifier))
}

/// The module by which a frame differs from its namesakes. The kernel has several names, and
/// generated code gets a new module in each process.
pub(super) fn module<'a>(tables: &'a Tables, frame: &Frame) -> Option<&'a str> {
    let module = tables.string(frame.module?);
    Some(match frame.kind {
        FrameKind::Kernel => "kernel",
        FrameKind::Jit => "JIT",
        _ => module.trim_matches(['[', ']']),
    })
}

/// The paths whose ends could be a frame's qualifier.
pub(crate) fn telling_paths<'a>(
    tables: &'a Tables,
    frame: &Frame,
) -> impl Iterator<Item = &'a str> {
    let file = frame.defined_in.or(frame.file).map(|file| tables.string(file));
    [file, module(tables, frame)].into_iter().flatten()
}

/// The name and the qualifier of a frame whose label was stored as its name, as in a small link.
pub(crate) fn stored_label<'a>(tables: &'a Tables, frame: &Frame) -> Option<(&'a str, &'a str)> {
    let (name, qualifier) = split_label(tables.string(frame.name))?;
    let is_its_own =
        telling_paths(tables, frame).any(|path| path.starts_with(units::file_name(qualifier)));
    is_its_own.then_some((name, qualifier))
}
