//! Questions to ask of a bundle.

use std::collections::HashMap;
use std::path::Path;

use perfolio_bundle::{Bundle, Frame, Profile, Reading, Run, Sample};

/// A bundle, and the samples of its default profile that were really taken.
pub(crate) struct Recorded(pub(crate) Bundle, Option<Profile>);

impl Recorded {
    pub(crate) fn read(path: &Path) -> Self {
        let bytes = std::fs::read(path).expect("a bundle was written");
        let bundle = Bundle::from_bytes(&bytes).expect("the bundle is sound");
        let taken = bundle.runs()[0].profiles.first().map(|profile| {
            let samples = profile.samples.iter().filter(|sample| !is_unsampled(&bundle, sample));
            Profile { samples: samples.collect(), ..profile.clone() }
        });
        Self(bundle, taken)
    }

    pub(crate) fn run(&self) -> &Run {
        &self.0.runs()[0]
    }

    /// The default profile, without its `[unsampled]` part.
    pub(crate) fn profile(&self) -> &Profile {
        self.1.as_ref().expect("the run has a profile")
    }

    /// The part of the default profile that is `[unsampled]`.
    pub(crate) fn unsampled(&self) -> impl Iterator<Item = Sample> + '_ {
        self.run().profiles[0].samples.iter().filter(|sample| is_unsampled(&self.0, sample))
    }

    /// The weight of both parts.
    pub(crate) fn total(&self) -> u64 {
        weight(self.run().profiles[0].samples.iter())
    }

    /// The CPU time that the kernel charged the command.
    pub(crate) fn charged_ns(&self) -> u64 {
        let usage = self.run().info.usage.expect("the command has ended");
        usage.cpu_ns()
    }

    pub(crate) fn names(&self, sample: &Sample) -> Vec<&str> {
        self.0.tables().names(sample.stack)
    }

    /// The share of the default profile whose stacks hold these functions in this order.
    pub(crate) fn share(&self, functions: &[&str]) -> f64 {
        self.share_of(|sample| {
            let mut names = self.names(sample).into_iter();
            functions.iter().all(|function| names.any(|name| name == *function))
        })
    }

    pub(crate) fn share_of(&self, chosen: impl Fn(&Sample) -> bool) -> f64 {
        let samples = || self.profile().samples.iter();
        weight(samples().filter(chosen)) as f64 / weight(samples()) as f64
    }

    #[track_caller]
    pub(crate) fn assert_mostly(&self, functions: &[&str]) {
        let share = self.share(functions);
        assert!(
            share > 0.8,
            "{share} in {functions:?}; the heaviest stack is {:?}",
            self.heaviest()
        );
    }

    pub(crate) fn heaviest(&self) -> Option<Vec<&str>> {
        let mut weights = HashMap::<_, u64>::new();
        for sample in self.profile().samples.iter() {
            *weights.entry(self.names(&sample)).or_default() += sample.weight;
        }
        weights.into_iter().max_by_key(|(_, weight)| *weight).map(|(names, _)| names)
    }

    pub(crate) fn frame(&self, name: &str) -> &Frame {
        let tables = self.0.tables();
        tables
            .frames()
            .iter()
            .find(|frame| tables.string(frame.name) == name)
            .unwrap_or_else(|| panic!("no frame {name}"))
    }

    /// The waits whose stacks end with these names.
    pub(crate) fn waits<'a>(&'a self, ending: &'a [&str]) -> impl Iterator<Item = Sample> + 'a {
        let profiles = self.run().profiles.iter().filter(|profile| profile.name == "off-cpu");
        profiles
            .flat_map(|profile| profile.samples.iter())
            .filter(|sample| self.names(sample).ends_with(ending))
    }

    pub(crate) fn readings(&self, event: &str, phase: usize) -> Vec<Reading> {
        let counters = &self.run().counters;
        let readings = counters.phases[phase].readings.iter().copied();
        readings
            .filter(|reading| counters.events[reading.counter as usize].event == event)
            .collect()
    }

    /// An event's count over all CPUs.
    pub(crate) fn count(&self, event: &str, phase: usize) -> u64 {
        assert_eq!(self.unavailable(event), None);
        self.readings(event, phase)
            .iter()
            .map(|reading| reading.value.expect("it was counted"))
            .sum()
    }

    pub(crate) fn unavailable(&self, event: &str) -> Option<&str> {
        let counter = self.run().counters.events.iter().find(|counter| counter.event == event);
        counter.expect("the event is listed").unavailable.as_deref()
    }

    pub(crate) fn phases(&self) -> Vec<&str> {
        self.run().counters.phases.iter().map(|phase| phase.name.as_str()).collect()
    }

    #[track_caller]
    pub(crate) fn assert_notes(&self, words: &str) {
        let notes = &self.run().notes;
        assert!(notes.iter().any(|note| note.text.contains(words)), "no `{words}` in {notes:?}");
    }
}

fn is_unsampled(bundle: &Bundle, sample: &Sample) -> bool {
    let tables = bundle.tables();
    tables.walk(sample.stack).next().is_some_and(|leaf| tables.frame_name(leaf) == "[unsampled]")
}

pub(crate) fn weight(samples: impl Iterator<Item = Sample>) -> u64 {
    samples.map(|sample| sample.weight).sum()
}

#[track_caller]
pub(crate) fn assert_near(found: u64, expected: u64, tolerance: f64) {
    assert!(
        found.abs_diff(expected) as f64 <= expected as f64 * tolerance,
        "{found} is not near {expected}"
    );
}
