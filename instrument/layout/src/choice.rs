//! Instruments chosen by name.

use crate::v1::instrument;

const BUILT_IN: [(&str, u8); 5] = [
    ("passes", instrument::PASSES),
    ("ops", instrument::GUEST),
    ("stacks", instrument::GUEST),
    ("callsites", instrument::CALLSITES),
    ("phases", instrument::PHASES),
];

/// Names of built-in instruments and of a program's own. With no name, all are chosen.
#[derive(Clone, Debug, Default)]
pub struct Choice(pub Vec<String>);

impl Choice {
    /// Whether an instrument is chosen.
    pub fn has(&self, name: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|chosen| chosen == name)
    }

    /// The [`instrument`] bits that serve it.
    pub fn bits(&self) -> u8 {
        let metrics = self.0.is_empty() || self.custom().next().is_some();
        let chosen = BUILT_IN.iter().filter(|(name, _)| self.has(name));
        chosen.fold(if metrics { instrument::METRICS } else { 0 }, |bits, (_, bit)| bits | bit)
    }

    /// The chosen names that are not built in.
    pub fn custom(&self) -> impl Iterator<Item = &str> {
        let names = self.0.iter().map(String::as_str);
        names.filter(|name| Self::built_in().all(|built_in| built_in != *name))
    }

    /// The names of the built-in instruments.
    pub fn built_in() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }
}
