//! From records to the counters of one run, or of several.

use hashbrown::HashMap;
use perfolio_analysis::units;
use perfolio_bundle::{Combine, CoreEvent, Phase};

use super::core_kinds::CoreKinds;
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
        self.move_on(output)?;
        self.current.add(record)
    }

    /// Stores the run if it is over, so that `output` holds the next.
    pub(super) fn move_on(&mut self, output: &mut ReaderOutput<'_>) -> Result<()> {
        if std::mem::take(&mut self.is_over) && !self.is_empty() {
            std::mem::take(&mut self.current).store(output)?;
            output.next_run();
        }
        Ok(())
    }

    /// Takes note that perf watched CPUs in this run, and did not follow a program.
    pub(super) fn watches_cpus(&mut self) {
        self.current.watches_cpus = true;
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
        self.current.store(output)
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
    watches_cpus: bool,
    core_kinds: CoreKinds,
    has_core_totals: bool,
}

impl Counts {
    fn add(&mut self, record: &Record) -> Result<()> {
        if record.end_ns.is_none() && self.end_ns.is_some() {
            self.has_summary = true;
            return Ok(());
        }
        if std::mem::replace(&mut self.end_ns, record.end_ns) != record.end_ns {
            self.add_core_totals()?;
            self.listed.clear();
        }
        let event = self.distinct_event(record);
        if let Some(of_core) = CoreEvent::parse(&event) {
            self.core_kinds.add(of_core, record);
        }
        self.count(&event, record)
    }

    /// Ends an interval. perf may have listed a total itself.
    fn add_core_totals(&mut self) -> Result<()> {
        for total in std::mem::take(&mut self.core_kinds).totals(self.watches_cpus) {
            if !self.listed.contains_key(&(total.event.clone(), total.scope.clone())) {
                self.has_core_totals = true;
                self.count(&total.event, &total)?;
            }
        }
        Ok(())
    }

    fn count(&mut self, event: &str, record: &Record) -> Result<()> {
        let count = count(record)?;
        if event == ELAPSED {
            self.elapsed_ns = self.elapsed_ns.or(count.ok().and_then(|count| count.scaled(0)));
        }
        let share = record.share();
        let value = CounterValue {
            event,
            unit: unit(record),
            combine: Combine::Sum,
            count,
            cpu: record.scope.strip_prefix("CPU").and_then(|cpu| cpu.parse().ok()),
            coverage: share
                .filter(|share| *share < 10_000 && count.is_ok())
                .map(|share| f32::from(share) / 10_000.0),
            end_ns: record.end_ns,
        };
        self.totals.add(0, &value)?;
        if count.is_err() && is_gap(record) {
            self.totals.note_gap(event, || part_name(record));
        }
        Ok(())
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

    fn store(mut self, output: &mut ReaderOutput<'_>) -> Result<()> {
        self.add_core_totals()?;
        let run = &mut output.run;
        run.inform(
            "Counts are as perf printed them, already scaled for multiplexing; its derived \
             metrics were passed over.",
        );
        if self.has_core_totals {
            run.inform(
                "An event that is listed for several kinds of core also has one total. Where their \
                 shares of the time are one program's, perf's scaling of each was undone for it.",
            );
        }
        if self.has_summary {
            run.inform("The totals below the intervals were taken for a summary, and passed over.");
        }
        let why = "of an event that was listed before, rather than add them up";
        self.repeated.warn(run, "Numbered", "count", why);
        let duration_ns = self.end_ns.or(self.elapsed_ns).or(run.info.duration_ns);
        run.info.duration_ns = duration_ns;
        let name = Phase::WHOLE_RUN.into();
        let whole = Phase { name, start_ns: Some(0), duration_ns, readings: Vec::new() };
        self.totals.store(vec![whole], run);
        Ok(())
    }
}

/// Whether a record without a count leaves a gap in its event's total. perf also prints
/// `<not counted>` for a thread that slept all the time, but then with no share or with 100%. And
/// one kind of core has no count on the CPUs of another.
fn is_gap(record: &Record) -> bool {
    let was_kept_off_counter = record.share().is_some_and(|share| share < 10_000);
    CoreEvent::parse(&record.event).is_none() && (record.is_of_cpus() || was_kept_off_counter)
}

/// Which CPU, thread or interval a record is about.
fn part_name(record: &Record) -> String {
    let interval = record.end_ns.map(|end| format!("the interval up to {}", units::duration(end)));
    match (record.scope.as_str(), interval) {
        ("", Some(interval)) => interval,
        (scope, Some(interval)) => format!("{} in {interval}", quote(scope)),
        (scope, None) => quote(scope),
    }
}

/// The number, or why there is none.
fn count(Record { value, unit, .. }: &Record) -> Result<Result<Decimal, &str>> {
    if let Some(why) = value.strip_prefix('<') {
        return Ok(Err(why.trim_end_matches('>')));
    }
    if csv::is_whole_unit(unit) && [',', '.'].into_iter().any(|mark| csv::is_grouped(value, mark)) {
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
