//! What this host allows, found by trying.

use perfolio_bundle::Counter;

use crate::catalog::{Catalog, EventChoice, EventSpec};
use crate::kernel::{Launcher, RaisedLimits};
use crate::name::kernel_symbols;
use crate::perf_event::{CounterSet, Rings, Sampling, Scope, explain};
use crate::source::trace;
use crate::sysfs::Sysfs;
use crate::{Error, procfs};

/// Below this a sample ring holds less than 30 ms of samples.
const ROOMY_RING_BYTES: usize = 1 << 20;
const CONTAINER: &str = "start the container with --cap-add PERFMON, or with a seccomp profile that allows perf_event_open";

/// One thing that Perfolio can or cannot do here.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// What was tried.
    pub ability: &'static str,
    /// Whether it works.
    pub works: bool,
    /// How far it works, or why it does not.
    pub detail: String,
    /// The least change that would allow more, where one would.
    pub remedy: Option<String>,
}

/// The names that `-e` knows on this host, beside aliases and raw codes.
pub fn event_names() -> Vec<String> {
    Catalog::new(&Sysfs::real()).names()
}

/// Tries each ability on this process. It changes no setting.
pub fn diagnose() -> Result<Vec<Finding>, Error> {
    let _limits = RaisedLimits::new();
    let catalog = Catalog::new(&Sysfs::real());
    let (scope, cpu) = (
        Scope::Threads(vec![std::process::id() as i32]),
        catalog.online.first().copied().unwrap_or(0),
    );
    let access = scope.probe(cpu).map_err(|error| explain(&error));
    let doctor = Doctor { events: EventChoice::new(&catalog, &[])?, catalog, scope, access };
    let kernel = doctor.access.clone().and_then(|allowed| {
        allowed
            .then(|| "kernel frames and kernel time".into())
            .ok_or_else(|| "time in the kernel is counted but not sampled".into())
    });
    let system =
        Scope::System.probe(cpu).map(|_| "record -a".into()).map_err(|error| explain(&error));
    let hidden = || "the kernel hides its addresses, so its frames are one [kernel]".into();
    let names =
        kernel_symbols().has_names().then(|| "from /proc/kallsyms".into()).ok_or_else(hidden);
    let by_perf_event = doctor.sampling();
    Ok(vec![
        sampler(by_perf_event.works),
        finding("Instruments and phases", Ok("need no permission".into()), None),
        finding(
            "Software counters per CPU",
            doctor.counted(&["task-clock", "page-faults"]),
            doctor.permit(2),
        ),
        by_perf_event,
        deep_stacks(),
        doctor.hardware(),
        finding("Kernel stacks", kernel, doctor.permit(1)),
        finding(
            "Kernel function names",
            names,
            Some("sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1".into()),
        ),
        finding("Whole system", system, doctor.permit(0)),
        doctor.tracepoints(),
        doctor.energy(),
    ])
}

fn finding(
    ability: &'static str,
    outcome: Result<String, String>,
    remedy: Option<String>,
) -> Finding {
    let works = outcome.is_ok();
    Finding {
        ability,
        works,
        detail: outcome.unwrap_or_else(|reason| reason),
        remedy: remedy.filter(|_| !works),
    }
}

/// Which sampler `record` takes if it is not told.
fn sampler(has_perf_event: bool) -> Finding {
    let outcome = if has_perf_event {
        Ok("perf_event".into())
    } else {
        match may_trace_a_child() {
            Ok(()) => Ok("tracing: stacks, waits, CPU time, faults and switches".into()),
            Err(reason) => Err(format!("none: perf_event is refused, and {reason}")),
        }
    };
    let remedy = match procfs::kernel_setting("yama/ptrace_scope") {
        Some(2) => "sysctl kernel.yama.ptrace_scope=1, or allow perf_event as below",
        Some(3) => "allow perf_event as below",
        _ => "allow ptrace in the seccomp profile, or perf_event as below",
    };
    finding("Sampler", outcome, Some(remedy.into()))
}

/// The child is never released, so it runs no program.
fn may_trace_a_child() -> Result<(), String> {
    let child = Launcher::start(&["true".into()], &[], None)
        .and_then(|launcher| launcher.suspended(None, None))
        .map_err(|error| format!("no process can be started: {error}"))?;
    Ok(trace::check_allowed(child.pid())?)
}

/// What would grant the rights of a level of `perf_event_paranoid`, which is `now`.
fn permit(level: i64, now: Option<i64>, is_refused: bool) -> String {
    match now {
        None => "use a kernel built with CONFIG_PERF_EVENTS".into(),
        Some(..=2) if is_refused => CONTAINER.into(),
        Some(..=2) => format!("sysctl kernel.perf_event_paranoid={level}, or run with CAP_PERFMON"),
        // The levels that Debian and Ubuntu have added do not know CAP_PERFMON.
        Some(_) => format!("sysctl kernel.perf_event_paranoid={level}, or run with CAP_SYS_ADMIN"),
    }
}

/// Completing a deep stack reads the thread's memory, which Yama may restrict.
fn deep_stacks() -> Finding {
    let is_root = rustix::process::geteuid().is_root();
    let outcome = match procfs::kernel_setting("yama/ptrace_scope").unwrap_or(0) {
        3.. => Err("ptrace_scope is 3, so they stay cut"),
        2 if !is_root => Err("ptrace_scope is 2, so they stay cut"),
        1 if !is_root => {
            Ok("completed for a command; with -p or -a that needs kernel.yama.ptrace_scope=0")
        }
        _ => Ok("completed from the running program"),
    };
    let remedy = "run with CAP_SYS_PTRACE, or boot with kernel.yama.ptrace_scope=1";
    finding("Deep stacks", outcome.map(Into::into).map_err(Into::into), Some(remedy.into()))
}

struct Doctor {
    catalog: Catalog,
    events: EventChoice,
    scope: Scope,
    access: Result<bool, String>,
}

impl Doctor {
    fn permit(&self, level: i64) -> Option<String> {
        Some(permit(level, procfs::kernel_setting("perf_event_paranoid"), self.access.is_err()))
    }

    fn open(&self, specs: &[EventSpec]) -> Vec<Counter> {
        CounterSet::open(specs, &self.scope, self.access.clone(), false, None).into_counters()
    }

    /// The names that can be counted, or the first reason why none can.
    fn counted(&self, names: &[&str]) -> Result<String, String> {
        let specs = ["task-clock"].iter().filter(|clock| !names.contains(clock)).chain(names);
        let specs: Vec<_> = specs.filter_map(|name| self.catalog.resolve(name).ok()).collect();
        let mut counters = self.open(&specs);
        counters.retain(|counter| names.contains(&counter.event.as_str()));
        let working: Vec<_> = counters
            .iter()
            .filter(|counter| counter.unavailable.is_none())
            .map(|counter| counter.event.as_str())
            .collect();
        if !working.is_empty() {
            return Ok(working.join(", "));
        }
        Err(counters
            .into_iter()
            .find_map(|counter| counter.unavailable)
            .unwrap_or_else(|| "this machine has none".into()))
    }

    fn sampling(&self) -> Finding {
        let rings = self.access.clone().and_then(|kernel_allowed| {
            let sampling = self.events.sampled.first().map(|event| Sampling {
                period: None,
                leaves_room: false,
                event,
                frequency_hz: 1,
                stack_bytes: None,
            });
            Rings::open(&self.scope, &self.catalog.online, kernel_allowed, true, sampling)
        });
        let bytes = rings.map(|rings| rings.sample_bytes);
        let rate = procfs::kernel_setting("perf_event_max_sample_rate")
            .map(|hz| format!(", up to {hz} Hz"));
        let detail = bytes.clone().map(|bytes| {
            format!("{} KiB of buffer for each CPU{}", bytes >> 10, rate.unwrap_or_default())
        });
        let more_memory =
            format!("ulimit -l {}, against lost samples", self.catalog.online.len() * 5 * 1024);
        let remedy = match bytes {
            _ if self.access.is_err() => self.permit(2),
            Ok(ROOMY_RING_BYTES..) => None,
            _ => Some(more_memory),
        };
        Finding { remedy, ..finding("Stacks and waits by perf_event", detail, None) }
    }

    fn hardware(&self) -> Finding {
        let remedy = match self.access {
            Ok(_) => Some("in a virtual machine, have the hypervisor expose the PMU".into()),
            Err(_) => self.permit(2),
        };
        finding(
            "Hardware counters",
            self.counted(&["cycles", "instructions", "cache-misses", "branch-misses"]),
            remedy,
        )
    }

    fn tracepoints(&self) -> Finding {
        let outcome = self.counted(&["sched:sched_switch"]);
        let remedy = match &outcome {
            Err(reason) if reason.contains("not mounted") => {
                Some("mount -t tracefs tracefs /sys/kernel/tracing".into())
            }
            Err(reason) if reason.contains("may not read") => {
                // `mode` opens the top folder only. The files in it are readable by their group.
                let group = rustix::process::getegid().as_raw();
                Some(format!("mount -o remount,mode=750,gid={group} /sys/kernel/tracing"))
            }
            _ => self.permit(1),
        };
        finding("Tracepoints", outcome.map(|name| format!("such as {name}")), remedy)
    }

    fn energy(&self) -> Finding {
        let names = self.catalog.energy_names();
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        finding("Energy (RAPL)", self.counted(&names), self.permit(0).filter(|_| !names.is_empty()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn above_level_two_only_the_administrators_capability_is_advised() {
        assert!(permit(1, Some(2), false).ends_with("CAP_PERFMON"));
        for now in [3, 4] {
            assert!(permit(2, Some(now), true).ends_with("paranoid=2, or run with CAP_SYS_ADMIN"));
        }
    }
}
