//! joule-profiler's results: metrics per phase, as JSON or as CSV.

mod table;

use hashbrown::{HashMap, HashSet};
use perfolio_bundle::{Combine, Exit, Phase};
use serde::Deserialize;

pub(super) use self::table::Table;
use super::Reader;
use crate::decimal::Decimal;
use crate::error::{Fault, Result, quote};
use crate::import::{CounterTable, Head, Measure, Tally, Target, Value};
use crate::input::Input;
use crate::json;

/// Timestamps are microseconds since version 3.0 and milliseconds before. This is 1973 in the one
/// and 5138 in the other.
const LEAST_MICROSECONDS: u64 = 100_000_000_000_000;

pub(super) struct Json;

impl Reader for Json {
    fn name(&self) -> &'static str {
        "joule-profiler JSON"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.has_key("token_pattern")
            || (head.has_key("phases") || head.has_key("iterations"))
                && head.mentions("\"start_token\"")
    }

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()> {
        json::document::<Results>(input, &mut target.run)?.store(target)
    }
}

/// One execution, or in old versions several as `iterations`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Results {
    command: String,
    exit_code: Option<i32>,
    phases: Vec<Stretch>,
    iterations: Vec<Results>,
}

#[derive(Deserialize)]
struct Stretch {
    start_token: String,
    end_token: String,
    timestamp: Option<Decimal>,
    duration_ms: Option<Decimal>,
    metrics: Vec<Metric>,
}

#[derive(Deserialize)]
struct Metric {
    name: String,
    value: Option<Decimal>,
    unit: String,
    #[serde(default)]
    source: String,
}

impl Results {
    fn store(self, target: &mut Target<'_>) -> Result<()> {
        if self.iterations.is_empty() {
            return self.store_execution(&self.command, target);
        }
        for (index, iteration) in self.iterations.iter().enumerate() {
            if index > 0 {
                target.next_run();
            }
            iteration.store_execution(&self.command, target)?;
        }
        Ok(())
    }

    fn store_execution(&self, command: &str, target: &mut Target<'_>) -> Result<()> {
        if self.phases.is_empty() {
            return Err(Fault::no_data("it lists no phases"));
        }
        let (mut metrics, mut phases, mut end_ns) = (Metrics::default(), Vec::new(), Some(0));
        let began = self.phases[0].microseconds();
        for stretch in &self.phases {
            let name = format!("{} -> {}", stretch.start_token, stretch.end_token);
            let within = |fault: Fault| fault.within(&format!("phase {}", quote(&name)));
            let duration = stretch
                .duration_ms
                .map(|ms| Measure::of("ms").convert(ms))
                .transpose()
                .map_err(within)?;
            let duration_ns = duration.and_then(|duration| duration.scaled(0));
            let offset = stretch
                .microseconds()
                .zip(began)
                .and_then(|(now, began)| now.checked_sub(began)?.checked_mul(1000));
            let start_ns = offset.max(end_ns);
            end_ns =
                start_ns.zip(duration_ns).and_then(|(start, duration)| start.checked_add(duration));
            metrics.add(phases.len(), &stretch.metrics).map_err(within)?;
            phases.push(Phase { name, start_ns, duration_ns, readings: Vec::new() });
        }
        let run = &mut target.run;
        run.inform(
            "Energy is in microjoules and durations are rounded to milliseconds. The file has no \
             split by CPU.",
        );
        metrics.repeated.warn(run, "Skipped", "metric", "listed twice in one phase");
        metrics.negative.warn(run, "Left out", "value", "below zero");
        run.counters = metrics.table.finish(phases);
        run.info.command = command.split_whitespace().map(str::to_owned).collect();
        run.info.exit = self.exit_code.map(Exit::Code);
        run.info.started_unix_ms = began.map(|microseconds| microseconds / 1000);
        run.info.duration_ns = end_ns;
        Ok(())
    }
}

impl Stretch {
    fn microseconds(&self) -> Option<u64> {
        let stamp = self.timestamp?.scaled(0)?;
        Some(if stamp < LEAST_MICROSECONDS { stamp * 1000 } else { stamp })
    }
}

#[derive(Default)]
struct Metrics<'a> {
    table: CounterTable,
    /// The source that first had each name. The same name from another is another event.
    owners: HashMap<&'a str, &'a str>,
    repeated: Tally,
    negative: Tally,
}

impl<'a> Metrics<'a> {
    fn add(&mut self, phase: usize, metrics: &'a [Metric]) -> Result<()> {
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
            let value = Value {
                event: &event,
                unit,
                combine,
                count,
                cpu: None,
                coverage: None,
                end_ns: None,
            };
            self.table.add(phase, &value)?;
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
