//! The events whose costs a file lists. Each becomes a profile.

use hashbrown::HashMap;
use indexmap::IndexSet;
use perfolio_bundle::{Invalid, MAX_NAME_BYTES, Profile, ProfileKind, Unit};

use crate::error::{Cause, Fault, Result};
use crate::reader::output::UnitConversion;

/// Valgrind has up to 22. Each takes a pass over the whole graph.
const MAX_EVENTS: usize = 100;

/// What Valgrind's abbreviations stand for.
const MEANINGS: [(&str, &str); 14] = [
    ("Ir", "instructions executed"),
    ("I1mr", "first-level instruction cache misses"),
    ("ILmr", "last-level instruction cache misses"),
    ("Dr", "memory reads"),
    ("D1mr", "first-level read misses"),
    ("DLmr", "last-level read misses"),
    ("Dw", "memory writes"),
    ("D1mw", "first-level write misses"),
    ("DLmw", "last-level write misses"),
    ("Bc", "conditional branches"),
    ("Bcm", "mispredicted conditional branches"),
    ("Bi", "indirect branches"),
    ("Bim", "mispredicted indirect branches"),
    ("sysCount", "system calls"),
];

#[derive(Default)]
pub(super) struct Events {
    /// Those of all parts, in *file order*: the order in which they first came.
    names: IndexSet<String>,
    /// For each column of this part, its event's position in `names`.
    columns: Vec<usize>,
    long_names: HashMap<String, String>,
}

impl Events {
    /// Takes an `event:` line, such as `sysTime : sysTime (elapsed ns)`.
    pub(super) fn describe(&mut self, text: &str) {
        if let Some((name, long_name)) = text.split_once(':') {
            self.long_names.insert(name.trim().to_owned(), long_name.trim().to_owned());
        }
    }

    /// Takes an `events:` line.
    pub(super) fn begin_part(&mut self, text: &str) -> Result<()> {
        self.columns.clear();
        for name in text.split_whitespace() {
            if name.len() > MAX_NAME_BYTES {
                return Err(Invalid::NameTooLong(name.len()).into());
            }
            let (position, _) = self.names.insert_full(name.to_owned());
            if position >= MAX_EVENTS {
                return Err(Cause::Limit(format!("it has over {MAX_EVENTS} events")).into());
            }
            if self.columns.contains(&position) {
                return Err(Fault::malformed("it names one event twice"));
            }
            self.columns.push(position);
        }
        if self.columns.is_empty() { Err(Fault::malformed("it names no events")) } else { Ok(()) }
    }

    pub(super) fn count(&self) -> usize {
        self.names.len()
    }

    /// A line's costs in file order. In both orders, those missing at the end are zero.
    pub(super) fn in_file_order(&self, costs: &[u64]) -> Result<Vec<u64>> {
        if costs.len() > self.columns.len() {
            let (costs, events) = (costs.len(), self.columns.len());
            return Err(Fault::malformed(format!(
                "it has more costs ({costs}) than events ({events})"
            )));
        }
        let mut ordered = Vec::with_capacity(costs.len());
        for (cost, event) in costs.iter().zip(&self.columns) {
            ordered.resize(ordered.len().max(event + 1), 0);
            ordered[*event] = *cost;
        }
        Ok(ordered)
    }

    /// An empty profile for each event, with the factor from the file's unit to the profile's.
    pub(super) fn profiles(&self, are_counts_exact: bool) -> Vec<(Profile, u64)> {
        let profile = |name: &String| {
            let stated = [Some(name), self.long_names.get(name)].into_iter().flatten();
            let (unit, factor) =
                stated.filter_map(|text| unit_in(text)).next().unwrap_or((Unit::count(), 1));
            let kind = match are_counts_exact {
                true if unit.is_time() => ProfileKind::Timed,
                true => ProfileKind::Exact,
                false => ProfileKind::Sampled,
            };
            (Profile::new(name, unit, kind), factor)
        };
        self.names.iter().map(profile).collect()
    }

    /// A sentence on what the profiles hold.
    pub(super) fn legend(&self) -> String {
        let known = MEANINGS.iter().filter(|(name, _)| self.names.contains(*name));
        let meanings: Vec<String> =
            known.map(|(name, meaning)| format!("{name} counts {meaning}")).collect();
        match meanings.is_empty() {
            true => "Each of the file's events is a profile.".to_owned(),
            false => format!("Each of the file's events is a profile: {}.", meanings.join(", ")),
        }
    }
}

/// The time or size that a name ends in, as `Time_(10ns)` and `sysTime (elapsed ms)` do.
fn unit_in(name: &str) -> Option<(Unit, u64)> {
    let last_word = name.trim_end_matches(')').rsplit(['(', ' ']).next()?;
    let (times, symbol) =
        last_word.split_at(last_word.bytes().take_while(u8::is_ascii_digit).count());
    let conversion = UnitConversion::of(symbol);
    let factor = conversion.convert(times.parse().unwrap_or(1u64).into()).ok()?.scaled(0)?;
    matches!(conversion.unit, "nanoseconds" | "bytes").then(|| (Unit::new(conversion.unit), factor))
}
