//! Two lists of runs to compare, as an address holds them: `0-9_10-12,15`.

use perfolio_bundle::Bundle;

/// The text for the runs at these positions, before and after.
pub(crate) fn text(sides: [&[usize]; 2]) -> String {
    let range = |runs: &[usize]| format!("{}-{}", runs[0], runs[runs.len() - 1]);
    let list =
        |runs: &[usize]| runs.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",");
    sides.map(list).join("_")
}

/// The two sides that a text takes from a bundle.
pub(crate) fn sides(bundle: &Bundle, text: &str) -> Result<[Bundle; 2], String> {
    let side = |list: &str| {
        let mut is_listed = vec![false; bundle.runs().len()];
        for range in list.split(',') {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            is_listed.get_mut(first.parse::<usize>().ok()?..=last.parse().ok()?)?.fill(true);
        }
        is_listed.contains(&true).then(|| bundle.with_runs(&|run| is_listed[run]))
    };
    let both = text.split_once('_').and_then(|(before, after)| Some([side(before)?, side(after)?]));
    both.ok_or_else(|| {
        format!("The address asks for the runs {text}, which this profile does not have.")
    })
}
