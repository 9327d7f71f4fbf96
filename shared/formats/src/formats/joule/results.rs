//! The results that both of joule-profiler's formats hold, and how they become runs.

use hashbrown::{HashMap, HashSet};
use perfolio_bundle::{Combine, Exit, Phase};
use serde::Deserialize;

use crate::decimal::Decimal;
use crate::error::{Fault, Result, quote};
use crate::reader::output::{
    CounterTotals, CounterValue, ReaderOutput, RepeatedWarning, UnitConversion,
};

/// Timestamps are microseconds since version 3.0 and milliseconds before. This is 1973 in the one
/// and 5138 in the other.
const LEAST_MICROSECONDS: u64 = 100_000_000_000_000;

/// One execution, or in old versions several as `iterations`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Results {
    pub(super) command: String,
    pub(super) exit_code: Option<i32>,
    pub(super) phases: Vec<PhaseResult>,
    pub(super) iterations: Vec<Results>,
}

/// What was measured between two tokens, which are lines that the program printed.
#[derive(Deserialize)]
pub(super) struct PhaseResult {
    pub(super) start_token: String,
    pub(super) end_token: String,
    pub(super) timestamp: Option<Decimal>,
    pub(super) duration_ms: Option<Decimal>,
    pub(super) metrics: Vec<Metric>,
}

#[derive(Deserialize)]
pub(super) struct Metric {
    pub(super) name: String,
    pub(super) value: Option<Decimal>,
    pub(super) unit: String,
    #[serde(default)]
    pub(super) source: String,
}

impl Results {
    pub(super) fn store(self, output: &mut ReaderOutput<'_>) -> Result<()> {
        if self.iterations.is_empty() {
            return self.store_execution(&self.command, output);
        }
        for (index, iteration) in self.iterations.iter().enumerate() {
            if index > 0 {
                output.next_run();
            }
            iteration.store_execution(&self.command, output)?;
        }
        Ok(())
    }

    fn store_execution(&self, command: &str, output: &mut ReaderOutput<'_>) -> Result<()> {
        if self.phases.is_empty() {
            return Err(Fault::no_data("it lists no phases"));
        }
        let (mut metrics, mut phases, mut end_ns) = (Metrics::default(), Vec::new(), Some(0));
        let began = self.phases[0].microseconds();
        for phase in &self.phases {
            let name = format!("{} -> {}", phase.start_token, phase.end_token);
            let within = |fault: Fault| fault.within(&format!("phase {}", quote(&name)));
            let duration = phase
                .duration_ms
                .map(|ms| UnitConversion::of("ms").convert(ms))
                .transpose()
                .map_err(within)?;
            let duration_ns = duration.and_then(|duration| duration.scaled(0));
            let offset = phase
                .microseconds()
                .zip(began)
                .and_then(|(now, began)| now.checked_sub(began)?.checked_mul(1000));
            let start_ns = offset.max(end_ns);
            end_ns =
                start_ns.zip(duration_ns).and_then(|(start, duration)| start.checked_add(duration));
            metrics.add(phases.len(), &name, &phase.metrics).map_err(within)?;
            phases.push(Phase { name, start_ns, duration_ns, readings: Vec::new() });
        }
        let run = &mut output.run;
        run.inform(
            "Energy is in microjoules and durations are rounded to milliseconds. The file has no \
             split by CPU.",
        );
        metrics.repeated.warn(run, "Skipped", "metric", "listed twice in one phase");
        metrics.negative.warn(run, "Left out", "value", "below zero");
        metrics.totals.store(phases, run);
        run.info.command = command.split_whitespace().map(str::to_owned).collect();
        run.info.exit = self.exit_code.map(Exit::Code);
        run.info.started_unix_ms = began.map(|microseconds| microseconds / 1000);
        run.info.duration_ns = end_ns;
        Ok(())
    }
}

impl PhaseResult {
    fn microseconds(&self) -> Option<u64> {
        let stamp = self.timestamp?.scaled(0)?;
        Some(if stamp < LEAST_MICROSECONDS { stamp * 1000 } else { stamp })
    }
}

#[derive(Default)]
struct Metrics<'a> {
    totals: CounterTotals,
    /// The source that first had each name. The same name from another is another event.
    owners: HashMap<&'a str, &'a str>,
    repeated: RepeatedWarning,
    negative: RepeatedWarning,
}

impl<'a> Metrics<'a> {
    fn add(&mut self, phase: usize, phase_name: &str, metrics: &'a [Metric]) -> Result<()> {
        let mut seen = HashSet::new();
        for Metric { name, value, unit, source } in metrics {
            if !seen.insert((name, source)) {
                self.repeated.add(|| quote(name));
                continue;
            }
            if value.is_some_and(Decimal::is_negative) {
                self.negative.add(|| quote(name));
            }
            let is_owner = self.owners.entry(name).or_insert(source) == source;
            let event = if is_owner { name.clone() } else { format!("{name} ({source})") };
            let count =
                value.filter(|value| !value.is_negative()).ok_or("the file gives no usable value");
            let combine = combine(name, unit);
            let is_missing = value.is_none();
            let value = CounterValue {
                event: &event,
                unit,
                combine,
                count,
                cpu: None,
                coverage: None,
                end_ns: None,
            };
            self.totals.add(phase, &value)?;
            if is_missing && combine == Combine::Sum {
                self.totals.note_gap(&event, || format!("the phase {}", quote(phase_name)));
            }
        }
        Ok(())
    }
}

fn combine(name: &str, unit: &str) -> Combine {
    match name.rsplit(['_', '-']).next() {
        Some("max" | "peak") => Combine::Max,
        Some("min") => Combine::Min,
        _ if unit.ends_with(['%', 'W']) => Combine::Mean,
        _ => Combine::Sum,
    }
}
