//! An open bundle and the indices that every query needs.

use std::ops::Range;
use std::sync::OnceLock;

use hashbrown::HashMap;
use perfolio_bundle::{
    Bundle, FrameId, KindMeaning, MemoryProfile, Partial, Profile, ProfileKind, Run, Tables,
    ThreadTime, Unit, common_kind,
};
use serde::{Deserialize, Serialize};

use crate::memory::live_samples;
use crate::namesakes::{Namesakes, split_label, telling_paths};
use crate::numbering::Numbering;
use crate::threads::or_else;
use crate::{Facet, Selection, units};

/// The name of the profile derived from the passes' self times.
const PASSES_PROFILE: &str = "passes";

/// One profile, merged over all runs that have it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProfileInfo {
    /// Its name, which no other profile of the session has.
    pub name: String,
    /// The unit of its weights.
    pub unit: Unit,
    /// How its weights came about.
    pub kind: ProfileKind,
    /// The sum of its weights.
    pub total: u64,
    /// How many samples it has; `None` where rows are sums and not single samples.
    pub samples: Option<u64>,
    /// What its samples can be selected by.
    pub facets: Vec<Facet>,
}

impl ProfileInfo {
    /// What its kind says about its weights.
    pub(crate) fn meaning(&self) -> KindMeaning {
        KindMeaning::of(self.kind)
    }

    /// Whether its weights are nanoseconds that threads spent in this way.
    pub(crate) fn measures(&self, time: ThreadTime) -> bool {
        self.meaning().thread_time == Some(time) && self.unit.is_time()
    }
}

/// Where a profile's samples are.
#[derive(Debug)]
pub(crate) enum Origin {
    /// Pairs of a run and a position in its profiles.
    Stored(Vec<(usize, usize)>),
    Passes,
    /// What was live at one moment.
    LiveHeap,
}

/// An open bundle. Making one scans each sample once.
#[derive(Debug)]
pub struct Session {
    bundle: Bundle,
    labels: Vec<String>,
    profiles: Vec<ProfileInfo>,
    pub(crate) origins: Vec<Origin>,
    pub(crate) namesakes: Namesakes,
    /// Per frame, the first frame with the same label: that id stands for the function.
    pub(crate) function_of: Vec<FrameId>,
    /// In a comparison, the positions of each group's runs; otherwise empty.
    pub(crate) groups: Vec<Range<usize>>,
    /// Per function, whether it is host code in `guest-time`. It is worked out on first use.
    pub(crate) hosts_of_guest: OnceLock<Vec<bool>>,
    /// Per function, which of its sums a link has made partial. It is worked out on first use.
    pub(crate) partial_functions: OnceLock<Vec<Partial>>,
}

impl Session {
    /// Opens a bundle.
    pub fn new(bundle: Bundle) -> Self {
        Self::with_groups(bundle, Vec::new())
    }

    pub(crate) fn with_groups(bundle: Bundle, groups: Vec<Range<usize>>) -> Self {
        let tables = bundle.tables();
        let namesakes = Namesakes::new(&bundle, &groups);
        let mut first = HashMap::with_capacity(tables.frames().len());
        let function_of = frame_ids(tables)
            .map(|id| *first.entry(namesakes.label(tables, id)).or_insert(id))
            .collect();
        drop(first);
        let mut numbering = Numbering::default();
        let labels = bundle.runs().iter().map(|run| numbering.unique(&run_name(run))).collect();
        let (mut profiles, mut origins) = stored_profiles(bundle.runs());
        if let Some(info) = live_profile(bundle.runs()) {
            profiles.push(info);
            origins.push(Origin::LiveHeap);
        }
        if let Some(info) = passes_profile(bundle.runs()) {
            profiles.push(info);
            origins.push(Origin::Passes);
        }
        let names = unique(profiles.iter().map(|profile| profile.name.as_str()));
        profiles.iter_mut().zip(names).for_each(|(profile, name)| profile.name = name);
        Self {
            bundle,
            labels,
            profiles,
            origins,
            namesakes,
            function_of,
            groups,
            hosts_of_guest: OnceLock::new(),
            partial_functions: OnceLock::new(),
        }
    }

    /// Gives the bundle back.
    pub fn into_bundle(self) -> Bundle {
        self.bundle
    }

    /// The bundle.
    pub fn bundle(&self) -> &Bundle {
        &self.bundle
    }

    /// The bundle's strings, frames and stacks.
    pub fn tables(&self) -> &Tables {
        self.bundle.tables()
    }

    /// One distinct label per run.
    pub fn run_labels(&self) -> &[String] {
        &self.labels
    }

    /// The profiles, the default one first. Queries take a position in this list.
    pub fn profiles(&self) -> &[ProfileInfo] {
        &self.profiles
    }

    /// The position of the profile with this name.
    pub fn profile_named(&self, name: &str) -> Option<usize> {
        self.profiles.iter().position(|profile| profile.name == name)
    }

    /// Whether a profile is the one that is derived from the times of passes.
    pub fn is_of_passes(&self, profile: usize) -> bool {
        matches!(self.origins.get(profile), Some(Origin::Passes))
    }

    /// The selected runs with their positions.
    pub fn runs<'a>(
        &'a self,
        selection: &Selection,
    ) -> impl Iterator<Item = (usize, &'a Run)> + use<'a> {
        let named = selection.run.as_ref().and_then(|name| self.run_named(name));
        let candidates = named.map_or(0..self.labels.len(), |at| at..at + 1);
        let wanted = selection.run.clone().filter(|_| named.is_none());
        let runs = candidates.map(|index| (index, &self.bundle().runs()[index]));
        runs.filter(move |(_, run)| wanted.as_ref().is_none_or(|text| has_label(run, text)))
    }

    /// Whether the run at this position is among the selected ones.
    pub(crate) fn is_selected(&self, run: usize, selection: &Selection) -> bool {
        let Some(text) = &selection.run else { return true };
        *text == self.labels[run]
            || has_label(&self.bundle.runs()[run], text) && self.run_named(text).is_none()
    }

    fn run_named(&self, name: &str) -> Option<usize> {
        self.labels.iter().position(|known| known == name)
    }

    /// Whether some runs shared their CPU with another on purpose, so that wall times mean nothing.
    pub(crate) fn ran_together(&self) -> bool {
        self.bundle.runs().iter().any(|run| run.info.pairing.is_some_and(|it| it.ran_together))
    }

    /// The wall time of the selected runs together.
    pub fn wall_time_ns(&self, selection: &Selection) -> Option<u64> {
        self.runs(selection).filter_map(|(_, run)| run.info.duration_ns).reduce(u64::saturating_add)
    }

    /// The stored profiles that make up one profile, each with its run's position.
    pub(crate) fn parts(&self, profile: usize) -> impl Iterator<Item = (usize, &Profile)> {
        let parts = match self.origins.get(profile) {
            Some(Origin::Stored(parts)) => parts.as_slice(),
            _ => &[],
        };
        parts.iter().map(|&(run, at)| (run, &self.bundle.runs()[run].profiles[at]))
    }

    /// What a frame's function is shown as: its name, and what tells it from other functions of
    /// that name if there are any, as in `work (a.c)`.
    pub fn label(&self, frame: FrameId) -> &str {
        self.namesakes.label(self.tables(), frame)
    }

    /// The name of a frame's function, without the mark of a tier.
    pub(crate) fn function_name(&self, frame: FrameId) -> &str {
        match self.namesakes.tier(frame) {
            Some(_) => self.label(frame),
            None => self.tables().frame_name(frame),
        }
    }

    /// Whether a text from a user or an address means a frame's function.
    ///
    /// A bare name means every function of that name. A label also holds where the function has no
    /// namesake, as on one side of a comparison.
    pub fn is_called(&self, frame: FrameId, text: &str) -> bool {
        let (tables, name) = (self.tables(), self.tables().frame_name(frame));
        if self.namesakes.tier(frame).is_some() {
            return text == name || text == self.label(frame);
        }
        let Some(rest) = text.strip_prefix(name) else { return false };
        if rest.is_empty() || self.label(frame) != name {
            return rest.is_empty() || self.label(frame) == text;
        }
        let Some((_, qualifier)) = split_label(rest).filter(|(more, _)| more.is_empty()) else {
            return false;
        };
        let mut paths = telling_paths(tables, tables.frame(frame));
        paths.any(|path| {
            path.ends_with(qualifier) && units::file_name(path) == units::file_name(qualifier)
        })
    }

    /// The frame that stands for the function with this label. Linear in the frames.
    pub(crate) fn function_named(&self, label: &str) -> Option<FrameId> {
        frame_ids(self.tables()).find(|id| self.label(*id) == label)
    }

    pub(crate) fn function(&self, frame: FrameId) -> FrameId {
        self.function_of[frame.index()]
    }
}

/// A run's program or file, and its labels: `vm commit=4f2a`.
pub(crate) fn run_name(run: &Run) -> String {
    let mut name = or_else(&run.info.label, "run").to_owned();
    // A small link stores the whole name.
    for label in run.info.labels.iter().filter(|_| !run.info.abridged) {
        name += &format!(" {label}");
    }
    name
}

/// Whether the text is one of the run's labels, as `KEY=VALUE` or as the value alone.
fn has_label(run: &Run, text: &str) -> bool {
    let pair = text.split_once('=');
    let mut labels = run.info.labels.iter();
    labels.any(|label| label.value == text || pair == Some((&label.key, &label.value)))
}

pub(crate) fn frame_ids(tables: &Tables) -> impl Iterator<Item = FrameId> + use<> {
    (0..tables.frames().len() as u32).map(FrameId)
}

/// The names in order, each made distinct from those before it.
pub(crate) fn unique<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut numbering = Numbering::default();
    names.map(|name| numbering.unique(name)).collect()
}

fn stored_profiles(runs: &[Run]) -> (Vec<ProfileInfo>, Vec<Origin>) {
    let mut positions = HashMap::new();
    let mut groups: Vec<Vec<(usize, usize)>> = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        for (at, profile) in run.profiles.iter().enumerate() {
            let group = *positions.entry((&profile.name, &profile.unit)).or_insert(groups.len());
            groups.resize_with(groups.len().max(group + 1), Vec::new);
            groups[group].push((index, at));
        }
    }
    groups.into_iter().map(|parts| (describe(runs, &parts), Origin::Stored(parts))).unzip()
}

fn describe(runs: &[Run], parts: &[(usize, usize)]) -> ProfileInfo {
    let profiles = || parts.iter().map(|&(run, at)| &runs[run].profiles[at]);
    let (mut sum, mut count) = (0, 0);
    let [mut time, mut thread, mut cpu, mut pass] = [false; 4];
    for sample in profiles().flat_map(|profile| profile.samples.iter()) {
        sum += sample.weight;
        count += 1;
        time |= sample.time_ns.is_some();
        thread |= sample.thread.is_some();
        cpu |= sample.cpu.is_some();
        pass |= sample.pass.is_some();
    }
    let first = &runs[parts[0].0].profiles[parts[0].1];
    let single = time && parts.iter().all(|&(run, _)| !runs[run].info.abridged);
    let kind = profiles().map(|profile| profile.kind).fold(first.kind, common_kind);
    ProfileInfo {
        name: first.name.clone(),
        unit: first.unit.clone(),
        kind,
        total: sum,
        samples: single.then_some(count),
        facets: Facet::supported(time, thread, cpu, pass),
    }
}

/// Whether a run's passes make a profile. Those with no self time overlap others, and stay out of it.
pub(crate) fn has_self_times(run: &Run) -> bool {
    run.passes.iter().any(|pass| pass.self_ns.is_some())
}

/// The profile `heap-live`, if these runs have what it is worked out from. A link stores it instead.
fn live_profile(runs: &[Run]) -> Option<ProfileInfo> {
    let has = |sort: MemoryProfile| runs.iter().flat_map(|run| &run.profiles).any(|it| sort.is(it));
    if !has(MemoryProfile::Freed) || has(MemoryProfile::HeapLive) {
        return None;
    }
    let all = runs.iter().flat_map(|run| live_samples(run, &Selection::default()));
    let empty = MemoryProfile::HeapLive.empty();
    Some(ProfileInfo {
        total: all.map(|sample| sample.weight).sum(),
        name: empty.name,
        unit: empty.unit,
        kind: empty.kind,
        samples: None,
        facets: vec![Facet::Time, Facet::Phase, Facet::Process],
    })
}

fn passes_profile(runs: &[Run]) -> Option<ProfileInfo> {
    let runs = || runs.iter().filter(|run| has_self_times(run));
    let passes = || runs().flat_map(|run| &run.passes);
    let (time, thread) =
        (runs().any(|run| !run.spans.is_empty()), passes().any(|pass| pass.thread.is_some()));
    Some(ProfileInfo {
        name: PASSES_PROFILE.into(),
        unit: Unit::nanoseconds(),
        kind: ProfileKind::Timed,
        total: passes().filter_map(|pass| pass.self_ns).reduce(|a, b| a + b)?,
        samples: None,
        facets: Facet::supported(time, thread, false, true),
    })
}
