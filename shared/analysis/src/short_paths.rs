//! Shortening paths while keeping them distinct.

use hashbrown::HashMap;

/// For each path, the fewest trailing components that no other path ends in: `a/x/f.c`, `b/y/f.c`
/// and `b/y/g.c` give `x/f.c`, `y/f.c` and `g.c`.
pub fn shortest_distinct<'a>(paths: &[&'a str]) -> Vec<&'a str> {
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
