//! The profile `guest-time`, which has a twin of each CPU sample that fell in a guest.

use perfolio_analysis::units::percent;
use perfolio_bundle::{
    FrameKind, GUEST_OUT_OF_REACH, GUEST_TIME, Profile, ProfileKind, Quality, Run, Sample, Tables,
    Unit,
};

pub(super) fn empty_profile() -> Profile {
    Profile::new(GUEST_TIME, Unit::nanoseconds(), ProfileKind::GuestTime)
}

/// Removes the profile if no guest ran, and otherwise says what it misses. `cpu` is the position of
/// the profile of CPU time.
pub(super) fn finish(run: &mut Run, cpu: usize, tables: &Tables) {
    let Quality { frequency_hz, lost, throttled, .. } = run.profiles[cpu].quality;
    run.profiles.retain(|profile| profile.name != GUEST_TIME || !profile.samples.is_empty());
    let Some(profile) = run.profiles.iter_mut().find(|it| it.name == GUEST_TIME) else { return };
    profile.quality = Quality { frequency_hz, lost, throttled, ..Quality::default() };

    let is_out_of_reach = |sample: &Sample| {
        // Beneath the marker is one frame of the machine, with what was inlined in it.
        let mut frames = tables.walk(sample.stack).map(|frame| tables.frame(frame));
        frames
            .find(|frame| {
                matches!(frame.kind, FrameKind::Guest | FrameKind::Op | FrameKind::Marker)
            })
            .is_some_and(|frame| tables.string(frame.name) == GUEST_OUT_OF_REACH)
    };
    let total: u64 = profile.samples.iter().map(|sample| sample.weight).sum();
    let missed: u64 = profile.samples.iter().filter(is_out_of_reach).map(|it| it.weight).sum();
    if missed > total / 100 {
        run.warn(format!(
            "In about {} of {GUEST_TIME}, the host code beneath the dispatch function was deeper than a sample copies, so the guest's stack is not known. A larger `--stack-size` copies more.",
            percent(missed as f64 / total as f64)
        ));
    }
}
