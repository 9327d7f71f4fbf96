//! Making whole and fractional weights add up.

use hashbrown::HashMap;
use perfolio_bundle::{Invalid, Run, Sample, Samples};

/// Gives all profiles of one name and unit the most decimals that any of them has.
///
/// One file may count `1.5` where another counts `2`. Stored as 15 tenths and 2 ones they would be
/// two profiles; as 15 and 20 tenths they add up. A weight that does not fit once scaled is an error.
pub fn align_decimals(runs: &mut [Run]) -> Result<(), Invalid> {
    let mut most = HashMap::new();
    for profile in runs.iter().flat_map(|run| &run.profiles) {
        let decimals = most.entry((profile.name.clone(), profile.unit.name.clone())).or_insert(0);
        *decimals = profile.unit.decimals.max(*decimals);
    }
    for profile in runs.iter_mut().flat_map(|run| &mut run.profiles) {
        let decimals = most[&(profile.name.clone(), profile.unit.name.clone())];
        if decimals > profile.unit.decimals {
            profile.samples = scaled(&profile.samples, decimals - profile.unit.decimals)
                .ok_or(Invalid::Overflow("weights"))?;
            profile.unit.decimals = decimals;
        }
    }
    Ok(())
}

fn scaled(samples: &Samples, more_decimals: u8) -> Option<Samples> {
    let factor = 10u64.checked_pow(more_decimals.into())?;
    let mut scaled = Samples::default();
    for sample in samples.iter() {
        scaled.push(Sample { weight: sample.weight.checked_mul(factor)?, ..sample });
    }
    Some(scaled)
}
