//! The section of the samples of `wall-share`. **Its shape is frozen.**
//!
//! Most of them are *twins*: a sample of the run's first profile with another weight. Storing only
//! that weight keeps a recording from doubling in size. `PROF` has the profile without its samples.

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::shapes;
use crate::file::codec::{Codec, Decoder, Encoder, UncheckedBundle};
use crate::file::shape::Shape;
use crate::{Bundle, Error, Profile, ProfileKind, Sample, Samples};

pub(super) const WALL_SHARES: Codec = Codec { tag: *b"WSHR", write, read };

#[derive(Serialize, Deserialize)]
struct StoredShare<'a> {
    run: usize,
    profile: usize,
    /// One for each sample. `None` is the next of `others`.
    rows: Vec<Option<Twin>>,
    #[serde(borrow)]
    others: shapes::Samples<'a>,
}

#[derive(Serialize, Deserialize)]
struct Twin {
    /// How many samples of the first profile lie between this twin's and the last twin's.
    skipped: usize,
    weight: u64,
}

/// Whether this section holds the profile's samples.
pub(super) fn holds(profile: &Profile) -> bool {
    profile.kind == ProfileKind::WallShare && !profile.samples.is_empty()
}

fn twin_of(original: Sample, weight: u64) -> Sample {
    Sample { weight, cpu: None, position: None, ..original }
}

fn write(bundle: &Bundle, out: Encoder) -> Result<(), Error> {
    let (mut shares, mut others, none) = (Vec::new(), Vec::new(), Samples::default());
    for (position, run) in bundle.runs().iter().enumerate() {
        let mut originals =
            run.profiles.first().filter(|it| !holds(it)).map_or(&none, |it| &it.samples);
        for (profile, share) in run.profiles.iter().enumerate().filter(|(_, it)| holds(it)) {
            let (rows, rest) = split(&share.samples, std::mem::replace(&mut originals, &none));
            shares.push((position, profile, rows));
            others.push(rest);
        }
    }
    let stored = shares.into_iter().zip(&others).map(|((run, profile, rows), others)| {
        StoredShare { run, profile, rows, others: Shape::from_model(others) }
    });
    if others.is_empty() { Ok(()) } else { out.value(&stored.collect::<Vec<_>>()) }
}

/// Both are nearly in time order. A sample that is out of it only takes more room.
fn split(samples: &Samples, originals: &Samples) -> (Vec<Option<Twin>>, Samples) {
    let (mut originals, mut skipped) = (originals.iter().peekable(), 0);
    let (mut rows, mut others) = (Vec::new(), Samples::default());
    for sample in samples.iter() {
        while originals.next_if(|original| original.time_ns < sample.time_ns).is_some() {
            skipped += 1;
        }
        if originals.next_if(|original| twin_of(*original, sample.weight) == sample).is_some() {
            rows.push(Some(Twin { skipped: std::mem::take(&mut skipped), weight: sample.weight }));
        } else {
            rows.push(None);
            others.push(sample);
        }
    }
    (rows, others)
}

fn read(mut input: Decoder, bundle: &mut UncheckedBundle) -> Result<(), Error> {
    let (mut seen_runs, none) = (HashSet::new(), Samples::default());
    let restore = |StoredShare { run, profile, rows, others }| {
        let profiles = &mut bundle.runs.get_mut(run)?.profiles;
        // Only a run's first share has twins, so that no file makes this read one profile many times.
        let originals = if seen_runs.insert(run) { &profiles.first()?.samples } else { &none };
        let samples = join(rows, &others.into_model(), originals)?;
        profiles.get_mut(profile).filter(|it| it.samples.is_empty())?.samples = samples;
        Some(())
    };
    let restored = input.value::<Vec<StoredShare>>()?.into_iter().try_for_each(restore);
    restored.ok_or_else(|| input.damaged("its rows do not fit the profiles"))
}

fn join(rows: Vec<Option<Twin>>, others: &Samples, originals: &Samples) -> Option<Samples> {
    let (mut others, mut originals) = (others.iter(), originals.iter());
    let sample = |row| match row {
        Some(Twin { skipped, weight }) => Some(twin_of(originals.nth(skipped)?, weight)),
        None => others.next(),
    };
    let samples = rows.into_iter().map(sample).collect::<Option<Samples>>()?;
    others.next().is_none().then_some(samples)
}
