//! The section of the kinds of profile that `PROF` does not have: those of memory, wall share and guest time.

use serde::{Deserialize, Serialize};

use crate::file::codec::{Codec, Decoder, Encoder, UncheckedBundle};
use crate::{Bundle, Error, ProfileKind, Run};

pub(super) const KINDS: Codec = Codec { tag: *b"KIND", write, read };

/// The stored shape, which is frozen. There is one for each profile of each run.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum StoredKind {
    AsInProfiles,
    Allocated,
    Freed,
    Held,
    WallShare,
    GuestTime,
}

fn write(bundle: &Bundle, out: Encoder) -> Result<(), Error> {
    let stored = |kind| match kind {
        ProfileKind::Sampled | ProfileKind::Timed | ProfileKind::Waiting | ProfileKind::Exact => {
            StoredKind::AsInProfiles
        }
        ProfileKind::Allocated => StoredKind::Allocated,
        ProfileKind::Freed => StoredKind::Freed,
        ProfileKind::Held => StoredKind::Held,
        ProfileKind::WallShare => StoredKind::WallShare,
        ProfileKind::GuestTime => StoredKind::GuestTime,
    };
    let of_run = |run: &Run| run.profiles.iter().map(|profile| stored(profile.kind)).collect();
    let kinds: Vec<Vec<StoredKind>> = bundle.runs().iter().map(of_run).collect();
    let is_needed = kinds.iter().flatten().any(|kind| *kind != StoredKind::AsInProfiles);
    if is_needed { out.value(&kinds) } else { Ok(()) }
}

fn read(mut input: Decoder, bundle: &mut UncheckedBundle) -> Result<(), Error> {
    let kinds = input.value::<Vec<Vec<StoredKind>>>()?;
    if !kinds.iter().map(Vec::len).eq(bundle.runs.iter().map(|run| run.profiles.len())) {
        return Err(input.damaged("it does not have one entry for each profile"));
    }
    let profiles = bundle.runs.iter_mut().flat_map(|run| &mut run.profiles);
    for (profile, kind) in profiles.zip(kinds.into_iter().flatten()) {
        profile.kind = match kind {
            StoredKind::AsInProfiles => profile.kind,
            StoredKind::Allocated => ProfileKind::Allocated,
            StoredKind::Freed => ProfileKind::Freed,
            StoredKind::Held => ProfileKind::Held,
            StoredKind::WallShare => ProfileKind::WallShare,
            StoredKind::GuestTime => ProfileKind::GuestTime,
        };
    }
    Ok(())
}
