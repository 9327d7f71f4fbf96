//! Hiding what the user wrote in labels, such as a branch's or a customer's name.

use hashbrown::HashMap;
use perfolio_bundle::{Run, RunInfo};

/// A number for each value of each key. Equal values get equal numbers, so the runs still fall into
/// the same groups.
#[derive(Default)]
pub(super) struct LabelNumbers<'a>(HashMap<&'a str, HashMap<&'a str, usize>>);

impl<'a> LabelNumbers<'a> {
    pub(super) fn new(runs: impl Iterator<Item = &'a Run>) -> Self {
        let mut numbers = Self::default();
        for label in runs.flat_map(|run| &run.info.labels).filter(|label| !label.names_a_side()) {
            let of_key = numbers.0.entry(&label.key).or_default();
            let next = of_key.len() + 1;
            of_key.entry(&label.value).or_insert(next);
        }
        numbers
    }

    /// Replaces each value with its number, as in `commit=#1`.
    pub(super) fn replace(&self, info: &mut RunInfo) {
        for label in &mut info.labels {
            let Some(number) = self.0.get(&*label.key).and_then(|it| it.get(&*label.value)) else {
                continue;
            };
            let shown = label.to_string();
            label.value = format!("#{number}");
            // A small link stores a run's whole name, which has the labels in it.
            info.label = info.label.replace(&shown, &label.to_string());
        }
    }
}
