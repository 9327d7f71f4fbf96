//! Steal time: the time for which a hypervisor has taken a busy CPU away from this machine.

pub(super) struct StealMeter {
    start: Ticks,
}

/// Summed over all CPUs since the machine started.
#[derive(Default)]
struct Ticks {
    stolen: u64,
    /// The stolen ticks included.
    busy: u64,
}

impl StealMeter {
    pub(super) fn start() -> Self {
        Self { start: read() }
    }

    /// The share of the CPUs' busy time since the start that was stolen.
    pub(super) fn share(&self) -> f64 {
        let now = read();
        let stolen = now.stolen.saturating_sub(self.start.stolen);
        stolen as f64 / now.busy.saturating_sub(self.start.busy).max(1) as f64
    }
}

fn read() -> Ticks {
    parse(&std::fs::read_to_string("/proc/stat").unwrap_or_default())
}

fn parse(stat: &str) -> Ticks {
    let words = stat.split_whitespace().skip(1);
    let ticks: Vec<u64> = words.map_while(|word| word.parse().ok()).collect();
    let [user, nice, system, _idle, _iowait, irq, softirq, stolen, ..] = ticks[..] else {
        return Ticks::default();
    };
    Ticks { stolen, busy: user + nice + system + irq + softirq + stolen }
}

#[cfg(test)]
mod tests {
    #[test]
    fn idle_time_is_not_busy() {
        let ticks = super::parse("cpu  100 20 30 9000 400 1 2 7 0 0\ncpu0 1 2 3 4 5 6 7 8 0 0\n");
        assert_eq!((ticks.stolen, ticks.busy), (7, 160));
    }
}
