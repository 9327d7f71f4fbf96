//! The sections that tell runs apart: their labels, and their places in a comparison.
//! **Their shapes are frozen.**

use serde::{Deserialize, Serialize};

use crate::file::codec::{Codec, Decoder, UncheckedBundle};
use crate::file::shape::{List, Shape};
use crate::{Error, Label, Pairing};

pub(super) const LABELS: Codec = Codec {
    tag: *b"LABL",
    write: |bundle, out| out.per_run::<List<StoredLabel>>(bundle, |run| &run.info.labels),
    read: read_labels,
};

pub(super) const PAIRINGS: Codec = Codec {
    tag: *b"PAIR",
    write: |bundle, out| out.per_run::<StoredPairing>(bundle, |run| &run.info.pairing),
    read: |mut input, bundle| input.per_run::<StoredPairing>(bundle, |run| &mut run.info.pairing),
};

#[derive(Serialize, Deserialize)]
struct StoredLabel<'a> {
    key: &'a str,
    value: &'a str,
}

/// The fields of a [`Pairing`], in their order.
#[derive(Serialize, Deserialize)]
struct StoredPairing(Option<(u64, bool, bool, bool)>);

fn read_labels(mut input: Decoder, bundle: &mut UncheckedBundle) -> Result<(), Error> {
    input.per_run::<List<StoredLabel>>(bundle, |run| &mut run.info.labels)?;
    if bundle.runs.iter().all(|run| run.info.labels.is_sorted_by(|a, b| a.key < b.key)) {
        Ok(())
    } else {
        Err(input.damaged("the keys of a run's labels do not ascend"))
    }
}

impl<'a> Shape<'a> for StoredLabel<'a> {
    type Model = Label;

    fn from_model(Label { key, value }: &'a Label) -> Self {
        Self { key, value }
    }

    fn into_model(self) -> Label {
        Label { key: self.key.into(), value: self.value.into() }
    }
}

impl Shape<'_> for StoredPairing {
    type Model = Option<Pairing>;

    fn from_model(model: &Option<Pairing>) -> Self {
        Self(model.map(|Pairing { comparison, is_after, ran_together, stopped_early }| {
            (comparison, is_after, ran_together, stopped_early)
        }))
    }

    fn into_model(self) -> Option<Pairing> {
        let (comparison, is_after, ran_together, stopped_early) = self.0?;
        Some(Pairing { comparison, is_after, ran_together, stopped_early })
    }
}
