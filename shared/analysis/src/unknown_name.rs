//! The error for a name that is not there, which lists those that are.

/// A selection names something that the bundle does not hold.
#[derive(Debug, thiserror::Error)]
#[error("there is no {what} named `{name}`; {}", alternatives(known))]
pub struct UnknownName {
    what: &'static str,
    name: String,
    known: Vec<String>,
}

fn alternatives(known: &[String]) -> String {
    const SHOWN: usize = 20;
    let quoted: Vec<String> = known.iter().take(SHOWN).map(|name| format!("`{name}`")).collect();
    match known.len() {
        0 => "it has none".into(),
        1..=SHOWN => format!("it has {}", quoted.join(", ")),
        count => format!("it has {} and {} more", quoted.join(", "), count - SHOWN),
    }
}

impl UnknownName {
    /// Fails unless `name` is among the `known` names of its kind.
    pub fn check(what: &'static str, name: &str, known: Vec<String>) -> Result<(), Self> {
        if known.iter().any(|known| known == name) {
            Ok(())
        } else {
            Err(Self { what, name: name.into(), known })
        }
    }
}
