//! Telling the passes that only wait from those that work.
//!
//! A pass that waits for other threads lasts as long as all their work. It is often the longest pass,
//! and there is nothing in it to make faster.

use hashbrown::HashMap;
use perfolio_bundle::ThreadTime;

use crate::units::share;
use crate::{Facet, PassRow, Selection, Session};

/// rustc's, which are known without samples.
const KNOWN_TO_WAIT: [&str; 5] = [
    "finish_ongoing_codegen",
    "join_worker_thread",
    "LLVM_passes",
    "LLVM_thinlto",
    "query_blocked",
];
/// A shorter pass may have no sample by chance.
const SHORTEST_NS: u64 = 50_000_000;
/// On a busy machine every pass waits for a CPU, so a pass is measured against the others. One that
/// only waits gets less than this share of their CPU time for each second.
const IDLE_SHARE: f64 = 0.1;

impl Session {
    /// The names of those of `rows` that do next to no work in their self time.
    pub(super) fn waiting_passes<'a>(
        &self,
        rows: &'a [PassRow],
        selection: &Selection,
    ) -> Vec<&'a str> {
        let own_cpu_ns = self.own_cpu_ns(selection);
        let all_self_ns =
            rows.iter().filter(|row| row.cpu_ns.is_some()).filter_map(|row| row.self_ns).sum();
        let usual = share(own_cpu_ns.values().sum(), all_self_ns);
        let is_idle = |row: &PassRow| {
            let Some(self_ns) = row.self_ns.filter(|self_ns| *self_ns >= SHORTEST_NS) else {
                return false;
            };
            let cpu_ns = own_cpu_ns.get(row.name.as_str()).copied().unwrap_or(0);
            row.cpu_ns.is_some()
                && row.waiting_ns.is_none_or(|waiting_ns| waiting_ns >= self_ns / 2)
                && share(cpu_ns, self_ns) < IDLE_SHARE * usual
        };
        let waiting = rows.iter().filter(|row| KNOWN_TO_WAIT.contains(&&*row.name) || is_idle(row));
        waiting.map(|row| row.name.as_str()).collect()
    }

    /// The CPU time of each pass, without the passes inside it.
    fn own_cpu_ns(&self, selection: &Selection) -> HashMap<&str, u64> {
        let mut profiles = self.profiles().iter();
        let profile = profiles
            .position(|it| it.measures(ThreadTime::OnCpu) && it.facets.contains(&Facet::Pass));
        let mut by_frame = HashMap::new();
        if let Some(profile) = profile {
            let selection = Selection { pass: Vec::new(), ..selection.clone() };
            self.samples(profile, &selection, &mut |_, sample| {
                if let Some((_, frame)) = sample.pass.and_then(|path| self.tables().split(path)) {
                    *by_frame.entry(frame).or_insert(0) += sample.weight;
                }
            });
        }
        let mut by_name = HashMap::new();
        for (frame, cpu_ns) in by_frame {
            *by_name.entry(self.tables().frame_name(frame)).or_insert(0) += cpu_ns;
        }
        by_name
    }
}
