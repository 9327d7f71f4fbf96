//! The samples that a selection keeps.

use perfolio_bundle::{Profile, ProfileKind, Sample};

use crate::passes::times;
use crate::selection::RunFilter;
use crate::session::{Origin, has_self_times};
use crate::{Facet, Selection, Session, TimeRange};

impl Session {
    /// Calls `visit` with each selected sample and its run's position, and returns the facets that
    /// this profile cannot be selected by, which are ignored. A wait is cut to the selected time.
    pub fn samples(
        &self,
        profile: usize,
        selection: &Selection,
        visit: &mut dyn FnMut(usize, Sample),
    ) -> Vec<Facet> {
        let Some(info) = self.profiles().get(profile) else { return Vec::new() };
        let mut supported = info.facets.clone();
        if selection.time.is_some_and(|range| !self.can_cut(profile, selection, range)) {
            supported.retain(|facet| *facet != Facet::Time);
        }
        let (selection, ignored) = selection.limited_to(&supported);
        let inside = self.inside_pass(&selection.pass);
        let mut visit_inside = |run, sample: Sample| {
            if inside
                .as_ref()
                .is_none_or(|inside| sample.pass.is_some_and(|pass| inside[pass.index()]))
            {
                visit(run, sample);
            }
        };
        match &self.origins[profile] {
            Origin::Stored(_) => self.stored_samples(profile, &selection, &mut visit_inside),
            Origin::Passes => self.pass_samples(&selection, &mut visit_inside),
        }
        ignored
    }

    pub(crate) fn selected_parts<'a>(
        &'a self,
        profile: usize,
        selection: &'a Selection,
    ) -> impl Iterator<Item = (usize, &'a Profile)> {
        self.parts(profile).filter(|(run, _)| {
            selection.run.as_ref().is_none_or(|label| *label == self.run_labels()[*run])
        })
    }

    fn stored_samples(
        &self,
        profile: usize,
        selection: &Selection,
        visit: &mut impl FnMut(usize, Sample),
    ) {
        for (index, profile) in self.selected_parts(profile, selection) {
            let run = &self.bundle().runs()[index];
            let filter = RunFilter::new(run, selection);
            let lasts = profile.kind == ProfileKind::Waiting
                && filter.restricts_time()
                && !run.info.abridged;
            for mut sample in profile.samples.iter() {
                let in_time = match sample.time_ns {
                    Some(start) if lasts => {
                        sample.weight = filter.overlap(TimeRange::lasting(start, sample.weight));
                        sample.weight > 0
                    }
                    time => filter.has_instant(time),
                };
                if in_time
                    && filter.has_thread(sample.thread)
                    && selection.cpu.is_none_or(|cpu| sample.cpu == Some(cpu))
                {
                    visit(index, sample);
                }
            }
        }
    }

    fn pass_samples(&self, selection: &Selection, visit: &mut impl FnMut(usize, Sample)) {
        for (index, run) in self.runs(selection).filter(|(_, run)| has_self_times(run)) {
            for pass in times::selected(self.tables(), run, selection).iter() {
                let sample = Sample::new(pass.path, pass.self_ns.unwrap_or(0));
                visit(index, Sample { thread: pass.thread, pass: Some(pass.path), ..sample });
            }
        }
    }

    /// An abridged run keeps its weights only between a few instants, each marked by a sample.
    fn can_cut(&self, profile: usize, selection: &Selection, range: TimeRange) -> bool {
        let marks = |profile: &Profile, time| {
            profile.samples.iter().any(|sample| sample.time_ns == Some(time))
        };
        self.selected_parts(profile, selection)
            .filter(|(run, _)| self.bundle().runs()[*run].info.abridged)
            .all(|(_, profile)| marks(profile, range.start_ns) && marks(profile, range.end_ns))
    }
}
