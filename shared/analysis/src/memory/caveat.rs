//! What must be said wherever a profile of live memory is shown.

use hashbrown::HashSet;
use perfolio_bundle::{MemoryProfile, WeightsAre};

use super::live::moment_ns;
use crate::{Selection, Session, units};

impl Session {
    /// Says which moment a profile of live memory shows, if it is no single peak or end.
    pub fn memory_caveat(&self, profile: usize, selection: &Selection) -> Option<String> {
        let info = self.profiles().get(profile)?;
        if info.meaning().weights != WeightsAre::Held {
            return None;
        }
        if info.name == MemoryProfile::HeapLive.name() {
            return self.live_caveat(selection);
        }
        let busy = self.busy_threads(profile, selection);
        let processes: HashSet<_> =
            busy.iter().map(|it| (it.run, it.thread.and_then(|thread| thread.pid))).collect();
        let runs: HashSet<_> = processes.iter().map(|(run, _)| run).collect();
        // A link may have made one process of several, which then has no id.
        let whose = match (processes.len() as u64, runs.len() as u64) {
            _ if processes.iter().any(|(_, pid)| pid.is_none()) => "several processes".into(),
            (..=1, _) => return None,
            (count, 1) => units::counted(count, "process"),
            (count, runs) => {
                format!("{} in {}", units::counted(count, "process"), units::counted(runs, "run"))
            }
        };
        let moment = if info.name == MemoryProfile::HeapEnd.name() { "end" } else { "peak" };
        Some(format!(
            "{} adds up {whose}, each at its own {moment}. They did not hold that much at once.",
            info.name
        ))
    }

    fn live_caveat(&self, selection: &Selection) -> Option<String> {
        let runs: Vec<_> = self.runs(selection).collect();
        let which = match selection.time.is_some() || selection.phase.is_some() {
            true => "the end of the selected time",
            false => "the peak of the largest heap",
        };
        Some(match runs[..] {
            [(_, run)] if !run.info.abridged => {
                let time = units::duration(moment_ns(run, selection)?);
                format!("heap-live is what was live at {time}, {which}.")
            }
            [_] => "heap-live is what was live at the moment that the sender chose.".into(),
            _ => format!("heap-live adds up what was live in {} runs, at {which}.", runs.len()),
        })
    }
}
