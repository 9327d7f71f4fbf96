//! `perf stat -x` and `perf stat -j`: whole, per CPU, core or thread, and per interval.

mod record;

use hashbrown::HashMap;
use perfolio_bundle::{Combine, Phase};

use self::record::{Parsed, Record};
use super::{Reader, csv, log};
use crate::decimal::Decimal;
use crate::error::{Fault, Result, quote};
use crate::import::{CounterTable, Head, Tally, Target, Value};
use crate::input::{Input, Line, MAX_LINE_BYTES};

const FOR_PEOPLE: &str = "Performance counter stats for";

pub(super) struct PerfStat;

impl Reader for PerfStat {
    fn name(&self) -> &'static str {
        "perf stat"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.has_key(record::JSON_MARK)
            || log::any_line(head, |line| {
                line.contains(record::JSON_MARK) && line.contains('"')
                    || line.contains(FOR_PEOPLE)
                    || matches!(record::from_csv(line), Parsed::Record(_) | Parsed::CommaClash)
            })
    }

    fn is_found_in_logs(&self) -> bool {
        true
    }

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()> {
        let mut file = File::default();
        log::each_line(input, target, &mut |line, target| file.line(line, target))?;
        file.end_object(target)?;
        file.skipped.refuse_if(file.counts.table.is_empty(), "no line is a counter")?;
        file.skipped.warn(&mut target.run, "Skipped", "line", "with no counter");
        file.counts.store(target)
    }
}

#[derive(Default)]
struct File {
    counts: Counts,
    /// Whether the next counter belongs to another run, as with `--append`.
    restarted: bool,
    /// The JSON object being read, which may have been spread over lines.
    object: Option<String>,
    skipped: Tally,
}

impl File {
    fn line(&mut self, line: Line<'_>, target: &mut Target<'_>) -> Result<bool> {
        let text = line.text.trim_start();
        if text.starts_with('#') {
            self.restarted |= text.starts_with("# started on");
        } else if text.contains(FOR_PEOPLE) {
            return Err(Fault::malformed(
                "this is perf stat's table for people, whose numbers depend on the locale; run it again with `-x,` or `-j`",
            ));
        } else if self.object.is_some()
            || text.contains("{\"")
            || matches!(text, "{" | "[" | "[{" | "]")
        {
            self.json(text, target)?;
        } else {
            match record::from_csv(line.text) {
                Parsed::Record(record) => self.add(&record, target)?,
                Parsed::Metric => {}
                Parsed::CommaClash => {
                    return Err(Fault::malformed(
                        "the comma is both the decimal mark and the separator; run perf stat again with LC_ALL=C, or with `-x';'`",
                    ));
                }
                Parsed::Other => {
                    self.skipped.add_line(line);
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// perf's JSON is flat, and some versions leave out a closing brace or write `nan`.
    fn json(&mut self, text: &str, target: &mut Target<'_>) -> Result<()> {
        for piece in text.split_inclusive(['{', '}']) {
            if let Some(object) =
                self.object.as_mut().filter(|object| object.len() < MAX_LINE_BYTES)
            {
                object.extend([piece, "\n"]);
            }
            if piece.ends_with(['{', '}']) {
                self.end_object(target)?;
                self.object = piece.ends_with('{').then(String::new);
            }
        }
        Ok(())
    }

    fn end_object(&mut self, target: &mut Target<'_>) -> Result<()> {
        match self.object.take().filter(|object| object.contains(record::JSON_MARK)) {
            Some(object) => self.add(&record::from_json(&object)?, target),
            None => Ok(()),
        }
    }

    fn add(&mut self, record: &Record, target: &mut Target<'_>) -> Result<()> {
        let went_back = record.end_ns.is_some() && record.end_ns < self.counts.end_ns;
        if (std::mem::take(&mut self.restarted) || went_back) && !self.counts.table.is_empty() {
            std::mem::take(&mut self.counts).store(target)?;
            target.next_repeat();
        }
        self.counts.add(record)
    }
}

/// The counters of one run.
#[derive(Default)]
struct Counts {
    table: CounterTable,
    /// The end of the latest interval.
    end_ns: Option<u64>,
    elapsed_ns: Option<u64>,
    /// How often each event has been listed for each CPU, core or thread in this interval.
    listed: HashMap<(String, String), u32>,
    repeated: Tally,
}

impl Counts {
    fn add(&mut self, record: &Record) -> Result<()> {
        if record.end_ns.is_none() && self.end_ns.is_some() {
            // `--summary` repeats what the intervals add up to.
            return Ok(());
        }
        if std::mem::replace(&mut self.end_ns, record.end_ns) != record.end_ns {
            self.listed.clear();
        }
        let times = self.listed.entry((record.event.clone(), record.scope.clone())).or_insert(0);
        *times += 1;
        let mut event = record.event.clone();
        if *times > 1 {
            self.repeated.add(|| quote(&event));
            event = format!("{event} ({times})");
        }
        if record.unit.is_empty()
            && [',', '.'].into_iter().any(|mark| csv::is_grouped(&record.value, mark))
        {
            return Err(Fault::malformed(format!(
                "the count {} may be thousands or a fraction; save it with no separator",
                quote(&record.value)
            )));
        }
        let count = match record.value.strip_prefix('<') {
            Some(why) => Err(why.trim_end_matches('>')),
            None => Ok(Decimal::parse(&record.value).ok_or_else(|| {
                Fault::malformed(format!("the value {} is not a count", quote(&record.value)))
            })?),
        };
        if event == "duration_time" {
            self.elapsed_ns = self.elapsed_ns.or(count.ok().and_then(|count| count.scaled(0)));
        }
        let is_clock = record.unit.is_empty()
            && (event.starts_with("task-clock") || event.starts_with("cpu-clock"));
        let share = Decimal::parse(&record.running_percent).and_then(|percent| percent.scaled(2));
        let value = Value {
            event: &event,
            unit: if is_clock { "ns" } else { &record.unit },
            combine: Combine::Sum,
            count,
            cpu: record.scope.strip_prefix("CPU").and_then(|cpu| cpu.parse().ok()),
            coverage: share
                .filter(|share| *share < 10_000 && count.is_ok())
                .map(|share| share as f32 / 10_000.0),
            end_ns: record.end_ns,
        };
        self.table.add(0, &value)
    }

    fn store(self, target: &mut Target<'_>) -> Result<()> {
        if self.table.is_empty() {
            return Err(Fault::no_data("it lists no counters"));
        }
        let (run, duration_ns) = (&mut target.run, self.end_ns.or(self.elapsed_ns));
        run.inform("Counts are as perf printed them, already scaled for multiplexing; its derived metrics were passed over.");
        self.repeated.warn(
            run,
            "Numbered",
            "count",
            "of an event that was listed before, rather than add them up",
        );
        run.info.duration_ns = duration_ns;
        let whole = Phase {
            name: Phase::WHOLE_RUN.into(),
            start_ns: Some(0),
            duration_ns,
            readings: Vec::new(),
        };
        run.counters = self.table.finish(vec![whole]);
        Ok(())
    }
}
