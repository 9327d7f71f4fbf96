//! The section that says which profiles have estimated stacks.

use crate::file::codec::{Codec, Decoder, Encoder, UncheckedBundle};
use crate::{Bundle, Error, Run};

pub(super) const ESTIMATES: Codec = Codec { tag: *b"ESTM", write, read };

/// The stored shape, which is frozen: for each run, one flag for each of its profiles.
type Flags = Vec<Vec<bool>>;

fn write(bundle: &Bundle, out: Encoder) -> Result<(), Error> {
    let of_run = |run: &Run| {
        run.profiles.iter().map(|profile| profile.quality.has_estimated_stacks).collect()
    };
    let flags: Flags = bundle.runs().iter().map(of_run).collect();
    if flags.iter().any(|flags| flags.contains(&true)) { out.value(&flags) } else { Ok(()) }
}

fn read(mut input: Decoder, bundle: &mut UncheckedBundle) -> Result<(), Error> {
    let flags = input.value::<Flags>()?;
    if !flags.iter().map(Vec::len).eq(bundle.runs.iter().map(|run| run.profiles.len())) {
        return Err(input.damaged("it does not have one entry for each profile"));
    }
    let profiles = bundle.runs.iter_mut().flat_map(|run| &mut run.profiles);
    for (profile, flag) in profiles.zip(flags.into_iter().flatten()) {
        profile.quality.has_estimated_stacks = flag;
    }
    Ok(())
}
