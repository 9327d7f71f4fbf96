//! What importers and comparisons use to make runs sit together.

use perfolio_analysis::{Numbering, align_decimals, keep_slowest};
use perfolio_bundle::{Invalid, Profile, ProfileKind, Run, Sample, StackId, Unit};

fn run_weighing(weight: u64, decimals: u8) -> Run {
    let unit = Unit { name: "count".into(), decimals };
    let mut profile = Profile::new("samples", unit, ProfileKind::Sampled);
    profile.samples.push(Sample::new(StackId::EMPTY, weight));
    Run { profiles: vec![profile], ..Run::default() }
}

#[test]
fn whole_weights_are_scaled_to_the_finest_decimals() {
    let mut runs = [run_weighing(2, 0), run_weighing(15, 1)];
    align_decimals(&mut runs).unwrap();
    assert_eq!(runs, [run_weighing(20, 1), run_weighing(15, 1)]);
}

#[test]
fn a_weight_too_large_to_scale_is_an_error() {
    let mut runs = [run_weighing(u64::MAX / 2, 0), run_weighing(15, 1)];
    assert!(matches!(align_decimals(&mut runs), Err(Invalid::Overflow(_))));
}

#[test]
fn numbered_names_never_clash() {
    let mut numbering = Numbering::default();
    let names = ["vm", "vm (2)", "vm", "vm (2)", "vm"].map(|name| numbering.unique(name));
    assert_eq!(names, ["vm", "vm (2)", "vm (3)", "vm (2) (2)", "vm (4)"]);
}

#[test]
fn the_ten_slowest_calls_stay_and_the_earlier_of_equals_comes_first() {
    let mut slowest = Vec::new();
    for call in 0..30u64 {
        keep_slowest(&mut slowest, call, |call| call / 2);
    }
    assert_eq!(slowest, [28, 29, 26, 27, 24, 25, 22, 23, 20, 21]);
}
