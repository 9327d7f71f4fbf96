//! Which events a recording counts, and which it tries to sample.

use super::{Catalog, EventSpec};
use crate::Error;

/// The task's clock comes first: the others are scaled against it.
const USUAL: [&str; 8] = [
    "task-clock",
    "page-faults",
    "context-switches",
    "cpu-migrations",
    "cycles",
    "instructions",
    "cache-misses",
    "branch-misses",
];
/// What turns misses into miss rates.
const DENOMINATORS: [&str; 2] = ["cache-references", "branches"];

pub(crate) struct EventChoice {
    pub(crate) counted: Vec<EventSpec>,
    /// The first of these that the kernel accepts is sampled.
    pub(crate) sampled: Vec<EventSpec>,
    pub(crate) page_faults: EventSpec,
}

impl EventChoice {
    pub(crate) fn new(catalog: &Catalog, lists: &[String]) -> Result<Self, Error> {
        let named = lists.iter().flat_map(|list| split_list(list));
        let named: Vec<_> = named.map(|name| catalog.resolve(name)).collect::<Result<_, _>>()?;
        let mut counted: Vec<_> =
            USUAL.iter().map(|name| catalog.resolve(name)).collect::<Result<_, _>>()?;
        let extras = DENOMINATORS.into_iter().map(String::from).chain(catalog.energy_names());
        let extras = extras.filter_map(|name| catalog.resolve(&name).ok());
        let extras = extras.map(|spec| EventSpec { is_optional: true, ..spec });
        for spec in named.iter().cloned().chain(extras) {
            if counted.iter().all(|known| known.name != spec.name) {
                counted.push(spec);
            }
        }
        let sampled = named.into_iter().take(1).chain([catalog.resolve("cpu-clock")?]).collect();
        Ok(Self { counted, sampled, page_faults: catalog.resolve("page-faults")? })
    }
}

/// Splits at the commas that are not between a PMU's slashes.
fn split_list(list: &str) -> impl Iterator<Item = &str> {
    let mut inside = false;
    let separates = move |character| {
        inside ^= character == '/';
        character == ',' && !inside
    };
    list.split(separates).map(str::trim)
}
