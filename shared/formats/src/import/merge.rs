//! What makes the runs of several files sit well together.

use hashbrown::HashMap;
use perfolio_bundle::{Run, Sample};

/// For each path, the fewest trailing components that no other path ends in.
pub(crate) fn shortest_distinct<'a>(paths: &[&'a str]) -> Vec<&'a str> {
    let suffixes = |path: &'a str| {
        path.rmatch_indices(['/', '\\']).map(move |(at, _)| &path[at + 1..]).chain([path])
    };
    // A suffix maps to the one path that ends in it, or to nothing when several do.
    let mut owners = HashMap::new();
    for path in paths {
        for suffix in suffixes(path) {
            owners.entry(suffix).or_insert(Some(path)).take_if(|owner| *owner != path);
        }
    }
    let distinct = |suffix: &&str| !suffix.is_empty() && owners[suffix].is_some();
    paths.iter().map(|path| suffixes(path).find(distinct).unwrap_or(path)).collect()
}

/// Cuts the labels that are paths down to file names, and numbers those that still clash.
/// Repeats of one command keep their common label.
pub(super) fn shorten_labels(runs: &mut [Run], paths: &[String]) {
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    let short: HashMap<&str, &str> = paths.iter().copied().zip(shortest_distinct(&paths)).collect();
    let mut numberings: HashMap<_, Numbering> = HashMap::new();
    for info in runs.iter_mut().map(|run| &mut run.info) {
        let label = short.get(info.label.as_str()).copied().unwrap_or(&info.label);
        info.label = numberings.entry(info.repeat).or_default().unique(label);
    }
}

/// Keeps equal names apart as `main`, `main (2)` and so on.
#[derive(Default)]
pub(crate) struct Numbering(HashMap<String, u32>);

impl Numbering {
    pub(crate) fn unique(&mut self, name: &str) -> String {
        let mut candidate = name.to_owned();
        while self.0.contains_key(&candidate) {
            let uses = self.0.entry_ref(name).or_insert(1);
            *uses += 1;
            candidate = format!("{name} ({uses})");
        }
        self.0.insert(candidate.clone(), 1);
        candidate
    }
}

/// Gives profiles of one name and unit the same decimals, so that they add up across runs.
pub(super) fn align_decimals(runs: &mut [Run]) {
    let mut most = HashMap::new();
    for profile in runs.iter().flat_map(|run| &run.profiles) {
        let decimals = most.entry((profile.name.clone(), profile.unit.name.clone())).or_insert(0);
        *decimals = profile.unit.decimals.max(*decimals);
    }
    for profile in runs.iter_mut().flat_map(|run| &mut run.profiles) {
        let decimals = most[&(profile.name.clone(), profile.unit.name.clone())];
        let factor = 10u64.pow((decimals - profile.unit.decimals).into());
        let rescale =
            |sample: Sample| Some(Sample { weight: sample.weight.checked_mul(factor)?, ..sample });
        if factor > 1
            && let Some(samples) = profile.samples.iter().map(rescale).collect()
        {
            profile.samples = samples;
            profile.unit.decimals = decimals;
        }
    }
}
