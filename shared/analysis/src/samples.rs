//! The samples that a selection keeps.

use perfolio_bundle::{KindMeaning, Profile, Sample};

use crate::memory::live_samples;
use crate::passes::times::SelectedTimes;
use crate::selection::RunFilter;
use crate::session::{Origin, has_self_times};
use crate::subjects::calls::SubjectFilter;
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
        let Some(origin) = self.origins.get(profile) else { return Vec::new() };
        let (selection, ignored) = self.limit_to_profile(profile, selection);
        let inside = self.inside_pass(&selection.pass);
        let mut visit_inside = |run, sample: Sample| {
            if inside
                .as_ref()
                .is_none_or(|inside| sample.pass.is_some_and(|pass| inside[pass.index()]))
            {
                visit(run, sample);
            }
        };
        match origin {
            Origin::Stored(_) => self.stored_samples(profile, &selection, &mut visit_inside),
            Origin::Passes => self.pass_samples(&selection, &mut visit_inside),
            Origin::LiveHeap => {
                for (index, run) in self.runs(&selection) {
                    live_samples(run, &selection)
                        .into_iter()
                        .for_each(|it| visit_inside(index, it));
                }
            }
        }
        ignored
    }

    /// The selection cut down to what a profile can be selected by, and the facets left out.
    pub(crate) fn limit_to_profile(
        &self,
        profile: usize,
        selection: &Selection,
    ) -> (Selection, Vec<Facet>) {
        let mut supported = self.profiles()[profile].facets.clone();
        if selection.time.is_some_and(|range| !self.can_cut(profile, selection, range)) {
            supported.retain(|facet| *facet != Facet::Time);
        }
        match self.has_marks(profile, selection) {
            Some(true) => supported.push(Facet::Subject),
            Some(false) => supported.retain(|facet| *facet != Facet::Subject),
            None => {}
        }
        selection.limited_to(&supported)
    }

    /// The stored profiles that make up one profile in the selected runs.
    pub(crate) fn selected_parts<'a>(
        &'a self,
        profile: usize,
        selection: &'a Selection,
    ) -> impl Iterator<Item = (usize, &'a Profile)> {
        self.parts(profile).filter(|(run, _)| self.is_selected(*run, selection))
    }

    fn stored_samples(
        &self,
        profile: usize,
        selection: &Selection,
        visit: &mut impl FnMut(usize, Sample),
    ) {
        let subject = SubjectFilter::new(self, selection);
        for (index, profile) in self.selected_parts(profile, selection) {
            let run = &self.bundle().runs()[index];
            let calls = subject.as_ref().map(|subject| subject.calls(run));
            let filter = RunFilter::new(run, selection);
            let lasts = KindMeaning::of(profile.kind).samples_are_waits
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
                    && calls.as_ref().is_none_or(|calls| calls.has_sample(&sample))
                {
                    visit(index, sample);
                }
            }
        }
    }

    fn pass_samples(&self, selection: &Selection, visit: &mut impl FnMut(usize, Sample)) {
        let subject = SubjectFilter::new(self, selection);
        for (index, run) in self.runs(selection).filter(|(_, run)| has_self_times(run)) {
            let calls = subject.as_ref().map(|subject| subject.calls(run));
            let times = SelectedTimes::new(self.tables(), run, selection, calls.as_ref());
            for (_, pass) in times.iter(run) {
                let sample = Sample::new(pass.path, pass.self_ns.unwrap_or(0));
                visit(index, Sample { thread: pass.thread, pass: Some(pass.path), ..sample });
            }
        }
    }

    /// Per stack, whether it is a pass path inside the selected pass; `None` when none is selected.
    pub(crate) fn inside_pass(&self, names: &[String]) -> Option<Vec<bool>> {
        let (innermost, outer) = names.split_last()?;
        let tables = self.tables();
        let function = self.function_named(innermost);
        let mut inside = vec![false; tables.stack_count()];
        for (stack, parent, frame) in tables.stacks() {
            let is_selected = || {
                let around =
                    tables.walk(parent).map(|frame| tables.frame_name(frame)).take(outer.len());
                Some(self.function(frame)) == function && around.eq(outer.iter().rev())
            };
            inside[stack.index()] = inside[parent.index()] || is_selected();
        }
        Some(inside)
    }

    /// Whether the abridged runs know the samples of the selected subject, as they do only for the
    /// one that their sender had selected; `None` without such runs or without a subject.
    fn has_marks(&self, profile: usize, selection: &Selection) -> Option<bool> {
        selection.subject.as_ref()?;
        self.runs(selection).find(|(_, run)| run.info.abridged)?;
        let subject = SubjectFilter::new(self, selection)?;
        let mut samples = self.parts(profile).flat_map(|(_, part)| part.samples.iter());
        Some(samples.any(|sample| subject.has_marked(&sample)))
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
