//! Finding one name among many of its kind.

use crate::shorten::shortened;

/// How many names a message lists.
const LISTED: usize = 20;

/// A name stands for nothing in the bundle, or for more than one thing.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum NameError {
    #[error("there is no {what} named `{name}`; it has {}", list(known))]
    Unknown { what: &'static str, name: String, known: Vec<String> },
    #[error("`{name}` fits more than one {what}: {}; {advice}", list(fitting))]
    Ambiguous { what: &'static str, name: String, fitting: Vec<String>, advice: String },
}

impl NameError {
    /// The error for a name that the `fitting` ones, none or several, are like.
    pub(crate) fn new(what: &'static str, name: &str, fitting: &[&str], known: &[&str]) -> Self {
        let short = |names: &[&str]| names.iter().map(|name| shortened(name).into()).collect();
        let name = name.to_owned();
        if fitting.is_empty() {
            return Self::Unknown { what, known: short(&alike_first(&name, known)), name };
        }
        Self::Ambiguous { what, name, fitting: short(fitting), advice: "name one of them".into() }
    }
}

/// A long list is cut, so it begins with what a mistyped name may mean. One slip leaves a half whole.
fn alike_first<'a>(name: &str, known: &[&'a str]) -> Vec<&'a str> {
    let (front, back) = name.split_at(name.floor_char_boundary(name.len() / 2));
    let is_alike = |known: &&str| known.contains(front) || known.contains(back);
    let (mut alike, others): (Vec<_>, Vec<_>) = known.iter().copied().partition(is_alike);
    alike.extend(others);
    alike
}

pub(super) fn list(names: &[impl AsRef<str>]) -> String {
    let quoted = names.iter().take(LISTED).map(|name| format!("`{}`", name.as_ref()));
    let first = quoted.collect::<Vec<_>>().join(", ");
    match names.len() {
        0 => "none".into(),
        1..=LISTED => first,
        count => format!("{first} and {} more", count - LISTED),
    }
}

/// The one of the `known` names that is `name`, or else is it in another case, or else holds it.
pub(crate) fn find<'a>(
    what: &'static str,
    name: &str,
    known: &[&'a str],
) -> Result<&'a str, NameError> {
    if let Some(exact) = known.iter().find(|known| **known == name) {
        return Ok(exact);
    }
    let mut fitting = holding(name, known);
    let is_same = |known: &&str| known.to_lowercase() == name.to_lowercase();
    if fitting.iter().any(is_same) {
        fitting.retain(is_same);
    }
    match fitting[..] {
        [only] => Ok(only),
        _ => Err(NameError::new(what, name, &fitting, known)),
    }
}

/// The names that hold `part`, in any case.
pub(super) fn holding<'a>(part: &str, names: &[&'a str]) -> Vec<&'a str> {
    let part = part.to_lowercase();
    let holds = |name: &&str| !part.is_empty() && name.to_lowercase().contains(&part);
    names.iter().copied().filter(holds).collect()
}
