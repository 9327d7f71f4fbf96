//! Hiding what the user wrote in labels, such as a branch's or a customer's name.

use perfolio_bundle::{Label, Run};

/// Replaces each value with a number, as in `commit=#1`. Equal values get equal numbers, so the
/// runs still fall into the same groups.
pub(super) fn number_values(runs: &mut [Run]) {
    let mut seen: Vec<Label> = Vec::new();
    for info in runs.iter_mut().map(|run| &mut run.info) {
        for label in info.labels.iter_mut().filter(|label| !is_our_own(label)) {
            if !seen.contains(label) {
                seen.push(label.clone());
            }
            let of_key = seen.iter().filter(|other| other.key == label.key);
            let number = of_key.take_while(|other| *other != label).count() + 1;
            let shown = label.to_string();
            label.value = format!("#{number}");
            // A small link stores a run's whole name, which has the labels in it.
            info.label = info.label.replace(&shown, &label.to_string());
        }
    }
}

/// Whether it is one of the two labels that `perfolio compare` gives its runs.
pub(super) fn is_our_own(label: &Label) -> bool {
    label.key == "side" && ["before", "after"].contains(&label.value.as_str())
}
