//! Findings in the profiles: the heaviest functions, processes and runs.

use std::cmp::Reverse;

use hashbrown::HashMap;
use perfolio_bundle::{FrameId, Partial, WeightsAre};

use super::finding::{BARS, Bar, Evidence, Finding};
use crate::sorting::OrderByKey;
use crate::units::{self, counted, percent, share};
use crate::view::short_name;
use crate::{NamedCaller, OTHER, Part, ProfileInfo, Selection, Session, Shape, Transform};

/// When no function has this share, the module with the most says more than any of them.
const FLAT: f64 = 0.1;
/// Behind unnamed code, a function with less than this share is not worth naming.
const NOTABLE_FUNCTION: f64 = 0.05;
/// These call every program or thread, so as callers they say nothing.
const STARTERS: [&str; 3] = ["__libc_start_call_main", "__libc_start_main", "start_thread"];
/// With fewer samples in all, or in the hottest function, its being first is chance.
const FEW_SAMPLES: u64 = 20;
const FEW_OF_HOTTEST: u64 = 5;
/// Unnamed code with this share is explained, by this many of its callers.
const MUCH_UNNAMED: f64 = 0.05;
const NAMED_CALLERS: usize = 2;
/// A process with more than this share is the program, and the rest its helpers.
const ALONE: f64 = 0.95;

impl Session {
    pub(super) fn top_functions(
        &self,
        profile: usize,
        selection: &Selection,
        transforms: &[Transform],
    ) -> Option<Finding> {
        let (info, shape) = (&self.profiles()[profile], Shape::new(self, transforms));
        let (whole, by_frame) = self.leaf_weights(profile, selection, &shape);
        let mut heaviest = self.heaviest_functions(&by_frame);
        heaviest.retain(|it| !self.is_other(it.0) && !self.is_partial(it.0, Partial::OWN));
        let bar = |&(function, own): &(FrameId, u64)| Bar {
            name: self.label(function).into(),
            value: units::amount(own, &info.unit),
            share: Some(share(own, whole)),
            evidence: Evidence::Function {
                profile: info.name.clone(),
                name: self.label(function).into(),
            },
        };
        let bars: Vec<Bar> = heaviest.iter().take(BARS).map(bar).collect();
        let top = bars.first()?;
        let (name, part) = (short_name(&top.name), percent(top.share?));
        let total = in_words(whole, info) + &self.over_repeats(selection);
        let doubt = if self.has_few_samples(profile, whole, heaviest[0].1) == Some(true) {
            Some("There are too few samples to name a hottest function.".into())
        } else {
            let sentence = format!(
                "Of the functions that this link has whole, {name} has most: {part} of {total}."
            );
            self.is_folded().then_some(sentence)
        };
        if let Some(sentence) = doubt {
            let (title, evidence) =
                (format!("Functions · {}", info.name), Evidence::Profile(info.name.clone()));
            return Some(Finding { title, sentence, evidence, bars });
        }
        let (title, mut sentence) = match info.meaning().weights {
            WeightsAre::Waits => {
                ("Waiting", format!("{part} of the time off the CPU is in {name}."))
            }
            WeightsAre::Allocated | WeightsAre::Freed | WeightsAre::Held => return None,
            WeightsAre::WallTime | WeightsAre::GuestWork => return None,
            WeightsAre::Costs => ("Costs", format!("{name} costs most: {part} of {total}.")),
            WeightsAre::Work if !self.names_a_function(heaviest[0].0) => (
                "Functions",
                format!("{part} of {total} is in {name}, which names no single function."),
            ),
            WeightsAre::Work => (
                "Functions",
                format!("{name} is the hottest function: {part} of {total} is its own."),
            ),
        };
        if info.meaning().weights == WeightsAre::Work {
            sentence += &self.tiers_of_hottest(heaviest[0], &by_frame).unwrap_or_default();
            sentence +=
                &self.hottest_in_python(profile, selection, &shape, whole).unwrap_or_default();
            sentence += &self
                .unnamed_time(profile, selection, transforms, &heaviest, whole)
                .unwrap_or_default();
            let hottest = heaviest.iter().find(|(function, _)| self.names_a_function(*function));
            if let Some(&(function, own)) =
                hottest.filter(|it| **it != heaviest[0] && share(it.1, whole) >= NOTABLE_FUNCTION)
                && self.has_few_samples(profile, whole, own) != Some(true)
            {
                let (name, part) = (short_name(self.label(function)), percent(share(own, whole)));
                sentence += &format!(" The hottest named function is {name}, with {part}.");
            }
        }
        if top.share? < FLAT
            && let [(module, weight), _, ..] = self.heaviest_modules(&by_frame)[..]
        {
            let (part, module) = (percent(share(weight, whole)), units::file_name(module));
            sentence += &format!(" The profile is flat, with {part} in the binary {module}.");
        }
        Some(Finding {
            title: format!("{title} · {}", info.name),
            sentence,
            evidence: Evidence::Profile(info.name.clone()),
            bars,
        })
    }

    /// Whether these weights are too few samples to tell the hottest function; `None` if not known.
    pub(super) fn has_few_samples(&self, profile: usize, whole: u64, hottest: u64) -> Option<bool> {
        let info = &self.profiles()[profile];
        let frequency_hz = self.parts(profile).next()?.1.quality.frequency_hz?;
        let period = match info.unit.is_time() {
            true => 1_000_000_000 / u64::from(frequency_hz.max(1)),
            false => info.total / info.samples?.max(1),
        };
        let [count, of_hottest] = [whole, hottest].map(|weight| weight / period.max(1));
        Some(count < FEW_SAMPLES || of_hottest < FEW_OF_HOTTEST)
    }

    /// Says that a total is that of several repeats.
    pub(super) fn over_repeats(&self, selection: &Selection) -> String {
        let count = self.repeats().filter(|_| selection.run.is_none());
        count.map(|count| format!(" in {count} runs")).unwrap_or_default()
    }

    /// A profile's total and each frame's self weight, without building a tree.
    fn leaf_weights(
        &self,
        profile: usize,
        selection: &Selection,
        shape: &Shape,
    ) -> (u64, Vec<u64>) {
        let (mut whole, mut by_frame) = (0, vec![0; self.tables().frames().len()]);
        self.samples(profile, selection, &mut |_, sample| {
            let Some(stack) = shape.target(sample.stack) else { return };
            whole += sample.weight;
            if let Some((_, leaf)) = self.tables().split(stack) {
                by_frame[leaf.index()] += sample.weight;
            }
        });
        (whole, by_frame)
    }

    /// A sentence on where the heaviest unnamed code is called from, if it matters.
    fn unnamed_time(
        &self,
        profile: usize,
        selection: &Selection,
        transforms: &[Transform],
        heaviest: &[(FrameId, u64)],
        whole: u64,
    ) -> Option<String> {
        let &(code, own) = heaviest.iter().find(|(function, _)| self.is_unnamed(*function))?;
        let is_top = code == heaviest[0].0;
        if !is_top && share(own, whole) < MUCH_UNNAMED {
            return None;
        }
        let callers =
            self.call_tree(profile, selection, transforms).named_callers(self).remove(&code)?;
        let in_words = |caller: &NamedCaller| {
            let part = percent(share(caller.own, whole));
            Some(format!(
                "{} ({part})",
                short_name(caller.label.as_deref().filter(|it| !STARTERS.contains(it))?)
            ))
        };
        let is_sure =
            |it: &&NamedCaller| self.has_few_samples(profile, whole, it.own) != Some(true);
        let listed: Vec<String> =
            callers.iter().filter(is_sure).filter_map(in_words).take(NAMED_CALLERS).collect();
        let callers = match listed.as_slice() {
            [] => return None,
            [only] => format!("Its nearest named caller is {only}."),
            _ => format!("Its nearest named callers are led by {}.", listed.join(" and ")),
        };
        if is_top {
            return Some(format!(" {callers}"));
        }
        let part = percent(share(own, whole));
        Some(format!(" {part} is in {}, which has no names. {callers}", self.label(code)))
    }

    /// The frames' weights added up by function, heaviest first.
    fn heaviest_functions(&self, by_frame: &[u64]) -> Vec<(FrameId, u64)> {
        let mut sums: HashMap<FrameId, u64> = HashMap::new();
        for (function, weight) in self.function_of.iter().zip(by_frame) {
            if *weight > 0 {
                *sums.entry(*function).or_default() += weight;
            }
        }
        let mut sums: Vec<_> = sums.into_iter().collect();
        sums.order_by_key(|&(function, weight)| (Reverse(weight), self.label(function)));
        sums
    }

    /// The frames' weights added up by module, heaviest first.
    fn heaviest_modules(&self, by_frame: &[u64]) -> Vec<(&str, u64)> {
        let mut sums: HashMap<&str, u64> = HashMap::new();
        for (frame, weight) in self.tables().frames().iter().zip(by_frame) {
            if let Some(text) = frame.module.filter(|_| *weight > 0) {
                *sums.entry(self.tables().string(text)).or_default() += weight;
            }
        }
        let mut sums: Vec<_> = sums.into_iter().collect();
        sums.order_by_key(|&(text, weight)| (Reverse(weight), text));
        sums
    }

    pub(super) fn top_processes(&self, selection: &Selection) -> Option<Finding> {
        let parts = self.processes(0, selection);
        self.top_parts("Processes", "process", (&parts, selection), Evidence::Process)
            .filter(|finding| finding.bars[0].share.is_some_and(|share| share <= ALONE))
    }

    /// The files of one build, or the hosts of one service. Repeats show their spread instead.
    pub(super) fn top_runs(&self, selection: &Selection) -> Option<Finding> {
        let parts = self.runs_are_parts().then(|| self.weights_of_runs(0, selection))?;
        self.top_parts("Runs", "run", (&parts, selection), Evidence::Run)
    }

    fn top_parts(
        &self,
        title: &str,
        noun: &str,
        (parts, selection): (&[Part], &Selection),
        evidence: fn(String) -> Evidence,
    ) -> Option<Finding> {
        let (info, [_, _, ..]) = (self.profiles().first()?, parts) else { return None };
        let named = || parts.iter().filter(|part| part.name != OTHER);
        let top = named().next()?;
        let whole = parts.iter().map(|part| part.weight).sum();
        let bar = |part: &Part| Bar {
            name: part.name.clone(),
            value: units::amount(part.weight, &info.unit),
            share: Some(share(part.weight, whole)),
            evidence: evidence(part.name.clone()),
        };
        let members: Option<u64> = parts.iter().map(|part| part.members).sum();
        let sentence = format!(
            "{}{} takes most: {} of {}.",
            members.map(|count| format!("Of {}, ", counted(count, noun))).unwrap_or_default(),
            top.name,
            percent(share(top.weight, whole)),
            in_words(whole, info) + &self.over_repeats(selection),
        );
        Some(Finding {
            title: format!("{title} · {}", info.name),
            sentence,
            evidence: evidence(top.name.clone()),
            bars: named().take(BARS).map(bar).collect(),
        })
    }
}

/// A plain count is named after its event: `1,200 page-faults`.
fn in_words(weight: u64, profile: &ProfileInfo) -> String {
    match profile.unit.name.as_str() {
        "count" => format!("{} {}", units::amount(weight, &profile.unit), profile.name),
        _ => units::amount_with_unit(weight, &profile.unit),
    }
}
