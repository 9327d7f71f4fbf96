//! The finding that comes first: what holds up the wall clock.

use perfolio_bundle::{Demand, Stretch, WallClock};

use super::finding::{Bar, Evidence, Finding};
use crate::sorting::OrderByKey;
use crate::units::{duration, percent, share};
use crate::wall::{self, NOTABLE_LOSS};
use crate::{Selection, Session};

/// Sleep and serial work are mentioned from this share of the wall time on.
const NOTABLE: f64 = 0.1;
/// A shorter run is mostly the starting of its programs.
const SHORTEST_RUN_NS: u64 = 50_000_000;
const LISTED_STRETCHES: usize = 8;

impl Session {
    pub(super) fn wall_clock(&self, selection: &Selection) -> Option<Finding> {
        let (index, run) = self.typical_run(selection)?;
        let (clock, whole_ns) = (&run.wall, run.info.duration_ns?);
        if clock.stretches.is_empty() || whole_ns < SHORTEST_RUN_NS {
            return None;
        }
        let mut sentence = holdups(clock, whole_ns).join(" ");
        let label = (self.run_labels().len() > 1).then(|| self.run_labels()[index].clone());
        if self.runs(selection).count() > 1 {
            sentence = format!("{sentence} That is in the median run.");
        }
        let mut stretches = wall::idle_stretches(clock, selection);
        // One stretch that is the whole run would only say the sentence again.
        stretches.retain(|_| clock.stretches.len() > 1);
        while stretches.len() > LISTED_STRETCHES {
            let shortest = (0..stretches.len()).min_by_key(|at| stretches[*at].duration_ns)?;
            stretches.remove(shortest);
        }
        let bar = |stretch: &Stretch| Bar {
            name: wall::in_words(clock, stretch),
            value: duration(stretch.duration_ns),
            share: Some(share(stretch.duration_ns, whole_ns)),
            evidence: Evidence::WallShare { run: label.clone(), time: Some(wall::range(stretch)) },
        };
        let bars = stretches.into_iter().map(bar).collect();
        let evidence = Evidence::WallShare { run: label, time: None };
        Some(Finding { title: "Wall time".into(), sentence, evidence, bars })
    }
}

/// A sentence for each thing that takes much of the wall time.
fn holdups(clock: &WallClock, whole_ns: u64) -> Vec<String> {
    let part = |ns: u64| format!("{} ({})", duration(ns), percent(share(ns, whole_ns).min(1.0)));
    // The sum of a figure over all stretches, and the stretch that has most of it.
    let total = |figure: &dyn Fn(&Stretch) -> u64| {
        let sum = clock.stretches.iter().map(figure).fold(0, u64::saturating_add);
        (sum, clock.stretches.iter().max_by_key(|stretch| figure(stretch)))
    };
    let is_parallel =
        |it: &Stretch| matches!(it.demand(clock.cpus), Demand::SomeCpus | Demand::AllCpus);
    let working_ns =
        |it: &Stretch| it.duration_ns.saturating_sub(it.slept_ns).saturating_sub(it.lost_ns);
    let mut sentences = Vec::new();

    if let (slept_ns, Some(longest)) = total(&|stretch| stretch.slept_ns)
        && share(slept_ns, whole_ns) >= NOTABLE
    {
        let asleep = Stretch { slept_ns: longest.duration_ns, ..longest.clone() };
        let mut text = format!("Nothing ran for {}.", part(slept_ns));
        // A stretch without a wait names a process that worked while another slept.
        if longest.wait.is_some() {
            text += &format!(" The longest wait: {}.", wall::who(clock, &asleep));
        }
        sentences.push((slept_ns, text));
    }
    if let (serial_ns, Some(longest)) =
        total(&|it| if is_parallel(it) { 0 } else { working_ns(it) })
        && share(serial_ns, whole_ns) >= NOTABLE
    {
        let mut text = format!("It ran on only one of {} CPUs for {}", clock.cpus, part(serial_ns));
        if clock.processes.len() > 1 && !longest.mostly_sleeps() {
            let working = Stretch { slept_ns: 0, ..longest.clone() };
            text += &format!(", longest in {}", wall::who(clock, &working));
        }
        sentences.push((serial_ns, text + "."));
    }
    let (parallel_ns, _) = total(&|it| if is_parallel(it) { working_ns(it) } else { 0 });
    if share(parallel_ns, whole_ns) >= NOTABLE {
        let cpus = if clock.cpus > 1 { "several CPUs" } else { "its only CPU" };
        sentences.push((parallel_ns, format!("It ran on {cpus} for {}.", part(parallel_ns))));
    }
    let (lost_ns, _) = total(&|stretch| stretch.lost_ns);
    if share(lost_ns, whole_ns) >= NOTABLE_LOSS {
        sentences.push((
            lost_ns,
            format!("About {} was lost to other programs on the machine.", part(lost_ns)),
        ));
    }
    sentences.order_by_key(|(ns, _)| *ns);
    sentences.into_iter().rev().map(|(_, text)| text).collect()
}
