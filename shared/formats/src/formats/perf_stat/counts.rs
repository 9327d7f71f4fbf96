//! From records to the counters of one run, or of several.

use hashbrown::HashMap;
use perfolio_bundle::{Combine, Phase};

use super::record::Record;
use crate::decimal::Decimal;
use crate::error::{Fault, Result, quote};
use crate::reader::csv;
use crate::reader::output::{CounterTotals, CounterValue, ReaderOutput, RepeatedWarning};

/// perf's own name for the elapsed time, as an event.
pub(super) const ELAPSED: &str = "duration_time";

/// Sorts records into runs, since one file may hold several.
#[derive(Default)]
pub(super) struct Runs {
    /// Whether the next counter belongs to another run, as with `--append`.
    pub(super) is_over: bool,
    current: Counts,
}

impl Runs {
    pub(super) fn add(&mut self, record: &Record, output: &mut ReaderOutput<'_>) -> Result<()> {
        self.is_over |= record.end_ns.is_some() && record.end_ns < self.current.end_ns;
        self.move_on(output);
        self.current.add(record)
    }

    /// Stores the run if it is over, so that `output` holds the next.
    pub(super) fn move_on(&mut self, output: &mut ReaderOutput<'_>) {
        if std::mem::take(&mut self.is_over) && !self.is_empty() {
            std::mem::take(&mut self.current).store(output);
            output.next_run();
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.current.totals.is_empty()
    }

    /// Whether the run has this event.
    pub(super) fn lists(&self, event: &str) -> bool {
        self.current.listed.keys().any(|(listed, _)| listed == event)
    }

    pub(super) fn finish(
        self,
        skipped: &RepeatedWarning,
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        skipped.refuse_if(self.is_empty(), "no line is a counter")?;
        if self.is_empty() {
            return Err(Fault::no_data("it lists no counters"));
        }
        skipped.warn(&mut output.run, "Skipped", "line", "with no counter");
        self.current.store(output);
        Ok(())
    }
}

/// The counters of one run.
#[derive(Default)]
struct Counts {
    totals: CounterTotals,
    /// The end of the latest interval.
    end_ns: Option<u64>,
    elapsed_ns: Option<u64>,
    /// How often each event has been listed for each CPU, core or thread in this interval.
    listed: HashMap<(String, String), u32>,
    repeated: RepeatedWarning,
    has_summary: bool,
}

impl Counts {
    fn add(&mut self, record: &Record) -> Result<()> {
        if record.end_ns.is_none() && self.end_ns.is_some() {
            self.has_summary = true;
            return Ok(());
        }
        if std::mem::replace(&mut self.end_ns, record.end_ns) != record.end_ns {
            self.listed.clear();
        }
        let (event, count) = (self.distinct_event(record), count(record)?);
        if event == ELAPSED {
            self.elapsed_ns = self.elapsed_ns.or(count.ok().and_then(|count| count.scaled(0)));
        }
        let share = Decimal::parse(&record.running_percent).and_then(|percent| percent.scaled(2));
        let value = CounterValue {
            event: &event,
            unit: unit(record),
            combine: Combine::Sum,
            count,
            cpu: record.scope.strip_prefix("CPU").and_then(|cpu| cpu.parse().ok()),
            coverage: share
                .filter(|share| *share < 10_000 && count.is_ok())
                .map(|share| share as f32 / 10_000.0),
            end_ns: record.end_ns,
        };
        self.totals.add(0, &value)
    }

    /// The record's event, numbered as `cycles (2)` if it was listed before for the same scope.
    fn distinct_event(&mut self, Record { event, scope, .. }: &Record) -> String {
        let times = self.listed.entry((event.clone(), scope.clone())).or_insert(0);
        *times += 1;
        if *times == 1 {
            return event.clone();
        }
        self.repeated.add(|| quote(event));
        format!("{event} ({times})")
    }

    fn store(self, output: &mut ReaderOutput<'_>) {
        let run = &mut output.run;
        run.inform(
            "Counts are as perf printed them, already scaled for multiplexing; its derived \
             metrics were passed over.",
        );
        if self.has_summary {
            run.inform("The totals below the intervals were taken for a summary, and passed over.");
        }
        let why = "of an event that was listed before, rather than add them up";
        self.repeated.warn(run, "Numbered", "count", why);
        let duration_ns = self.end_ns.or(self.elapsed_ns).or(run.info.duration_ns);
        run.info.duration_ns = duration_ns;
        let name = Phase::WHOLE_RUN.into();
        let whole = Phase { name, start_ns: Some(0), duration_ns, readings: Vec::new() };
        run.counters = self.totals.finish(vec![whole]);
    }
}

/// The number, or why there is none.
fn count(Record { value, unit, .. }: &Record) -> Result<Result<Decimal, &str>> {
    if let Some(why) = value.strip_prefix('<') {
        return Ok(Err(why.trim_end_matches('>')));
    }
    if unit.is_empty() && [',', '.'].into_iter().any(|mark| csv::is_grouped(value, mark)) {
        return Err(Fault::malformed(format!(
            "the count {} may be thousands or a fraction; save it with no separator",
            quote(value)
        )));
    }
    let unreadable = || Fault::malformed(format!("the value {} is not a count", quote(value)));
    Decimal::parse(value).map(Ok).ok_or_else(unreadable)
}

/// A clock with no unit is in whole nanoseconds or, from an old perf, in fractions of milliseconds.
fn unit(record: &Record) -> &str {
    let is_clock = ["task-clock", "cpu-clock"].iter().any(|clock| record.event.starts_with(clock));
    if !is_clock || !record.unit.is_empty() {
        return &record.unit;
    }
    // JSON gives every count six decimals, so only those that are not zero tell.
    let is_whole = Decimal::parse(&record.value).is_none_or(|value| value.decimals() == 0);
    if is_whole { "ns" } else { "msec" }
}
