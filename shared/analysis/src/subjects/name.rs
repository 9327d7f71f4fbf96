//! What subjects are called.

use std::borrow::Cow;

use perfolio_bundle::{SubjectTimes, template_of};
use serde::{Deserialize, Serialize};

/// The name of all the subjects of a pass that were too light to keep.
pub const OTHER_SUBJECTS: &str = "[other]";

/// Where compilers and package managers keep headers.
const SYSTEM_FOLDERS: [&str; 6] =
    ["/usr/", "/include/", "/opt/", "/nix/", "/Library/", "/Applications/"];

/// How the instantiations of one template, such as `List<int>` and `List<char>`, are listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Instantiations {
    /// Each is a subject.
    #[default]
    Apart,
    /// They are one subject, `List<…>`.
    Grouped,
}

impl Instantiations {
    /// The name that a subject is listed under.
    pub(crate) fn name(self, subject: &str) -> Cow<'_, str> {
        match self {
            Self::Grouped if subject.contains('<') => template_of(subject).into(),
            _ => subject.into(),
        }
    }

    /// What some calls add to the total of the row that they are listed in.
    pub(crate) fn total_ns(self, times: &SubjectTimes) -> u64 {
        match self {
            Self::Apart => times.total_ns,
            Self::Grouped => times.grouped_ns,
        }
    }

    /// How the list was made that a selected name comes from.
    pub(crate) fn of_name(name: &str) -> Self {
        if name.contains("<…>") { Self::Grouped } else { Self::Apart }
    }
}

/// Whether a selected name means this subject: it is the subject, or the subject's template.
pub(crate) fn means(name: &str, subject: &str) -> bool {
    if name == subject {
        return true;
    }
    let Some((before, _)) = name.split_once("<…>") else { return false };
    subject.starts_with(before) && template_of(subject) == name
}

/// Whether a subject is the path of a file, and nothing more.
pub(crate) fn is_path(subject: &str) -> bool {
    subject.contains('/') && !subject.contains(['<', '>']) && !subject.contains("::")
}

/// A system header as a program includes it, such as `<map>`, and the end of any other long
/// path. A name stays whole, since its template arguments tell it from others.
pub fn short_subject(subject: &str) -> String {
    // rustc prints the key of a constant as a structure of a few hundred letters around its name.
    if let Some((_, rest)) = subject.split_once("Instance { def: Item(")
        && let Some((item, _)) = rest.split_once("), args: ")
    {
        return format!("…{item}…");
    }
    if !is_path(subject) {
        return subject.into();
    }
    let is_system = SYSTEM_FOLDERS.iter().any(|folder| subject.starts_with(folder));
    if let Some((_, header)) = subject.rsplit_once("/include/").filter(|_| is_system) {
        return format!("<{}>", as_included(header));
    }
    match subject.rmatch_indices('/').nth(1) {
        Some((at, _)) if at > 0 && (subject.starts_with('/') || subject.len() > 30) => {
            format!("…{}", &subject[at..])
        }
        _ => subject.into(),
    }
}

/// A header's path without the folders that the compiler searches by itself, as in
/// `x86_64-linux-gnu/c++/12/bits/c++config.h`.
fn as_included(mut header: &str) -> &str {
    if let Some((first, rest)) = header.split_once('/')
        && first.contains("-linux-")
    {
        header = rest;
    }
    let in_library = header.strip_prefix("c++/").and_then(|rest| rest.split_once('/'));
    in_library.map_or(header, |(_version, rest)| rest)
}
